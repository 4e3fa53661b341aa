package plan

import (
	"slices"
	"strings"
	"testing"

	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

func (s *simulation) wantDecision(cluster, reason, message string) {
	s.t.Helper()
	if got := s.Targets[cluster].Spec.Decision; got.Reason != reason || !strings.Contains(got.Message, message) {
		s.fail("the decision for %s is %+v, want %q and %q", cluster, got, reason, message)
	}
}

func (s *simulation) wantWave(i int, state v1alpha1.WaveState, message string) {
	s.t.Helper()
	if got := Decide(s.Snapshot).Rollout.Waves[i]; got.State != state || !strings.Contains(got.Message, message) {
		s.fail("the wave is %+v, want %s and %q", got, state, message)
	}
}

func (s *simulation) approveNow() {
	s.intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Release: ReleaseName(s.Release), Now: true})
}

func TestARecordChangesOnlyWithItsClustersLot(t *testing.T) {
	s := settled(t)
	s.Sync.Spec.Rollout.Waves[0].Soak.Duration = 10 * time.Minute
	s.run()
	untouched, last, orders := s.Targets[staging].Spec.DeepCopy(), s.Targets[prod].Spec.DeepCopy(), 0
	for range 8 {
		s.push("good", "canary", "prod")
		for range 8 {
			s.carryOut(Decide(s.Snapshot))
			if now := &s.Targets[prod].Spec; !equality.Semantic.DeepEqual(last, now) {
				last, orders = now.DeepCopy(), orders+1
			}
			for _, name := range s.names() {
				s.deliver(name, false)
			}
			s.Now = s.Now.Add(5 * time.Minute)
		}
	}
	if diff := cmp.Diff(*untouched, s.Targets[staging].Spec); diff != "" {
		t.Errorf("the target of a cluster that no release changed has changed:\n%s", diff)
	}
	if orders != 2*8 {
		t.Errorf("8 releases took %d writes for a cluster that waits, want one to wait and one to go for each", orders)
	}
	if got := last.Decision; got.Release != "shop-9" || got.RollbackTo != "shop-8" || got.Wave != "prod" || got.Reason != "" || last.Behind() {
		t.Errorf("the decision is %+v", got)
	}
}

func TestARollbackTellsTheCanaryFromThoseThatNeverGotTheRelease(t *testing.T) {
	s := settled(t)
	s.push("bad", envs...)
	s.run()
	s.wantDecision(canary, v1alpha1.ReasonRolledBack, "it crashes")
	s.wantDecision(prod, v1alpha1.ReasonRolloutHalted, "never got shop-2")

	t.Log("The cause stays if somebody orders the same rollback again.")
	s.Now = s.Now.Add(time.Minute)
	s.intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: "shop-2"})
	s.run()
	s.wantDecision(canary, v1alpha1.ReasonRolledBack, "it crashes")
	s.wantWave(0, v1alpha1.WaveRolledBack, "it crashes")
}

func TestAClusterWithoutContentHasADecisionToo(t *testing.T) {
	s := settled(t)
	s.join("unknown")
	steps := Decide(s.Snapshot).Steps
	if step := steps[len(steps)-1]; step.Spec != nil || step.Decision.Reason != v1alpha1.ReasonSourceNotReady || step.Decision.Wave != v1alpha1.LastWave {
		t.Errorf("the step is %+v", step)
	}
}

func TestAClusterThatFallsSilentWithTheReleaseKeepsItsSlotAndFails(t *testing.T) {
	s := settled(t)
	s.Sync.Spec.Rollout.OnFailure, s.Sync.Spec.Rollout.Waves[0].MaxConcurrent = v1alpha1.FailureHalt, new(intstr.FromInt32(1))
	s.join("canary")
	s.run()
	second := s.names()[1]
	before := s.has(second)

	s.push("good", envs...)
	s.carryOut(Decide(s.Snapshot))
	s.reach(canary, false)
	s.Now = s.Now.Add(4 * time.Minute)
	if p := Decide(s.Snapshot); !p.Next.Equal(s.Now.Add(time.Minute)) {
		t.Errorf("the next round is at %s, want it at the timeout", p.Next)
	}
	s.wantWave(0, v1alpha1.WaveProgressing, canary)
	s.run()
	s.wantWave(0, v1alpha1.WaveFailed, "has not been seen for 5m0s")
	s.want(second, before)

	s.reach(canary, true)
	s.run()
	s.want(prod, s.bundles["prod"])
}

