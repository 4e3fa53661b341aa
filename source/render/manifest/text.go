package manifest

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/nave-gitops/nave/api/charset"
)

var (
	newline = []byte("\n")
	crlf    = []byte("\r\n")
)

// Decode is [charset.Decode] for the files that must be valid UTF-8 throughout. Its error is an [*Error].
func Decode(data []byte) ([]byte, error) {
	text, err := charset.Decode(data)
	if e, ok := errors.AsType[*charset.Error](err); ok {
		return text, (*Error)(e)
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) {
			return text, errorAt(number, "invalid UTF-8; save the file as UTF-8")
		}
	}
	return text, nil
}

// withLF replaces the other two line ends of YAML.
func withLF(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, crlf, newline), []byte("\r"), newline)
}

// Split cuts a text before each line that starts with "---", as kustomize does.
func Split(text []byte) (documents [][]byte) {
	for len(text) > 0 {
		end := len(text)
		if i := bytes.Index(text, []byte("\n---")); i >= 0 {
			end = i + 1
		}
		documents = append(documents, text[:end])
		text = text[end:]
	}
	return documents
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:offset], newline)
}
