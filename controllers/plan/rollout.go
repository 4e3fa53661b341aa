package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A rollout takes the newest release through the waves.
type rollout struct {
	Snapshot
	fleet []*candidate
}

// run takes the release as far as it may go now. Restarted says that a rollback has taken it from the whole fleet.
func (r rollout) run(restarted bool) Plan {
	recorded := cmp.Or(r.Release.Progress, &v1alpha1.ReleaseProgress{Complete: true})
	progress := recorded.DeepCopy()
	if restarted {
		progress = &v1alpha1.ReleaseProgress{}
	}
	waves := sortIntoWaves(r.Snapshot, r.fleet, progress)
	// Waves after the last one that the release concerns have nothing to protect or to prove.
	concerned := len(waves)
	for concerned > 0 && !slices.ContainsFunc(waves[concerned-1].members, (*candidate).concerned) {
		concerned--
	}

	var first *wave // The first that has not passed.
	for i, v := range waves {
		if i >= concerned && first == nil {
			v.passed, v.complete = true, true
		}
		r.advance(v, first, i < concerned)
		if v.state != v1alpha1.WavePassed {
			first = cmp.Or(first, v)
		} else if !v.passed {
			progress.Passed = append(progress.Passed, v.Name)
		}
		if v.veto != "" && progress.Veto == nil {
			progress.Veto = &v1alpha1.Veto{Wave: v.Name, Message: v.veto}
		}
	}
	switch {
	case restarted:
		progress = &v1alpha1.ReleaseProgress{} // So that a retry begins with the first wave.
	case first == nil && len(r.fleet) > 0:
		progress = &v1alpha1.ReleaseProgress{Complete: true}
	}
	p := r.planOf(waves)
	if !equality.Semantic.DeepEqual(progress, recorded) {
		p.Progress = progress
	}
	return p
}

// planOf gathers what the waves have come to. Only the first that has a question, or calls for a rollback, gets it.
func (r rollout) planOf(waves []*wave) Plan {
	p := Plan{Rollout: &v1alpha1.RolloutStatus{}}
	for i, v := range waves {
		if v.Name != v1alpha1.LastWave || len(v.members) > 0 {
			p.Rollout.Waves = append(p.Rollout.Waves, v.status())
		}
		if v.asks && p.Question == nil {
			p.Question = questionFor(v, waves[:i])
		}
		for _, c := range v.members {
			p.Probes = append(p.Probes, c.checks.probes...)
		}
		if len(p.Rollbacks) == 0 {
			p.Rollbacks = v.rollbacks
		}
		p.Next = r.sooner(r.sooner(p.Next, v.until), v.next)
	}
	return p
}

func (c *candidate) concerned() bool { return c.Failure.IsFalse() || c.moved }

// advance gives the release to those of a wave's clusters that may have it, and
// says how the wave stands. First is the first earlier wave that has not passed.
func (r rollout) advance(v, first *wave, concerned bool) {
	failed := func() bool { return v.veto != "" || v.overBudget() }
	var closed status.Verdict
	stop := v
	switch {
	case failed() && (concerned || v.complete) &&
		(first == nil || slices.ContainsFunc(v.failed, (*candidate).reached) || v.veto != ""):
	case first != nil:
		closed, stop = behind(first), first
		v.state, v.message = v1alpha1.WavePending, "waits for the wave "+first.Name
	default:
		admit(r.Snapshot, v)
		r.judge(v)
	}
	if closed == (status.Verdict{}) && failed() {
		r.fail(v)
		closed = halted(v)
	}
	if v.complete {
		v.state, v.message = v1alpha1.WavePassed, ""
	}
	for _, c := range v.members {
		c.haltedAt = stop.Name
		r.settle(c, v, closed)
	}
}

// judge sets the state of a wave that is open.
func (r rollout) judge(v *wave) {
	switch {
	case v.passed:
		v.state, v.message = v1alpha1.WavePassed, ""
	case len(v.arriving) > 0:
		v.state, v.message = v1alpha1.WaveProgressing, "waits for "+names(v.arriving)+" to become healthy"
		if held := Condition(v.arriving[0].Target, v1alpha1.ConditionHeld); held.IsTrue() {
			v.message = "waits for " + names(v.arriving) + ", where " + held.Message
		}
	case len(v.unchecked()) > 0 && v.state == "":
		v.awaitChecks(v.unchecked())
	case len(v.pending) > 0: // The gates have said why.
	case len(v.soaking) > 0:
		for _, c := range v.soaking {
			if end := c.health().HealthySince.Add(c.soak); end.After(v.until) {
				v.until = end
			}
			if c.checks.until.After(v.until) {
				v.until = c.checks.until
			}
		}
		v.state, v.message = v1alpha1.WaveSoaking, "soaks until "+clock(v.until)
	case v.hasVerified(), len(v.failed) == 0 && passesUnverified(r.Snapshot, v):
		v.state = v1alpha1.WavePassed
	case len(v.members) == 0:
		v.state, v.message = v1alpha1.WaveUnverified, "selects no cluster, so it verifies nothing"
	case len(v.skipped) == 0:
		v.state, v.message = v1alpha1.WaveUnverified, "has no cluster on which the release is healthy"
	default:
		v.state, v.message = v1alpha1.WaveUnverified, "has verified no cluster: "+names(v.skipped)+" cannot be reached or is suspended"
	}
}

