package manifest

import (
	"go.yaml.in/yaml/v3"
)

// nodeBytes is what a node counts for besides its text, so that empty ones are not free.
const nodeBytes = 16

// A checker refuses repeated keys and aliases that never end or grow too large.
// Kustomize expands aliases with no check of either.
type checker struct {
	budget  int64                // bytes that aliases may still add
	sizes   map[*yaml.Node]int64 // expanded size of each anchor; zero while inside it
	changed bool
}

func (c *checker) document(root *yaml.Node) error {
	c.sizes = map[*yaml.Node]int64{}
	_, err := c.node(root)
	return err
}

func (c *checker) node(n *yaml.Node) (size int64, err error) {
	if n.Kind == yaml.AliasNode {
		return c.alias(n)
	}
	if n.Anchor != "" {
		c.sizes[n] = 0
	}
	size = nodeBytes + int64(len(n.Value))
	for _, child := range n.Content {
		childSize, err := c.node(child)
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if n.Anchor != "" {
		c.sizes[n] = size
	}
	if n.Kind == yaml.MappingNode {
		err = c.keys(n)
	}
	return size, err
}

func (c *checker) alias(n *yaml.Node) (int64, error) {
	size, ok := c.sizes[n.Alias]
	switch {
	case !ok:
		return 0, errorAt(n.Line, "an alias refers to an anchor in another document")
	case size == 0:
		return 0, errorAt(n.Line, "an alias refers to the anchor that holds it")
	}
	if c.budget -= size; c.budget < 0 {
		return 0, errorAt(n.Line, "aliases expand beyond the limit for a file (--max-file-size)")
	}
	return size, nil
}

func (c *checker) keys(mapping *yaml.Node) error {
	lines := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		line, key := mapping.Content[i].Line, follow(mapping.Content[i])
		if key.Kind != yaml.ScalarNode {
			return errorAt(line, "a key is not a string; quote a value that starts with {{, and render templates before committing them")
		}
		if first, ok := lines[key.Value]; ok {
			return errorAt(line, "the key %q is already set on line %d", key.Value, first)
		}
		lines[key.Value] = line
		// A port number as a key is fine for kubectl, but kustomize cannot print it.
		if tag := key.ShortTag(); tag != "!!str" && tag != "!!merge" && key.Anchor == "" {
			key.Tag, key.Style, c.changed = "!!str", yaml.DoubleQuotedStyle, true
		}
	}
	return nil
}
