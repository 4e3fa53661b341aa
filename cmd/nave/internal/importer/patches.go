package importer

import (
	"slices"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// Patches returns kustomize's patches, but for those that may hold a secret.
func (o *Output) Patches(s *Subject, f Field) []v1alpha1.Patch {
	return slices.DeleteFunc(Read[[]v1alpha1.Patch](f), func(p v1alpha1.Patch) bool {
		secret := o.Secrets.patch(p)
		if secret {
			s.Lose(f.Path(), Blocking("a patch that may hold a secret is left out; copy it if it holds none, and else encrypt it with SOPS"))
		}
		return secret
	})
}

// patch reports whether one may hold a secret.
func (d *Detector) patch(p v1alpha1.Patch) bool {
	if p.Target != nil && p.Target.Kind == "Secret" && strings.Contains(strings.ToLower(p.Patch), "data") {
		return true
	}
	for _, document := range manifest.Split([]byte(p.Patch)) {
		var content any
		if utilyaml.Unmarshal(document, &content) != nil || d.holds(false, content) {
			return true
		}
		// In a JSON patch, the path gives a value its name.
		for _, operation := range NewField(content).Items() {
			keys := strings.Split(operation.At("path").Text(), "/")
			named := false
			for _, key := range keys {
				named = namesSecret(key, named)
			}
			if d.holds(named, operation.At("value").Peek()) {
				return true
			}
		}
	}
	// Parsing has left out the comments.
	return slices.ContainsFunc(strings.Split(p.Patch, "\n"), func(line string) bool {
		_, comment, _ := strings.Cut(line, "#")
		return d.Text(comment)
	})
}

// Removal returns a patch that leaves out the objects that a selector matches.
func Removal(target v1alpha1.Selector) v1alpha1.Patch {
	return v1alpha1.Patch{Target: &target, Patch: "$patch: delete\napiVersion: v1\nkind: Any\nmetadata: {name: any}\n"}
}
