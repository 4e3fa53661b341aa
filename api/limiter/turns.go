package limiter

import (
	"slices"
	"sync"
	"time"
)

// Turns lets a controller's work wait for a slot without holding a worker. A waiter is woken when its
// turn has come, and a slot is kept for it until it asks again. It is safe for concurrent use,
// and must not be copied or changed after its first use.
type Turns[K, W comparable] struct {
	Limiter[K]
	// Lapse, if set, is how long a slot is kept for a waiter that neither returns nor leaves.
	Lapse time.Duration
	// Eager gives a slot that is only kept to whoever asks for its key first. So no slot
	// stays idle while work is ready for it. The waiter that loses it is next in line.
	Eager bool

	mu      sync.Mutex
	waiting map[W]*turn[K, W]
	// kept holds the turns that have a slot, the oldest first.
	kept map[K][]*turn[K, W]
}

// A turn is one waiter's place in a queue. Its fields are guarded by Turns.mu.
type turn[K, W comparable] struct {
	waiter[K]
	key K
	who W
	// release is nil until a slot is kept for it. From then on, lapse runs if Turns.Lapse is set.
	release func()
	lapse   *time.Timer
}

// Take returns a slot for a key, if there is one for who. Otherwise who joins the queue, unless it is there
// already, and wake is called when its turn has come. Wake must not block, or call a method of t.
func (t *Turns[K, W]) Take(key K, who W, wake func()) (release func(), ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.waiting[who]
	switch {
	case own != nil && own.release != nil:
		return t.end(own), true
	case t.Eager && len(t.kept[key]) > 0:
		if own != nil {
			t.end(own)
		}
		return t.overtake(t.kept[key][0]), true
	case own != nil:
		return nil, false
	}
	own = &turn[K, W]{key: key, who: who}
	own.granted = func(release func()) { t.grant(own, release, wake) }
	if release, ok = t.takeOrQueue(key, &own.waiter); !ok {
		if t.waiting == nil {
			t.waiting, t.kept = map[W]*turn[K, W]{}, map[K][]*turn[K, W]{}
		}
		t.waiting[who] = own
	}
	return release, ok
}

// Leave gives up the place of who, or the slot that is kept for it.
func (t *Turns[K, W]) Leave(who W) { t.leaveIf(who, func(*turn[K, W]) bool { return true }) }

func (t *Turns[K, W]) leaveIf(who W, matches func(*turn[K, W]) bool) {
	var release func()
	t.mu.Lock()
	if own := t.waiting[who]; own != nil && matches(own) {
		release = t.end(own)
	}
	t.mu.Unlock()
	if release != nil {
		release()
	}
}

func (t *Turns[K, W]) grant(own *turn[K, W], release, wake func()) {
	t.mu.Lock()
	if t.waiting[own.who] != own {
		t.mu.Unlock()
		release() // The turn has ended while the slot was on its way.
		return
	}
	own.release, t.kept[own.key] = release, append(t.kept[own.key], own)
	if t.Lapse > 0 {
		// The timer may fire just as the slot is taken, and must not cost the waiter a later place in the queue.
		stillKept := func(now *turn[K, W]) bool { return now == own && now.release != nil }
		own.lapse = time.AfterFunc(t.Lapse, func() { t.leaveIf(own.who, stillKept) })
	}
	t.mu.Unlock()
	wake()
}

// overtake returns a free slot, or else the one that is kept for a turn, which then waits again. It needs t.mu.
func (t *Turns[K, W]) overtake(late *turn[K, W]) (release func()) {
	late.first = true
	if release, ok := t.takeOrQueue(late.key, &late.waiter); ok {
		return release
	}
	return t.takeKept(late)
}

// end forgets a turn, and returns what releases its slot, or nil if it has none. It needs t.mu.
func (t *Turns[K, W]) end(own *turn[K, W]) (release func()) {
	delete(t.waiting, own.who)
	if own.release == nil {
		t.dequeue(&own.waiter)
		return nil
	}
	return t.takeKept(own)
}

// takeKept takes the slot that is kept for a turn. It needs t.mu.
func (t *Turns[K, W]) takeKept(own *turn[K, W]) (release func()) {
	if own.lapse != nil {
		own.lapse.Stop()
	}
	t.kept[own.key] = slices.DeleteFunc(t.kept[own.key], func(other *turn[K, W]) bool { return other == own })
	if len(t.kept[own.key]) == 0 {
		delete(t.kept, own.key)
	}
	release, own.release = own.release, nil
	return release
}
