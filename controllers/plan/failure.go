package plan

import (
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// failureSettle keeps a condition that a controller is about to correct, such as
// a Deployment's missed deadline just after a fix, from causing a rollback.
const failureSettle = 2 * time.Second

// rollbacksFor answers a wave that has failed, and says when to look again. While the release
// is on its way, all of it is taken back; afterwards, only what has failed to arrive.
func rollbacksFor(w Snapshot, fleet []*candidate, v *wave) (orders []v1alpha1.InterventionSpec, next time.Time) {
	if w.Sync.Spec.Rollout.OnFailure != v1alpha1.FailureRollback {
		return nil, time.Time{}
	}
	order := v1alpha1.InterventionSpec{
		Action: v1alpha1.ActionRollback, SyncRef: &v1alpha1.LocalRef{Name: w.Sync.Name}, From: ReleaseName(w.Release),
	}
	failed, next := failedByRelease(w, v)
	if v.complete {
		for _, c := range failed {
			if c.Spec.LastHealthy != nil && c.Spec.LastHealthy.ID() != c.id {
				order.ClusterName, order.Reason = c.Cluster, blame(c)
				order.Failed = map[string]string{c.Cluster: c.id}
				orders = append(orders, order)
			}
		}
		return orders, next
	}
	canReturn := func(c *candidate) bool {
		return c.rollback == nil && c.updated() && c.moved && rollbackTarget(c) != nil
	}
	if len(failed) == 0 && v.veto == "" || !slices.ContainsFunc(fleet, canReturn) {
		return nil, next
	}
	order.Reason = status.Clip(v.veto, maxReason)
	if len(failed) > 0 {
		order.Reason, order.Failed = blame(failed[0]), map[string]string{}
	}
	for _, c := range failed {
		order.Failed[c.Cluster] = c.id
	}
	return []v1alpha1.InterventionSpec{order}, next
}

// failedByRelease returns the failed clusters whose failure may be the release's doing, and when another's will count.
func failedByRelease(w Snapshot, v *wave) (failed []*candidate, next time.Time) {
	for _, c := range v.failed {
		fault := c.fault()
		if c.rollback != nil || !fault.byRelease || !c.updated() || v.complete && !c.failedToArrive() ||
			!v.complete && !c.moved {
			continue
		}
		if settled := fault.since.Add(failureSettle); settled.After(w.Now) {
			next = w.sooner(next, settled)
		} else {
			failed = append(failed, c)
		}
	}
	return failed, next
}

// maxReason is the limit of an Intervention's reason.
const maxReason = 256

func blame(c *candidate) string {
	return status.Clip("on "+c.Cluster+", "+c.fault().cause, maxReason)
}
