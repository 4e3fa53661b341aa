package plan

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// edgeFleet has a canary, and a wave "prod" of a dialled cluster and one with an agent. All have the first release.
func edgeFleet(t *testing.T, prod v1alpha1.Wave) (s *simulation, settle func()) {
	t.Helper()
	s = &simulation{Snapshot: snapshotOf(t), t: t, bundles: map[string]string{}}
	prod.Name, prod.ClusterSelector = "prod", byEnv("prod")
	s.Sync.Spec.Rollout = &v1alpha1.Rollout{Waves: []v1alpha1.Wave{{Name: "canary", ClusterSelector: byEnv("canary")}, prod}}
	for name, env := range map[string]string{"canary": "canary", "dialled": "prod", "edge": "prod"} {
		s.Clusters[name] = spoke(name, env)
		s.reach(name, true)
	}
	s.Clusters["edge"].Spec.Agent = &v1alpha1.Agent{}
	settle = func() {
		for range 4 {
			s.carryOut(Decide(s.Snapshot))
			for _, name := range s.names() {
				if target := s.Targets[name]; target != nil && (target.Status.Lapsed == nil || !target.Spec.NotAfter.Equal(target.Status.Lapsed)) {
					s.deliver(name, false)
				}
			}
		}
	}
	s.push("good", envs...)
	settle()
	return s, settle
}

var firstHalfHour = []v1alpha1.Window{{Schedule: "0 * * * *", Duration: metav1.Duration{Duration: 30 * time.Minute}}}

func TestAReturningAgentGetsTheNewestReleaseThatItsWaveHasPassed(t *testing.T) {
	s, settle := edgeFleet(t, v1alpha1.Wave{Windows: firstHalfHour})
	first := s.has("edge")
	s.reach("edge", false)
	for range 2 {
		s.push("good", envs...)
		settle()
	}
	passed := s.bundles["prod"]
	s.push("bad", envs...)
	settle()

	s.Now = noon.Add(40 * time.Minute)
	s.reach("edge", true)
	if settle(); s.has("edge") != first {
		s.fail("outside its window, it is given %s", s.has("edge"))
	}
	s.Now = noon.Add(time.Hour)
	if settle(); s.has("edge") != passed {
		s.fail("it has %s, want %s", s.has("edge"), passed)
	}
}

func TestAnAgentDoesNotCatchUpWithAReleaseThatItWasTakenOff(t *testing.T) {
	for _, reached := range []bool{true, false} {
		s, settle := edgeFleet(t, v1alpha1.Wave{})
		first := s.has("edge")
		s.reach("edge", reached)
		s.push("good", envs...)
		settle()
		s.intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: ReleaseName(s.Release), ClusterName: "edge"})
		settle()
		s.push("bad", envs...)
		settle()
		s.reach("edge", true)
		if settle(); s.has("edge") != first {
			s.fail("it has %s, want %s; the release had reached it: %t", s.has("edge"), first, reached)
		}
	}
}

func TestALapsedOrderIsGivenAgainInTheNextWindow(t *testing.T) {
	s, settle := edgeFleet(t, v1alpha1.Wave{Windows: firstHalfHour})
	s.push("good", "prod")
	s.carryOut(Decide(s.Snapshot))
	edge, closes := s.Targets["edge"], new(metav1.NewTime(noon.Add(30*time.Minute)))
	if !edge.Spec.NotAfter.Equal(closes) || s.Targets["dialled"].Spec.NotAfter != nil {
		s.fail("the orders hold until %v and %v", edge.Spec.NotAfter, s.Targets["dialled"].Spec.NotAfter)
	}

	s.Now, edge.Status.Lapsed = noon.Add(40*time.Minute), closes
	settle()
	if wave := Decide(s.Snapshot).Rollout.Waves[1]; wave.State != v1alpha1.WaveOutsideWindow || wave.Updated != 1 || !edge.Spec.NotAfter.Equal(closes) {
		s.fail("the wave is %+v, and the order holds until %v", wave, edge.Spec.NotAfter)
	}
	s.Now = noon.Add(time.Hour)
	settle()
	if wave := Decide(s.Snapshot).Rollout.Waves[1]; wave.State != v1alpha1.WavePassed || !edge.Spec.NotAfter.Time.Equal(noon.Add(90*time.Minute)) {
		s.fail("the wave is %+v, and the order holds until %v", wave, edge.Spec.NotAfter)
	}
}

