package plan

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const canary, staging, prod = "canary-1", "staging-2", "prod-3"

// settled has a wave for each env, with one cluster each, and a release that is complete.
func settled(t *testing.T) *simulation {
	t.Helper()
	s := &simulation{Snapshot: snapshotOf(t), t: t, rand: rand.New(rand.NewPCG(0, 0)), bundles: map[string]string{}}
	s.Sync.Spec.Health.Timeout.Duration = 5 * time.Minute
	s.Sync.Spec.Rollout = &v1alpha1.Rollout{OnFailure: v1alpha1.FailureRollback}
	for _, env := range envs {
		s.Sync.Spec.Rollout.Waves = append(s.Sync.Spec.Rollout.Waves, v1alpha1.Wave{Name: env, ClusterSelector: byEnv(env)})
		s.join(env)
	}
	s.push("good", envs...)
	s.run()
	return s
}

// run lets some rounds and an hour pass. Broken clusters fail whatever they have.
func (s *simulation) run(broken ...string) {
	for range 12 {
		s.carryOut(Decide(s.Snapshot))
		for _, name := range s.names() {
			s.deliver(name, slices.Contains(broken, name))
		}
		s.Now = s.Now.Add(5 * time.Minute)
	}
}

func (s *simulation) want(cluster, bundle string) {
	s.t.Helper()
	if got := s.has(cluster); got != bundle {
		s.fail("%s has %s, want %s", cluster, got, bundle)
	}
}

func TestAnUnchangedCanaryDoesNotVouchForAChangedOne(t *testing.T) {
	s := settled(t)
	before := s.has(prod)
	s.Sync.Spec.Rollout.Waves[0].ClusterSelector = metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "env", Operator: metav1.LabelSelectorOpIn, Values: envs[:2]},
	}}
	s.Sync.Spec.Rollout.Waves = s.Sync.Spec.Rollout.Waves[:1]
	s.reach(staging, false)
	s.push("bad", "staging", "prod")
	s.run()
	s.want(prod, before)
}

func TestARollbackLeavesWhatAnUnfinishedEarlierReleaseDelivered(t *testing.T) {
	s := settled(t)
	s.reach(prod, false)
	s.push("good", envs...)
	s.run()
	good, delivered := s.has(canary), s.has(staging)
	s.push("bad", "canary")
	s.run()
	s.want(canary, good)
	s.want(staging, delivered)
}

func TestAnOutageAfterARestoreRollsNothingBack(t *testing.T) {
	s := settled(t)
	s.push("good", envs...)
	s.run()
	s.Targets[prod].Status = v1alpha1.SyncTargetStatus{}
	s.run(prod)
	s.want(prod, s.bundles["prod"])
}

func TestAJoinerThatFailsKeepsTheNewestRelease(t *testing.T) {
	s := settled(t)
	s.push("good", envs...)
	s.run()
	s.join("prod")
	s.run("prod-6")
	s.want("prod-6", s.bundles["prod"])
}

func TestAClusterThatASupersededReleaseBrokeIsRolledBackToo(t *testing.T) {
	s := settled(t)
	good := s.has(prod)
	s.Sync.Spec.Rollout.OnFailure = v1alpha1.FailureHalt
	s.push("bad", "prod")
	s.run()
	s.Sync.Spec.Rollout.OnFailure = v1alpha1.FailureRollback
	s.push("bad", envs...)
	s.run()
	s.want(prod, good)
}

func TestContentThatWasHealthyForAMomentIsNotReturnedTo(t *testing.T) {
	s := settled(t)
	good := s.has(canary)
	s.Sync.Spec.Rollout.OnFailure = v1alpha1.FailureHalt
	s.push("good", "canary")
	s.carryOut(Decide(s.Snapshot))
	s.deliver(canary, false)
	s.Now = s.Now.Add(time.Second)
	s.deliver(canary, true)
	s.Sync.Spec.Rollout.OnFailure = v1alpha1.FailureRollback
	s.push("bad", "canary")
	s.run()
	s.want(canary, good)
}

func TestRelabellingTheCulpritDoesNotLiftARollback(t *testing.T) {
	s := settled(t)
	good := s.has(canary)
	s.push("good", envs...)
	s.run(prod)
	s.want(canary, good)
	s.Clusters[prod].Labels["env"] = "staging"
	s.run()
	s.want(canary, good)
}

func TestAnInvalidSyncCanStillBeRolledBack(t *testing.T) {
	s := settled(t)
	good := s.has(prod)
	s.push("good", envs...)
	s.run()
	s.Sync.Spec.ClusterSelector = byEnv("no spaces")
	s.intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: ReleaseName(s.Release)})
	s.carryOut(Keep(s.Snapshot))
	s.want(prod, good)
}

func TestRemovalWaitsForDependantsButForATenantsOnlyAWhile(t *testing.T) {
	s := settled(t)
	s.Sync.DeletionTimestamp, s.Sync.Annotations = new(metav1.NewTime(s.Now)), map[string]string{v1alpha1.PruneAnnotation: "allow"}
	s.Dependants = map[string]Dependant{canary: {Name: "cart"}, staging: {Name: "team/cart", Tenant: true}}
	waiting := func() (n int) {
		for _, step := range Decide(s.Snapshot).Steps {
			if step.Waiting != (status.Verdict{}) && step.Spec.Remove == "" {
				n++
			}
		}
		return n
	}
	next := Decide(s.Snapshot).Next
	if n := waiting(); n != 2 {
		t.Errorf("%d clusters wait at first, want 2", n)
	}
	if s.Now = next; waiting() != 1 {
		t.Errorf("%d clusters wait at %s, want 1", waiting(), next)
	}
}

func TestARollbackOutlastsAConflictWhileItsPruneWaits(t *testing.T) {
	for _, c := range []struct {
		name, synced, healthy, deferred string
		unhealthy                       int
		want                            bool
	}{
		{name: "delivered", synced: v1alpha1.ReasonSucceeded, want: true},
		{name: "on its way", synced: v1alpha1.ReasonProgressing},
		{name: "only a conflict is left", synced: v1alpha1.ReasonConflict, healthy: v1alpha1.ReasonProgressing, want: true},
		{name: "the prune waits for a lookup", synced: v1alpha1.ReasonConflict, deferred: "a fetch"},
		{name: "the prune waits for health", synced: v1alpha1.ReasonConflict, healthy: v1alpha1.ReasonProgressing, unhealthy: 1},
		{name: "health has timed out", synced: v1alpha1.ReasonConflict, healthy: v1alpha1.ReasonUnhealthy, unhealthy: 1, want: true},
	} {
		target := &v1alpha1.SyncTarget{Spec: v1alpha1.SyncTargetSpec{DeferPrune: c.deferred}}
		target.Status.Unhealthy = make([]v1alpha1.ObjectMessage, c.unhealthy)
		target.Status.Conditions = []metav1.Condition{
			{Type: v1alpha1.ConditionSynced, Reason: c.synced}, {Type: v1alpha1.ConditionHealthy, Reason: c.healthy},
		}
		if got := rollbackEnded(target); got != c.want {
			t.Errorf("%s: the rollback has ended is %v, want %v", c.name, got, c.want)
		}
	}
}
