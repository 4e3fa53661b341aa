package synctarget

import (
	"context"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// reporters is how many statuses are written at a time. With more, a busy hub
// would serve them in place of the orders that other clusters still wait for.
const reporters = 4

type statuses interface {
	Get(context.Context, types.NamespacedName) (*v1alpha1.SyncTarget, error)
	Put(context.Context, *v1alpha1.SyncTarget) error
}

// reports writes the statuses of targets. A status that has to wait for a writer
// holds no worker, and is replaced by a later one of the same target.
type reports struct {
	statuses statuses
	// work bounds the writes that had to wait. If one fails, retry is called.
	work  context.Context
	retry func(types.NamespacedName)
	// writers allows one write for each target, so that a later status cannot overtake.
	writers limiter.Limiter[types.NamespacedName]

	mu sync.Mutex
	// unsent holds what waits, or is being written after a wait.
	unsent map[types.NamespacedName]*report
	// failed holds the targets whose last write failed. Their next ones do not wait, so
	// that an error reaches the controller's backoff; nor does any after stopping.
	failed   map[types.NamespacedName]bool
	stopping bool
}

func newReports(work context.Context, statuses statuses, retry func(types.NamespacedName)) *reports {
	return &reports{
		statuses: statuses, work: work, retry: retry,
		writers: limiter.Limiter[types.NamespacedName]{Total: reporters, PerKey: 1},
		unsent:  map[types.NamespacedName]*report{},
		failed:  map[types.NamespacedName]bool{},
	}
}

type report struct {
	target *v1alpha1.SyncTarget
	// announcements record its Events, which would load the hub as much.
	announcements []func()
	// sending says that it is being written, and so cannot be replaced.
	sending bool
}

// get returns a copy of a target with its latest status, or nil.
func (r *reports) get(ctx context.Context, key types.NamespacedName) (*v1alpha1.SyncTarget, error) {
	// This comes first: a report that is gone by now has been written.
	r.mu.Lock()
	latest := r.unsent[key]
	r.mu.Unlock()
	target, err := r.statuses.Get(ctx, key)
	if target == nil && err == nil {
		r.ended(key, nil)
	}
	if target != nil && latest != nil && latest.target.UID == target.UID {
		latest.target.Status.DeepCopyInto(&target.Status)
	}
	return target, err
}

// write stores a target's status, now or later, if it has changed. The caller
// gives up the target. Calls for one target must not overlap.
func (r *reports) write(ctx context.Context, before, target *v1alpha1.SyncTarget, announce func()) error {
	// The semantic comparison is several times slower, and most passes change nothing.
	if reflect.DeepEqual(before.Status, target.Status) || equality.Semantic.DeepEqual(before.Status, target.Status) {
		announce()
		return nil
	}
	release, ok := r.acquireOrQueue(target, announce)
	if !ok {
		return nil
	}
	defer release()
	announce()
	err := r.statuses.Put(ctx, target)
	r.ended(client.ObjectKeyFromObject(target), err)
	return err
}

func (r *reports) ended(key types.NamespacedName, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.failed, key); err != nil {
		r.failed[key] = true
	}
}

// acquireOrQueue reports whether a status may be written now. Otherwise it is written later.
func (r *reports) acquireOrQueue(target *v1alpha1.SyncTarget, announce func()) (release func(), ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := client.ObjectKeyFromObject(target)
	next := &report{target: target}
	switch earlier := r.unsent[key]; {
	case earlier == nil && (r.stopping || r.failed[key]):
		return func() {}, true
	case earlier != nil && !earlier.sending:
		next.announcements = earlier.announcements // It also takes over the place in the queue.
	default:
		if release, ok := r.writers.AcquireOrQueue(key, func(release func()) { go r.send(key, release) }); ok {
			return release, true
		}
	}
	next.announcements = append(next.announcements, announce)
	r.unsent[key] = next
	return nil, false
}

// send writes the latest status of a target that had to wait.
func (r *reports) send(key types.NamespacedName, release func()) {
	defer release()
	r.mu.Lock()
	sent := r.unsent[key]
	sent.sending = true
	r.mu.Unlock()
	for _, announce := range sent.announcements {
		announce()
	}
	err := r.statuses.Put(r.work, sent.target)
	r.ended(key, err)
	r.mu.Lock()
	if r.unsent[key] == sent {
		delete(r.unsent, key)
	}
	r.mu.Unlock()
	if err != nil && r.work.Err() == nil {
		log.FromContext(r.work).Error(err, "Cannot report", "SyncTarget", key.String())
		r.retry(key)
	}
}

// Start implements manager.Runnable. It holds up a shutdown until the queue is written.
func (r *reports) Start(ctx context.Context) error {
	<-ctx.Done()
	// It fails only once the time for a shutdown is up.
	_ = wait.PollUntilContextCancel(r.work, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stopping = true
		return len(r.unsent) == 0, nil
	})
	return nil
}
