package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/cli-utils/pkg/object/dependson"

	"github.com/nave-gitops/nave/api/stage"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/marks"
)

// Traits are what matters about an object when it is to be deleted. They are read
// alike from a manifest and from a live object.
type Traits struct {
	// Images are the repositories that its Pods run, sorted and joined by spaces.
	Images string
	// AnyHook says that some tool runs it as a hook.
	AnyHook bool
	// Finalized says that it has a finalizer.
	Finalized bool
	// DeletesClaims says that it is a StatefulSet whose claims go with it, and
	// ScalingDeletesClaims that they go with their replicas.
	DeletesClaims, ScalingDeletesClaims bool
	// ForeignValue says that it is a Secret or a ConfigMap with a value that is not in Git.
	ForeignValue bool
	// Defines is the kind of a CRD.
	Defines schema.GroupKind
	// Stage and Dependencies are its annotations for the order of applying.
	Stage        int
	Dependencies string
}

// podSpecs are where the built-in kinds, and the custom ones that follow them, describe Pods.
var podSpecs = [][]string{{"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}}

// TraitsOf reads the traits of an object.
func TraitsOf(obj *unstructured.Unstructured) Traits {
	kind, annotations := obj.GroupVersionKind().GroupKind(), annotationsOf(obj)
	t := Traits{
		Images: imagesOf(obj), AnyHook: marks.IsHook(obj), Finalized: len(obj.GetFinalizers()) > 0,
		Dependencies: annotations[dependson.Annotation],
	}
	t.Stage, _ = stage.Of(annotations) // Any other value is refused.
	switch kind {
	case CRD:
		t.Defines = schema.GroupKind{
			Group: text(obj.Object, "spec", "group"), Kind: text(obj.Object, "spec", "names", "kind"),
		}
	case Secret:
		generated, _ := fields.Generated(obj.Object)
		// The delete policy of a hook decides what becomes of it.
		t.ForeignValue = !t.AnyHook && slices.ContainsFunc(generated, func(p fields.Pointer) bool { return p[0] != "metadata" })
	default:
		deletes := func(when string) bool {
			return len(list(obj.Object, "spec", "volumeClaimTemplates")) > 0 &&
				text(obj.Object, "spec", "persistentVolumeClaimRetentionPolicy", when) == "Delete"
		}
		t.DeletesClaims, t.ScalingDeletesClaims = deletes("whenDeleted"), deletes("whenScaled")
	}
	return t
}

// annotationsOf returns the annotations that are strings. The object's accessor returns none if any is not.
func annotationsOf(obj *unstructured.Unstructured) map[string]string {
	raw, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "annotations")
	values, _ := raw.(map[string]any)
	annotations := make(map[string]string, len(values))
	for key, value := range values {
		if s, ok := value.(string); ok {
			annotations[key] = s
		}
	}
	return annotations
}

// Workload reports whether the object runs Pods for its own sake, as a hook does not.
func (t Traits) Workload() bool { return t.Images != "" && !t.AnyHook }

// Needs returns the objects that it depends on.
func (t Traits) Needs() []v1alpha1.ObjectRef {
	if t.Dependencies == "" {
		return nil
	}
	ids, _ := dependson.ParseDependencySet(t.Dependencies) // One that cannot be read was never followed.
	refs := make([]v1alpha1.ObjectRef, len(ids))
	for i, id := range ids {
		refs[i] = v1alpha1.ObjectRef{
			Group: id.GroupKind.Group, Kind: id.GroupKind.Kind, Namespace: id.Namespace, Name: id.Name,
		}
	}
	return refs
}

func imagesOf(obj *unstructured.Unstructured) string {
	paths := podSpecs
	if obj.GroupVersionKind().GroupKind() == (schema.GroupKind{Kind: "Pod"}) {
		paths = [][]string{{"spec"}}
	}
	var repositories []string
	for _, path := range paths {
		for _, container := range list(obj.Object, append(slices.Clip(path), "containers")...) {
			if container, ok := container.(map[string]any); ok && text(container, "image") != "" {
				repositories = append(repositories, repositoryOf(text(container, "image")))
			}
		}
	}
	slices.Sort(repositories)
	return strings.Join(slices.Compact(repositories), " ")
}

// repositoryOf drops the tag and the digest of an image. A colon before the last slash is a port's.
func repositoryOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if i := strings.LastIndex(image, ":"); i > strings.LastIndex(image, "/") {
		return image[:i]
	}
	return image
}

func list(node map[string]any, path ...string) []any {
	raw, _, _ := unstructured.NestedFieldNoCopy(node, path...)
	items, _ := raw.([]any)
	return items
}

// shapesOf returns the digests of Manifest.Shapes.
func shapesOf(obj *unstructured.Unstructured, generated []fields.Pointer) ([2]string, error) {
	nameless := maps.Clone(fields.Without(obj.Object, generated))
	metadata, _ := nameless["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "name")
	nameless["metadata"] = metadata
	body, err := json.Marshal(nameless)
	digest := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return hex.EncodeToString(sum[:6])
	}
	// Only whole values are replaced: a short name is a part of many words.
	return [2]string{digest(string(body)), digest(strings.ReplaceAll(string(body), `:"`+obj.GetName()+`"`, ":"))}, err
}
