package manifest

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/stage"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
)

// readGenerated finds the generated fields, where they will be once stringData is folded.
func (m *Manifest) readGenerated(obj *unstructured.Unstructured) error {
	pointers, err := fields.Generated(obj.Object)
	plain, _ := obj.Object["stringData"].(map[string]any)
	for _, p := range pointers {
		if m.GVK.GroupKind() != Secret || p[0] != "stringData" {
			m.Generated = append(m.Generated, p)
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(plain)) {
			if len(p) == 1 || p[1] == key {
				m.Generated = append(m.Generated, fields.Pointer{"data", key})
			}
		}
	}
	return err
}

// readHook finds out whether obj runs. A hook of another kind is an object like
// any other, and need not be applied again for the rest of its chart's sake.
func (m *Manifest) readHook(obj *unstructured.Unstructured) {
	annotations := obj.GetAnnotations()
	_, marked := annotations[v1alpha1.HookAnnotation]
	// One of Argo CD's is replaced to run again, unless its manifest forbids that.
	marked = marked || stage.IsArgoHook(annotations) && m.Marks.Keep == "" && annotations[v1alpha1.RecreateAnnotation] != "false"
	if m.Hook = (marked || m.Helm.Is()) && m.runs(); !m.Hook {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", v1alpha1.HookAnnotation)
	}
}

// runs reports whether the object is a Job or a Pod.
func (m *Manifest) runs() bool {
	kind := m.GVK.GroupKind()
	return kind == schema.GroupKind{Group: "batch", Kind: "Job"} || kind == schema.GroupKind{Kind: "Pod"}
}
