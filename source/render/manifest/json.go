package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var (
	jsonStart  = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// parseJSONOr reads the JSON that is not also YAML: one value after another, tabs
// around a value, and the escapes that YAML lacks. For other text it explains yamlErr.
func parseJSONOr(text []byte, yamlErr error) ([]*yaml.Node, error) {
	if !jsonStart.Match(text) || bytes.Contains(text, []byte("\n---")) {
		return nil, syntaxError(text, yamlErr)
	}
	var roots []*yaml.Node
	dec := json.NewDecoder(bytes.NewReader(text))
	lines, counted := 0, 0
	for {
		var value json.RawMessage
		if err := dec.Decode(&value); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, jsonError(text, int(dec.InputOffset()))
		}
		start := int(dec.InputOffset()) - len(value)
		lines += bytes.Count(text[counted:start], newline)
		counted = start

		parsed, err := parseYAML(jsonString.ReplaceAllFunc(value, requote))
		if err != nil {
			return nil, errorAt(lines+1, "this JSON cannot be read as YAML; keep each key on one line with its colon")
		}
		for n := range Walk(parsed[0]) {
			n.Line += lines
		}
		roots = append(roots, parsed[0])
	}
}

// jsonError places the fault in the value that starts at offset.
func jsonError(text []byte, offset int) error {
	end := len(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[offset:], new(json.RawMessage))); ok {
		end = offset + int(syntax.Offset)
	}
	return errorAt(lineAt(text, end-1), "invalid JSON")
}

// requote spells a JSON string with Go's escapes, all of which YAML has.
func requote(literal []byte) []byte {
	var s string
	if json.Unmarshal(literal, &s) != nil {
		return literal
	}
	return strconv.AppendQuote(nil, s)
}
