package clusters

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestAnEventThatAListHasOvertakenRevivesNothing(t *testing.T) {
	key := types.NamespacedName{Name: "wall"}
	s := store[string]{changed: func(before, after string) {
		if after != "" {
			t.Errorf("%q became %q", before, after)
		}
	}}
	s.replace("20", map[types.NamespacedName]entry[string]{})
	s.put(key, entry[string]{"10", "red"}, true)
	s.put(key, entry[string]{"15", "blue"}, false)
	if e, ok := s.get(key); ok {
		t.Errorf("the store has %v", e)
	}
}

func TestVersionsWithoutAnOrderCountAsTheyArrive(t *testing.T) {
	key := types.NamespacedName{Name: "wall"}
	s := store[string]{changed: func(_, _ string) {}}
	s.replace("z", map[types.NamespacedName]entry[string]{})
	for _, next := range []entry[string]{{"y", "red"}, {"x", "blue"}} {
		s.put(key, next, true)
		if got, _ := s.get(key); got != next {
			t.Errorf("the store has %v, want %v", got, next)
		}
	}
}

func TestAListKeepsOnlyTheNewerWritesThatWereMadeWhileItRan(t *testing.T) {
	wall, door := types.NamespacedName{Name: "wall"}, types.NamespacedName{Name: "door"}
	s := store[string]{changed: func(_, _ string) {}}
	s.replace("10", map[types.NamespacedName]entry[string]{})
	s.put(door, entry[string]{"90", "from before a restore"}, false)
	defer s.expectList()()
	s.put(wall, entry[string]{"30", "blue"}, false)
	s.replace("20", map[types.NamespacedName]entry[string]{wall: {"15", "red"}, door: {"16", "green"}})
	for key, want := range map[types.NamespacedName]string{wall: "blue", door: "green"} {
		if got, _ := s.get(key); got.value != want {
			t.Errorf("the %s is %q, want %q", key.Name, got.value, want)
		}
	}
}

func TestAListOfARestoredClusterIsNews(t *testing.T) {
	wall := types.NamespacedName{Name: "wall"}
	for name, test := range map[string]struct {
		position string
		listed   map[types.NamespacedName]string
		// written is a version that a worker writes while the list runs.
		written string
		agrees  bool
	}{
		"the same":                     {"25", map[types.NamespacedName]string{wall: "20"}, "", true},
		"a write during the list":      {"25", map[types.NamespacedName]string{wall: "20"}, "30", true},
		"an earlier position":          {"19", map[types.NamespacedName]string{wall: "20"}, "", false},
		"an earlier version":           {"25", map[types.NamespacedName]string{wall: "15"}, "", false},
		"an object that is not listed": {"25", nil, "", false},
	} {
		s := store[string]{changed: func(_, _ string) {}}
		s.replace("20", map[types.NamespacedName]entry[string]{wall: {"20", "blue"}})
		s.expectList()
		if test.written != "" {
			s.put(wall, entry[string]{test.written, "green"}, false)
		}
		if got := s.agrees(s.reached(), test.position, test.listed); got != test.agrees {
			t.Errorf("%s: the store agrees: %t", name, got)
		}
	}
}

func TestTheLastStateOfAnObjectThatAListShowsGoneIsKept(t *testing.T) {
	job := types.NamespacedName{Name: "job"}
	var changes int
	s := store[string]{changed: func(_, _ string) { changes++ }}
	s.replace("10", map[types.NamespacedName]entry[string]{job: {"10", "running"}})
	s.replace("20", map[types.NamespacedName]entry[string]{})
	if got := s.lastSeen(job); got != "running" {
		t.Errorf("after the list it was last %q", got)
	}
	s.put(job, entry[string]{"15", "complete"}, true)
	s.put(job, entry[string]{"16", ""}, true)
	if got := s.lastSeen(job); got != "complete" || changes != 2 {
		t.Errorf("after the late events it was last %q, with %d changes", got, changes)
	}
}
