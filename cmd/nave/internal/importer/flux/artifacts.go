package flux

import (
	"fmt"
	"path"
	"strings"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// locate follows an ExternalArtifact to the source that it was copied from.
func (all *sources) locate(ref importer.Ref, folder string) (importer.Ref, string, error) {
	folder = path.Join(".", folder)
	if ref.Kind != "ExternalArtifact" {
		return ref, folder, nil
	}
	for _, obj := range all.Catalog.All("ArtifactGenerator") {
		generator := all.Report.Subject(obj)
		for _, artifact := range generator.Spec.At("artifacts").Items() {
			if generator.Namespace != ref.Namespace || artifact.At("name").Text() != ref.Name {
				continue
			}
			alias, root, ok := subtree(importer.Read[[]copying](artifact.At("copy")))
			for _, from := range generator.Spec.At("sources").Items() {
				if ok && "@"+from.At("alias").Text() == alias {
					return reference(generator, from, ""), path.Join(root, folder), nil
				}
			}
			return ref, "", fmt.Errorf("%s rearranges or merges files, and a Sync reads one source as it is", generator)
		}
	}
	return ref, "", fmt.Errorf("no ArtifactGenerator was found for %s", ref)
}

type copying struct{ From, To string }

// subtree returns the folder of a source that an artifact is a part of, with every file in its place.
func subtree(operations []copying) (alias, root string, ok bool) {
	for i, op := range operations {
		from, whole := strings.CutSuffix(op.From, "**")
		place, inPlace := strings.CutSuffix(from, strings.TrimPrefix(op.To, "@artifact"))
		a, r, _ := strings.Cut(place, "/")
		if !whole || !inPlace || i > 0 && (a != alias || r != root) {
			return "", "", false
		}
		alias, root = a, r
	}
	return alias, root, len(operations) > 0
}
