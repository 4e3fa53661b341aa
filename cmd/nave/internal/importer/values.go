package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Values are a chart's.
type Values = map[string]any

// Merge returns the values of both, where the later win.
func Merge(earlier, later Values) Values { return loader.MergeMaps(earlier, later) }

// ParseValues reads a values file. Its error quotes nothing.
func ParseValues(text []byte) (values Values, _ error) {
	if utilyaml.Unmarshal(text, &values) != nil {
		return nil, errors.New("it is not a YAML mapping")
	}
	return values, nil
}

// SetValues gives the chart of a Sync in a namespace its values. Those that may be secret go to a Secret.
// Rendered are the values of the Secrets that the chart is known to render.
func (o *Output) SetValues(s *Subject, namespace string, helm *v1alpha1.Helm, values Values, rendered []string) {
	if text, _ := json.Marshal(values); strings.Contains(string(text), "ENC[AES256_GCM,") {
		s.Drop("values", "they are encrypted; import from the cluster, or move them to a values file")
		return
	}
	detector := Detector{known: o.Secrets.known, rendered: rendered}
	if secret, paths := detector.Split(values); len(paths) > 0 {
		text, _ := yaml.Marshal(secret) // It came from JSON.
		content := "the key values.yaml for these values of " + s.String() + ": " + strings.Join(paths, ", ")
		ref := o.Secrets.Add(namespace, Ref{Namespace: s.Namespace, Name: s.Name + "-values"}, content, map[string][]byte{"values.yaml": text})
		helm.ValuesFrom = append(helm.ValuesFrom, v1alpha1.ValuesReference{Name: ref.Name})
		if strings.Contains(string(text), "${item.") || strings.Contains(string(text), "${cluster.") {
			s.Lose("values", Grave("a value that may be secret has a parameter, and variables are not resolved in a Secret"))
		}
	}
	helm.Values = Raw(values)
}

// Raw returns values as a Sync holds them.
func Raw(values Values) *runtime.RawExtension {
	if len(values) == 0 {
		return nil
	}
	text, _ := json.Marshal(values) // They came from JSON.
	return &runtime.RawExtension{Raw: text}
}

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

// URL returns a repository's address without the credentials that it may hold, and those as the keys of a Secret.
func URL(location string) (string, map[string][]byte) {
	u, err := url.Parse(location)
	if err != nil {
		// The text may have a password that needs escaping.
		scheme, rest, _ := strings.Cut(location, "://")
		return strings.TrimSuffix(scheme+"://"+rest[strings.LastIndex(rest, "@")+1:], "://"), nil
	}
	password, hasPassword := u.User.Password()
	if u.RawQuery = ""; u.User == nil || u.Scheme == "ssh" && !hasPassword {
		return u.String(), nil
	}
	user := u.User.Username()
	u.User = nil
	// A name without a password is a token.
	return u.String(), map[string][]byte{"username": []byte(user), "password": []byte(cmp.Or(password, user))}
}

// Removal returns a patch that leaves out the objects that a selector matches.
func Removal(target v1alpha1.Selector) v1alpha1.Patch {
	return v1alpha1.Patch{Target: &target, Patch: "$patch: delete\napiVersion: v1\nkind: Any\nmetadata: {name: any}\n"}
}