func TestAPauseEndsWithTheLastOfItsInterventions(t *testing.T) {
	const never = 0
	for _, c := range []struct {
		pauses []time.Duration
		want   time.Duration
	}{{nil, never}, {[]time.Duration{2 * time.Hour, time.Hour}, 2 * time.Hour}, {[]time.Duration{time.Hour, never}, never}} {
		w := snapshotOf(t, spoke("edge", "prod"))
		for _, d := range c.pauses {
			iv := v1alpha1.Intervention{Spec: v1alpha1.InterventionSpec{Action: v1alpha1.ActionSuspend}}
			if d != never {
				iv.Spec.Until = new(metav1.NewTime(noon.Add(d)))
			}
			w.Interventions = append(w.Interventions, iv)
		}
		if _, got := w.Suspension(w.Clusters["edge"]); got.IsZero() != (c.want == never) || c.want != never && !got.Equal(noon.Add(c.want)) {
			t.Errorf("%v end at %s", c.pauses, got)
		}
	}
}

// comeBack plays an agent that returns, and has not begun its order.
func comeBack(s *simulation) {
	s.reach("edge", true)
	if edge := s.Targets["edge"]; edge.Spec.NotAfter != nil && !edge.Spec.NotAfter.After(s.Now) {
		edge.Status.Lapsed = edge.Spec.NotAfter
	} else {
		s.deliver("edge", false)
	}
}

func TestAnOrderThatIsSupersededWhileItsAgentIsAwayIsNotBegun(t *testing.T) {
	s, settle := edgeFleet(t, v1alpha1.Wave{})
	edge := s.Targets["edge"]
	first := edge.Status.Health.Objects
	s.push("bad", "prod")
	s.carryOut(Decide(s.Snapshot))
	s.reach("edge", false)
	s.deliver("dialled", false)
	s.push("good", envs...)
	s.carryOut(Decide(s.Snapshot))

	if comeBack(s); edge.Status.Health.Objects != first {
		s.fail("it has begun %s", s.has("edge"))
	}
	if settle(); s.has("edge") != s.bundles["prod"] || edge.Status.Health.HealthySince == nil || edge.Status.Health.Objects == first {
		s.fail("it has %s, want %s", s.has("edge"), s.bundles["prod"])
	}
}

func TestAnAgentDoesNotCatchUpInAWaveThatNeedsAnApproval(t *testing.T) {
	s, settle := edgeFleet(t, v1alpha1.Wave{})
	first := s.has("edge")
	s.reach("edge", false)
	s.push("good", envs...)
	settle()
	s.Sync.Spec.Rollout.Waves[1].Approval = true
	s.push("bad", envs...)
	settle()
	s.reach("edge", true)
	if settle(); s.has("edge") != first {
		s.fail("it has %s, want %s", s.has("edge"), first)
	}
}

func TestALapsedOrderThatWasRolledBackIsNotGivenAgain(t *testing.T) {
	s, settle := edgeFleet(t, v1alpha1.Wave{Windows: firstHalfHour})
	first := s.Targets["edge"].Status.Health.Objects
	s.push("good", "prod")
	s.carryOut(Decide(s.Snapshot))
	s.reach("edge", false)
	s.deliver("dialled", false)
	s.carryOut(Decide(s.Snapshot))
	s.Now = noon.Add(40 * time.Minute)
	comeBack(s)
	s.intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: ReleaseName(s.Release), ClusterName: "edge"})
	settle()
	s.push("bad", envs...)
	settle()
	s.Now = noon.Add(time.Hour)
	if settle(); s.Targets["edge"].Status.Health.Objects != first {
		s.fail("its order is %+v", s.Targets["edge"].Spec)
	}
}
