package manifest

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The words that YAML 1.1, which kubectl reads, has for booleans beside true and false.
var (
	yes = strings.Fields("y Y yes Yes YES on On ON")
	no  = strings.Fields("n N no No NO off Off OFF")
)

// AsKubectlReads returns the file with its unquoted values spelt so that kustomize reads them as
// kubectl does: a date stays text, and yes is true. It changes the documents.
func (f File) AsKubectlReads() (_ File, err error) {
	if slices.ContainsFunc(f.Documents, func(root *yaml.Node) bool { return Field(root, "sops") != nil }) {
		return f, nil // Its checksum covers the values as they are.
	}
	var changed bool
	for _, root := range f.Documents {
		changed = respell(root, false) || changed
	}
	if changed {
		f.Text, err = encode(f.Documents)
	}
	return f, err
}

// respell leaves the words of annotations alone, since kustomize would make "true" of them.
func respell(n *yaml.Node, inAnnotations bool) (changed bool) {
	switch isYes := slices.Contains(yes, n.Value); {
	case n.Kind != yaml.ScalarNode:
		for i, child := range n.Content {
			if isMap := n.Kind == yaml.MappingNode; !isMap || i%2 == 1 {
				changed = respell(child, inAnnotations || isMap && n.Content[i-1].Value == "annotations") || changed
			}
		}
		return changed
	case n.Style != 0:
		return false
	case n.ShortTag() == "!!timestamp":
		n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
	case !inAnnotations && (isYes || slices.Contains(no, n.Value)):
		n.Tag, n.Value = "!!bool", strconv.FormatBool(isYes)
	default:
		return false
	}
	return true
}
