package git

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestARangeHoldsTheFirstParentsThatWereNotSeen(t *testing.T) {
	// Each word is a commit, followed by its parents.
	const line, shallow = "a ba cb dc ed", "cb dc ed"
	for _, test := range []struct {
		name, commits string
		r             Range
		want          string
		more, shallow bool
	}{
		{name: "nothing skipped", commits: line, r: Range{Tip: "e", After: "d", Limit: 9}},
		{name: "the same commit", commits: line, r: Range{Tip: "e", After: "e", Limit: 9}},
		{name: "as many as the limit", commits: line, r: Range{Tip: "e", After: "a", Limit: 3}, want: "dcb"},
		{name: "one too many", commits: line, r: Range{Tip: "e", After: "a", Limit: 2}, want: "dc", more: true},
		{name: "no end", commits: line, r: Range{Tip: "e", Limit: 9}, want: "dcba"},
		{name: "no end, and too many", commits: shallow, r: Range{Tip: "e", Limit: 2}, want: "dc", more: true},
		{name: "an end just below the history", commits: shallow, r: Range{Tip: "e", After: "b", Limit: 9}, want: "dc"},
		{name: "an end further below", commits: shallow, r: Range{Tip: "e", After: "a", Limit: 9}, want: "dc", shallow: true},
		{name: "a tip further below", commits: shallow, r: Range{Tip: "a", Limit: 9}, shallow: true},
		{name: "a merged branch", commits: "a ba xa mbx em", r: Range{Tip: "e", After: "a", Limit: 9}, want: "mb"},
		{name: "the merge of git pull", commits: "a ba cb xb yx myc", r: Range{Tip: "m", After: "c", Limit: 2}, want: "yx"},
		{name: "rewritten", commits: line, r: Range{Tip: "e", After: "x", Limit: 2}, want: "dc"},
		{name: "rewritten above an earlier commit", commits: shallow, r: Range{Tip: "e", After: "x", Earlier: []string{"d"}, Limit: 9}, want: "d"},
		{name: "a tip that is gone", commits: line, r: Range{Tip: "x", After: "a", Limit: 9}},
	} {
		g := graph{parents: map[string][]string{}, whole: test.commits != shallow}
		for word := range strings.FieldsSeq(test.commits) {
			g.parents[word[:1]] = strings.Split(word[1:], "")
		}
		want := Between{More: test.more, Shallow: test.shallow}
		for _, commit := range test.want {
			want.Commits = append(want.Commits, string(commit))
		}
		if diff := cmp.Diff(want, g.between(test.r)); diff != "" {
			t.Errorf("%s: %s", test.name, diff)
		}
	}
}
