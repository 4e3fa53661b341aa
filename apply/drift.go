package apply

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const maxDriftedFields = 10

// A driftChecker finds out whether an object has drifted, and repairs or reports that.
type driftChecker struct {
	*actor
	owners    *ownership
	writer    writer
	recreator recreator
}

// check reads an object whose fingerprint differs from the baseline. That is
// only a suspicion: drift is what an apply changes.
func (d driftChecker) check(ctx context.Context, it *item) error {
	seen := it.live
	live, taken, err := d.owners.readAndCheck(ctx, it)
	if taken || err != nil {
		return err
	}
	if it.frozen() != "" {
		return d.markOnly(ctx, it)
	}
	if it.atBaseline() || it.live.terminating || it.collected() || !d.detectsDrift(it) && live != nil {
		it.settle()
		return nil
	}
	if !d.detectsDrift(it) {
		it.settleUntil(seen, time.Now().Add(d.order.interval()))
		return nil
	}
	if d.repairsDrift(it) && !time.Now().Before(it.retry.nextRepairAt()) {
		return d.repair(ctx, it, live)
	}
	return d.report(ctx, it, live, seen)
}

func (d driftChecker) repair(ctx context.Context, it *item, live *unstructured.Unstructured) error {
	result, err := d.writer.write(ctx, it, live)
	if isImmutable(err) {
		result, err = d.recreator.recreate(ctx, it, err)
	}
	if err != nil {
		// Without a result to compare with, only kubectl's fields can be named.
		drift, _ := it.drift(live, live)
		it.retry.unrepaired = &drift
		return fmt.Errorf("repairing drift: %w", err)
	}
	if result == nil {
		return nil
	}
	drift, differed := it.drift(live, result)
	repairs := it.retry.repairs
	if it.retry.drift == nil && time.Since(it.retry.repairedAt) > fightCalm {
		repairs = 0
	}
	if d.record(it, result); differed {
		drift.Repaired = true
		it.did, it.repair = repaired, drift
		it.retry = retryState{repairs: repairs + 1, repairedAt: time.Now()}
	}
	return nil
}

// report names drift and leaves it.
func (d driftChecker) report(ctx context.Context, it *item, live *unstructured.Unstructured, seen Live) error {
	drift, _ := it.drift(nil, nil)
	if live != nil {
		result, err := d.send(ctx, it, live, dryRun)
		if ctx.Err() != nil {
			return err
		}
		// If the dry run is refused, the fingerprint is all that there is to go by.
		if drift.Deleted = false; err == nil {
			var differed bool
			if drift, differed = it.drift(live, result); !differed {
				d.markNoDrift(it, reduce(result))
				return nil
			}
		}
	}
	t := &it.retry
	if t.drift != nil {
		drift.Time = t.drift.Time
	}
	it.state, t.drift, t.reason, t.live = drifted, &drift, "", it.live
	if t.seen = seen; seen.exists() && it.live.exists() {
		t.seen = it.live
	}
	if t.retryAt = time.Now().Add(d.order.interval()); d.repairsDrift(it) {
		t.retryAt = t.nextRepairAt()
	}
	return nil
}

// markNoDrift settles an object whose values an apply would not change.
func (d driftChecker) markNoDrift(it *item, applied Live) {
	if it.entry.UID = it.live.uid; applied.fingerprint == it.live.fingerprint {
		it.entry.Fingerprint = it.fingerprint()
		it.settle()
		return
	}
	// Some fields have passed to another manager, so the fingerprint is blind to them.
	it.settleUntil(it.live, time.Now().Add(d.order.interval()))
}

// drift describes how live, which may be nil, differs from the result of applying to it.
func (o *threeWay) drift(live, result *unstructured.Unstructured) (_ v1alpha1.Drift, differed bool) {
	drift := v1alpha1.Drift{Object: o.ref, Deleted: live == nil, Time: metav1.Now().Rfc3339Copy()}
	if live == nil {
		return drift, true
	}
	all := o.exemptions().drift(live, result)
	drift.Fields = all[:min(len(all), maxDriftedFields)]
	return drift, len(all) > 0
}
