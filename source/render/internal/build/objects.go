package build

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// An objectID names an object in a message.
type objectID struct {
	kind, namespace, name string
}

func (id objectID) String() string {
	if id.namespace == "" {
		return strings.TrimSpace(id.kind + " " + id.name)
	}
	return id.kind + " " + id.namespace + "/" + id.name
}

// A header is the part of an object's JSON that holds its kind and name.
type header struct {
	Kind     string
	Metadata struct{ Name, Namespace string }
}

// A declaration is an object as a file has it.
type declaration struct {
	id objectID
	at position
}

type declarations []declaration

// manifestInput returns a manifest with the objects that it declares.
func manifestInput(f yamlFile) (inputs, error) {
	objects, err := f.Objects()
	found := fileInput(f.name, f.Text, asManifest)
	found.objects = len(objects)
	for _, o := range objects {
		id := objectID{o.Kind, o.Namespace, o.Name}
		found.declarations = append(found.declarations, declaration{id, f.line(o.Node.Line)})
	}
	return found, f.wrap(err)
}

// positions returns where an object is declared. It looks in other namespaces if its own has
// fewer than want, since a kustomization may have moved it. A renamed object is not found.
func (all declarations) positions(id objectID, want int) []position {
	var here, anywhere []position
	for _, d := range all {
		if d.id.kind != id.kind || d.id.name != id.name || slices.Contains(anywhere, d.at) {
			continue
		}
		anywhere = append(anywhere, d.at)
		if cmp.Or(d.id.namespace, resid.DefaultNamespace) == cmp.Or(id.namespace, resid.DefaultNamespace) {
			here = append(here, d.at)
		}
	}
	if len(here) >= want {
		return here
	}
	return anywhere
}

// positionOf returns where an object is declared, or otherwise if that is not certain.
func (all declarations) positionOf(id objectID, otherwise position) position {
	if found := all.positions(id, 1); len(found) == 1 {
		return found[0]
	}
	return otherwise
}

func (all declarations) duplicateError(id objectID, at position) error {
	switch found := all.positions(id, 2); len(found) {
	case 0:
		return at.errorf("%s is defined twice", id)
	case 1:
		return at.errorf("%s is defined twice; one comes from %s", id, found[0])
	default:
		return found[1].errorf("%s is also defined at %s", id, found[0])
	}
}

// encodeObjects checks what patches have left of each object's kind and name, and encodes the objects.
func encodeObjects(built []*resource.Resource, declared declarations, root position) ([][]byte, error) {
	type key struct{ group, kind, namespace, name string }
	seen := map[key]bool{}
	var objects [][]byte
	for _, r := range built {
		id := objectID{r.GetKind(), r.GetNamespace(), r.GetName()}
		data, reason := encode(r)
		if reason != "" {
			return nil, declared.positionOf(id, root).errorf("%s: %s", id, reason)
		}
		// Kustomize takes two versions of one object for two objects.
		k := key{r.GetGvk().Group, id.kind, r.CurId().EffectiveNamespace(), id.name}
		if seen[k] {
			return nil, declared.duplicateError(id, root)
		}
		seen[k] = true
		objects = append(objects, data)
	}
	return objects, nil
}

// validKind allows a variable, which has no value yet.
var validKind = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$|\$\{`)

// encode returns an object as JSON, or the reason why it cannot be delivered.
func encode(r *resource.Resource) (data []byte, reason string) {
	if version, err := schema.ParseGroupVersion(r.GetApiVersion()); err != nil || version.Version == "" {
		return nil, "apiVersion is missing or malformed"
	}
	if !validKind.MatchString(r.GetKind()) {
		return nil, "a kind has only ASCII letters, digits and dashes"
	}
	data, err := r.MarshalJSON()
	if err != nil {
		return nil, "holds a value that JSON cannot: " + Redact(err.Error())
	}
	var object header
	if json.Unmarshal(data, &object) != nil {
		return nil, "kind, metadata.name and metadata.namespace must be strings; quote a number"
	}
	if object.Metadata.Name == "" {
		return nil, "has no metadata.name"
	}
	return data, ""
}
