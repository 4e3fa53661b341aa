package fields

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Fingerprint digests the paths, values and list order of the fields that Nave
// or kubectl own. Fields that controllers own, status among them, do not move it.
// Inventories store it: after a change to it, each object is read once more.
func (o Object) Fingerprint() string {
	h := sha256.New()
	digest(h, json.NewEncoder(h), o.tracked(), o.content)
	return hex.EncodeToString(h.Sum(nil)[:12])
}

func digest(w io.Writer, values *json.Encoder, set *fieldpath.Set, node any) {
	// A hash takes every write, and decoded JSON always encodes.
	for _, element := range present(set, node) {
		_, _ = io.WriteString(w, element.String()+"{")
		v, _, _ := child(node, element)
		if below, ok := set.Children.Get(element); ok {
			digest(w, values, below, v)
		} else {
			_ = values.Encode(v)
		}
		_, _ = io.WriteString(w, "}")
	}
}

// HasAdditions reports whether kubectl has added a field that is not ignored.
func (o Object) HasAdditions(ignored []Pointer) bool {
	return !o.added(ignored).Empty()
}

// Drift names the fields in which live differs from applied, the response to an
// apply or a dry run, and those that kubectl added and applied still has.
func Drift(live, applied Object, ignored []Pointer) []v1alpha1.DriftedField {
	paths := differences(nil, live.tracked().Union(applied.union(owner.ours)), live.content, applied.content)
	for path := range applied.added(ignored).All() {
		if path = applied.outermostAdded(path); !under(path, paths) {
			paths = append(paths, path.Copy())
		}
	}
	drift := make([]v1alpha1.DriftedField, len(paths))
	for i, path := range paths {
		drift[i] = v1alpha1.DriftedField{Path: path.String(), Manager: live.managerOf(path)}
	}
	return drift
}

// differences returns the outermost paths of set at which a and b differ.
func differences(parent fieldpath.Path, set *fieldpath.Set, a, b any) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, element := range elements(set) {
		path := append(slices.Clip(parent), element)
		inA, _, okA := child(a, element)
		inB, _, okB := child(b, element)
		below, nested := set.Children.Get(element)
		_, isField := inA.(map[string]any)
		if _, ok := inB.(map[string]any); ok {
			isField = true
		}
		switch {
		// A map that only one side has is named by its keys, a list item as a whole.
		case nested && (okA == okB || isField && element.FieldName != nil):
			paths = append(paths, differences(path, below, inA, inB)...)
		case okA != okB || !value.Equals(value.NewValueInterface(inA), value.NewValueInterface(inB)):
			paths = append(paths, path)
		}
	}
	_, isList := a.([]any)
	if isList && len(paths) == 0 && !slices.EqualFunc(present(set, a), present(set, b), fieldpath.PathElement.Equals) {
		paths = append(paths, parent) // The same items, in another order.
	}
	return paths
}

// outermostAdded shortens path to the list item that kubectl added, if it is in one.
func (o Object) outermostAdded(path fieldpath.Path) fieldpath.Path {
	return outermostItem(path, o.union(func(o owner) bool { return !o.byHand() }))
}

// outermostItem shortens path to the first list item in which others have no part, if it is in one.
func outermostItem(path fieldpath.Path, others *fieldpath.Set) fieldpath.Path {
	for i, element := range path {
		if element.Key != nil && !covers(others, path[:i+1]) {
			return path[:i+1]
		}
	}
	return path
}

func (o Object) managerOf(path fieldpath.Path) string {
	for _, owner := range o.owners {
		if owner.notOurs() && covers(owner.set, path) {
			return owner.Manager
		}
	}
	return ""
}

// Applied returns copies of live and of applied, the response to an apply or a dry run, with only the fields that Nave owns in either.
func Applied(live, applied Object) (before, after map[string]any) {
	set := live.union(owner.ours).Union(applied.union(owner.ours))
	others := live.union(owner.notOurs).Union(applied.union(owner.notOurs))
	return extract(set, others, live.content).(map[string]any), extract(set, others, applied.content).(map[string]any)
}

// extract copies what a set names in a map or a list. To own an empty map is not to own what others put in it.
func extract(set, others *fieldpath.Set, node any) any {
	fields, items := map[string]any{}, []any{}
	for _, element := range present(set, node) {
		v, _, _ := child(node, element)
		below, theirs := set.WithPrefix(element), others.WithPrefix(element)
		if below.Empty() && theirs.Empty() {
			v = runtime.DeepCopyJSONValue(v)
		} else {
			v = extract(below, theirs, v)
		}
		fields[nameOf(element)], items = v, append(items, v)
	}
	if _, isList := node.([]any); isList {
		return items
	}
	return fields
}

// Admitted returns the values that the object has for the fields of its manifest, but for the metadata.
func (o Object) Admitted(manifest map[string]any) map[string]any {
	values, _ := Applied(o, o)
	delete(values, "metadata")
	keepEmpty(values, manifest)
	return values
}

// keepEmpty takes out what the cluster has put into the maps that a manifest leaves empty.
func keepEmpty(node, manifest any) {
	switch node := node.(type) {
	case map[string]any:
		if wanted, ok := manifest.(map[string]any); ok && len(wanted) == 0 {
			clear(node)
		}
		for key, value := range node {
			wanted, _ := step(manifest, key)
			keepEmpty(value, wanted)
		}
	case []any:
		wanted, _ := manifest.([]any)
		for i := range min(len(node), len(wanted)) {
			keepEmpty(node[i], wanted[i])
		}
	}
}
