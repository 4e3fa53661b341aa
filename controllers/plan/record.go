package plan

import (
	"cmp"
	"fmt"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A recorder words the decision for the SyncTarget of a selected cluster.
type recorder struct{ Snapshot }

// step returns the finished decision.
func (r recorder) step(c *candidate) Step {
	step := c.Step
	step.Decision = r.record(c)
	if step.Spec != nil {
		step.Spec.Decision = step.Decision
	}
	return step
}

// record returns what a cluster's SyncTarget is to say of the decision. Each
// change costs two writes to the hub, so it keeps whatever still holds.
func (r recorder) record(c *candidate) v1alpha1.Decision {
	var last v1alpha1.Decision
	if target := cmp.Or(c.Target, c.Placeholder); target != nil {
		last = target.Spec.Decision
	}
	next := v1alpha1.Decision{History: last.History, RollbackTo: last.RollbackTo, Checks: c.checks.record}
	outdated := !r.covered(last, c)
	if outdated {
		next.History = c.releases.changes()
	}
	if r.Sync.Spec.Rollout != nil {
		next.Wave = c.wave
	}
	switch {
	case c.updated():
		next.Release = c.Spec.Release
	case c.id != "":
		next.Release = ReleaseName(&release{SyncName: r.Sync.Name, Number: next.History[len(next.History)-1].Release})
	}
	if !c.updated() {
		next.RollbackTo = ""
	} else if outdated || c.ChangesObjects() {
		next.RollbackTo = cmp.Or(rollbackTarget(c), &v1alpha1.PastContent{}).Release
	}
	wasRolledBack := last.Reason == v1alpha1.ReasonRolledBack && !outdated || last.History == nil && c.reached()
	why := r.obstacle(c, next.Release, wasRolledBack)
	if why.Reason == "" && c.updated() {
		why = c.checks.verdict()
	}
	if why.Reason == "" {
		why = r.stopped(last)
	}
	next.Reason, next.Message = why.Reason, status.Text(why.Message)
	return next
}

// stopped says why a cluster that has the newest release lacks the newest commit, if that will not pass.
// The Sync has the cause, whose words may change with each attempt.
func (r recorder) stopped(last v1alpha1.Decision) status.Verdict {
	reason := r.Blocked.Reason
	if reason == v1alpha1.ReasonExtensionFailed && last.Reason == v1alpha1.ReasonReleaseRejected {
		reason = last.Reason // An outage takes no rejection back.
	}
	if !stopsCommit(reason) {
		return status.Verdict{}
	}
	return status.False(reason, "lacks the newest commit, which is stopped for the whole Sync")
}

// stopsCommit reports whether a reason is that of a Sync which makes no release until somebody changes something.
func stopsCommit(reason string) bool {
	return reason == v1alpha1.ReasonSpecUnknown || reason == v1alpha1.ReasonReleaseRejected || reason == v1alpha1.ReasonInvalidSpec
}

// covered reports whether the history in a record still ends in what the cluster should have.
func (r recorder) covered(record v1alpha1.Decision, c *candidate) bool {
	if r.Release == nil || len(record.History) == 0 ||
		record.History[len(record.History)-1].Release > r.Release.Number {
		return false
	}
	return idOf(record.Wanted()) == c.id
}

// obstacle says why a cluster lacks the objects of the release wanted. It leaves out how other clusters stand.
func (r recorder) obstacle(c *candidate, wanted string, wasRolledBack bool) status.Verdict {
	why := cmp.Or(c.Failure, c.Waiting)
	switch why.Reason {
	case v1alpha1.ReasonSourceNotReady, v1alpha1.ReasonProgressing:
		if c.updated() {
			return status.Verdict{} // That Git is out of reach is news of the Sync, and not of each of its clusters.
		}
	case v1alpha1.ReasonWaitingForWave:
		why.Message = fmt.Sprintf("gets %s in its turn, with the wave %s", wanted, c.wave)
	case v1alpha1.ReasonRolloutHalted:
		why.Message = fmt.Sprintf("has not been given %s, since the rollout has stopped at the wave %s",
			wanted, c.haltedAt)
	case v1alpha1.ReasonRolledBack:
		if !wasRolledBack && !c.updated() && !c.ChangesObjects() {
			why = status.False(v1alpha1.ReasonRolloutHalted, fmt.Sprintf("never got %s, which is held back by a rollback", wanted))
		}
	case "":
		if !c.updated() && c.id != "" {
			// Decide gives every such cluster a reason, so this is Keep.
			why = status.False(v1alpha1.ReasonInvalidSpec, fmt.Sprintf("is not given %s while the Sync's spec is invalid", wanted))
		}
	}
	return why
}
