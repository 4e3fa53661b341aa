package agent

import (
	"cmp"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
)

// An entry is what the hub last said of a target.
type entry struct {
	// order is nil unless the hub stands behind it now.
	order      *order
	suspension *agentproto.Suspension
	// stored is the target's record as it was found at the start, until its worker takes it.
	stored *record
}

// is reports whether the entry holds an order that may be carried out.
func (e entry) is(o *order) bool {
	return e.order != nil && e.order.digest == o.digest && e.suspension == nil
}

// An inbox has an entry for each target that the agent is to work on. It is safe for concurrent use.
type inbox struct {
	wake func(types.NamespacedName)

	mu      sync.Mutex
	entries map[types.NamespacedName]entry
}

func newInbox(wake func(types.NamespacedName)) *inbox {
	return &inbox{wake: wake, entries: map[types.NamespacedName]entry{}}
}

func (in *inbox) get(key types.NamespacedName) (_ entry, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	e, ok := in.entries[key]
	return e, ok
}

// take is get for the target's worker, which gets its stored record once.
func (in *inbox) take(key types.NamespacedName) (_ entry, ok bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	e, ok := in.entries[key]
	if ok {
		in.entries[key] = entry{order: e.order, suspension: e.suspension}
	}
	return e, ok
}

func (in *inbox) restore(records []*record) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, r := range records {
		key := client.ObjectKeyFromObject(&r.Order.Target)
		in.entries[key] = entry{suspension: r.Suspension, stored: r}
	}
}

// replace takes all that the hub has said, and wakes the targets for which that is news.
func (in *inbox) replace(next map[types.NamespacedName]entry) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for key := range in.entries {
		if _, stays := next[key]; !stays {
			delete(in.entries, key)
			in.wake(key)
		}
	}
	for key, e := range next {
		was := in.entries[key]
		if e.stored = was.stored; e.order == nil {
			e.suspension = cmp.Or(e.suspension, was.suspension)
		}
		in.entries[key] = e
		if cmp.Or(e.order, &order{}).digest != cmp.Or(was.order, &order{}).digest || !e.suspension.Equal(was.suspension) {
			in.wake(key)
		}
	}
}

// disconnect notes that the hub may since have withdrawn any order.
func (in *inbox) disconnect() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for key, e := range in.entries {
		if e.order != nil {
			e.order = nil
			in.entries[key] = e
			in.wake(key)
		}
	}
}

func (in *inbox) wakeAll() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for key := range in.entries {
		in.wake(key)
	}
}
