package charts

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A pointer leads to a field, by keys and the indexes of lists.
type pointer []string

var escapeToken = strings.NewReplacer("~", "~0", "/", "~1")

// String returns a JSON pointer.
func (p pointer) String() string {
	var text strings.Builder
	for _, token := range p {
		text.WriteString("/" + escapeToken.Replace(token))
	}
	return text.String()
}

func step(node any, token string) (next any, ok bool) {
	switch node := node.(type) {
	case map[string]any:
		next, ok = node[token]
	case []any:
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(node) {
			return node[i], true
		}
	}
	return next, ok
}

// set replaces a field that exists.
func (p pointer) set(node, value any) {
	for _, token := range p[:len(p)-1] {
		node, _ = step(node, token)
	}
	switch last := p[len(p)-1]; node := node.(type) {
	case map[string]any:
		node[last] = value
	case []any:
		i, _ := strconv.Atoi(last) // The pointer was made from this list.
		node[i] = value
	}
}

// A difference is a field in which an object differs from its counterpart in another render.
type difference struct {
	at           pointer
	value, other any
	// missing says that the counterpart lacks the field.
	missing bool
}

// differences goes as deep as both values have the same shape.
func differences(at pointer, value, other any) (all []difference) {
	switch value := value.(type) {
	case map[string]any:
		if others, ok := other.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if counterpart, found := others[key]; found {
					all = append(all, differences(append(slices.Clip(at), key), value[key], counterpart)...)
				} else {
					all = append(all, difference{at: append(slices.Clip(at), key), value: value[key], missing: true})
				}
			}
			return all
		}
	case []any:
		if others, ok := other.([]any); ok && len(others) == len(value) {
			for i := range value {
				all = append(all, differences(append(slices.Clip(at), strconv.Itoa(i)), value[i], others[i])...)
			}
			return all
		}
	}
	if reflect.DeepEqual(value, other) {
		return nil
	}
	return []difference{{at: at, value: value, other: other}}
}

// textOf spells a string or an integer.
func textOf(value any) (_ string, ok bool) {
	switch value.(type) {
	case string, int64:
		return fmt.Sprint(value), true
	}
	return "", false
}

// candidates returns what an earlier version of an object may have had for a field. That is one text, unless the
// field is an item without a name, such as an argument: one that has moved has to be found by what it holds.
func (p pointer) candidates(obj, earlier *unstructured.Unstructured) (texts []string) {
	if isSecret(obj) && len(p) == 2 && (p[0] == "data" || p[0] == "stringData") {
		encoded, found, _ := unstructured.NestedString(asStored(earlier).Object, "data", p[1])
		if decoded, ok := decodeBase64(encoded); ok && p[0] == "stringData" {
			encoded = decoded
		}
		if found {
			texts = append(texts, encoded)
		}
		return texts
	}
	var node, was any = obj.Object, earlier.Object
	for i, token := range p {
		list, inList := node.([]any)
		node, _ = step(node, token)
		items, _ := was.([]any)
		if name, named := step(node, "name"); inList && named && (i+2 != len(p) || p[i+1] != "name") {
			token = strconv.Itoa(slices.IndexFunc(items, func(item any) bool {
				other, _ := step(item, "name")
				return reflect.DeepEqual(other, name)
			}))
		} else if inList && i == len(p)-1 && len(list) > 1 {
			return textsAround(items, token)
		}
		was, _ = step(was, token)
	}
	if text, ok := textOf(was); ok {
		texts = append(texts, text)
	}
	return texts
}

// textsAround returns the texts of a list, with the one at an index first.
func textsAround(items []any, index string) (texts []string) {
	for i, item := range items {
		if text, ok := textOf(item); ok && strconv.Itoa(i) == index {
			texts = slices.Insert(texts, 0, text)
		} else if ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func decodeBase64(text string) (_ string, ok bool) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return string(decoded), err == nil && text != ""
}

// maxEncodings is how often a value may have been put through b64enc.
const maxEncodings = 3

// layersOf returns a text, and what it decodes to again and again.
func layersOf(text string) []string {
	layers := []string{text}
	for len(layers) <= maxEncodings {
		decoded, ok := decodeBase64(layers[len(layers)-1])
		if !ok {
			break
		}
		layers = append(layers, decoded)
	}
	return layers
}
