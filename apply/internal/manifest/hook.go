package manifest

import (
	"cmp"
	"encoding/json"
	"slices"
	"unique"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
)

// readRelease takes the fields that a render at delivery puts at the top of an object.
func (m *Manifest) readRelease(obj *unstructured.Unstructured) {
	m.Release = text(obj.Object, v1alpha1.HelmReleaseField)
	installOnly, _, _ := unstructured.NestedStringSlice(obj.Object, v1alpha1.InstallOnlyField)
	for _, pointer := range installOnly {
		m.Ignored = append(m.Ignored, fields.ParsePointer(pointer))
	}
	delete(obj.Object, v1alpha1.HelmReleaseField)
	delete(obj.Object, v1alpha1.InstallOnlyField)
	if h := hook.Of(annotationsOf(obj)); m.Release != "" && h.Runs() {
		m.Helm = h
	}
}

// CompareHooks orders the hooks of one event as Helm does.
func CompareHooks(a, b *Manifest) int {
	// Kinds that Helm does not know come last.
	rank := func(m *Manifest) uint { return uint(slices.Index(releaseutil.InstallOrder, m.GVK.Kind)) }
	return cmp.Or(
		cmp.Compare(a.Helm.Weight, b.Helm.Weight), cmp.Compare(a.Name, b.Name),
		cmp.Compare(rank(a), rank(b)), cmp.Compare(a.GVK.Kind, b.GVK.Kind))
}

// ForRun returns a Helm hook as one of its runs applies it, at a stage. Each run has a Digest of its own.
func (m *Manifest) ForRun(run string, stage int) *Manifest {
	own := *m
	own.Digest, own.Stage, own.Recreate = digestOf([]byte(m.Digest+run)), stage, true
	if obj, err := m.Object(); err == nil && m.Hook {
		obj.SetAnnotations(withHookMark(obj.GetAnnotations(), own.Digest))
		body, _ := json.Marshal(obj.Object) // It came from JSON.
		own.body = unique.Make(string(body))
	}
	return &own
}

func withHookMark(annotations map[string]string, digest string) map[string]string {
	annotations[v1alpha1.HookAnnotation] = digest
	return annotations
}
