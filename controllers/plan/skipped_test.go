package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

// configMaps returns a ConfigMap for each word. In "x=keep", the annotation nave.dev/prune follows the name.
func configMaps(words string) (objects []*unstructured.Unstructured) {
	for word := range strings.FieldsSeq(words) {
		name, prune, _ := strings.Cut(word, "=")
		obj := &unstructured.Unstructured{}
		obj.SetKind("ConfigMap")
		obj.SetName(name)
		obj.SetAnnotations(map[string]string{v1alpha1.PruneAnnotation: prune})
		objects = append(objects, obj)
	}
	return objects
}

func configMapRefs(words string) Refs { return Refs{}.Insert(RefsOf(configMaps(words))...) }

// spell writes ranges as "AFTER..REVISION@RELEASE OBJECTS", with three dots unless all of it is unseen.
func spell(ranges []v1alpha1.SkippedCommits) string {
	var words []string
	for _, r := range ranges {
		dots := map[bool]string{true: "..", false: "..."}[r.Unseen]
		words = append(words, fmt.Sprintf("%s%s%s@%d", r.After, dots, r.Revision, r.Release))
		for _, ref := range r.Objects {
			words = append(words, ref.Name)
		}
	}
	return strings.Join(words, " ")
}

func TestOnlyTheLastManifestDecidesAKeep(t *testing.T) {
	rendered := func(words string) Manifests { return ManifestsOf(configMaps(words)) }
	broken := func(words string) Manifests {
		documents := configMaps(words)
		documents[0].SetNamespace("before-the-overlay")
		return UnrenderedManifestsOf(documents)
	}
	flux := configMaps("x")
	flux[0].SetLabels(map[string]string{"kustomize.toolkit.fluxcd.io/prune": "disabled"})
	for name, test := range map[string]struct {
		newestFirst []Manifests
		kept        bool
	}{
		"added":                           {[]Manifests{rendered("y"), rendered("x=keep"), rendered("x")}, true},
		"added and taken off":             {[]Manifests{rendered("x"), rendered("x=keep")}, false},
		"on another object":               {[]Manifests{rendered("x y=keep")}, false},
		"another tool's":                  {[]Manifests{ManifestsOf(flux)}, true},
		"a variable in the name":          {[]Manifests{rendered("${vars.name}=keep")}, true},
		"a variable in the mark":          {[]Manifests{rendered("x=${vars.prune}")}, true},
		"a variable with another value":   {[]Manifests{rendered("x=${vars.name}")}, false},
		"beside an unset variable":        {[]Manifests{rendered("${vars.unset} x=keep")}, true},
		"in a broken commit":              {[]Manifests{broken("x=keep"), rendered("x")}, true},
		"a broken commit takes none away": {[]Manifests{broken("x"), rendered("x=keep")}, true},
	} {
		search := NewSearch(RefsOf(configMaps("x"))...)
		for _, manifests := range test.newestFirst {
			search.See(manifests, vars.Values{"vars.name": "x", "vars.prune": "keep"})
		}
		if !search.Done() || (len(search.Kept) == 1) != test.kept {
			t.Errorf("%s: got %+v, want x found and kept %t", name, search, test.kept)
		}
	}
}

func TestARetirementSearchesTheReleasesAndTheCommitsBetweenThem(t *testing.T) {
	// commits are the release's previous commit, its parent and its own, each a letter or a dash.
	record := func(number int64, commits, objects string) Record {
		commit := func(i int) string { return strings.Trim(commits[i:i+1], "-") }
		release := &v1alpha1.SyncReleaseSpec{Number: number, Previous: commit(0), Parent: commit(1), Revision: commit(2)}
		return Record{Release: release, Manifests: ManifestsOf(configMaps(objects))}
	}
	first, otherPath := record(1, "--a", "x y"), record(2, "bbc", "")
	otherPath.Input = "other"
	for name, test := range map[string]struct {
		records       []Record
		head          string
		kept, skipped string
	}{
		"one commit, long after the last release": {records: []Record{record(2, "mmn", ""), first}},
		"a change of the Sync alone":              {records: []Record{record(2, "mlm", ""), first}},
		"two commits in one push":                 {records: []Record{record(2, "mno", ""), first}, skipped: "m..o@1 x y"},
		"a commit and a new path at once":         {records: []Record{otherPath, first}, skipped: "b..c@1 x y"},
		"after a commit that was not rendered":    {records: []Record{record(2, "-no", ""), first}, skipped: "a...o@1 x y"},
		"a release that a wave skipped":           {records: []Record{record(3, "bbc", ""), record(2, "aab", "x=keep y"), first}, kept: "x"},
		"a keep that a release took off": {
			records: []Record{record(4, "ccd", ""), record(3, "bbc", "x y"), record(2, "aab", "x=keep y"), first},
		},
		"only what no later release has": {
			records: []Record{record(3, "def", ""), record(2, "abc", "x"), first}, skipped: "d..f@2 x y a..c@1 y",
		},
		"releases that are gone":     {records: []Record{record(9, "mmn", ""), record(8, "llm", "x=keep")}, kept: "x", skipped: "...m@1 y"},
		"only the cluster's is gone": {records: []Record{record(2, "mmn", "")}},
		"a cluster that has left":    {records: []Record{record(2, "bcd", "x=keep"), first}, head: "z", kept: "x", skipped: "a...z@1 x y"},
	} {
		r := Retirement{Objects: configMapRefs("x y"), From: 1, Had: first, Records: test.records, Head: test.head}
		kept, skipped := r.Keep()
		if !kept.Equal(configMapRefs(test.kept)) || spell(skipped) != test.skipped {
			t.Errorf("%s: kept %v and skipped %q, want %q and %q", name, Sorted(kept), spell(skipped), test.kept, test.skipped)
		}
	}
}

func TestCommitsThatWereNotSearchedOutlastLaterOrders(t *testing.T) {
	type ranges = []v1alpha1.SkippedCommits
	span := func(after, revision string, unseen bool, objects string) ranges {
		return ranges{{After: after, Revision: revision, Unseen: unseen, Objects: RefsOf(configMaps(objects))}}
	}
	var many ranges
	for i := maxRanges; i > 0; i-- {
		many = append(many, span(fmt.Sprint(i-1), fmt.Sprint(i), true, "x")...)
	}
	for name, test := range map[string]struct {
		last, next   ranges
		wanted, want string
	}{
		"another range":         {last: span("a", "c", true, "x"), next: span("d", "f", true, "y"), want: "d..f@0 y a..c@0 x"},
		"the same range":        {last: span("a", "c", true, "x"), next: span("a", "c", true, "x y"), want: "a..c@0 x y"},
		"a later head":          {last: span("a", "c", false, "x"), next: span("b", "d", false, "y"), want: "a...d@0 x y"},
		"an object that's back": {last: span("a", "c", true, "x y"), wanted: "x", want: "a..c@0 y"},
		"all objects are back":  {last: span("a", "c", true, "x"), wanted: "x"},
		"too many ranges":       {last: many, next: span("y", "z", true, "y"), want: "0...z@0 x y"},
	} {
		if diff := cmp.Diff(test.want, spell(AddSkipped(test.last, test.next, configMapRefs(test.wanted)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
