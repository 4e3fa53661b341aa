package fields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/nave-gitops/nave/apply/internal/marks"
)

var dataPaths = []fieldpath.Path{fieldpath.MakePathOrDie("data"), fieldpath.MakePathOrDie("binaryData")}

func (o Object) is(kind string) bool { return o.version == "v1" && o.content["kind"] == kind }

// othersData returns the parts of the object in which others may add what they
// like, since Git could not give it back: the keys of a Secret, those of a
// ConfigMap that Git leaves empty, and all of an object that is marked to be merged.
func (o Object) othersData() []fieldpath.Path {
	switch {
	case marks.Of(&unstructured.Unstructured{Object: o.content}).Merge != "":
		return []fieldpath.Path{{}}
	case o.is("Secret"), o.is("ConfigMap") && !o.ownsAnyKey("data") && !o.ownsAnyKey("binaryData"):
		return dataPaths
	}
	return nil
}

func (o Object) ownsAnyKey(field string) bool { return o.ownKeys(field).Size() > 0 }

func (o Object) ownKeys(field string) *fieldpath.Set {
	return o.union(owner.ours).WithPrefix(fieldpath.PathElement{FieldName: &field})
}

// byKey replaces a pointer to all data by one to each key that is Nave's or in the
// manifest. Sending the whole live map would make the keys of others Nave's.
func (o Object) byKey(manifest map[string]any, pointers []Pointer) (keys []Pointer) {
	for _, p := range pointers {
		if !slices.Equal(p, Pointer{"data"}) || !o.is("Secret") && !o.is("ConfigMap") {
			keys = append(keys, p)
			continue
		}
		wanted, _ := manifest["data"].(map[string]any)
		for key := range wanted {
			keys = append(keys, Pointer{"data", key})
		}
		o.ownKeys("data").Members.Iterate(func(own fieldpath.PathElement) {
			keys = append(keys, Pointer{"data", *own.FieldName})
		})
	}
	return keys
}

// HasForeignValue reports whether the object is a Secret with a value that Nave did not
// write, or a ConfigMap with one that neither a delivery tool wrote nor repair would remove.
func (o Object) HasForeignValue() bool {
	if o.is("ConfigMap") {
		leftEmpty := len(o.othersData()) > 0
		others := o.union(func(other owner) bool {
			return !other.ours() && !other.formerTool() && (leftEmpty || !other.byHand())
		})
		foreign := filter(others.Difference(o.union(owner.ours)), func(path fieldpath.Path) bool {
			return len(path) == 2 && under(path, dataPaths) && !isEmpty(at(o.content, path))
		})
		return !foreign.Empty()
	}
	if !o.is("Secret") {
		return false
	}
	ours := o.ownKeys("data")
	data, _ := o.content["data"].(map[string]any)
	for key, value := range data {
		if value != "" && value != nil && !ours.Members.Has(fieldpath.PathElement{FieldName: &key}) {
			return true
		}
	}
	return false
}

// LeaveFilled takes out of manifest those of its blank fields that somebody else has filled in.
func (o Object) LeaveFilled(manifest map[string]any, blanks []Pointer) {
	for _, p := range blanks {
		if value, _ := p.get(o.content); value != nil && value != "" && !o.Owns(p) {
			unstructured.RemoveNestedField(manifest, p...)
		}
	}
}
