package divide

import (
	"errors"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/nave-gitops/nave/source/render/internal/memo"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// maxName is more than any name that an API server takes.
const maxName = 1024

var errIndivisible = errors.New("the manifest forbids dividing")

// Memory spares a second reading of the manifests that have not changed.
type Memory = memo.Table[documents]

// A document is what dividing needs to know of some consecutive bytes of a manifest.
type document struct {
	length int
	// names are those of its objects, and placements tell where the namespaced ones start out.
	names      []string
	placements []placement
	// values are all that could refer to an object, and named those among them that a mapping has as its name.
	values, named []string
	// hasNamespace and hasList are true if it declares a Namespace, or a list of objects.
	hasNamespace, hasList bool
	// instructs is true if it has one of kustomize's internal annotations.
	instructs bool
}

type documents []document

// Size implements memo.Value.
func (all documents) Size() (size int) {
	for _, d := range all {
		size += 100 + 32*(len(d.names)+len(d.placements)+len(d.values)+len(d.named))
	}
	return size
}

func documentsOf(text []byte, fileBytes int64, memory *Memory) (documents, error) {
	return memory.Get(memo.NewHasher().Add(text, strconv.AppendInt(nil, fileBytes, 10)).Key(), func() (documents, error) {
		all, err := readDocuments(manifest.Split(text), fileBytes)
		if len(all) > 1 && slices.ContainsFunc(all, func(d document) bool { return d.hasList }) {
			// Kustomize reads a list otherwise when it is alone in its file, so this file stays whole.
			return readDocuments([][]byte{text}, fileBytes)
		}
		return all, err
	})
}

func readDocuments(texts [][]byte, fileBytes int64) (all documents, _ error) {
	for _, text := range texts {
		file, err := manifest.Parse(text, fileBytes)
		if err != nil {
			return nil, err
		}
		objects, err := file.Objects()
		if err != nil || slices.ContainsFunc(objects, hasSpecialRules) {
			return nil, errIndivisible
		}
		d := document{length: len(text), instructs: slices.ContainsFunc(file.Documents, usesInternalAnnotation)}
		for _, o := range objects {
			d.names, d.hasNamespace = append(d.names, o.Name), d.hasNamespace || o.Kind == "Namespace"
			if p, namespaced := placementOf(o); namespaced {
				d.placements = append(d.placements, p)
			}
		}
		d.hasList = len(file.Documents) > 0 && manifest.Field(file.Documents[0], "items") != nil
		for _, root := range file.Documents {
			d.addValues(root)
		}
		d.values, d.named = distinct(d.values), distinct(d.named)
		all = append(all, d)
	}
	return all, nil
}

// addValues leaves out keys, unless an alias could make a value of one.
func (d *document) addValues(n *yaml.Node) {
	if name := manifest.Text(n, "name"); name != "" {
		d.named = append(d.named, name)
	} else if n.Kind == yaml.ScalarNode && len(n.Value) <= maxName {
		d.values = append(d.values, n.Value)
	}
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 || child.Anchor != "" {
			d.addValues(child)
		}
	}
}

func distinct(all []string) []string {
	slices.Sort(all)
	return slices.Clone(slices.Compact(all))
}
