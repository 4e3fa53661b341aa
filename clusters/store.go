package clusters

import (
	"maps"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/lru"
)

// store is what one watch knows. It merges two streams, the watch's events and
// the responses to our own requests, so that a worker reads its own writes.
type store[T comparable] struct {
	changed func(before, after T)
	// changes counts the new values and the lists, each once it can be read.
	changes atomic.Uint64

	mu      sync.RWMutex
	entries map[types.NamespacedName]entry[T]
	// position is the resourceVersion up to which the watch has delivered.
	position string
	// meanwhile names the objects that were put while a list is under way.
	meanwhile map[types.NamespacedName]bool
	// deleted holds the last values of some objects that have gone. It is nil until one has.
	deleted *lru.Cache
}

const recentlyDeleted = 1024

type entry[T comparable] struct {
	version string
	value   T
}

// newer orders resourceVersions. An aggregated API's may have no order; then
// the later arrival counts as newer.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return a != b && (err != nil || order > 0)
}

// older reports whether a is known to come before b.
func older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

func (s *store[T]) get(key types.NamespacedName) (entry[T], bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	e, ok := s.entries[key]
	return e, ok
}

// put records a version of an object, the zero T being its absence.
func (s *store[T]) put(key types.NamespacedName, next entry[T], fromWatch bool) {
	var absent T
	s.mu.Lock()
	prev, known := s.entries[key]
	// A response that the watch has overtaken, or an event that a list has,
	// could bring back a deleted object.
	overtaken := older(next.version, s.position) || !fromWatch && next.version == s.position
	stale := overtaken || known && older(next.version, prev.version)
	if fromWatch && !overtaken {
		s.position = next.version
	}
	late := stale && fromWatch && !known && next.value != absent
	switch {
	case late:
		s.noteDeleted(key, next.value) // A list has shown it gone, but not how it ended.
	case stale:
	case next.value == absent:
		delete(s.entries, key)
		if known {
			s.noteDeleted(key, prev.value)
		}
	default:
		s.entries[key] = next
		if s.meanwhile != nil {
			s.meanwhile[key] = true
		}
	}
	s.mu.Unlock()
	if !stale && prev.value != next.value {
		s.changes.Add(1)
		s.changed(prev.value, next.value)
	} else if late {
		s.changes.Add(1)
		s.changed(next.value, absent)
	}
}

// noteDeleted needs s.mu.
func (s *store[T]) noteDeleted(key types.NamespacedName, last T) {
	if s.deleted == nil {
		s.deleted = lru.New(recentlyDeleted)
	}
	s.deleted.Add(key, last)
}

func (s *store[T]) advance(position string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.position = position
}

// expectList has replace keep what arrives from now on and is newer than its
// list, or a worker could see an object as it was before the worker's own write.
// Earlier entries must go: a restored cluster's versions start lower.
func (s *store[T]) expectList() (done func()) {
	set := func(meanwhile map[types.NamespacedName]bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.meanwhile = meanwhile
	}
	set(map[types.NamespacedName]bool{})
	return func() { set(nil) }
}

// replace installs a fresh list.
func (s *store[T]) replace(position string, next map[types.NamespacedName]entry[T]) {
	s.mu.Lock()
	prev := s.entries
	for key := range s.meanwhile {
		if e, known := prev[key]; known && older(position, e.version) {
			next[key] = e
		}
	}
	for key, e := range prev {
		if _, listed := next[key]; !listed {
			s.noteDeleted(key, e.value)
		}
	}
	s.entries, s.position = maps.Clone(next), position
	s.mu.Unlock()
	s.changes.Add(1)
	if prev == nil {
		return // Whoever asked for the first list is about to read it.
	}
	for key, e := range prev {
		if next[key].value != e.value {
			s.changed(e.value, next[key].value)
		}
	}
	for key, e := range next {
		if before, known := prev[key]; !known {
			s.changed(before.value, e.value)
		}
	}
}

// agrees reports whether a list of versions holds no news. It was taken at position, after expectList
// and when the watch had come to before. A cluster that was restored has older versions, which are news too.
func (s *store[T]) agrees(before, position string, versions map[types.NamespacedName]string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if older(position, before) {
		return false
	}
	for key, version := range versions {
		e, known := s.entries[key]
		overtaken := known && s.meanwhile[key] && newer(e.version, version)
		if !known || e.version != version && !overtaken {
			return false
		}
	}
	for key, e := range s.entries {
		if _, listed := versions[key]; !listed && (!s.meanwhile[key] || !newer(e.version, position)) {
			return false
		}
	}
	return true
}

// reached returns the resourceVersion up to which the watch has delivered.
func (s *store[T]) reached() string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.position
}

// lastSeen returns what was known of an object when it was deleted, if that was lately, or else the zero T.
func (s *store[T]) lastSeen(key types.NamespacedName) (last T) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.deleted != nil {
		if value, ok := s.deleted.Get(key); ok {
			return value.(T)
		}
	}
	return last
}
