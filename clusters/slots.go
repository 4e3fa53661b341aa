package clusters

import (
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// recentAnswer is how long an answer shows that a cluster is there.
	recentAnswer = time.Second
	// slowAfter is how long a slot may be held before it counts as slow.
	slowAfter = time.Second
)

// A slot lets one subscriber occupy a worker. Slow ones have a lane of their own, as wide as the
// other, so that Syncs which wait for a webhook do not keep the cluster's other Syncs waiting.
//
// Package limiter would reserve a free slot for a waiter. Here a waiter is only
// woken, since it may be deleted or suspended and never come back for the slot.
type slot struct {
	subscriber string
	began      time.Time
	// lane is the counter that it is in, or nil once it is released. It is guarded by conn.mu.
	lane *int
}

// acquire takes a slot, or else notes retry to be called when one may be free.
func (c *conn[T]) acquire(subscriber string, retry func()) (*Session[T], func(), error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &slot{subscriber: subscriber, began: time.Now(), lane: &c.fast}
	if c.wasSlow[subscriber] {
		s.lane = &c.slow
	}
	switch {
	case c.session == nil:
		return nil, nil, ErrOffline
	case *s.lane >= c.opts.Workers:
	case c.needsProbe():
		signal(c.probeOnly)
	default:
		*s.lane++
		c.admitted = max(c.admitted-1, 0)
		c.allBusy.Add(1)
		delete(c.waiting, subscriber)
		timer := time.AfterFunc(slowAfter, func() { c.moveToSlowLane(s) })
		return c.session, func() { timer.Stop(); c.release(s) }, nil
	}
	c.waiting[subscriber] = retry
	return nil, nil, ErrBusy
}

// needsProbe reports whether the cluster must answer a probe before it gets a slot. One that has just gone silent
// would keep the slot until the probe gives up, and many such clusters would keep every worker. It needs c.mu.
func (c *conn[T]) needsProbe() bool {
	scarce := c.opts.Scarce > 0 && c.allBusy.Load() >= int64(c.opts.Scarce)
	return scarce && c.admitted == 0 && !c.answers.since(time.Now().Add(-recentAnswer))
}

func (c *conn[T]) moveToSlowLane(s *slot) {
	c.wake(func() int {
		if s.lane != &c.fast || c.slow >= c.opts.Workers {
			return 0
		}
		c.fast--
		c.slow++
		s.lane = &c.slow
		return len(c.waiting)
	})
}

// release wakes several waiters, since any one may no longer want the slot. To wake all each time would cost the
// square of their number, so only the last release of a lane does. The next probe wakes whoever is still left.
func (c *conn[T]) release(s *slot) {
	c.allBusy.Add(-1)
	c.wake(func() int {
		delete(c.wasSlow, s.subscriber)
		if time.Since(s.began) >= slowAfter {
			c.wasSlow[s.subscriber] = true
		}
		lane := s.lane
		s.lane = nil
		*lane--
		if *lane == 0 {
			return len(c.waiting)
		}
		return c.opts.Workers
	})
}

// admitWaiters wakes all waiters after a probe has succeeded. They need no other, however late they come back.
func (c *conn[T]) admitWaiters() {
	c.wake(func() int {
		c.admitted = max(c.admitted, len(c.waiting))
		return len(c.waiting)
	})
}

// wake runs change under the lock, and then calls as many waiters as that has returned.
func (c *conn[T]) wake(change func() (most int)) {
	var woken []func()
	c.mu.Lock()
	most := change()
	for subscriber, retry := range c.waiting {
		if len(woken) == most {
			break
		}
		woken = append(woken, retry)
		delete(c.waiting, subscriber)
	}
	c.mu.Unlock()
	for _, retry := range woken {
		retry()
	}
}

// answers notes when a cluster last answered.
type answers struct {
	next http.RoundTripper
	last atomic.Pointer[time.Time]
}

func (a *answers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.next.RoundTrip(request)
	if err == nil {
		a.last.Store(new(time.Now()))
	}
	return response, err
}

func (a *answers) since(then time.Time) bool {
	last := a.last.Load()
	return last != nil && last.After(then)
}
