// Package message makes text that Nave has not written fit for a condition.
package message

import (
	"regexp"
	"strings"
	"unicode"
)

const maxLength = 200

// Clip reduces text to one short, printable line.
func Clip(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if len(line) > maxLength {
		line = line[:maxLength] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == unicode.ReplacementChar {
			return -1
		}
		return r
	}, line)
}

var quoted = regexp.MustCompile(` ?"(\\.|[^"\\])*"`)

// WithoutQuotes is Clip for the error of an HTTP library. It drops what that
// quotes: URLs, whose query may be a signature, and a server's own words.
func WithoutQuotes(text string) string {
	return Clip(quoted.ReplaceAllString(text, ""))
}