func TestAnUrgentReleasePassesOnlyFailuresThatPredateIt(t *testing.T) {
	for name, test := range map[string]struct {
		policy  v1alpha1.FailurePolicy
		earlier string
		fix     func(*simulation)
		passes  bool
	}{
		"the canary was broken":       {v1alpha1.FailureHalt, "bad", func(s *simulation) { s.push("good", "prod") }, true},
		"the canary was rolled back":  {v1alpha1.FailureRollback, "bad", func(s *simulation) { s.push("good", "prod") }, true},
		"the fix breaks the canary":   {v1alpha1.FailureHalt, "good", func(s *simulation) { s.push("bad", envs...) }, false},
		"the fix breaks it once more": {v1alpha1.FailureHalt, "bad", func(s *simulation) { s.push("bad", envs...) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := settled(t)
			s.Sync.Spec.Rollout.OnFailure = test.policy
			s.push(test.earlier, "canary")
			s.run()
			before := s.has(prod)
			test.fix(s)
			if s.run(); test.passes {
				s.wantWave(1, v1alpha1.WavePending, "canary")
				if message := Decide(s.Snapshot).Rollout.Waves[0].Message; !strings.HasSuffix(message, "nave approve shop -n nave-system --now") {
					t.Errorf("the wave says %q", message)
				}
			}
			s.want(prod, before)
			s.approveNow()
			s.run()
			if got := s.has(prod) != before; got != test.passes {
				s.fail("production has the fix: %t", got)
			}
		})
	}
}

func TestAWaveThatHasPassedSaysWhatFailsNow(t *testing.T) {
	s := settled(t)
	s.run(staging)
	s.wantWave(1, v1alpha1.WavePassed, "is failing now on "+staging)
}

// checkRollbackPreview holds what PreviewRollback makes of the records against what Decide does with the whole snapshot.
func (r *referee) checkRollbackPreview() {
	rollback := v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: ReleaseName(r.Release)}
	if r.rand.IntN(3) == 0 {
		rollback.ClusterName = pick(r.simulation, r.names()...)
	}
	if len(r.Earlier) > 0 && r.rand.IntN(3) == 0 {
		rollback.Release = ReleaseName(pick(r.simulation, r.Earlier...))
	}
	var targets []v1alpha1.SyncTarget
	for _, target := range r.Targets {
		targets = append(targets, *target)
	}
	snapshot := r.Snapshot
	snapshot.Interventions = []v1alpha1.Intervention{{Spec: rollback}}
	steps := Decide(snapshot).Steps
	for _, move := range PreviewRollback(r.Sync, r.history(), targets, rollback) {
		step := steps[slices.IndexFunc(steps, func(s Step) bool { return s.Cluster == move.Target.Spec.ClusterName })]
		held := step.Waiting.Reason == v1alpha1.ReasonRolledBack
		if r.seen[string(move.Course)]++; held != (move.Course != Unaffected) || held && step.Spec.Content.ID() != move.To.ID() {
			r.fail("with %+v, %s is foreseen as %s to %s, but gets %s (held: %t)", rollback, step.Cluster, move.Course, move.To.Bundle, step.Spec.Content.Bundle, held)
		}
	}
}

