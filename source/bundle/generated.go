package bundle

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// field is a generated field. A Bundle stores a JSON array of them.
type field struct {
	// Object counts the lines of the render, from 0.
	Object  int    `json:"object"`
	Pointer string `json:"pointer"`
	Value   any    `json:"value"`
}

func restoreGenerated(objects []*unstructured.Unstructured, packed []byte) error {
	var plain []byte
	if err := eachLine(bytes.NewReader(packed), func(line []byte) error { plain = append(plain, line...); return nil }); err != nil {
		return err
	}
	var all []field
	// The parser's own error can quote a Secret.
	if json.Unmarshal(plain, &all) != nil {
		return errors.New("they are not a list")
	}
	// Backward, since one field may hold another that was taken out before it.
	for _, f := range slices.Backward(all) {
		if f.Object < 0 || f.Object >= len(objects) {
			return errors.New("one belongs to no object")
		}
		if was, found := swap(objects[f.Object].Object, f.Pointer, f.Value); !found || was != nil {
			return errors.New("one has no place in its object")
		}
	}
	return nil
}

// swap replaces what a JSON pointer names, if that exists, and returns it.
func swap(node any, pointer string, value any) (was any, found bool) {
	token, rest, deeper := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
	switch node := node.(type) {
	case map[string]any:
		key := strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
		if was, found = node[key]; found && !deeper {
			node[key] = value
		}
	case []any:
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(node) {
			if was, found = node[i], true; !deeper {
				node[i] = value
			}
		}
	}
	if found && deeper {
		return swap(was, "/"+rest, value)
	}
	return was, found
}
