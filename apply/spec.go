package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/marks"
)

var syncKind = v1alpha1.GroupVersion.WithKind("Sync").GroupKind()

// SpecDigest returns the value of [v1alpha1.SpecAnnotation] that applying a manifest gives its object.
// It is empty unless that is a Sync which follows its manifest, and has no encrypted value.
func SpecDigest(obj *unstructured.Unstructured) string {
	_, encrypted := obj.Object["sops"]
	if obj.GroupVersionKind().GroupKind() != syncKind || encrypted ||
		obj.GetAnnotations()[v1alpha1.DecryptedAnnotation] != "" || Frozen(obj) {
		return ""
	}
	return digest.Of(obj.Object["spec"])
}

// Frozen reports whether an object, or its manifest, has a mark that keeps changes from being applied to it.
func Frozen(obj marks.Metadata) bool {
	m := marks.Of(obj)
	return m.CreateOnly != "" || m.Skip != ""
}
