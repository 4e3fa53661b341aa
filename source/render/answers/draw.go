package answers

import (
	"fmt"
	"strings"
)

// Draws are the results of the template functions that vary from call to call, by site.
type Draws map[string]Draw

// A Draw is the result of one call.
type Draw struct {
	// Args is a digest of the arguments. It is empty for a value that was found in an object.
	Args string `json:"args,omitempty"`
	// Values has one text or, for a certificate, that and its key.
	Values []string `json:"values"`
}

// Site names the nth call of a function while a template of a release is being executed.
func Site(release, template, function string, n int) string {
	return fmt.Sprintf("%s %s %s %d", release, template, function, n)
}

// Series returns what a site shares with the other calls of its function in its template.
// If a series gains or loses a call, its sites may have come to stand for other fields.
func Series(site string) string { return site[:strings.LastIndexByte(site, ' ')] }

// Altered changes every character of text within its class, but for line breaks, dashes, the
// padding of base64 and the lines that frame a PEM block.
func Altered(text string) string {
	var altered strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "-----") {
			line = strings.Map(nextInClass, line)
		}
		altered.WriteString(line)
	}
	if altered.String() == text {
		return strings.Repeat("x", len(text))
	}
	return altered.String()
}

func nextInClass(r rune) rune {
	for _, class := range [][2]rune{{'0', '9'}, {'a', 'z'}, {'A', 'Z'}} {
		if first, last := class[0], class[1]; first <= r && r <= last {
			return first + (r-first+1)%(last-first+1)
		}
	}
	if strings.ContainsRune("-=\n", r) {
		return r
	}
	return 'x'
}
