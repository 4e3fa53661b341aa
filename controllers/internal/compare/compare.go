// Package compare says how two manifests of one object differ, without the values of a Secret.
package compare

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

const (
	hidden        = "(hidden)"
	hiddenChanged = "(hidden, changed)"
)

// Result is one difference, told in three ways. A new object has only a Diff.
type Result struct {
	Summary string
	Fields  []Field
	// Diff is the hunks of a unified diff.
	Diff string
}

// Field is a value that differs. From or To is nil where it is absent.
type Field struct {
	Path     string
	From, To *string
}

// Manifests compares before, which may be nil, with after. It changes both.
func Manifests(before, after map[string]any) (r Result) {
	// A Secret with a mistyped apiVersion is one still.
	if after["kind"] == "Secret" && !strings.Contains(fmt.Sprint(after["apiVersion"]), ".") {
		hide(before, after, "apiVersion", "kind", "metadata", "type", "immutable")
	}
	if before != nil {
		var w walk
		w.value("", "", before, after)
		r.Fields, r.Summary = w.fields, summarize(w.phrases)
	}
	// The first two lines would name files.
	if lines := strings.SplitN(udiff.Unified("", "", text(before), text(after)), "\n", 3); len(lines) == 3 {
		r.Diff = lines[2]
	}
	return r
}

// hide replaces all values but those of the public keys, as a misspelt field holds secrets too.
func hide(before, after map[string]any, public ...string) {
	for key := range sets.KeySet(before).Union(sets.KeySet(after)).Delete(public...) {
		was, had := before[key]
		is, has := after[key]
		wasMap, _ := was.(map[string]any)
		isMap, _ := is.(map[string]any)
		hide(wasMap, isMap)
		if has && isMap == nil {
			if after[key] = hidden; had && !reflect.DeepEqual(was, is) {
				after[key] = hiddenChanged
			}
		}
		if had && wasMap == nil {
			before[key] = hidden
		}
	}
}

func text(manifest map[string]any) string {
	if manifest == nil {
		return ""
	}
	out, err := yaml.Marshal(manifest)
	if err != nil {
		// YAML refuses some control characters.
		out, _ = json.MarshalIndent(manifest, "", "  ") // It came from JSON.
		out = append(out, '\n')
	}
	return string(out)
}

// walk collects the differences, and a phrase for each.
type walk struct {
	fields  []Field
	phrases []string
}

// absent stands for a field that is missing, which null is not.
type absent struct{}

// value compares the values at a path. Label is what a person would call the field.
func (w *walk) value(path, label string, before, after any) {
	if reflect.DeepEqual(before, after) {
		return
	}
	was, wasMap := asMap(before)
	is, isMap := asMap(after)
	if wasMap && isMap && len(was)+len(is) > 0 {
		for _, key := range sets.List(sets.KeySet(was).Union(sets.KeySet(is))) {
			w.value(path+step(key), labelOf(path, key), member(was, key), member(is, key))
		}
		return
	}
	was, wasNames := byName(before)
	is, isNames := byName(after)
	if was == nil || is == nil {
		w.add(path, label, before, after)
		return
	}
	for _, name := range sets.List(sets.New(wasNames...).Insert(isNames...)) {
		if b, a := member(was, name), member(is, name); b == (absent{}) || a == (absent{}) {
			w.add(path+"[name="+name+"]", label+" "+name, b, a)
		} else {
			w.item(path+"[name="+name+"]", name, b, a)
		}
	}
	wasNames = slices.DeleteFunc(wasNames, func(name string) bool { return is[name] == nil })
	if isNames = slices.DeleteFunc(isNames, func(name string) bool { return was[name] == nil }); !slices.Equal(wasNames, isNames) {
		w.add(path, "order of "+label, strings.Join(wasNames, ", "), strings.Join(isNames, ", "))
	}
}

// item compares two items of a list. A field called "value", as of an env, goes by its item's name.
func (w *walk) item(path, name string, before, after any) {
	first := len(w.phrases)
	w.value(path, name, before, after)
	for i := first; i < len(w.phrases); i++ {
		if rest, ok := strings.CutPrefix(w.phrases[i], "value "); ok {
			w.phrases[i] = name + " " + rest
		}
	}
}

func (w *walk) add(path, label string, before, after any) {
	field := Field{Path: path, From: spell(before), To: spell(after)}
	w.fields, w.phrases = append(w.fields, field), append(w.phrases, phrase(label, field))
}

// asMap takes an absent map for an empty one.
func asMap(value any) (map[string]any, bool) {
	m, ok := value.(map[string]any)
	return m, ok || value == absent{}
}

func member(m map[string]any, key string) any {
	if value, ok := m[key]; ok {
		return value
	}
	return absent{}
}

// byName returns the items of a list, and their order, if each has a name of its own.
func byName(value any) (items map[string]any, names []string) {
	list, ok := value.([]any)
	if !ok && value != (absent{}) {
		return nil, nil
	}
	items = map[string]any{}
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || items[name] != nil {
			return nil, nil
		}
		items[name], names = item, append(names, name)
	}
	if ok && len(list) == 0 {
		return nil, nil
	}
	return items, names
}

func step(key string) string {
	if strings.ContainsAny(key, `.[]" `) {
		return fmt.Sprintf("[%q]", key)
	}
	return "." + key
}

// labelOf is a key, with its parent where the key alone would say too little.
func labelOf(parent, key string) string {
	parent = parent[strings.LastIndex(parent, ".")+1:]
	if slices.Contains([]string{"data", "labels", "annotations", "limits", "requests"}, parent) ||
		key == "name" && !strings.HasSuffix(parent, "]") {
		return parent + "." + key
	}
	return key
}

func spell(value any) *string {
	switch value := value.(type) {
	case absent:
		return nil
	case string:
		return &value
	}
	data, _ := json.Marshal(value) // It came from JSON.
	return new(string(data))
}
