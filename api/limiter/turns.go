package limiter

import (
	"sync"
	"time"
)

// Turns lets a controller's work wait for a slot without holding a worker. A waiter is woken when its
// turn has come, and the slot is kept for it until it asks again. It is safe for concurrent use,
// and must not be copied or changed after its first use.
type Turns[K, W comparable] struct {
	Limiter[K]
	// Lapse, if set, is how long a slot is kept for a waiter that neither returns nor leaves.
	Lapse time.Duration

	mu      sync.Mutex
	waiting map[W]*turn[K]
}

// A turn is one waiter's place in a queue. Its fields are guarded by Turns.mu.
type turn[K comparable] struct {
	waiter[K]
	// release is set once it has a slot, and so is lapse if that can happen.
	release func()
	lapse   *time.Timer
}

// Take returns a slot for a key, if one is free or has been kept for who. Otherwise who keeps its place,
// or gets the last, and the wake of that first call is called once. Wake must not block, or call a method of t.
func (t *Turns[K, W]) Take(key K, who W, wake func()) (release func(), ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if own := t.waiting[who]; own != nil {
		if own.release != nil {
			t.forget(who)
		}
		return own.release, own.release != nil
	}
	own := &turn[K]{}
	own.granted = func(release func()) { t.grant(who, own, release, wake) }
	if release, ok = t.takeOrQueue(key, &own.waiter); !ok {
		if t.waiting == nil {
			t.waiting = map[W]*turn[K]{}
		}
		t.waiting[who] = own
	}
	return release, ok
}

// Leave gives up the place of who, or the slot that is kept for it.
func (t *Turns[K, W]) Leave(who W) { t.leave(who, nil) }

// leave does nothing if who has had another turn since only, unless that is nil.
func (t *Turns[K, W]) leave(who W, only *turn[K]) {
	t.mu.Lock()
	own := t.waiting[who]
	if own == nil || only != nil && own != only {
		t.mu.Unlock()
		return
	}
	t.forget(who)
	release := own.release
	t.mu.Unlock()
	if release != nil {
		release()
	} else {
		t.dequeue(&own.waiter) // If a slot is already on its way, grant passes that on.
	}
}

func (t *Turns[K, W]) grant(who W, own *turn[K], release, wake func()) {
	t.mu.Lock()
	if t.waiting[who] != own {
		t.mu.Unlock()
		release()
		return
	}
	own.release = release
	if t.Lapse > 0 {
		own.lapse = time.AfterFunc(t.Lapse, func() { t.leave(who, own) })
	}
	t.mu.Unlock()
	wake()
}

// forget needs t.mu.
func (t *Turns[K, W]) forget(who W) {
	if lapse := t.waiting[who].lapse; lapse != nil {
		lapse.Stop()
	}
	delete(t.waiting, who)
}
