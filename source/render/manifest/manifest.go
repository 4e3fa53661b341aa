// Package manifest reads YAML and JSON files as people save them.
//
// It refuses what is ambiguous or would exhaust kustomize, and rewrites what
// kustomize would misread. Its errors have a line and never quote a value.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nave-gitops/nave/api/charset"
)

// Error is a fault at a line of a file.
type Error struct {
	Line   int
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

func errorAt(line int, format string, args ...any) error {
	return &Error{Line: line, Reason: fmt.Sprintf(format, args...)}
}

// A File is a parsed file.
type File struct {
	// Documents are the root nodes of those documents that are not empty.
	Documents []*yaml.Node
	// Text is the file in a form that kustomize reads whole. Wherever
	// possible, that is the bytes as they were.
	Text []byte
}

// Kustomize cuts a file at lines that start with "---" and reads one document
// from each piece. That fails for directives and for content beside the marker.
var (
	uncuttable = regexp.MustCompile(`(?m)^(?:%|---[ \t]+[^#\s])|[\x{85}\x{2028}\x{2029}]---`)
	directive  = regexp.MustCompile(`(?m)^%YAML 1\.2\b`)
)

// Parse parses a file whose aliases may expand to at most budget bytes.
func Parse(data []byte, budget int64) (File, error) {
	text, err := Decode(data)
	if err != nil {
		return File{}, err
	}
	text = withLF(text)
	roots, rewrite, err := parseText(text)
	if err != nil {
		return File{}, err
	}

	file := File{Text: data}
	c := checker{budget: budget}
	for _, root := range roots {
		if isEmpty(root) {
			continue
		}
		if err := c.document(root); err != nil {
			return File{}, err
		}
		if err := checkInstructions(root); err != nil {
			return File{}, err
		}
		rewrite = nameHook(root) || rewrite
		file.Documents = append(file.Documents, root)
	}
	// Of a kustomization or a JSON patch kustomize reads the first document, even if it is empty.
	hidden := len(file.Documents) == 1 && file.Documents[0] != roots[0]
	switch {
	case rewrite || hidden || c.changed:
		file.Text, err = encode(file.Documents)
	case !bytes.Equal(text, bytes.ReplaceAll(charset.TrimBOM(data), crlf, newline)):
		file.Text = text // Kustomize itself copes only with a leading mark and CRLF.
	}
	return file, err
}

// parseText parses YAML or JSON. Rewrite is true if kustomize cannot read the text as it is.
func parseText(text []byte) (roots []*yaml.Node, rewrite bool, err error) {
	rewrite = mayBeUncuttable(text) && uncuttable.Match(text)
	if rewrite {
		// The parser reads YAML 1.2, but accepts only the directive of 1.1.
		text = directive.ReplaceAll(text, []byte("%YAML 1.1"))
	}
	if roots, err = parseYAML(text); err == nil {
		return roots, rewrite, nil
	}
	roots, err = parseJSONOr(text, err)
	return roots, true, err
}

// mayBeUncuttable spares most files the regular expression, which is slower than parsing them.
func mayBeUncuttable(text []byte) bool {
	for _, s := range []string{"\n%", "--- ", "---\t", "\u0085", "\u2028", "\u2029"} {
		if bytes.Contains(text, []byte(s)) {
			return true
		}
	}
	return bytes.HasPrefix(text, []byte("%"))
}

func isEmpty(n *yaml.Node) bool {
	return n.ShortTag() == "!!null" || n.Kind == yaml.MappingNode && len(n.Content) == 0
}

func parseYAML(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	dec := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, doc.Content...)
	}
}

// encode writes documents in the plainest form: blocks, no comments, no multi-line scalars.
func encode(documents []*yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	for i, root := range documents {
		for n := range Walk(root) {
			n.HeadComment, n.LineComment, n.FootComment = "", "", ""
			n.Style &^= yaml.FlowStyle
			quoteLines(n)
		}
		text, err := yaml.Marshal(root)
		if err != nil {
			return nil, errorAt(root.Line, "the document cannot be written as YAML")
		}
		if i > 0 {
			out.WriteString("---\n")
		}
		out.Write(text)
	}
	return out.Bytes(), nil
}

// quoteLines keeps a scalar from being written as a block, which the library gets wrong if it begins with a blank.
func quoteLines(n *yaml.Node) {
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 || strings.Contains(n.Value, "\n") {
		n.Style = n.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	}
}
