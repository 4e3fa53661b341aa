package apply

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
)

// ownMarks are the fields that Nave adds to a manifest.
var ownMarks = []fields.Pointer{
	{"metadata", "labels", v1alpha1.HubLabel},
	{"metadata", "annotations", v1alpha1.OwnerAnnotation},
	{"metadata", "annotations", v1alpha1.SpecAnnotation},
	{"metadata", "annotations", v1alpha1.HookAnnotation},
}

// objectFor returns the manifest so that it leaves the generated and the ignored fields of live, which may be nil, as they are.
func (it *item) objectFor(live *unstructured.Unstructured, mark ownerMark) (*unstructured.Unstructured, error) {
	obj, err := it.object(mark)
	if err != nil || live == nil || !it.dependsOnLive() {
		return obj, err
	}
	exempt := it.exemptions()
	owned, spec := exempt.read(live), obj.GetAnnotations()[v1alpha1.SpecAnnotation]
	owned.YieldToExempt(obj.Object)
	fields.KeepGenerated(obj.Object, live.Object, it.manifest.Generated)
	owned.LeaveFilled(obj.Object, it.manifest.Blanks)
	owned.Yield(obj.Object, exempt.paths)
	obj.SetResourceVersion(live.GetResourceVersion())
	// A rule may cover all labels or annotations.
	setMark(obj, mark)
	if spec != "" {
		obj.SetAnnotations(with(obj.GetAnnotations(), v1alpha1.SpecAnnotation, spec))
	}
	return obj, nil
}

// dependsOnLive reports whether what is sent depends on what the cluster has.
func (it *item) dependsOnLive() bool {
	return it.request.pinned || !it.exemptions().none() || len(it.manifest.Generated)+len(it.manifest.Blanks) > 0
}

// object returns the manifest as it is sent, with a mark.
func (it *item) object(mark ownerMark) (*unstructured.Unstructured, error) {
	obj, err := it.manifest.Object()
	if err != nil {
		return nil, err
	}
	maps.Copy(obj.Object, runtime.DeepCopyJSON(it.request.admitted))
	obj.SetNamespace(it.ref.Namespace)
	if spec := SpecDigest(obj); spec != "" {
		obj.SetAnnotations(with(obj.GetAnnotations(), v1alpha1.SpecAnnotation, spec))
	}
	setMark(obj, mark)
	return obj, nil
}

func setMark(obj *unstructured.Unstructured, mark ownerMark) {
	hub, _, _ := strings.Cut(string(mark), "/")
	obj.SetLabels(with(obj.GetLabels(), v1alpha1.HubLabel, hub))
	obj.SetAnnotations(with(obj.GetAnnotations(), v1alpha1.OwnerAnnotation, string(mark)))
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}