func TestTheOutlookIsWhereARolloutEnds(t *testing.T) {
	s := settled(t)
	s.Sync.Spec.Rollout.Waves[0].Soak.Duration = 10 * time.Minute
	s.push("good", "canary", "prod")
	outlook := Outlook(s.Snapshot)
	for range 3 {
		s.run()
		s.Now = s.Now.Add(time.Hour)
	}
	if len(outlook) != len(s.Clusters) || s.has(prod) != s.bundles["prod"] {
		s.fail("the outlook has %d steps, and production has %s", len(outlook), s.has(prod))
	}
	for _, step := range outlook {
		got := s.Targets[step.Cluster].Spec
		if diff := cmp.Diff(got.Content, step.Spec.Content); diff != "" || got.Origin != step.Spec.Origin {
			t.Errorf("%s comes to the origin %s, not %s, or to other content:\n%s", step.Cluster, got.Origin, step.Spec.Origin, diff)
		}
	}
}

func TestFailuresAfterAWaveHasPassedCountAgainstItsBudget(t *testing.T) {
	s := settled(t)
	s.Sync.Spec.Rollout.Waves[1].MaxFailures = new(intstr.FromInt32(1))
	s.join("staging")
	s.join("staging")
	s.run()
	s.push("good", envs...)
	s.run(staging)
	if wave := Decide(s.Snapshot).Rollout.Waves[1]; wave.State != v1alpha1.WavePassed || wave.Failing != 1 || wave.OverBudget {
		t.Errorf("with one failure: %+v", wave)
	}
	s.Now = s.Now.Add(time.Hour)
	s.run(slices.DeleteFunc(s.names(), func(name string) bool { return s.envOf(name) != "staging" })...)
	if wave := Decide(s.Snapshot).Rollout.Waves[1]; wave.State != v1alpha1.WavePassed || wave.Failing != 3 || !wave.OverBudget {
		t.Errorf("with three failures: %+v", wave)
	}
}

func TestAStoppedCommitShowsOnEachClusterAndExcusesNoFailure(t *testing.T) {
	s := settled(t)
	s.Sync.Spec.Rollout.OnFailure = v1alpha1.FailureHalt
	before := s.has(prod)
	s.push("bad", envs...)
	s.Release.Previous, s.Release.Revision = "", "bbb" // It follows a commit that could not be rendered.
	s.run()
	s.Blocked = status.False(v1alpha1.ReasonReleaseRejected, "request 1")
	s.run()
	s.wantDecision(canary, v1alpha1.ReasonReleaseRejected, "lacks the newest commit")
	s.approveNow()
	s.run()
	s.want(prod, before)

	t.Log("Neither the extension's next words nor its outage cost a write.")
	recorded := s.Targets[canary].Spec.Decision
	for _, s.Blocked = range []status.Verdict{
		status.False(v1alpha1.ReasonReleaseRejected, "request 2"), status.False(v1alpha1.ReasonExtensionFailed, "no answer"),
	} {
		s.run()
		if diff := cmp.Diff(recorded, s.Targets[canary].Spec.Decision); diff != "" {
			t.Errorf("under %s:\n%s", s.Blocked.Reason, diff)
		}
	}
	s.Blocked = status.Verdict{}
	s.run()
	s.wantDecision(canary, "", "")
}

func TestASuspendedClusterCountsAgainstNoBudget(t *testing.T) {
	s := settled(t)
	s.join("staging")
	s.run()
	s.run(staging)
	s.Clusters[staging].Spec.Suspend = true
	s.push("good", envs...)
	s.run()
	if wave := Decide(s.Snapshot).Rollout.Waves[1]; !wave.Arrived() || wave.Failing != 1 || wave.OverBudget {
		t.Errorf("got %+v", wave)
	}
}

func TestAReleaseWithTheObjectsOfAClusterThatIsBehindIsKept(t *testing.T) {
	s := settled(t)
	for range 7 {
		s.push("good", "canary")
		s.run()
	}
	s.Clusters[prod].Spec.Suspend = true
	for range 7 {
		s.push("good", envs...)
		s.run()
	}
	spec := s.Targets[prod].Spec
	if s.history().find(func(r *release) bool { return spec.HasObjectsOf(r.Number) }) == nil || !spec.Behind() {
		t.Errorf("no release has the objects of %+v", spec)
	}
}
