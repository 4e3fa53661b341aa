// Package version orders semantic versions, also those that the specification calls equal.
package version

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var run = regexp.MustCompile(`\d+|\D+`)

// Compare breaks a tie by the build metadata, whose numbers count as numbers, so that +10 follows +9.
func Compare(a, b *semver.Version) int {
	if order := a.Compare(b); order != 0 {
		return order
	}
	return slices.CompareFunc(run.FindAllString(a.Metadata(), -1), run.FindAllString(b.Metadata(), -1), compareRuns)
}

func compareRuns(a, b string) int {
	if isDigit(a[0]) && isDigit(b[0]) {
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}
	return cmp.Compare(a, b)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
