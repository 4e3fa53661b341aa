package fields

import (
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// DropNulls removes the keys without a value for which drop is true, and reports whether there were any.
// Drop gets each key's field, in the notation of the API server's errors.
func DropNulls(obj map[string]any, drop func(field string) bool) bool {
	return dropNulls("", obj, drop)
}

func dropNulls(field string, node any, drop func(string) bool) (dropped bool) {
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			if below := strings.TrimPrefix(field+"."+key, "."); value != nil {
				dropped = dropNulls(below, value, drop) || dropped
			} else if drop(below) {
				delete(node, key)
				dropped = true
			}
		}
	case []any:
		for i, item := range node {
			dropped = dropNulls(field+"["+strconv.Itoa(i)+"]", item, drop) || dropped
		}
	}
	return dropped
}

// An Emptied is a map or a list that a manifest leaves empty. Server-side apply
// drops such a field, or makes it null, when it removes the last entry.
type Emptied struct {
	// Path is a JSON pointer into the live object.
	Path  string
	Empty any
}

var escape = strings.NewReplacer("~", "~0", "/", "~1")

// Emptied returns the fields that a manifest leaves empty, and that hold only entries of Nave's.
func (o Object) Emptied(manifest map[string]any) []Emptied {
	return emptied("", o.union(owner.ours), o.union(owner.notOurs), o.content, manifest)
}

func emptied(parent string, ours, others *fieldpath.Set, live, manifest any) (all []Emptied) {
	for _, element := range present(ours, manifest) {
		has, position, exists := child(live, element)
		wanted, _, _ := child(manifest, element)
		path := parent + "/" + escape.Replace(nameOf(element))
		if element.FieldName == nil {
			path += strconv.Itoa(position)
		}
		below, theirs := ours.WithPrefix(element), others.WithPrefix(element)
		switch {
		case !exists, wanted == nil, wanted == "":
		case !isEmpty(wanted):
			all = append(all, emptied(path, below, theirs, has, wanted)...)
		case !below.Empty() && theirs.Empty():
			all = append(all, Emptied{path, wanted})
		}
	}
	return all
}

// LacksEmpty reports whether live has nothing, or null, where a manifest has an empty map or list outside its metadata.
func LacksEmpty(live, manifest map[string]any) bool {
	for key, wanted := range manifest {
		if key != "metadata" && lacksEmpty(live[key], wanted) {
			return true
		}
	}
	return false
}

func lacksEmpty(live, manifest any) bool {
	switch wanted := manifest.(type) {
	case map[string]any:
		has, _ := live.(map[string]any)
		return len(wanted) == 0 && live == nil || LacksEmpty(has, wanted)
	case []any:
		has, _ := live.([]any)
		for i := range min(len(has), len(wanted)) {
			if lacksEmpty(has[i], wanted[i]) {
				return true
			}
		}
		return len(wanted) == 0 && live == nil
	}
	return false
}
