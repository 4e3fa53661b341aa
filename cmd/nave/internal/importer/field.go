package importer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A Field is a part of a spec that remembers what has been read. A value of the wrong type counts as unread.
type Field struct {
	value any
	path  string
	read  sets.Set[string]
}

// NewField returns the root of a spec.
func NewField(spec any) Field { return Field{value: spec, read: sets.New[string]()} }

// Path is such as source.helm.parameters[0].name.
func (f Field) Path() string { return f.path }

// At goes down a path of keys with dots between them.
func (f Field) At(path string) Field {
	for key := range strings.SplitSeq(path, ".") {
		f = f.child(key)
	}
	return f
}

func (f Field) child(key string) Field {
	fields, _ := f.value.(map[string]any)
	return Field{fields[key], strings.TrimPrefix(f.path+"."+key, "."), f.read}
}

// Items returns those of a list.
func (f Field) Items() (all []Field) {
	items, _ := f.value.([]any)
	for i, item := range items {
		all = append(all, Field{item, fmt.Sprintf("%s[%d]", f.path, i), f.read})
	}
	return all
}

// Keys returns those of a map, in order.
func (f Field) Keys() []string {
	fields, _ := f.value.(map[string]any)
	return slices.Sorted(maps.Keys(fields))
}

// Exists reports whether the field has a value.
func (f Field) Exists() bool { return f.value != nil }

// Peek returns the value, and leaves it unread.
func (f Field) Peek() any { return f.value }

// Skip counts the field as read.
func (f Field) Skip() { f.read.Insert(f.path) }

// Text reads a string.
func (f Field) Text() string { return Read[string](f) }

// Bool reads a bool.
func (f Field) Bool() bool { return Read[bool](f) }

// Read returns the value as a T. It returns the zero T, and leaves the field unread, unless T can hold all of it.
func Read[T any](f Field) (value T) {
	data, err := json.Marshal(f.value)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	decoder.UseNumber() // A float would round a large integer.
	var decoded T
	if err != nil || decoder.Decode(&decoded) != nil {
		return value
	}
	f.Skip()
	return decoded
}

// unread returns the paths of the values that nobody has read, other than empty ones.
func (f Field) unread() (paths []string) {
	if f.read.Has(f.path) {
		return nil
	}
	switch f.value.(type) {
	case map[string]any:
		for _, key := range f.Keys() {
			paths = append(paths, f.child(key).unread()...)
		}
	case []any:
		for _, item := range f.Items() {
			paths = append(paths, item.unread()...)
		}
	default:
		if f.value != nil && f.value != false && f.value != "" {
			paths = []string{f.path}
		}
	}
	return paths
}
