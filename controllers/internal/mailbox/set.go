// Package mailbox is where a leader's reconcilers and the agents of its clusters meet. The
// reconcilers leave orders and pick up reports, and the gateway does the opposite.
//
// All of it is in memory. A new leader starts empty, and what it lacks is sent again.
package mailbox

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Options connect a Set to the reconcilers. The callbacks must not block.
type Options struct {
	// Targets lists a cluster's SyncTargets.
	Targets func(cluster string) []types.NamespacedName
	// Reported is called when an agent has news of a target, and PresenceChanged when it has of itself.
	Reported        func(target types.NamespacedName)
	PresenceChanged func(cluster string)
}

// A Set has a box for each cluster with an agent. It is safe for concurrent use.
type Set struct {
	Options

	mu    sync.Mutex
	boxes map[string]*box
	// clusterOf finds the box of a target that is gone.
	clusterOf map[types.NamespacedName]string
}

type box struct {
	mu sync.Mutex
	// changed is closed and replaced whenever a poll should look again.
	changed   chan struct{}
	slots     map[types.NamespacedName]*slot
	inquiries map[string]*inquiry
	probe     string
	presence  presence
	// run and sequence are those of the last Reports.
	run      string
	sequence int64
}

// NewSet returns an empty Set.
func NewSet(opts Options) *Set {
	return &Set{Options: opts, boxes: map[string]*box{}, clusterOf: map[types.NamespacedName]string{}}
}

// lock returns a cluster's box, which the caller must unlock.
func (s *Set) lock(cluster string) *box {
	s.mu.Lock()
	b := s.boxes[cluster]
	if b == nil {
		b = &box{changed: make(chan struct{}), slots: map[types.NamespacedName]*slot{}, inquiries: map[string]*inquiry{}}
		s.boxes[cluster] = b
	}
	s.mu.Unlock()
	b.mu.Lock()
	return b
}

// Close empties the box of a cluster that is gone, has no agent any more or is another shard's.
func (s *Set) Close(cluster string) {
	s.mu.Lock()
	b := s.boxes[cluster]
	delete(s.boxes, cluster)
	s.mu.Unlock()
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.presence.stop()
		b.wake()
	}
}

func (b *box) wake() {
	close(b.changed)
	b.changed = make(chan struct{})
}
