package apply

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// An executor carries out the changes that wanted objects need.
type executor struct {
	*actor
	updater updater
	drift   driftChecker
}

func newExecutor(a *actor) executor {
	owners, w, r := newOwnership(a), newWriter(a), recreator{a}
	return executor{a, updater{a, owners, w, r}, driftChecker{a, owners, w, r}}
}

// execute leaves each outcome in its item. Objects go in parallel, the lowest phase first.
func (e executor) execute(ctx context.Context, changes []change, all items) {
	var work []*item
	hook, migration := e.hookUnderWay(slices.Concat(all.hooks(), all.wanted)), all.migration()
	for _, c := range changes {
		switch c.operation {
		case noOperation:
			c.settle()
		case leaveAlone:
			c.leave()
		case backOff:
			c.restoreOutcome()
		case checkDrift:
			if e.yieldsTo(hook, c.item) || migration != nil && c.live.exists() && e.repairsDrift(c.item) {
				c.wait("has changed, and is repaired once the hook " + cmp.Or(migration, hook).ref.String() + " has finished")
				continue
			}
			work = append(work, c.item)
		case applyManifest:
			work = append(work, c.item)
		}
	}
	if len(work) == 0 {
		return
	}
	ctx, stop := e.order.interruptible(ctx)
	defer stop()
	ensureNamespace := sync.OnceValue(func() error {
		return e.client.createNamespace(ctx, e.order.Spec.Content.CreateNamespace)
	})
	share := func() int { return shareOf(e.cluster.Passes()) }
	inOrder(share, work, func(it *item) int { return int(it.manifest.Phase) }, func(it *item) {
		switch err := e.executeOne(ctx, it, ensureNamespace); {
		case err == nil:
		case interrupted(ctx):
			it.wait("is left to the next order")
		case isInvalid(err) && all.definitionChanged(it):
			// The server takes a moment to load a changed schema, so this is worth a retry soon.
			it.fail(v1alpha1.ReasonApplyFailed, reasonedError{v1alpha1.ReasonApplyFailed, err})
		default:
			it.fail(v1alpha1.ReasonApplyFailed, err)
		}
	})
}

func (e executor) executeOne(ctx context.Context, it *item, ensureNamespace func() error) error {
	inTargetNamespace := it.ref.Namespace != "" && it.ref.Namespace == e.order.Spec.Content.CreateNamespace
	if inTargetNamespace && !it.live.exists() && (it.changed() || e.driftMode() == v1alpha1.DriftCorrect) {
		if err := ensureNamespace(); err != nil {
			return err
		}
	}
	// Without the lock, two Syncs could each find an object unowned.
	defer e.cluster.Lock(it.ref.String())()
	it.refresh()
	if it.changed() {
		return e.updater.update(ctx, it)
	}
	return e.drift.check(ctx, it)
}
