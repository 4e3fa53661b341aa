package clusters

import (
	"sync"
	"time"

	"github.com/nave-gitops/nave/api/limiter"
)

const (
	// slowAfter is how long a slot may be held before it counts as slow.
	slowAfter = time.Second
	// turnLapses is how long a subscriber that has been woken may stay away, before the next is woken.
	turnLapses = 2 * time.Second
)

// A lane holds some of a cluster's slots, each of which lets a subscriber occupy a worker. Slow work has a lane of
// its own, as wide as the other, so that Syncs which wait for a webhook do not keep the cluster's other Syncs waiting.
type lane struct {
	cluster string
	slow    bool
}

// slots are those of all clusters, for subscribers.
type slots = limiter.Turns[lane, string]

func newSlots(width int) *slots {
	return &slots{Limiter: limiter.Limiter[lane]{PerKey: width}, Lapse: turnLapses, Eager: true}
}

// lanes choose the lane for each subscriber of one cluster.
type lanes struct {
	cluster string
	slots   *slots
	// closed says whether the cluster must be heard from before it gets a slot.
	closed func() bool

	mu sync.Mutex
	// wasSlow holds the subscribers that held their last slot for long.
	wasSlow map[string]bool
	// awaitProbe wakes those who found the lanes closed, and admitted is how many slots may be taken in spite of that.
	awaitProbe map[string]func()
	admitted   int
}

func newLanes(cluster string, slots *slots, closed func() bool) *lanes {
	return &lanes{cluster: cluster, slots: slots, closed: closed, wasSlow: map[string]bool{}, awaitProbe: map[string]func(){}}
}

// acquire takes a slot, or else has retry called once that is worth another try.
func (l *lanes) acquire(subscriber string, retry func()) (release func(), _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.admitted == 0 && l.closed() {
		l.slots.Leave(subscriber)
		l.awaitProbe[subscriber] = retry
		return nil, ErrBusy
	}
	delete(l.awaitProbe, subscriber)
	slow := l.wasSlow[subscriber]
	release, ok := l.slots.Take(lane{l.cluster, slow}, subscriber, retry)
	if !ok {
		return nil, ErrBusy
	}
	l.admitted = max(l.admitted-1, 0)
	s := &slot{lanes: l, subscriber: subscriber, began: time.Now(), free: release}
	if slow {
		return s.release, nil
	}
	timer := time.AfterFunc(slowAfter, s.moveToSlowLane)
	return func() {
		timer.Stop()
		s.release()
	}, nil
}

// admitWaiters wakes those who have waited for a probe. They need no other, however late they come back.
func (l *lanes) admitWaiters() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.admitted = max(l.admitted, len(l.awaitProbe))
	for _, retry := range l.awaitProbe {
		retry()
	}
	clear(l.awaitProbe)
}

// A slot is one that a subscriber has taken.
type slot struct {
	*lanes
	subscriber string
	began      time.Time
	// free gives it back to its lane, and is nil afterwards. It is guarded by lanes.mu.
	free func()
}

func (s *slot) moveToSlowLane() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free == nil {
		return
	}
	if free, ok := s.slots.TryAcquire(lane{s.cluster, true}); ok {
		s.free()
		s.free = free
	}
}

func (s *slot) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.wasSlow, s.subscriber)
	if time.Since(s.began) >= slowAfter {
		s.wasSlow[s.subscriber] = true
	}
	s.free()
	s.free = nil
}
