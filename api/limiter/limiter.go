// Package limiter bounds concurrent work, in all and for each key.
//
// Keys take turns: when one releases a slot, its waiters go to the back of the queue.
// One that is at its limit delays no other. A released slot goes straight to a waiter,
// so a newcomer cannot take it. Nothing is kept of a key that holds no slot.
package limiter

import (
	"context"
	"slices"
	"sync"
)

// Limiter hands out slots. It is safe for concurrent use, and must not be
// copied or changed after its first use.
type Limiter[K comparable] struct {
	// Total is how many slots may be held at once, and PerKey how many for one key. Zero means any number.
	Total, PerKey int

	mu      sync.Mutex
	held    int
	heldBy  map[K]int
	waiters []*waiter[K]
}

type waiter[K comparable] struct {
	key     K
	granted func(release func())
}

// Acquire waits for a slot. Unless ctx ends first, the caller must call release once.
func (l *Limiter[K]) Acquire(ctx context.Context, key K) (release func(), _ error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	slot := make(chan func(), 1)
	w := &waiter[K]{key, func(release func()) { slot <- release }}
	if release, ok := l.takeOrQueue(w); ok {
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
	return l.takeOrQueue(&waiter[K]{key, granted})
}

func (l *Limiter[K]) takeOrQueue(w *waiter[K]) (release func(), ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.hasRoomFor(w) {
		l.waiters = append(l.waiters, w)
		return nil, false
	}
	return l.take(w.key), true
}

// dequeue reports whether w was still waiting.
func (l *Limiter[K]) dequeue(w *waiter[K]) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.waiters, w)
	if i >= 0 {
		l.waiters = slices.Delete(l.waiters, i, i+1)
	}
	return i >= 0
}

func (l *Limiter[K]) release(key K) {
	l.mu.Lock()
	l.held--
	l.heldBy[key]--
	if l.heldBy[key] == 0 {
		delete(l.heldBy, key)
	}
	l.requeue(key)
	i := slices.IndexFunc(l.waiters, l.hasRoomFor)
	if i < 0 {
		l.mu.Unlock()
		return
	}
	next := l.waiters[i]
	l.waiters = slices.Delete(l.waiters, i, i+1)
	release := l.take(next.key)
	l.mu.Unlock()
	next.granted(release)
}

// requeue moves the waiters of a key to the back, or its backlog would keep all later keys waiting. It needs l.mu.
func (l *Limiter[K]) requeue(key K) {
	var own []*waiter[K]
	others := l.waiters[:0]
	for _, w := range l.waiters {
		if w.key == key {
			own = append(own, w)
		} else {
			others = append(others, w)
		}
	}
	copy(l.waiters[len(others):], own)
}

// hasRoomFor needs l.mu.
func (l *Limiter[K]) hasRoomFor(w *waiter[K]) bool {
	return (l.Total == 0 || l.held < l.Total) && (l.PerKey == 0 || l.heldBy[w.key] < l.PerKey)
}

// take needs l.mu.
func (l *Limiter[K]) take(key K) (release func()) {
	if l.heldBy == nil {
		l.heldBy = map[K]int{}
	}
	l.held++
	l.heldBy[key]++
	return func() { l.release(key) }
}
