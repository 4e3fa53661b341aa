package parity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// compare lists the differences between the reference tool's outcome and Nave's that are not allowed.
func compare(want, got outcome, r release, random randomFields) []string {
	wantBefore, wantAfter := random.mask(want.before), random.mask(want.after)
	differences := compareStates(withoutExpiring(wantAfter), withoutExpiring(random.mask(got.after)))

	// A hook that only one side created shows in the order or in the live objects.
	wantHooks, gotHooks := random.mask(want.hooks), random.mask(got.hooks)
	for id, hook := range wantHooks {
		if other, found := gotHooks[id]; found {
			differences = append(differences, compareFields("as created, "+id.String(), hook, other)...)
		}
	}

	for field := range random {
		if _, existed := want.before[field.object][field.path]; existed && !want.changes(field) && got.changes(field) {
			differences = append(differences, fmt.Sprintf("%s: %s: Helm kept this random value, and Nave did not", field.object, field.path))
		}
	}
	slices.Sort(differences)

	wantOrder, gotOrder := r.order(want.writes, wantBefore, wantAfter), r.order(got.writes, wantBefore, wantAfter)
	if !slices.Equal(wantOrder, gotOrder) {
		differences = append(differences, fmt.Sprintf("the order of hooks is\n\t%s\nwant\n\t%s",
			strings.Join(gotOrder, "\n\t"), strings.Join(wantOrder, "\n\t")))
	}
	return differences
}

func (o outcome) changes(field fieldID) bool {
	return o.before[field.object][field.path] != o.after[field.object][field.path]
}

// withoutExpiring drops the hooks that each cluster deletes by its own clock.
// They are still compared as they were created.
func withoutExpiring(s state) state {
	s = maps.Clone(s)
	maps.DeleteFunc(s, func(id objectID, f fields) bool {
		return id.resource == jobs && f[".spec.ttlSecondsAfterFinished"] != "" && f[".metadata.annotations.helm.sh/hook"] != ""
	})
	return s
}

func compareStates(want, got state) (differences []string) {
	for id := range sets.KeySet(want).Union(sets.KeySet(got)) {
		switch {
		case got[id] == nil:
			differences = append(differences, id.String()+": is missing under Nave")
		case want[id] == nil:
			differences = append(differences, id.String()+": exists only under Nave")
		default:
			differences = append(differences, compareFields(id.String(), want[id], got[id])...)
		}
	}
	return differences
}

func compareFields(object string, want, got fields) (differences []string) {
	for _, path := range sets.List(sets.KeySet(want).Union(sets.KeySet(got))) {
		if want[path] != got[path] {
			differences = append(differences, fmt.Sprintf("%s: %s is %.200s, want %.200s",
				object, path, cmp.Or(got[path], "unset"), cmp.Or(want[path], "unset")))
		}
	}
	return differences
}
