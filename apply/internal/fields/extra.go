package fields

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// An ExtraField is a field or a list item that a manifest lacks and that its apply leaves in
// place, since it is a default or another manager's.
type ExtraField struct {
	path fieldpath.Path
	// value is what is left of it without Nave's own fields.
	value any
}

// String returns its path.
func (e ExtraField) String() string { return e.path.String() }

// ExtraFields returns the outermost ones that an object can do without.
func (o Object) ExtraFields(manifest map[string]any, ignored []Pointer) []ExtraField {
	if len(o.owners) == 0 {
		return nil // Without tracking, a default looks like any other field.
	}
	ours, others := o.union(owner.ours), o.union(owner.notOurs)
	exempt := append(o.exempt(others, ignored), fieldpath.MakePathOrDie("metadata"))
	exemptManagers := o.union(owner.isExempt)
	return slices.DeleteFunc(extraFields(nil, ours, others, o.content, manifest), func(e ExtraField) bool {
		holds := func(path fieldpath.Path) bool { return under(path, []fieldpath.Path{e.path}) }
		return under(e.path, exempt) || slices.ContainsFunc(exempt, holds) || covers(exemptManagers, e.path)
	})
}

func extraFields(parent fieldpath.Path, ours, others *fieldpath.Set, live, manifest any) (all []ExtraField) {
	known := ours.Union(others)
	if fields, isMap := live.(map[string]any); isMap {
		for name := range fields {
			known.Members.Insert(fieldpath.PathElement{FieldName: &name}) // Defaults have no manager.
		}
	}
	for _, element := range present(known, live) {
		path := append(slices.Clip(parent), element)
		has, _, _ := child(live, element)
		own, theirs := ours.WithPrefix(element), others.WithPrefix(element)
		switch wanted, _, isWanted := child(manifest, element); {
		case isWanted:
			all = append(all, extraFields(path, own, theirs, has, wanted)...)
		case !covers(ours, path[len(parent):]):
			all = append(all, ExtraField{path, has})
		case !theirs.Empty():
			all = append(all, ExtraField{path, extract(theirs, own, has)})
		case others.Members.Has(element):
			all = append(all, ExtraField{path, has})
		}
	}
	return all
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// WithoutIndexes returns the field of an API server's error, without its positions in lists.
func WithoutIndexes(field string) string { return listIndex.ReplaceAllString(field, "") }

// within reports whether the field of an API server's error may be at path or below it.
func within(field string, path fieldpath.Path) bool {
	var prefix strings.Builder
	for _, element := range path {
		if name := nameOf(element); name != "" {
			prefix.WriteString(name + ".")
		}
	}
	return strings.HasPrefix(WithoutIndexes(field)+".", prefix.String())
}

// Near reports whether it may be at the field of an API server's error, or beside a part of its path.
func (e ExtraField) Near(field string) bool { return within(field, e.path[:len(e.path)-1]) }

// Holds reports whether the field of an API server's error is certain to be in it.
func (e ExtraField) Holds(field string) bool {
	inList := slices.ContainsFunc(e.path, func(e fieldpath.PathElement) bool { return e.FieldName == nil })
	return !inList && within(field, e.path)
}

// AddTo puts it into a copy of the manifest.
func (e ExtraField) AddTo(manifest map[string]any) map[string]any {
	with, value := runtime.DeepCopyJSON(manifest), runtime.DeepCopyJSONValue(e.value)
	path := e.path
	if items, isItem := at(with, path[:len(path)-1]).([]any); isItem {
		path, value = path[:len(path)-1], slices.Concat(items, []any{value})
	}
	if holder, ok := at(with, path[:len(path)-1]).(map[string]any); ok {
		holder[nameOf(path[len(path)-1])] = value
	}
	return with
}

// In names those of the values that lie in extra fields.
func (v Values) In(all []ExtraField) (names []string) {
	roots := pathsOf(all)
	return v.differing(nil, func(path fieldpath.Path) bool { return under(path, roots) })
}

func pathsOf(all []ExtraField) []fieldpath.Path {
	paths := make([]fieldpath.Path, len(all))
	for i, e := range all {
		paths[i] = e.path
	}
	return paths
}
