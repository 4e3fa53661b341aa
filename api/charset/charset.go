// Package charset turns the bytes of a file into UTF-8 text. It is the only
// package that knows about byte order marks.
package charset

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bom         = "\uFEFF"
	replacement = "\uFFFD"
)

// An Error says where and why a file is not text. It quotes nothing from the file.
type Error struct {
	Line   int
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Decode converts UTF-16 that has a byte order mark, takes all else for UTF-8, and drops the marks.
// It leaves line ends and invalid UTF-8 as they are, since some formats allow any byte in a comment.
//
// The error is an [*Error]. The text comes with it, for callers that read as far as they can.
func Decode(data []byte) ([]byte, error) {
	// The decoders replace what they cannot read, so they do not fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	// Joining files leaves their marks at the starts of lines.
	text = bytes.ReplaceAll(text, []byte("\n"+bom), []byte("\n"))

	if before, _, found := bytes.Cut(text, []byte{0}); found {
		return text, errorAfter(before, "holds a NUL, as UTF-32 and UTF-16 without a byte order mark do")
	}
	if before, _, found := bytes.Cut(text, []byte(replacement)); found && !bytes.Contains(data, []byte(replacement)) {
		return text, errorAfter(before, "invalid UTF-16")
	}
	return text, nil
}

// TrimBOM drops a leading UTF-8 mark and changes nothing else, as Helm and kustomize do.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte(bom)) }

func errorAfter(text []byte, reason string) error {
	return &Error{Line: 1 + bytes.Count(text, []byte("\n")), Reason: reason + "; save the file as UTF-8"}
}
