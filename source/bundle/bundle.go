// Package bundle stores a render in Bundles and reads it back.
//
// The same objects, in any order, give the same digest. Reading returns all
// of them or an error.
package bundle

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
)

const (
	formatWhole = 1
	// formatGenerated is only read. Its first part has fields that its objects lack.
	formatGenerated = 2
	// formatRecipe has a recipe on its first line.
	formatRecipe = 3
	// formatChunked has a first part without data, which lists chunks. Those are named by their content, so renders share them.
	formatChunked = 4

	// PartBytes keeps a part, in base64, well under etcd's limit of 1.5 MiB.
	PartBytes = 512 << 10
	// maxBytes bounds a render before compression.
	maxBytes = 256 << 20
	// nameDigits is how much of a digest a name has.
	nameDigits = 16
)

var errTooLarge = fmt.Errorf("the objects take more than %d MiB", maxBytes>>20)

// Content is a render.
type Content struct {
	Objects []*unstructured.Unstructured
	// Recipe is nil unless the objects hold stand-in answers, and each cluster gets a render of its own.
	Recipe *render.Recipe
}

// Name returns the name of a Sync's Bundle, which is that of its first part.
func Name(sync string, first v1alpha1.BundleSpec) string {
	return sync + "-" + first.Digest[:nameDigits]
}

// PartName returns the name of part i of the Bundle name.
func PartName(name string, first v1alpha1.BundleSpec, i int) string {
	switch {
	case i == 0:
		return name
	case i <= len(first.Chunks):
		return ChunkName(name, first.Chunks[i-1])
	}
	return fmt.Sprintf("%s-%d", name, i)
}

// ChunkName returns the name of a chunk that the Bundle name lists. It is the same for all Bundles of a Sync.
func ChunkName(name, chunk string) string { return name[:strings.LastIndex(name, "-")+1] + "c" + chunk }

// Chunks returns the chunks among some parts, by the texts with which a first part lists them.
func Chunks(parts []v1alpha1.BundleSpec) map[string]v1alpha1.BundleSpec {
	chunks := map[string]v1alpha1.BundleSpec{}
	for i := 1; i < len(parts) && i <= len(parts[0].Chunks); i++ {
		chunks[parts[0].Chunks[i-1]] = parts[i]
	}
	return chunks
}

// HasRecipe reports whether a Bundle is rendered again at delivery.
func HasRecipe(first v1alpha1.BundleSpec) bool { return first.Format == formatRecipe || first.Recipe }
