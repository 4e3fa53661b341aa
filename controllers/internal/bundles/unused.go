package bundles

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/source/bundle"
)

// Unused returns those of a Sync's stored parts that the named Bundles do without. A chunk
// stays while any first part lists it, since that may be about to be named.
func Unused(stored []metav1.PartialObjectMetadata, named sets.Set[string]) []metav1.PartialObjectMetadata {
	listed := sets.New[string]()
	for _, part := range stored {
		for chunk := range strings.FieldsSeq(part.Annotations[chunksAnnotation]) {
			listed.Insert(bundle.ChunkName(part.Name, chunk))
		}
	}
	return slices.DeleteFunc(slices.Clone(stored), func(part metav1.PartialObjectMetadata) bool {
		head, belongs := part.Annotations[headAnnotation]
		return belongs && named.Has(head) || listed.Has(part.Name)
	})
}
