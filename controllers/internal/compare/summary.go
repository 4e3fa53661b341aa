package compare

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	maxPhrases = 3
	// maxValue is the length of a value that still fits in a sentence.
	maxValue = 48
)

// phrase says "image 1.4 to 1.5".
func phrase(label string, f Field) string {
	switch {
	case f.From == nil && *f.To != hidden && *f.To != "" && fits(*f.To):
		return label + " set to " + *f.To
	case f.From == nil:
		return label + " added"
	case f.To == nil:
		return label + " removed"
	case *f.To == hiddenChanged:
		return label + " changed (hidden)"
	}
	from, to := *f.From, *f.To
	if label == "image" {
		from, to = tags(from, to)
	}
	if from == to || !fits(from) || !fits(to) {
		return label + " changed"
	}
	return label + " " + cmp.Or(from, `""`) + " to " + cmp.Or(to, `""`)
}

func fits(value string) bool { return len(value) <= maxValue && !strings.ContainsAny(value, "\n{") }

// tags leaves out the repository of two images, if they have the same.
func tags(from, to string) (string, string) {
	i := strings.LastIndex(from, "/") + 1
	if n := strings.IndexAny(from[i:], ":@"); n >= 0 && strings.HasPrefix(to, from[:i+n+1]) {
		return from[i+n+1:], to[i+n+1:]
	}
	return from, to
}

func summarize(phrases []string) string {
	if more := len(phrases) - maxPhrases; more > 1 {
		return fmt.Sprintf("%s, and %d more fields", strings.Join(phrases[:maxPhrases], ", "), more)
	}
	return strings.Join(phrases, ", ")
}
