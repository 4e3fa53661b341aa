package sources

import (
	"context"
	"sync"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// Store hands fetched artifacts to the planner and to SyncSets.
type Store struct {
	listeners []func(Key)
	triggers  map[v1alpha1.SourceKind]*trigger.Trigger

	mu     sync.Mutex
	states map[Key]State
	// awaited holds when somebody last asked for a fetch.
	awaited map[Key]time.Time
	// attempts holds channels that are closed when a source's next attempt ends.
	attempts map[Key]chan struct{}
}

// NewStore returns an empty Store.
func NewStore() *Store {
	return &Store{
		triggers: map[v1alpha1.SourceKind]*trigger.Trigger{v1alpha1.GitSourceKind: {}, v1alpha1.OCISourceKind: {}},
		states:   map[Key]State{},
		awaited:  map[Key]time.Time{},
		attempts: map[Key]chan struct{}{},
	}
}

// OnChange has a function called whenever a source has news. It must come before the manager starts.
func (s *Store) OnChange(listener func(Key)) { s.listeners = append(s.listeners, listener) }

func (s *Store) changed(source Key) {
	for _, listener := range s.listeners {
		listener(source)
	}
}

// Get returns a source's State. A Key without a name has artifact.None.
func (s *Store) Get(source Key) State {
	if source.Ref.IsZero() {
		return withoutSource()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.states[source]
}

// Refresh asks for a fetch. The listeners are called after it, even if it finds nothing new.
func (s *Store) Refresh(source Key) {
	if source.Ref.IsZero() {
		s.changed(source)
		return
	}
	s.mu.Lock()
	s.awaited[source] = time.Now()
	s.mu.Unlock()
	s.triggers[source.Ref.Kind].Fire(source.Name())
}

// Await returns once an attempt to fetch a source has ended that began after since,
// or when ctx ends. Callers share one attempt.
func (s *Store) Await(ctx context.Context, source Key, since time.Time) {
	for ctx.Err() == nil {
		attempt := s.nextAttempt(source, since)
		if attempt == nil {
			return
		}
		select {
		case <-attempt:
		case <-ctx.Done():
		}
	}
}

// nextAttempt returns nil if there is no attempt to wait for.
func (s *Store) nextAttempt(source Key, since time.Time) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.states[source].Attempted.Before(since) {
		return nil
	}
	if s.awaited[source].Before(since) {
		s.awaited[source] = time.Now()
		s.triggers[source.Ref.Kind].Fire(source.Name())
	}
	if s.attempts[source] == nil {
		s.attempts[source] = make(chan struct{})
	}
	return s.attempts[source]
}

func (s *Store) put(source Key, next State) {
	s.mu.Lock()
	prev := s.states[source]
	s.states[source] = next
	asked, awaited := s.awaited[source]
	if !next.Attempted.Before(asked) {
		delete(s.awaited, source)
	}
	if attempt := s.attempts[source]; attempt != nil {
		close(attempt)
		delete(s.attempts, source)
	}
	s.mu.Unlock()
	if awaited || prev.Artifact != next.Artifact || prev.Ready != next.Ready || prev.Origin != next.Origin {
		s.changed(source)
	}
}

func (s *Store) forget(source Key) {
	s.mu.Lock()
	delete(s.states, source)
	delete(s.attempts, source) // Closing it would have its waiters ask again and again for a source that is gone.
	delete(s.awaited, source)
	s.mu.Unlock()
	s.changed(source)
}
