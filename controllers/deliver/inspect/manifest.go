package inspect

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/compare"
)

const (
	maxManifestBytes = 256 << 10
	hidden           = "(hidden)"
)

func isSecret(object ref) bool { return object.Group == "" && object.Kind == "Secret" }

func manifestOf(obj *unstructured.Unstructured, object ref) Text {
	obj.SetManagedFields(nil)
	// Both hold a whole earlier manifest.
	for _, copied := range []string{corev1.LastAppliedConfigAnnotation, "kapp.k14s.io/original"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", copied)
	}
	fields := obj.Object
	if isSecret(object) {
		hideValues(mapAt(fields, "data"))
		hideValues(mapAt(fields, "metadata", "annotations"))
	} else if fields = apply.WithoutGenerated(obj); fields == nil {
		return secretValues
	}
	text, err := yaml.Marshal(fields)
	if err != nil {
		return Text{Missing: "it cannot be written as YAML"}
	}
	return Text{Text: clip(string(text), maxManifestBytes)}
}

func mapAt(obj map[string]any, path ...string) map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(obj, path...)
	values, _ := field.(map[string]any)
	return values
}

func hideValues(values map[string]any) {
	for key := range values {
		values[key] = hidden
	}
}

// freeText names the fields in which a password can stand.
var freeText = []string{"value", "args", "command", "data", "binaryData", "annotations", "httpGet"}

// hideUnlessIn hides a dependent's free text, unless the delivered object has the same. A Job keeps
// the password that its CronJob once had, and an operator may copy one from a Secret.
func hideUnlessIn(dependent, delivered map[string]any) {
	public := sets.New[string]()
	replaceText(delivered, true, func(text string) string {
		public.Insert(text)
		return text
	})
	replaceText(dependent, false, func(text string) string {
		if public.Has(text) {
			return text
		}
		return hidden
	})
}

// replaceText replaces each string that is free text, or all if free is set.
func replaceText(value any, free bool, replace func(string) string) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			value[key] = replaceText(field, free || slices.Contains(freeText, key), replace)
		}
	case []any:
		for i, item := range value {
			value[i] = replaceText(item, free, replace)
		}
	case string:
		if free {
			return replace(value)
		}
	}
	return value
}

// compareManifests also hides a Secret's annotations, into which tools copy its values.
func compareManifests(before, after map[string]any) compare.Result {
	if after["kind"] != "Secret" {
		return compare.Manifests(before, after)
	}
	had, has := maps.Clone(mapAt(before, "metadata", "annotations")), maps.Clone(mapAt(after, "metadata", "annotations"))
	for key, value := range has {
		has[key] = hidden
		if old, kept := had[key].(string); kept && value != old {
			has[key] = "(hidden, and different)"
		}
	}
	hideValues(had)
	return compare.Manifests(withAnnotations(before, had), withAnnotations(after, has))
}

// withAnnotations leaves the object as it is, since others share it.
func withAnnotations(obj, annotations map[string]any) map[string]any {
	if annotations == nil {
		return obj
	}
	metadata := maps.Clone(mapAt(obj, "metadata"))
	obj = maps.Clone(obj)
	obj["metadata"], metadata["annotations"] = metadata, annotations
	return obj
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "\n(The rest is left out.)\n"
}
