package apply

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/inventory"
)

// Observe looks at the drift and the health of a suspended cluster. The order's Set should be the one that the cluster has.
// It makes reads and dry runs, and no write.
// The Report covers the objects that have been delivered. Its errors are those of Pass.
func (a *Applier) Observe(ctx context.Context, order Order) (Report, error) {
	if order.Spec.Content.Drift.Mode != v1alpha1.DriftDisabled {
		order.Spec.Content.Drift.Mode = v1alpha1.DriftReport
	}
	a.memory.follow(order, observing)
	act := a.actorFor(order)
	tx, err := a.inventory.begin(ctx, act.policy)
	if err != nil {
		return Report{}, err
	}
	// What the order adds has not been delivered, and what it drops is no longer Git's concern.
	located := locate(ctx, act, tx.stored, a.memory.retries).wanted
	delivered := slices.DeleteFunc(located, func(it *item) bool { return it.entry.UID == "" })
	// One whose kind cannot be found has failed already, and is reported so.
	found := slices.DeleteFunc(slices.Clone(delivered), func(it *item) bool { return it.tried })

	watches, checker := newWatches(act), driftChecker{actor: act}
	inParallel(watches.subscribe(ctx, found, v1alpha1.ReasonApplyFailed), func(it *item) {
		it.noteOutcome()
		switch {
		case !checker.drifts(it):
			it.settle()
		case it.backingOff(act.started):
			it.restoreOutcome()
		default:
			if err := checker.observe(ctx, it); err != nil {
				it.fail(v1alpha1.ReasonApplyFailed, err)
			}
		}
	})
	applyRules(ctx, act, found, a.memory.readings)
	followScaling(found, a.memory.scalings, act.started)
	a.memory.remember(delivered)
	report := reportOn(items{wanted: delivered}, act.policy)
	for _, key := range slices.Sorted(maps.Keys(tx.stored.Releases)) {
		report.addUnfinished(tx.stored.Releases[key])
	}
	report.due(watches.retain())
	report.due(tx.checked.Add(order.interval()))
	return report, ctx.Err()
}

// drifts reports whether an object may have drift that would be repaired or reported, were there no suspension.
func (d driftChecker) drifts(it *item) bool {
	return d.mayHaveDrifted(it) && d.detectsDrift(it) && !d.mark.foreign(it.live) && it.frozen() == ""
}

func (d driftChecker) observe(ctx context.Context, it *item) error {
	seen := it.live
	live, err := d.read(ctx, it)
	switch {
	case err != nil:
		return err
	case !d.drifts(it):
		it.settle()
		return nil
	case it.changed():
		// A dry run would take the changes of another commit for drift.
		return errors.New("has changed, and the manifest that it had is not known")
	}
	return d.report(ctx, it, live, seen)
}

// addUnfinished keeps a release whose hooks have failed or have yet to run from passing for healthy.
func (r *Report) addUnfinished(release inventory.Release) {
	var last ref
	if len(release.Started) > 0 {
		last = release.Started[len(release.Started)-1].ObjectRef
	}
	switch {
	case release.Failure != "":
		r.Failed = append(r.Failed, v1alpha1.ObjectMessage{Object: release.Failed, Message: release.Failure})
	case last != (ref{}):
		r.Progressing = append(r.Progressing, v1alpha1.ObjectMessage{Object: last, Message: "is a hook that was under way"})
	}
}
