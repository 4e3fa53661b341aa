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

// builtInText are keys under which Kubernetes' own kinds have only text.
var builtInText = strings.Fields("name namespace key value data stringData selector matchLabels nodeSelector command args")

// AsKubectlReads returns the file with its unquoted values spelt so that kustomize reads them as
// kubectl does: a date stays text, and yes is true. It changes the documents.
func (f File) AsKubectlReads() (_ File, err error) {
	if slices.ContainsFunc(f.Documents, func(root *yaml.Node) bool { return Field(root, "sops") != nil }) {
		return f, nil // Its checksum covers the values as they are.
	}
	var changed bool
	for _, root := range f.Documents {
		textual := []string{"metadata", "annotations"}
		group, _, _ := strings.Cut(Text(root, "apiVersion"), "/")
		if !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") {
			textual = append(textual, builtInText...)
		}
		changed = respell(root, textual, false) || changed
	}
	if changed {
		f.Text, err = encode(f.Documents)
	}
	return f, err
}

// respell leaves the words under the textual keys alone. There, kubectl would only refuse them.
func respell(n *yaml.Node, textual []string, isText bool) (changed bool) {
	switch isYes := slices.Contains(yes, n.Value); {
	case n.Kind != yaml.ScalarNode:
		for i, child := range n.Content {
			if isMap := n.Kind == yaml.MappingNode; !isMap || i%2 == 1 {
				changed = respell(child, textual, isText || isMap && slices.Contains(textual, n.Content[i-1].Value)) || changed
			}
		}
		return changed
	case n.Style != 0:
		return false
	case n.ShortTag() == "!!timestamp":
		n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
	case !isText && (isYes || slices.Contains(no, n.Value)):
		n.Tag, n.Value = "!!bool", strconv.FormatBool(isYes)
	default:
		return false
	}
	return true
}
