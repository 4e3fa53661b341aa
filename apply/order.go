package apply

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// defaultInterval stands in for drift.interval where an order has none.
const defaultInterval = 10 * time.Minute

// Order is what a pass should achieve.
type Order struct {
	// Spec is the SyncTarget's, and Set holds its Bundle's objects. A removal needs one only for its hooks.
	Spec v1alpha1.SyncTargetSpec
	Set  *Set
	// UID and Generation are the SyncTarget's, and Confirmed is the planner's
	// word that they are current.
	UID        types.UID
	Generation int64
	Confirmed  bool
	// Now retries what is backing off, and checks the watches.
	Now bool
	// Hub is the hub that gives the order.
	Hub Hub
	// HealthDeadline is when a prune stops waiting for health, and is held.
	HealthDeadline time.Time
	// Commit, if set, is called once the order is known to be current, before anything is written.
	Commit func(context.Context) error
	// Withdrawn, if set, reports whether the order has been replaced or suspended
	// since the pass began. It is asked before each deletion, from several goroutines.
	Withdrawn func() bool
	// Superseded, if set, reports whether an order with other objects is waiting. The pass
	// then abandons its applies, which may be stuck at the very fault that the other mends.
	Superseded func() bool
}

// interval is the time between checks for what a watch missed.
func (o *Order) interval() time.Duration {
	if interval := o.Spec.Content.Drift.Interval.Duration; interval > 0 {
		return interval
	}
	return defaultInterval
}

// maxAge is a little short of the interval, so that checks that are due at about the same time share a pass.
func (o *Order) maxAge() time.Duration {
	if o.Now {
		return 0
	}
	return o.interval() * 9 / 10
}

func (o *Order) skipsDeleteHooks() bool {
	return o.Spec.Remove == v1alpha1.DeletionOrphan || o.Spec.Leaving != nil && o.Spec.Leaving.SkipHooks
}

// withdrawn reports whether a pause or a newer order has come.
func (o *Order) withdrawn() bool { return o.Withdrawn != nil && o.Withdrawn() }

// supersededPoll is how often a pass asks whether its order still stands. Most end before the first time.
const supersededPoll = 500 * time.Millisecond

var errSuperseded = errors.New("a later order has come")

// interruptible returns a context that ends once the order is superseded. It is for
// the requests for objects alone, so that the inventory still records what was done.
func (o *Order) interruptible(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if o.Superseded != nil {
		go func() {
			for tick := time.Tick(supersededPoll); ctx.Err() == nil; {
				select {
				case <-ctx.Done():
				case <-tick:
					if o.Superseded() {
						cancel(errSuperseded)
					}
				}
			}
		}()
	}
	return ctx, func() { cancel(nil) }
}

func interrupted(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errSuperseded) }
