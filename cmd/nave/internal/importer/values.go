package importer

import (
	"encoding/json"
	"errors"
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
			s.Lose("values", Blocking("a value that may be secret has a parameter, and variables are not resolved in a Secret"))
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
