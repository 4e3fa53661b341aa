package clusters

import (
	"sync"
	"time"
)

// slowAfter is how long a slot may be held before it counts as slow.
const slowAfter = time.Second

// lanes hand out the slots of one cluster, each of which lets a subscriber occupy a worker. Slow ones have a lane of
// their own, as wide as the other, so that Syncs which wait for a webhook do not keep the cluster's other Syncs waiting.
//
// Package limiter would reserve a free slot for a waiter. Here a waiter is only woken: a thousand Syncs
// that are deleted as they wait would otherwise keep every slot from the cluster's repairs.
type lanes struct {
	width int
	// closed says whether the cluster must be heard from before it gets a slot.
	closed func() bool

	mu sync.Mutex
	// fast and slow count the slots that are taken in each lane.
	fast, slow int
	// wasSlow holds the subscribers that held their last slot for long.
	wasSlow map[string]bool
	// admitted is how many slots may be taken although the lanes are closed.
	admitted int
	waiting  map[string]func()
}

type slot struct {
	subscriber string
	began      time.Time
	// lane is the counter that it is in, or nil once it is released. It is guarded by lanes.mu.
	lane *int
}

func newLanes(width int, closed func() bool) *lanes {
	return &lanes{width: width, closed: closed, wasSlow: map[string]bool{}, waiting: map[string]func(){}}
}

// acquire takes a slot, or else notes retry to be called when one may be free.
func (l *lanes) acquire(subscriber string, retry func()) (release func(), _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &slot{subscriber: subscriber, began: time.Now(), lane: &l.fast}
	if l.wasSlow[subscriber] {
		s.lane = &l.slow
	}
	if *s.lane >= l.width || l.admitted == 0 && l.closed() {
		l.waiting[subscriber] = retry
		return nil, ErrBusy
	}
	*s.lane++
	l.admitted = max(l.admitted-1, 0)
	delete(l.waiting, subscriber)
	timer := time.AfterFunc(slowAfter, func() { l.moveToSlowLane(s) })
	return func() {
		timer.Stop()
		l.release(s)
	}, nil
}

func (l *lanes) moveToSlowLane(s *slot) {
	l.wake(func() int {
		if s.lane != &l.fast || l.slow >= l.width {
			return 0
		}
		l.fast--
		l.slow++
		s.lane = &l.slow
		return len(l.waiting)
	})
}

// release wakes several waiters, since any one may no longer want the slot. To wake all each time would cost the
// square of their number, so only the last release of a lane does. The next probe wakes whoever is still left.
func (l *lanes) release(s *slot) {
	l.wake(func() int {
		delete(l.wasSlow, s.subscriber)
		if time.Since(s.began) >= slowAfter {
			l.wasSlow[s.subscriber] = true
		}
		lane := s.lane
		s.lane = nil
		*lane--
		if *lane == 0 {
			return len(l.waiting)
		}
		return l.width
	})
}

// admitWaiters wakes all waiters after a probe has succeeded. They need no other, however late they come back.
func (l *lanes) admitWaiters() {
	l.wake(func() int {
		l.admitted = max(l.admitted, len(l.waiting))
		return len(l.waiting)
	})
}

// wake runs change under the lock, and then calls as many waiters as that has returned.
func (l *lanes) wake(change func() (most int)) {
	var woken []func()
	l.mu.Lock()
	most := change()
	for subscriber, retry := range l.waiting {
		if len(woken) == most {
			break
		}
		woken = append(woken, retry)
		delete(l.waiting, subscriber)
	}
	l.mu.Unlock()
	for _, retry := range woken {
		retry()
	}
}
