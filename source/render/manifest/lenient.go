package manifest

import (
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// ParseLenient reads a file that may be unfit to render. It returns the mappings
// that come before the first syntax error, with lists unpacked, and checks nothing else.
func ParseLenient(data []byte) (objects []*unstructured.Unstructured) {
	text, _ := Decode(data) // The parser stops at what cannot be decoded.
	for _, root := range readableDocuments(withLF(text)) {
		for n := range Walk(root) {
			quoteLines(n)
		}
		// The conversion has limits of its own for aliases.
		var fields map[string]any
		if document, err := yaml.Marshal(root); err == nil && utilyaml.Unmarshal(document, &fields) == nil {
			objects = appendItems(objects, fields)
		}
	}
	return objects
}

func readableDocuments(text []byte) []*yaml.Node {
	roots, _, err := parseText(text)
	if err == nil {
		return roots
	}
	// The parser reads ahead, so only documents that it gets one by one are safe from a later fault.
	for _, document := range Split(text) {
		more, _, err := parseText(document)
		if err != nil {
			break
		}
		roots = append(roots, more...)
	}
	return roots
}

func appendItems(objects []*unstructured.Unstructured, fields map[string]any) []*unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: fields}
	items, hasItems := fields["items"].([]any)
	switch {
	case len(fields) == 0:
		return objects
	case !hasItems || !isListKind(object.GetKind()):
		return append(objects, object)
	}
	for _, item := range items {
		itemFields, _ := item.(map[string]any)
		objects = appendItems(objects, itemFields)
	}
	return objects
}
