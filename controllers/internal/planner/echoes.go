package planner

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/controllers/internal/status"
)

// echoPatience is for a write whose event never comes, as after a new list.
const echoPatience = 10 * time.Second

// echoes knows whether the cache has the SyncTargets that a Sync's rounds wrote.
// A round without them does no harm, but sends each of those writes again.
//
// The zero value is ready for use, and it is safe for concurrent use.
type echoes struct {
	mu sync.Mutex
	// heard is the resourceVersion of the last event.
	heard   string
	awaited map[types.NamespacedName]echo
}

type echo struct {
	version string
	until   time.Time
}

// hear takes each event for a SyncTarget, and passes it.
func (e *echoes) hear(target client.Object) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if version := target.GetResourceVersion(); !status.Later(e.heard, version) {
		e.heard = version
	}
	return true
}

// await takes the response to a write.
func (e *echoes) await(sync types.NamespacedName, target client.Object) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.awaited == nil {
		e.awaited = map[types.NamespacedName]echo{}
	}
	if version := target.GetResourceVersion(); !status.Later(e.awaited[sync].version, version) {
		e.awaited[sync] = echo{version, time.Now().Add(echoPatience)}
	}
}

// pending returns how much longer a Sync's next round may wait for an event, or zero.
func (e *echoes) pending(sync types.NamespacedName) time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	last := e.awaited[sync]
	if left := time.Until(last.until); left > 0 && (e.heard == "" || status.Later(last.version, e.heard)) {
		return left
	}
	delete(e.awaited, sync)
	return 0
}