func (r rollout) fail(v *wave) {
	v.state, v.message, v.until = v1alpha1.WaveFailed, v.veto, time.Time{}
	if i := slices.IndexFunc(v.failed, func(c *candidate) bool { return c.rollback != nil }); i >= 0 {
		v.state, v.message = v1alpha1.WaveRolledBack, cmp.Or(v.failed[i].rollback.Spec.Reason, "rolled back by hand")
	} else if v.veto == "" {
		c := v.failed[0]
		v.message = "on " + names(v.failed) + ", " + cmp.Or(c.Failure.Message, c.fault().cause)
	}
	if v.veto == "" && !v.complete &&
		!slices.ContainsFunc(v.failed, func(c *candidate) bool { return !failedEarlier(c) }) {
		hint := urgentHint(r.Sync)
		v.message = status.Clip(v.message, maxWaveMessage-len(hint)) + hint
	}
	rollbacks, next := rollbacksFor(r.Snapshot, r.fleet, v)
	v.rollbacks, v.next = rollbacks, r.sooner(v.next, next)
}

// settle says why a cluster waits, unless a gate has.
func (r rollout) settle(c *candidate, v *wave, closed status.Verdict) {
	if c.rollback != nil {
		return
	}
	// A dependency that cannot be met is reported before any content needs it.
	if unmet := r.dependencies().awaited(c, newestContent); unmet.IsFalse() && unmet.Reason != v1alpha1.ReasonDependencyNotReady {
		c.Waiting = unmet
		return
	}
	if !c.due() {
		return
	}
	away := c.away
	next := c.Waiting == turn(v) || away != status.Verdict{} && closed == status.Verdict{}
	if c.Waiting = cmp.Or(away, closed, c.Waiting); c.Spec == nil && (v.passed || !next) {
		r.fill(c, v)
	} else if c.Spec != nil && away == (status.Verdict{}) && !next {
		r.catchUp(c, v)
	}
}

// catchUp gives an agent's cluster a release that its wave passed while it was away, since the newest may wait for long.
func (r rollout) catchUp(c *candidate, v *wave) {
	// An approval may have been for other clusters, and is gone with its release.
	if c.cluster.Spec.Agent == nil || c.Failure.IsFalse() || v.Approval || nextOpening(v.Windows, r.Now).After(r.Now) {
		return
	}
	earlier := c.releases.cleared(v.Name, c.id)
	if earlier == nil {
		return
	}
	number, missed := v1alpha1.ReleaseNumber(earlier.Release), c.lapsed()
	if earlier.ID() != c.given {
		missed = number > v1alpha1.ReleaseNumber(c.Spec.Release)
	}
	if missed && number > c.Spec.HeldBack && r.dependencies().awaited(c, false) == (status.Verdict{}) {
		c.give(*earlier)
		c.limitToWindow(v, r.Now)
	}
}

// fill gives a cluster that has nothing yet what its wave was last cleared for.
func (r rollout) fill(c *candidate, v *wave) {
	except := ""
	if v.state != v1alpha1.WavePassed && c.moved {
		except = c.id // The wave may have passed it before it failed.
	}
	if earlier := c.releases.cleared(v.Name, except); earlier != nil && r.dependencies().awaited(c, earlier.ID() == c.id) == (status.Verdict{}) {
		if c.give(*earlier); c.updated() {
			c.Waiting = status.Verdict{}
		}
	}
}

func behind(first *wave) status.Verdict {
	stuck := first.state == v1alpha1.WaveUnverified && len(first.skipped) == 0
	if first.state == v1alpha1.WaveFailed || first.state == v1alpha1.WaveRolledBack || stuck {
		return halted(first)
	}
	return status.False(v1alpha1.ReasonWaitingForWave, "the wave "+first.Name+" "+first.message)
}

func halted(v *wave) status.Verdict {
	return status.False(v1alpha1.ReasonRolloutHalted, "the rollout has stopped at the wave "+v.Name+": "+v.message)
}
