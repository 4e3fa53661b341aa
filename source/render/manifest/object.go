package manifest

import (
	"cmp"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An Object is a Kubernetes object as a file declares it.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	Node                              *yaml.Node
}

// Objects returns the objects of a file, with lists unpacked as kustomize unpacks
// them. Anything else is an error: to guess that it is no manifest would turn a
// typing mistake into a deletion.
func (f File) Objects() ([]Object, error) {
	return appendObjects(nil, f.Documents)
}

func appendObjects(objects []Object, nodes []*yaml.Node) ([]Object, error) {
	for _, n := range nodes {
		if n = follow(n); isEmpty(n) {
			continue
		}
		o := Identify(n)
		items := Field(n, "items")
		var err error
		switch {
		case n.Kind != yaml.MappingNode:
			err = errorAt(n.Line, "not a Kubernetes object: expected apiVersion, kind and metadata")
		case o.Kind == "":
			err = errorAt(n.Line, "not a Kubernetes object: it has no kind")
		case items == nil || !isListKind(o.Kind):
			objects, err = append(objects, o), cmp.Or(o.checkClear(), o.checkMetadata())
		case items.Kind == yaml.SequenceNode || items.ShortTag() == "!!null":
			objects, err = appendObjects(objects, items.Content)
		default:
			err = errorAt(items.Line, "the items of a %s must be a list", o.Kind)
		}
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func isListKind(kind string) bool { return strings.HasSuffix(kind, "List") }

func (o Object) checkMetadata() error {
	metadata := Field(o.Node, "metadata")
	for _, key := range []string{"labels", "annotations"} {
		if n := Field(metadata, key); n != nil && n.Kind != yaml.MappingNode && n.ShortTag() != "!!null" {
			return errorAt(n.Line, "metadata.%s must be a mapping", key)
		}
	}
	switch {
	case o.Name != "":
		return nil
	case Text(metadata, "generateName") != "":
		return errorAt(o.Node.Line, "%s has only a generateName; it needs a metadata.name to be found again", o.Kind)
	}
	return errorAt(o.Node.Line, "%s has no metadata.name", o.Kind)
}

// Identify returns as much of an object's identity as a node has.
func Identify(n *yaml.Node) Object {
	metadata := Field(n, "metadata")
	return Object{
		APIVersion: Text(n, "apiVersion"),
		Kind:       Text(n, "kind"),
		Namespace:  Text(metadata, "namespace"),
		Name:       Text(metadata, "name"),
		Node:       n,
	}
}

// Field returns the value of a key, through aliases and merge keys, or nil.
func Field(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	var merged []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		switch k, v := follow(mapping.Content[i]), follow(mapping.Content[i+1]); {
		case k.Value == key:
			return v
		case k.Tag == "!!merge" && v.Kind == yaml.SequenceNode:
			merged = v.Content
		case k.Tag == "!!merge":
			merged = []*yaml.Node{v}
		}
	}
	for _, m := range merged {
		if v := Field(follow(m), key); v != nil {
			return v
		}
	}
	return nil
}

// Text returns the value of a key if it is a scalar other than null.
func Text(mapping *yaml.Node, key string) string {
	if v := Field(mapping, key); v != nil && v.ShortTag() != "!!null" {
		return v.Value
	}
	return ""
}

// Walk yields a node and those below it in the order of the text. It follows no alias.
func Walk(root *yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) { walk(root, yield) }
}

func walk(n *yaml.Node, yield func(*yaml.Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Content {
		if !walk(child, yield) {
			return false
		}
	}
	return true
}

func follow(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
