package passes

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/limiter"
)

const (
	// At most maxRendering workers are at a render or wait for its process, and maxRenderingPerSync for one
	// Sync. So a chart that goes to a thousand clusters leaves workers for the repairs of other Syncs.
	maxRendering, maxRenderingPerSync = Workers / 4, 16
	// turnLapses is how long a turn waits for its target, which may have lost its cluster since.
	turnLapses = 2 * time.Second
)

// turns let targets wait for a render without holding a worker. It is safe for concurrent use.
type turns struct {
	wake  func(target types.NamespacedName)
	slots limiter.Limiter[types.NamespacedName]

	mu sync.Mutex
	// waiting holds the targets in the queue. One whose turn has come has the function that ends that.
	waiting map[types.NamespacedName]*turn
}

type turn struct{ release func() }

func newTurns(wake func(types.NamespacedName)) *turns {
	return &turns{
		wake: wake, waiting: map[types.NamespacedName]*turn{},
		slots: limiter.Limiter[types.NamespacedName]{Total: maxRendering, PerKey: maxRenderingPerSync},
	}
}

// take reports whether a target of a Sync may render now. If not, it is woken once it may.
func (t *turns) take(sync, target types.NamespacedName) (release func(), ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if own := t.waiting[target]; own != nil {
		if own.release != nil {
			delete(t.waiting, target)
		}
		return own.release, own.release != nil
	}
	own := &turn{}
	if release, ok = t.slots.AcquireOrQueue(sync, func(release func()) { go t.grant(target, own, release) }); !ok {
		t.waiting[target] = own
	}
	return release, ok
}

func (t *turns) grant(target types.NamespacedName, own *turn, release func()) {
	t.mu.Lock()
	own.release = release
	t.mu.Unlock()
	t.wake(target)
	time.AfterFunc(turnLapses, func() {
		t.mu.Lock()
		lapsed := t.waiting[target] == own
		if lapsed {
			delete(t.waiting, target)
		}
		t.mu.Unlock()
		if lapsed {
			release()
		}
	})
}
