package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/marks"
)

// IsSyncOrSet reports whether a kind is Nave's Sync or SyncSet.
func IsSyncOrSet(kind schema.GroupKind) bool {
	return kind.Group == v1alpha1.GroupVersion.Group && (kind.Kind == "Sync" || kind.Kind == "SyncSet")
}

// SpecDigest returns the value of [v1alpha1.SpecAnnotation] that applying a manifest gives its object.
// It is empty unless that is a Sync or a SyncSet which follows its manifest, and has no encrypted value.
func SpecDigest(obj *unstructured.Unstructured) string {
	_, encrypted := obj.Object["sops"]
	if !IsSyncOrSet(obj.GroupVersionKind().GroupKind()) || encrypted ||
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
