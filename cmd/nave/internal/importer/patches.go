package importer

import (
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Patches reads kustomize's patches, but for those that may hold a secret.
func (o *Output) Patches(s *Subject, f Field) []v1alpha1.Patch {
	return slices.DeleteFunc(Read[[]v1alpha1.Patch](f), func(p v1alpha1.Patch) bool {
		onSecret := p.Target != nil && p.Target.Kind == "Secret" && strings.Contains(strings.ToLower(p.Patch), "data")
		secret := onSecret || secretPatch.MatchString(p.Patch) || o.Secrets.Text(p.Patch)
		if secret {
			s.Lose(f.Path(), Grave("a patch that may hold a secret is left out; copy it if it holds none, and else encrypt it with SOPS"))
		}
		return secret
	})
}

// Removal returns a patch that leaves out the objects that a selector matches.
func Removal(target v1alpha1.Selector) v1alpha1.Patch {
	return v1alpha1.Patch{Target: &target, Patch: "$patch: delete\napiVersion: v1\nkind: Any\nmetadata: {name: any}\n"}
}
