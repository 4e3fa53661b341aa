package plan

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const (
	maxProblems       = 10
	maxProblemMessage = 600
)

// worst returns the most urgent of the verdicts that match, and names its cluster.
func worst(
	members []member, of func(member) status.Verdict, match func(status.Verdict) bool,
) (_ status.Verdict, found bool) {
	first := member{Step: &Step{}}
	alike := 0
	for _, m := range members {
		switch v := of(m); {
		case !match(v):
		case alike == 0 || reasons.Of(v.Reason).Severity < reasons.Of(of(first).Reason).Severity:
			first, alike = m, 1
		case v.Reason == of(first).Reason:
			alike++
		}
	}
	v := of(first)
	v.Message = status.AndMore(first.Cluster, alike) + ": " + v.Message
	return v, alike > 0
}

func notTrue(v status.Verdict) bool { return !v.IsTrue() }

// Summarize writes into s how the fleet stands after steps. A blocked Sync
// cannot be Synced, whatever its clusters say.
func Summarize(s *v1alpha1.SyncStatus, steps []Step, blocked status.Verdict) {
	all := membersOf(steps)
	selected, leaves := all, func(m member) bool { return !m.Selected }
	if slices.ContainsFunc(all, leaves) {
		selected = slices.DeleteFunc(slices.Clone(all), leaves)
	}
	s.Clusters, s.Problems = count(all), problems(all)
	if len(selected) == 0 && !blocked.IsFalse() {
		blocked = status.False(v1alpha1.ReasonNoClusters, "clusterSelector selects no cluster that this namespace may reach")
	}

	on := "on " + status.Count(len(selected), "cluster")
	if i := slices.IndexFunc(selected, member.suspended); i >= 0 {
		on += fmt.Sprintf("; %s is %s",
			status.AndMore(selected[i].Cluster, s.Clusters.Suspended), selected[i].Spec.Suspended)
	}
	if i := slices.IndexFunc(selected, func(m member) bool { return m.SkippedHooks != nil }); i >= 0 {
		on += "; skipped the Helm hook " + status.AndMore(selected[i].SkippedHooks.Hooks[0], selected[i].SkippedHooks.Count)
	}
	fleet := func(of func(member) status.Verdict, success string) status.Verdict {
		if v, found := worst(selected, of, notTrue); found {
			return v
		}
		return status.True(v1alpha1.ReasonSucceeded, success)
	}
	what := cmp.Or(status.Short(s.Revision), "the chart")
	synced := fleet(func(m member) status.Verdict { return m.synced }, what+" is applied "+on)
	healthy := fleet(func(m member) status.Verdict { return m.healthy }, "healthy "+on)
	ready := fleet(func(m member) status.Verdict { return m.ready }, what+" is applied and healthy "+on)
	// Failures within a wave's budget stall the Sync only once the rollout has gone as far as it can.
	tolerant := underWay(s.Rollout)
	stalled := slices.ContainsFunc(selected, func(m member) bool { return m.stalled && (!tolerant || !m.failed()) })

	if blocked.IsFalse() {
		synced, healthy, ready, stalled = blocked, unknown(blocked), blocked, reasons.Of(blocked.Reason).Final
	}

	status.Set(&s.CommonStatus, v1alpha1.ConditionSynced, synced)
	status.Set(&s.CommonStatus, v1alpha1.ConditionHealthy, healthy)
	status.Set(&s.CommonStatus, v1alpha1.ConditionDrifted, anywhere(all, func(m member) status.Verdict { return m.drifted }, v1alpha1.ReasonNoDrift))
	status.Set(&s.CommonStatus, v1alpha1.ConditionHeld, anywhere(all, member.decision, v1alpha1.ReasonNothingHeld))
	status.SetReady(&s.CommonStatus, ready, stalled)
}

