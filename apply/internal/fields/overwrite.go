package fields

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

var lastApplied = fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation)

// Values are fields of a live object that no repository could give back. The zero Values has none.
type Values struct {
	live Object
	set  fieldpath.Set
}

// Empty reports whether there are none.
func (v Values) Empty() bool { return v.set.Empty() }

// ForeignSecrets returns the keys of a Secret that Nave does not own alone. Another tool's are no
// exception, since a chart may have drawn them at random. Nor does sharing a key mean having the
// same value: a server-side apply of stringData changes the value without taking the key.
func (o Object) ForeignSecrets() Values {
	values := Values{live: o}
	if !o.is("Secret") {
		return values
	}
	oursAlone := o.union(owner.ours).Difference(o.union(owner.notOurs))
	data, _ := o.content["data"].(map[string]any)
	for key := range data {
		if path := fieldpath.MakePathOrDie("data", key); !oursAlone.Has(path) {
			values.set.Insert(path)
		}
	}
	return values
}

// ForeignFields adds to ForeignSecrets the fields that a chart generated, and those that
// were written by others than a delivery tool.
func (o Object) ForeignFields() Values {
	others := o.union(func(other owner) bool { return !other.ours() && !other.formerTool() && other.Subresource == "" }).Leaves()
	if len(o.owners) == 0 && !o.is("Secret") {
		// Without field tracking, nothing is known of where a value came from.
		for field := range o.content {
			if field != "metadata" && field != "status" {
				others.Insert(fieldpath.MakePathOrDie(field))
			}
		}
	}
	generated, _ := Generated(o.content) // An annotation that somebody has spoiled names nothing.
	for _, p := range generated {
		if o.is("Secret") && p[0] == "stringData" {
			p[0] = "data"
		}
		if path, ok := p.in(o.union(owner.ours), o.content); ok && !slices.Contains(p, "annotations") {
			others.Insert(path)
		}
	}
	secrets := o.ForeignSecrets()
	return Values{o, *filter(others.Union(&secrets.set), func(path fieldpath.Path) bool { return !path.Equals(lastApplied) })}
}

// Threatened names the values that applying a manifest may change or remove. It
// names too many, since it knows neither the server's defaults nor its spelling.
func (v Values) Threatened(manifest map[string]any) []string {
	byHand := v.live.union(owner.byHand)
	if v.live.is("Secret") {
		byHand = v.live.added(nil) // That leaves out its keys, which stay.
	}
	return v.differing(manifest, byHand.Union(v.live.union(owner.ours)).Has)
}

// Overwritten names the values that the result of an apply no longer has.
func (v Values) Overwritten(result map[string]any) []string {
	return v.differing(result, func(fieldpath.Path) bool { return true })
}

// WouldBackUp is Overwritten for the result of a dry run. That still has what kubectl has added,
// which goes in a second step. Its plain fields are left out, as most are defaults that come back.
func (v Values) WouldBackUp(result *unstructured.Unstructured, ignored []Pointer) []string {
	names, applied := sets.New(v.Overwritten(result.Object)...), Read(result)
	for path := range applied.added(ignored).Intersection(&v.set).All() {
		item := applied.outermostAdded(path)
		if len(item) < len(path) || under(path, dataPaths) || nameOf(path[0]) == "metadata" {
			names.Insert(item.String())
		}
	}
	return sets.List(names)
}

// differing names the values for which next has another, or none if absence counts for their path.
func (v Values) differing(next map[string]any, absenceCounts func(fieldpath.Path) bool) (names []string) {
	for path := range v.set.All() {
		was, is := at(v.live.content, path), at(next, path)
		if isEmpty(was) || is == nil && !absenceCounts(path) {
			continue
		}
		if !value.Equals(value.NewValueInterface(was), value.NewValueInterface(is)) {
			names = append(names, path.String())
		}
	}
	slices.Sort(names)
	return names
}

func isEmpty(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil || v == ""
}
