package remote

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// minPieceBytes keeps the cost of starting a parser small beside that of its text.
const minPieceBytes = 16 << 10

// pieceHeading makes each piece an index of its own.
const pieceHeading = "entries:\n"

// parseInPieces cuts the entries of YAML in block style between releases, and
// parses at least minBytes at a time. It fails for any other style, and for
// aliases between pieces.
func parseInPieces(data []byte, minBytes int) (index, error) {
	start, end, found := findEntries(data)
	if !found {
		return nil, errNoIndex
	}
	if err := checkAroundEntries(data[:start], data[end:]); err != nil {
		return nil, err
	}
	p := pieces{builder: newIndexBuilder(), minBytes: minBytes, piece: []byte(pieceHeading)}
	for line := range bytes.Lines(data[start:end]) {
		if err := p.take(line); err != nil {
			return nil, err
		}
	}
	if err := p.flush(); err != nil {
		return nil, err
	}
	if len(p.builder.index) == 0 {
		return nil, errNoIndex
	}
	return p.builder.index, nil
}

// splitIndent returns no text for a blank line or a comment.
func splitIndent(line []byte) (indent int, text []byte) {
	if text = bytes.Trim(line, " \t\r\n"); len(text) == 0 || text[0] == '#' {
		return 0, nil
	}
	return len(line) - len(bytes.TrimLeft(line, " ")), text
}

// findEntries returns the range of the indented lines below "entries:".
func findEntries(data []byte) (start, end int, found bool) {
	for line := range bytes.Lines(data) {
		indent, text := splitIndent(line)
		if found && indent == 0 && text != nil {
			break
		}
		end += len(line)
		if indent == 0 && string(text) == "entries:" {
			start, found = end, true
		}
	}
	return start, end, found
}

// checkAroundEntries makes sure that the line "entries:", with which before ends,
// is a key of the first document, and neither part of a string nor followed by
// a value that was not cut out.
func checkAroundEntries(before, after []byte) error {
	if len(before)+len(after) > maxParsedBytes {
		return errNoIndex
	}
	tree, err := parseYAMLTree(slices.Concat(before, after))
	if err != nil {
		return err
	}
	line, pairs := bytes.Count(before, []byte("\n")), tree.root.Content
	if tree.root.Kind != yaml.MappingNode || tree.root.Style&yaml.FlowStyle != 0 {
		return errNoIndex
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		key, value := pairs[i], pairs[i+1]
		if key.Line == line && key.Value == "entries" && value.Kind == yaml.ScalarNode && value.Value == "" {
			return nil
		}
	}
	return errNoIndex
}

// pieces collects the lines below an index's entries.
type pieces struct {
	builder                    *indexBuilder
	minBytes                   int
	chartIndent, releaseIndent int
	chart                      []byte // the line that names the current chart
	piece                      []byte // pieceHeading, and the lines that are not parsed yet
}

func (p *pieces) take(line []byte) error {
	indent, text := splitIndent(line)
	isItem := string(text) == "-" || bytes.HasPrefix(text, []byte("- "))
	var err error
	switch {
	case text == nil: // It may be part of a string, so it stays.
	case indent < p.chartIndent:
		return errNoIndex
	case !isItem && (p.chart == nil || indent == p.chartIndent):
		err = p.cut(nil)
		p.chart, p.chartIndent, p.releaseIndent = line, indent, 0
	case isItem && p.releaseIndent == 0:
		p.releaseIndent = indent
	case isItem && indent == p.releaseIndent:
		err = p.cut(p.chart)
	}
	if err != nil {
		return err
	}
	if len(p.piece)+len(line) > maxParsedBytes {
		return errPieceTooLarge
	}
	p.piece = append(p.piece, line...)
	return nil
}

// cut parses the piece if it is long enough, and begins the next with repeated.
// A piece is at least twice as long as that, or a long line would be parsed
// again for every short release below it.
func (p *pieces) cut(repeated []byte) error {
	if len(p.piece)-len(pieceHeading) <= max(p.minBytes, 2*len(repeated)) {
		return nil
	}
	if err := p.flush(); err != nil {
		return err
	}
	p.piece = append(p.piece, repeated...)
	if repeated != nil {
		p.builder.listed-- // The chart is about to be counted again.
	}
	return nil
}

func (p *pieces) flush() error {
	tree, err := parseYAMLTree(p.piece)
	if err != nil {
		return err
	}
	// A merge among the charts yields to their names, also to those in other pieces.
	if len(tree.root.Content) != 2 || slices.ContainsFunc(tree.root.Content[1].Content, isMergeKey) {
		return errNoIndex
	}
	p.piece = p.piece[:len(pieceHeading)]
	return yamlIndex{tree: tree, builder: p.builder}.read()
}
