package gitsource

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
)

// State is what this process knows of a GitSource.
type State struct {
	// Snapshot is the last commit accepted. It is nil before the first, and while
	// that commit does not verify.
	Snapshot *git.Snapshot
	// From is the GitSource as it was when it last gave that commit. Its spec may have changed since.
	From *v1alpha1.GitSource
	// Seen is when the fetch that first found it began, and Trace is that fetch's span.
	Seen  time.Time
	Trace tracing.Parent
	// Arrived is when that fetch ended.
	Arrived time.Time
	// Ready is the source's condition.
	Ready status.Verdict
	// Attempted and Fetched are when the last attempt, and the last one that
	// succeeded, began. Attempted is zero until the first has ended.
	Attempted, Fetched time.Time

	uid types.UID
	// origin fetches the commits before Snapshot, and history holds them.
	origin  origin
	history *history
	// last is Snapshot, also while that is withdrawn. salvage is what a failed
	// fetch downloaded since.
	last, salvage *git.Snapshot
	failures      int
	throttle      throttle
	expiry        *v1alpha1.Expiry
	// allowed is the policy under which the last attempt was made.
	allowed egress.Policy
}

// generation is that of From, or zero.
func (s State) generation() int64 {
	if s.From == nil {
		return 0
	}
	return s.From.Generation
}

// Store hands fetched commits to the planner.
type Store struct {
	// Changed is called when a source has news. It is set before the manager starts.
	Changed func(source types.NamespacedName)

	trigger trigger.Trigger
	mu      sync.Mutex
	states  map[types.NamespacedName]State
	// awaited holds when somebody last asked for a fetch.
	awaited map[types.NamespacedName]time.Time
	// attempts holds channels that are closed when a source's next attempt ends.
	attempts map[types.NamespacedName]chan struct{}
}

// NewStore returns an empty Store.
func NewStore() *Store {
	return &Store{
		states:   map[types.NamespacedName]State{},
		awaited:  map[types.NamespacedName]time.Time{},
		attempts: map[types.NamespacedName]chan struct{}{},
	}
}

// Get returns a source's State.
func (s *Store) Get(source types.NamespacedName) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.states[source]
}

// Refresh asks for a fetch. Changed is called after it, even if it finds nothing new.
func (s *Store) Refresh(source types.NamespacedName) {
	s.mu.Lock()
	s.awaited[source] = time.Now()
	s.mu.Unlock()
	s.trigger.Fire(source)
}

// Await returns once an attempt to fetch a source has ended that began after since,
// or when ctx ends. Callers share one attempt.
func (s *Store) Await(ctx context.Context, source types.NamespacedName, since time.Time) {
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
func (s *Store) nextAttempt(source types.NamespacedName, since time.Time) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.states[source].Attempted.Before(since) {
		return nil
	}
	if s.awaited[source].Before(since) {
		s.awaited[source] = time.Now()
		s.trigger.Fire(source)
	}
	if s.attempts[source] == nil {
		s.attempts[source] = make(chan struct{})
	}
	return s.attempts[source]
}

func (s *Store) put(source types.NamespacedName, next State) {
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
	if awaited || prev.Snapshot != next.Snapshot || prev.Ready != next.Ready || prev.generation() != next.generation() {
		s.Changed(source)
	}
}

func (s *Store) forget(source types.NamespacedName) {
	s.mu.Lock()
	delete(s.states, source)
	delete(s.attempts, source) // Closing it would have its waiters ask again and again for a source that is gone.
	delete(s.awaited, source)
	s.mu.Unlock()
	s.Changed(source)
}
