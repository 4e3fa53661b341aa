package planner

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/plan"
)

// lookupPatience is how long a round waits for the lookups that it has started.
// One that ends in time saves each cluster a second order. Otherwise the order
// goes out with its prune deferred, so that the applies need not wait.
const lookupPatience = 500 * time.Millisecond

// lookupLifetime is how long an answer is kept after the last question. A target
// that awaits confirmation asks again after each new order, and must get the same
// answer at once, or deferring its prune would make yet another order.
const lookupLifetime = 5 * time.Minute

// lookups runs, in the background, what a prune must first ask of Git and of the renderer. It is safe for concurrent use.
type lookups struct {
	// work bounds the lookups, which outlast the round that starts them.
	work context.Context //nolint:containedctx // See above.
	wake func(sync types.NamespacedName)

	mu    sync.Mutex
	syncs map[types.NamespacedName]*syncLookups
}

// syncLookups are those of one Sync. Only its round uses them.
type syncLookups struct {
	work   context.Context //nolint:containedctx // It ends the lookups of a Sync that is gone.
	cancel context.CancelFunc
	wake   func()

	requests retained[string, *fetchRequest]
	fetches  retained[sourceFetch, *task]
	walks    retained[walkKey, *walk]
	pasts    retained[pastKey, *renders.Past]
	peers    retained[renderKey, *peerRender]
	// deadline ends the round's patience. It is zero until the round starts a task.
	deadline time.Time
}

func newLookups(work context.Context, wake func(types.NamespacedName)) *lookups {
	return &lookups{work: work, wake: wake, syncs: map[types.NamespacedName]*syncLookups{}}
}

// begin returns a Sync's lookups for one round.
func (l *lookups) begin(key types.NamespacedName) *syncLookups {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.syncs[key]
	if s == nil {
		s = &syncLookups{wake: func() { l.wake(key) }}
		s.work, s.cancel = context.WithCancel(l.work)
		l.syncs[key] = s
	}
	s.deadline = time.Time{}
	return s
}

// sweep keeps a Sync that never settles from piling up lookups.
func (s *syncLookups) sweep() {
	s.requests.sweep()
	s.fetches.sweep()
	s.walks.sweep()
	s.pasts.sweep()
	s.peers.sweep()
}

// forget ends and drops a Sync's lookups.
func (l *lookups) forget(key types.NamespacedName) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.syncs[key]; s != nil {
		s.cancel()
		delete(l.syncs, key)
	}
}

// A task is one lookup. What it writes may be read once it is done.
type task struct {
	finished chan struct{}
	// missed says that a round has gone on without it.
	missed atomic.Bool
}

// start runs a task. If a round goes on without it, its end brings the Sync back.
func (s *syncLookups) start(run func(context.Context)) *task {
	if s.deadline.IsZero() {
		s.deadline = time.Now().Add(lookupPatience)
	}
	t := &task{finished: make(chan struct{})}
	go func() {
		run(s.work)
		close(t.finished)
		if t.missed.Load() {
			s.wake()
		}
	}()
	return t
}

// done waits for a task while the round has patience, and reports whether it has ended.
func (s *syncLookups) done(t *task) bool {
	select {
	case <-t.finished:
		return true
	case <-time.After(time.Until(s.deadline)):
	}
	t.missed.Store(true) // Before the last look, or the task could end in between and wake nobody.
	select {
	case <-t.finished:
		return true
	default:
		return false
	}
}

// renderLifetime is how long the result of another Sync's render is used before the renderer is asked again.
const renderLifetime = 2 * time.Second

type renderKey struct {
	sync          string
	generation    int64
	commit, input string
}

type peerRender struct {
	// task is under way, or nil. It owns next.
	task       *task
	next, last plan.Result
	// ended is when last was taken. It is zero until there is one.
	ended time.Time
}

// render returns the latest result of a render, if one has ended.
// That stands while the render is repeated, or a hold would come and go.
func (s *syncLookups) render(key renderKey, run func(context.Context) plan.Result) (_ plan.Result, known bool) {
	r := s.peers.get(key, func() *peerRender { return &peerRender{} })
	if r.task == nil && time.Since(r.ended) >= renderLifetime {
		r.task = s.start(func(ctx context.Context) { r.next = run(ctx) })
	}
	if r.task != nil && s.done(r.task) {
		r.task, r.last, r.ended = nil, r.next, time.Now()
	}
	return r.last, !r.ended.IsZero()
}

// retained is a map that knows when each entry was last asked for. The zero value is ready for use.
type retained[K comparable, V any] struct{ entries map[K]retainedEntry[V] }

type retainedEntry[V any] struct {
	value V
	used  time.Time
}

// get returns the value of key, which create makes if there is none.
func (r *retained[K, V]) get(key K, create func() V) V {
	entry, ok := r.entries[key]
	if !ok {
		entry.value = create()
	}
	if r.entries == nil {
		r.entries = map[K]retainedEntry[V]{}
	}
	r.entries[key] = retainedEntry[V]{entry.value, time.Now()}
	return entry.value
}

// sweep drops the entries that nobody has asked for within lookupLifetime.
func (r *retained[K, V]) sweep() {
	maps.DeleteFunc(r.entries, func(_ K, entry retainedEntry[V]) bool {
		return time.Since(entry.used) > lookupLifetime
	})
}