// Block says in s why the Sync cannot be delivered, and leaves what s says of its clusters.
func Block(s *v1alpha1.SyncStatus, why status.Verdict) {
	status.Set(&s.CommonStatus, v1alpha1.ConditionSynced, why)
	status.Set(&s.CommonStatus, v1alpha1.ConditionHealthy, unknown(why))
	status.SetReady(&s.CommonStatus, why, reasons.Of(why.Reason).Final)
}

func unknown(why status.Verdict) status.Verdict { return status.Unknown(why.Reason, why.Message) }

func underWay(rollout *v1alpha1.RolloutStatus) bool {
	if rollout == nil {
		return false
	}
	i := slices.IndexFunc(rollout.Waves, func(v v1alpha1.WaveStatus) bool { return v.State != v1alpha1.WavePassed })
	stopped := []v1alpha1.WaveState{v1alpha1.WaveFailed, v1alpha1.WaveRolledBack, v1alpha1.WaveUnverified}
	return i >= 0 && !slices.Contains(stopped, rollout.Waves[i].State)
}

func anywhere(members []member, of func(member) status.Verdict, otherwise string) status.Verdict {
	if v, found := worst(members, of, status.Verdict.IsTrue); found {
		return v
	}
	return status.False(otherwise, "")
}

// Teardown says what the deletion of a Sync still waits for.
func Teardown(steps []Step) status.Verdict {
	members := slices.DeleteFunc(membersOf(steps), func(m member) bool { return m.Spec == nil })
	if held, found := worst(members, func(m member) status.Verdict { return m.held }, status.Verdict.IsTrue); found {
		return status.False(held.Reason, held.Message)
	}
	v, _ := worst(members, func(m member) status.Verdict { return m.synced }, notTrue)
	message := "removing from " + status.Count(len(members), "cluster")
	if v.Reason != "" && v.Reason != v1alpha1.ReasonProgressing {
		message += "; set deletionPolicy: Orphan to leave the objects instead; " + v.Message
	}
	return status.False(v1alpha1.ReasonRemoving, message)
}

func count(members []member) v1alpha1.ClusterCounts {
	var c v1alpha1.ClusterCounts
	for _, m := range members {
		for counter, counts := range map[*int32]bool{
			&c.Total:       m.Selected,
			&c.Leaving:     !m.Selected,
			&c.Held:        m.held.IsTrue(),
			&c.Ready:       m.Selected && m.ready.IsTrue() && !stopsCommit(m.Decision.Reason),
			&c.Synced:      m.Selected && m.synced.IsTrue(),
			&c.Healthy:     m.Selected && m.healthy.IsTrue(),
			&c.Failed:      m.Selected && m.ready.IsFalse() && m.failed(),
			&c.Drifted:     m.Selected && m.drifted.IsTrue(),
			&c.Unreachable: m.Selected && outOfReach(m.ready),
			&c.RolledBack:  m.Waiting.Reason == v1alpha1.ReasonRolledBack,
			&c.Waiting: m.Selected && m.Waiting != status.Verdict{} &&
				m.Waiting.Reason != v1alpha1.ReasonRolledBack,
			&c.Suspended: m.Selected && m.suspended(),
		} {
			if counts {
				*counter++
			}
		}
	}
	return c
}

func problems(members []member) []v1alpha1.ClusterProblem {
	var found []v1alpha1.ClusterProblem
	for _, m := range members {
		var v status.Verdict
		switch {
		case m.ready.Status != metav1.ConditionTrue && !reasons.Of(m.ready.Reason).IsOrdinary():
			v = m.ready
		case m.held.IsTrue():
			v = m.held
		case m.drifted.IsTrue():
			v = m.drifted
		default:
			continue
		}
		found = append(found, v1alpha1.ClusterProblem{
			Cluster: m.Cluster, Reason: v.Reason, Message: status.Clip(v.Message, maxProblemMessage), Suspended: m.suspended(),
		})
	}
	slices.SortStableFunc(found, func(a, b v1alpha1.ClusterProblem) int {
		return cmp.Compare(reasons.Of(a.Reason).Severity, reasons.Of(b.Reason).Severity)
	})
	return found[:min(len(found), maxProblems)]
}
