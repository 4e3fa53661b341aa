package build

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// An object is one that has been built.
type object struct {
	id   resid.ResId
	json []byte
	// decoded, unless it is nil, is the same as json, and the render's to change.
	decoded map[string]any
}

type objects []object

// Size implements memo.Value.
func (all objects) Size() (size int) {
	for _, o := range all {
		size += 150 + len(o.json)
	}
	return size
}

func (all objects) encoded() [][]byte {
	encoded := make([][]byte, len(all))
	for i, o := range all {
		encoded[i] = o.json
	}
	return encoded
}

// A header is the part of an object's JSON that holds its kind and name.
type header struct {
	Kind     string
	Metadata struct{ Name, Namespace string }
}

// A draft is an object that has yet to be checked.
type draft interface {
	json.Marshaler
	CurId() resid.ResId
	GetApiVersion() string
}

// encodeAll checks what patches have left of each object's kind and name, and encodes the objects.
func encodeAll[D draft](p project, drafts []D) (objects, error) {
	all := make(objects, len(drafts))
	for i, d := range drafts {
		data, reason := encode(d)
		if all[i] = (object{id: d.CurId(), json: data}); reason != "" {
			id := all[i].objectID()
			return nil, p.declarations.positionOf(id, p.root).errorf("%s: %s", id, reason)
		}
	}
	return all, nil
}

func (o object) objectID() objectID { return objectID{o.id.Kind, o.id.Namespace, o.id.Name} }

// validKind allows a variable, which has no value yet.
var validKind = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$|\$\{`)

// encode returns an object as JSON, or the reason why it cannot be delivered.
func encode(d draft) (data []byte, reason string) {
	if version, err := schema.ParseGroupVersion(d.GetApiVersion()); err != nil || version.Version == "" {
		return nil, "apiVersion is missing or malformed"
	}
	if !validKind.MatchString(d.CurId().Kind) {
		return nil, "a kind has only ASCII letters, digits and dashes"
	}
	data, err := d.MarshalJSON()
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

// checkDistinct goes further than kustomize, which takes two versions of one object for two objects.
func (all objects) checkDistinct(p project) error {
	type key struct{ group, kind, namespace, name string }
	seen := make(map[key]bool, len(all))
	for _, o := range all {
		k := key{o.id.Group, o.id.Kind, o.id.EffectiveNamespace(), o.id.Name}
		if seen[k] {
			return p.declarations.duplicateError(o.objectID(), p.root)
		}
		seen[k] = true
	}
	return nil
}

// sort gives objects the order of a build without sortOptions.
func (all objects) sort() {
	less := map[[2]resid.Gvk]bool{} // Kustomize's comparison is slow, and there are few kinds.
	slices.SortStableFunc(all, func(a, b object) int {
		if a.id.Gvk.Equals(b.id.Gvk) {
			key := func(id resid.ResId) string { return cmp.Or(id.Namespace, "~X") + "|" + id.Name }
			return cmp.Compare(key(a.id), key(b.id))
		}
		pair := [2]resid.Gvk{a.id.Gvk, b.id.Gvk}
		if _, known := less[pair]; !known {
			less[pair] = a.id.IsLessThan(b.id.Gvk)
			if a.id.Kind == "Namespace" && b.id.Kind == "Namespace" && (a.id.Group == "") != (b.id.Group == "") {
				less[pair] = a.id.Group == ""
			}
		}
		if less[pair] {
			return -1
		}
		return 1
	})
}
