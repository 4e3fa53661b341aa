package status

import (
	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Delivered says how the content that a cluster has been given stands, whether or not it is the newest.
func Delivered(synced, healthy Verdict) Verdict {
	if synced.IsTrue() && !healthy.IsTrue() ||
		synced.Reason == v1alpha1.ReasonProgressing && healthy.Reason == v1alpha1.ReasonUnhealthy {
		return healthy
	}
	return synced
}

// UnlessDrifted keeps a suspended cluster that was changed by hand from counting as delivered. Its
// repair is only put off. Drift that a Sync merely reports is another matter, since that is meant to stay.
func UnlessDrifted(delivered, drifted Verdict, order *v1alpha1.SyncTargetSpec) Verdict {
	if order == nil || order.Suspended == "" || order.Content.Drift.Mode == v1alpha1.DriftReport ||
		!delivered.IsTrue() || !drifted.IsTrue() {
		return delivered
	}
	return False(v1alpha1.ReasonDriftDetected, drifted.Message+"; it is "+order.Suspended)
}

// Decided returns the planner's reason for which a cluster lacks its newest content, or the zero Verdict.
func Decided(d v1alpha1.Decision) Verdict {
	switch {
	case d.Reason == "":
		return Verdict{}
	case reasons.Of(d.Reason).Severity == reasons.OutOfReach:
		return Unknown(d.Reason, d.Message)
	}
	return False(d.Reason, d.Message)
}

// Ready returns the Ready condition of a SyncTarget: the more urgent of how its delivery stands and what has been decided.
func Ready(delivered Verdict, d v1alpha1.Decision) Verdict {
	switch {
	case d.Reason == "", d.Reason == v1alpha1.ReasonChecking && !delivered.IsTrue():
		return delivered
	// After a rollback the cluster has all that it is meant to have.
	case d.Reason == v1alpha1.ReasonRolledBack && delivered.IsTrue():
		return True(d.Reason, d.Message)
	case !delivered.IsTrue() && reasons.Of(delivered.Reason).State.Compare(reasons.Of(d.Reason).State) < 0:
		return delivered
	}
	return Decided(d)
}
