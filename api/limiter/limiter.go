// Package limiter bounds concurrent work, in all and for each key.
//
// Keys take turns: one that gets or releases a slot goes to the back of the line.
// One that is at its limit delays no other. A released slot goes straight to a waiter,
// so a newcomer cannot take it. Nothing is kept of a key that neither holds nor awaits a slot.
package limiter

import (
	"container/list"
	"context"
	"sync"
)

// Limiter hands out slots. It is safe for concurrent use, and must not be
// copied or changed after its first use.
type Limiter[K comparable] struct {
	// Total is how many slots may be held at once, and PerKey how many for one key. Zero means any number.
	Total, PerKey int

	mu     sync.Mutex
	held   int
	queues map[K]*queue[K]
	// line holds the queues that wait only because of Total.
	line list.List
}

// All is the key for work that has no keys.
type All struct{}

// A queue holds the waiters of one key.
type queue[K comparable] struct {
	key     K
	held    int
	waiters list.List
	// place is its element of the line, or nil.
	place *list.Element
}

type waiter[K comparable] struct {
	granted func(release func())
	// first puts it at the front of its queue.
	first bool
	queue *queue[K]
	// place is its element of the queue, or nil once it has a slot.
	place *list.Element
}

// Acquire waits for a slot. Unless ctx ends first, the caller must call release once.
func (l *Limiter[K]) Acquire(ctx context.Context, key K) (release func(), _ error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	slot := make(chan func(), 1)
	w := &waiter[K]{granted: func(release func()) { slot <- release }}
	if release, ok := l.takeOrQueue(key, w); ok {
		return release, nil
	}
	select {
	case release := <-slot:
		return release, nil
	case <-ctx.Done():
		if !l.dequeue(w) {
			// The slot was granted just as ctx ended, and would be lost.
			(<-slot)()
		}
		return nil, ctx.Err()
	}
}

// AcquireOrQueue takes a slot if one is free, and never blocks. Otherwise it calls granted later, with a slot that
// is then the caller's to release. Granted runs inside somebody else's release, so it must return soon.
func (l *Limiter[K]) AcquireOrQueue(key K, granted func(release func())) (release func(), ok bool) {
	return l.takeOrQueue(key, &waiter[K]{granted: granted})
}

// TryAcquire takes a slot if one is free, and never waits.
func (l *Limiter[K]) TryAcquire(key K) (release func(), ok bool) { return l.takeOrQueue(key, nil) }

// takeOrQueue queues nobody if w is nil.
func (l *Limiter[K]) takeOrQueue(key K, w *waiter[K]) (release func(), ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues == nil {
		l.queues = map[K]*queue[K]{}
	}
	q := l.queues[key]
	if q == nil {
		q = &queue[K]{key: key}
	}
	free := below(l.held, l.Total) && below(q.held, l.PerKey)
	if !free && w == nil {
		return nil, false
	}
	if l.queues[key] = q; free {
		return l.take(q), true
	}
	w.queue, w.place = q, q.waiters.PushBack(w)
	if w.first {
		q.waiters.MoveToFront(w.place)
	}
	if q.place == nil {
		l.requeue(q)
	}
	return nil, false
}

// dequeue reports whether w was still waiting.
func (l *Limiter[K]) dequeue(w *waiter[K]) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w.place == nil {
		return false
	}
	w.queue.waiters.Remove(w.place)
	if w.queue.waiters.Len() == 0 {
		l.requeue(w.queue)
	}
	return true
}

func (l *Limiter[K]) release(q *queue[K]) {
	l.mu.Lock()
	l.held--
	q.held--
	l.requeue(q)
	if l.line.Len() == 0 {
		l.mu.Unlock()
		return
	}
	next, _ := l.line.Front().Value.(*queue[K])
	w, _ := next.waiters.Remove(next.waiters.Front()).(*waiter[K])
	w.place = nil
	release := l.take(next)
	l.mu.Unlock()
	w.granted(release)
}

// take needs l.mu.
func (l *Limiter[K]) take(q *queue[K]) (release func()) {
	l.held++
	q.held++
	l.requeue(q)
	return func() { l.release(q) }
}

// requeue puts a queue at the back of the line, if it belongs there, and drops one that is idle. It needs l.mu.
func (l *Limiter[K]) requeue(q *queue[K]) {
	if q.place != nil {
		l.line.Remove(q.place)
		q.place = nil
	}
	switch waiting := q.waiters.Len() > 0; {
	case waiting && below(q.held, l.PerKey):
		q.place = l.line.PushBack(q)
	case !waiting && q.held == 0:
		delete(l.queues, q.key)
	}
}

func below(held, limit int) bool { return limit == 0 || held < limit }
