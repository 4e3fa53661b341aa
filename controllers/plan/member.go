package plan

import (
	"cmp"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

var progressing = status.False(v1alpha1.ReasonProgressing, "delivering")

// member is how one cluster stands.
type member struct {
	*Step
	synced, healthy, ready, drifted, held status.Verdict
	stalled                               bool
}

// membersOf leaves out the clusters that are gone with these steps.
func membersOf(steps []Step) []member {
	all := make([]member, 0, len(steps))
	for i := range steps {
		if steps[i].Selected || steps[i].Spec != nil {
			all = append(all, memberOf(&steps[i]))
		}
	}
	return all
}

func memberOf(step *Step) member {
	get := func(conditionType string) status.Verdict { return Condition(step.Target, conditionType) }
	m := member{
		Step:   step,
		synced: cmp.Or(get(v1alpha1.ConditionSynced), progressing), healthy: cmp.Or(get(v1alpha1.ConditionHealthy), progressing),
		drifted: get(v1alpha1.ConditionDrifted), held: get(v1alpha1.ConditionHeld),
	}
	// The target's own Ready repeats the last decision, which this step replaces.
	m.ready = status.UnlessDrifted(status.Delivered(m.synced, m.healthy), m.drifted, step.Spec)
	if step.Decision.AwaitsChecks() && m.ready.IsTrue() {
		m.ready = status.Decided(step.Decision)
	}
	m.stalled = !m.ready.IsTrue() && reasons.Of(m.ready.Reason).Final
	if step.Waiting != (status.Verdict{}) {
		m.wait(step.Waiting)
	}
	if f := step.Failure; f.IsFalse() {
		m.synced, m.ready, m.healthy = f, f, status.Unknown(f.Reason, "the wanted content has not been delivered")
		m.stalled = reasons.Of(f.Reason).Final
		if outOfReach(f) {
			m.synced = status.Unknown(f.Reason, f.Message)
			m.ready = m.synced
		}
	}
	if step.Spec != nil && step.Spec.Leaving != nil && step.Spec.Leaving.Hold != "" {
		m.held = status.RemovalHeld(step.Target, step.Spec)
	}
	// After a folder was renamed, all objects move. That is no hold, though the cluster has yet to say so.
	if step.Approved || step.Unlisted && cmp.Or(emptyingShown(step.Target), &v1alpha1.Hold{}).Count == 0 {
		m.held = status.False(v1alpha1.ReasonNothingHeld, "")
	}
	return m
}

// wait keeps the conditions of older content from speaking for the wanted one.
func (m *member) wait(why status.Verdict) {
	m.healthy = status.Unknown(why.Reason, why.Message)
	// A rollback that does not arrive is worse news than the rollback.
	if why.Reason == v1alpha1.ReasonRolledBack && m.Spec != nil && m.Spec.RollingBack &&
		(m.failed() || outOfReach(m.ready)) {
		m.synced = m.ready
		return
	}
	m.synced, m.ready = why, why
	m.stalled = reasons.Of(why.Reason).Final
}

// decision returns the Held condition: that of a deletion, or else of a wave or a rollback.
func (m member) decision() status.Verdict {
	why := m.Waiting
	if !m.held.IsTrue() && (why.Reason == v1alpha1.ReasonAwaitingApproval || why.Reason == v1alpha1.ReasonRolledBack) {
		return status.True(why.Reason, why.Message)
	}
	return m.held
}

func (m member) failed() bool { return reasons.Of(m.ready.Reason).IsFailure() }

func (m member) suspended() bool { return m.Spec != nil && m.Spec.Suspended != "" }

func outOfReach(v status.Verdict) bool { return reasons.Of(v.Reason).Severity == reasons.OutOfReach }
