package remote

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// maxParsedBytes bounds the YAML that is parsed in one piece, which takes
	// tens of times its size in memory.
	maxParsedBytes = 4 << 20
	// maxParsedValues does the same for YAML that is denser than an index is.
	maxParsedValues = 250_000
	// maxAliasGrowth bounds what is read of a piece, aliases followed, as a multiple of its size.
	maxAliasGrowth = 32
	// maxMergeDepth bounds merges of merges, and so ends a mapping that merges itself.
	maxMergeDepth = 32
)

var (
	errPieceTooLarge = fmt.Errorf("%w: a part of it is above %d MiB", errIndexCostly, maxParsedBytes>>20)
	errAliases       = fmt.Errorf("%w: its YAML aliases repeat too much", errIndexCostly)
)

// A yamlTree reads parsed YAML, and follows aliases and merges within a budget.
//
// The library's decoder would do that too, but compares each key of a mapping
// with every other and words an error for each equal pair: 4 KB of repeated keys
// take it 600 MB.
type yamlTree struct {
	root   *yaml.Node
	budget int // the nodes and bytes that may still be read
}

func parseYAMLTree(text []byte) (*yamlTree, error) {
	if err := checkParsingCost(text); err != nil {
		return nil, err
	}
	var document yaml.Node
	// The parser's complaint would quote a page that may be anything.
	if yaml.Unmarshal(text, &document) != nil || len(document.Content) != 1 {
		return nil, errNoIndex
	}
	return &yamlTree{root: document.Content[0], budget: maxAliasGrowth * len(text)}, nil
}

// checkParsingCost looks at the text, since the parser cannot be stopped once it
// runs. It counts the characters that can bring a value or a comment about, each
// of which accounts for three nodes at most.
func checkParsingCost(text []byte) error {
	if len(text) > maxParsedBytes {
		return errPieceTooLarge
	}
	visible := func(i int) bool { return i >= 0 && i < len(text) && text[i] > ' ' && text[i] <= '~' }
	values := 0
	for i, c := range text {
		switch c {
		case ',', '[', '{', '#':
			values++
		case '-', '?', ':':
			if !visible(i + 1) {
				values++
			}
		case '%':
			// The parser copies the directive's prefix, of any length, into each node that has a tag.
			if !visible(i-1) && (i == 0 || text[i-1] != ' ') && isTagDirective(text[i:]) {
				return fmt.Errorf("%w: it has a %%TAG directive", errIndexCostly)
			}
		}
	}
	if values > maxParsedValues {
		return fmt.Errorf("%w: a part of it has more than %d values", errIndexCostly, maxParsedValues)
	}
	return nil
}

// isTagDirective knows UTF-16 too, as the parser does.
func isTagDirective(text []byte) bool {
	return bytes.HasPrefix(text, []byte("%TAG")) || bytes.HasPrefix(text, []byte("%\x00T\x00A\x00G"))
}

// open pays for reading n, which must be of kind, and returns nil for a null.
func (t *yamlTree) open(n *yaml.Node, kind yaml.Kind) (*yaml.Node, error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	t.budget -= 1 + len(n.Value) + len(n.Content)
	switch {
	case t.budget < 0:
		return nil, errAliases
	case n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null":
		return nil, nil
	case n.Kind != kind:
		return nil, errNoIndex
	}
	return n, nil
}

// text returns a scalar as it is spelt, so that the version 1.10 keeps its zero. It is not ok for a null.
func (t *yamlTree) text(n *yaml.Node) (text string, ok bool, err error) {
	n, err = t.open(n, yaml.ScalarNode)
	switch {
	case n == nil:
		return "", false, err
	case n.Style&yaml.TaggedStyle == 0:
		return n.Value, true, nil
	case n.Decode(&text) != nil:
		return "", false, errNoIndex
	}
	return text, true, nil
}

// items visits the elements of a sequence.
func (t *yamlTree) items(n *yaml.Node, visit func(*yaml.Node) error) error {
	n, err := t.open(n, yaml.SequenceNode)
	if n == nil {
		return err
	}
	for _, item := range n.Content {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

type pairVisitor func(key string, value *yaml.Node) error

// pairs visits the keys of a mapping, and then those that it merges and lacks.
func (t *yamlTree) pairs(n *yaml.Node, visit pairVisitor) error {
	return t.mergedPairs(n, map[string]bool{}, 0, visit)
}

func (t *yamlTree) mergedPairs(n *yaml.Node, seen map[string]bool, depth int, visit pairVisitor) error {
	if depth > maxMergeDepth {
		return errAliases
	}
	n, err := t.open(n, yaml.MappingNode)
	if n == nil {
		return err
	}
	var merged []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		value := n.Content[i+1]
		key, ok, err := t.text(n.Content[i])
		switch {
		case err != nil:
			return err
		case isMergeKey(n.Content[i]) && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case isMergeKey(n.Content[i]):
			merged = []*yaml.Node{value}
		case ok && (depth == 0 || !seen[key]):
			seen[key] = true
			if err := visit(key, value); err != nil {
				return err
			}
		}
	}
	for _, source := range merged {
		if err := t.mergedPairs(source, seen, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

func isMergeKey(n *yaml.Node) bool { return n.Value == "<<" && n.Tag == "!!merge" }
