package main

import (
	"bytes"
	"fmt"
	"strings"
)

func header(b *bytes.Buffer, cells ...string) {
	row(b, cells...)
	b.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
}

func row(b *bytes.Buffer, cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(b, "| %s ", strings.ReplaceAll(escapeHTML(oneLine(cell)), "|", `\|`))
	}
	b.WriteString("|\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// escapeHTML keeps a placeholder such as <name> from being read as a tag. Code
// spans need no such help, and would show it.
func escapeHTML(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "<", "&lt;")
	}
	return strings.Join(parts, "`")
}

func code(text string) string { return "`" + text + "`" }

// anchorOf returns the fragment that links to a heading of letters, spaces and a field's path.
func anchorOf(heading string) string {
	return strings.NewReplacer(" ", "-", ".", "", "[]", "").Replace(strings.ToLower(heading))
}
