package trigger

import (
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type (
	queue   = workqueue.TypedRateLimitingInterface[reconcile.Request]
	limiter = workqueue.TypedRateLimiter[reconcile.Request]
)

// Queues makes the queues of all controllers at the moment when the first starts. Each queue updates its
// metrics twice a second. Timers that start together share a wake-up, and wake-ups are most of an idle hub's CPU.
//
// The zero Queues is ready, and safe for concurrent use.
type Queues struct {
	mu      sync.Mutex
	pending []func() queue
}

// Options returns the options that give a controller its queue. Name must be that controller's.
func (q *Queues) Options(name string, workers int, backoff limiter) controller.Options {
	own := sync.OnceValue(func() queue {
		return priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = backoff })
	})
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(q.pending, own)
	return controller.Options{MaxConcurrentReconciles: workers, NewQueue: func(string, limiter) queue {
		q.makePending()
		return own()
	}}
}

func (q *Queues) makePending() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, makeQueue := range q.pending {
		makeQueue()
	}
	q.pending = nil
}
