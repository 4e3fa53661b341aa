package expand

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nave-gitops/nave/source/vars"
)

// fill returns a copy of a template's value with an item's variables resolved. Field is its
// path without indexes, and with the fields of an override as if they were the spec's.
func fill(value any, field string, item vars.Item) (_ any, err error) {
	switch value := value.(type) {
	case string:
		filled, err := fillText(value, field, item)
		if err != nil {
			return nil, fmt.Errorf("template%s: %w", field, err)
		}
		return filled, nil
	case []any:
		list := make([]any, len(value))
		for i := 0; i < len(value) && err == nil; i++ {
			list[i], err = fill(value[i], strings.TrimSuffix(field, ".overrides"), item)
		}
		return list, err
	case map[string]any:
		fields := make(map[string]any, len(value))
		// Sorted, so that the same template always gives the same error.
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if vars.UsesItem(key) {
				return nil, fmt.Errorf("template%s: a key cannot hold a variable", field)
			}
			if fields[key], err = fill(value[key], field+"."+key, item); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return value, nil
}

// fillText keeps a value from meaning anything in the language of its field.
func fillText(text, field string, item vars.Item) (any, error) {
	under := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(field, prefix) })
	}
	switch {
	case !strings.Contains(text, "${"):
		return text, nil
	case under(".metadata.", ".spec.vars."):
		return item.Resolve(text, func(value string) string { return value })
	case field == ".spec.patches.patch":
		return fillPatch(text, item)
	case under(".spec.health.rules.") && strings.Contains(text, "${item.branch"),
		strings.HasSuffix(field, "Selector") && !under(".spec.helm.") && strings.Contains(text, "${item.branch"):
		return nil, errors.New("a branch's name could change this expression; use ${item.slug}")
	case under(".spec.patches.target.", ".spec.drift.ignore.target.") && !strings.HasSuffix(field, "Selector"):
		return item.Resolve(text, regexp.QuoteMeta)
	}
	return item.ResolveAsText(text)
}

// fillPatch resolves variables in the scalars of a patch, so that no value can add to its structure.
func fillPatch(text string, item vars.Item) (string, error) {
	if !vars.UsesItem(text) {
		_, misspelt := item.ResolveAsText(text)
		return text, misspelt
	}
	var out strings.Builder
	decoder, encoder := yaml.NewDecoder(strings.NewReader(text)), yaml.NewEncoder(&out)
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			err = encoder.Close()
			return out.String(), err
		} else if err != nil {
			return "", fmt.Errorf("%w; inside brackets or braces, put a variable in quotes", err)
		}
		if err := cmp.Or(fillNode(&document, item), encoder.Encode(&document)); err != nil {
			return "", err
		}
	}
}

func fillNode(n *yaml.Node, item vars.Item) error {
	// Kustomize reads a patch that starts with a bracket as JSON.
	n.Style &^= yaml.FlowStyle
	if n.Kind == yaml.ScalarNode && vars.UsesItem(n.Value) {
		value, err := item.ResolveAsText(n.Value)
		n.Value, n.Tag, n.Style = fmt.Sprint(value), "", 0
		if _, isText := value.(string); isText {
			n.Style = yaml.DoubleQuotedStyle
		}
		return err
	}
	for _, child := range n.Content {
		if err := fillNode(child, item); err != nil {
			return err
		}
	}
	return nil
}
