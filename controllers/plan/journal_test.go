package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A chronicle is a simulation that also writes the Sync's status, as the reconciler would.
type chronicle struct {
	*simulation
	releasedAt time.Time
	// broken clusters fail whatever they have.
	broken []string
	// read counts the entries that the test has seen.
	read int
}

func newChronicle(t *testing.T) *chronicle {
	t.Helper()
	c := &chronicle{simulation: settled(t), releasedAt: noon}
	c.pass(time.Minute)
	return c
}

func (c *chronicle) push(kind string) {
	c.simulation.push(kind, envs...)
	c.releasedAt = c.Now
}

// pass plays a round every five seconds.
func (c *chronicle) pass(d time.Duration) {
	for end := c.Now.Add(d); c.Now.Before(end); c.Now = c.Now.Add(5 * time.Second) {
		p, s := Decide(c.Snapshot), &c.Sync.Status
		j := Journal{Snapshot: c.Snapshot, Before: *s.DeepCopy(), Steps: p.Steps, ReleasedAt: c.releasedAt, Self: "nave"}
		c.carryOut(p)
		s.Release, s.Rollout = ReleaseName(c.Release), p.Rollout
		Summarize(s, p.Steps, status.Verdict{})
		if ready := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionReady); ready.LastTransitionTime.After(c.Now) {
			ready.LastTransitionTime.Time = c.Now // It was set by the real clock.
		}
		j.Record(s)
		for i := range c.Interventions {
			if iv := &c.Interventions[i]; len(iv.Spec.Failed) > 0 {
				iv.Name, iv.Spec.Author = RollbackName(iv.Spec), "nave"
			}
		}
		for _, name := range c.names() {
			fails := slices.Contains(c.broken, name) || strings.Contains(c.has(name), "bad")
			if c.deliver(name, fails); fails {
				reports(c.Targets[name], status.False(v1alpha1.ReasonUnhealthy, "it crashes"))
			}
		}
		c.story = nil
	}
}

// wantNews checks the entries since its last call, and returns them.
func (c *chronicle) wantNews(want ...string) []v1alpha1.HistoryEntry {
	c.t.Helper()
	news := c.Sync.Status.History[c.read:]
	c.read += len(news)
	var got []string
	for _, e := range news {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(e.Release, " ", e.Event, " ", e.Wave, " ", e.By)), " "))
	}
	if !slices.Equal(got, want) {
		c.t.Fatalf("the news is %q, want %q", got, want)
	}
	return news
}

func TestAHistoryThatBeginsLateInventsNoRollout(t *testing.T) {
	c := newChronicle(t)
	if e := c.wantNews("1 Released")[0]; !e.When().Time.Equal(noon) {
		t.Errorf("it was released at %s, want %s", e.When(), noon)
	}
}

func TestAFailureOnFiveHundredClustersIsOneEntry(t *testing.T) {
	c := newChronicle(t)
	c.Sync.Spec.Rollout = nil
	for len(c.Clusters) < 500 {
		c.join("prod")
	}
	c.pass(time.Minute)
	c.wantNews("1 Released")

	c.push("bad")
	c.pass(3 * time.Minute)
	if e := c.wantNews("2 Released", "2 Failed")[1]; e.ClusterCount != 500 || len(e.Clusters) != maxEntryClusters || e.Message != "it crashes" {
		t.Errorf("the entry is %+v", e)
	}
	c.push("good")
	c.pass(time.Minute)
	c.wantNews("3 Released", "3 Delivered", "3 Recovered")
}

func TestAFailureThatIsRolledBackIsOneEntry(t *testing.T) {
	c := newChronicle(t)
	c.wantNews("1 Released")
	c.push("bad")
	c.pass(10 * time.Minute)
	if e := c.wantNews("2 Released", "2 WaveStarted canary", "2 RolledBack canary nave")[2]; !e.Automatic || !slices.Equal(e.Clusters, []string{canary}) {
		t.Errorf("the entry is %+v", e)
	}
}

func TestAWaitForApprovalIsOneEntry(t *testing.T) {
	c := newChronicle(t)
	c.wantNews("1 Released")
	c.Sync.Spec.Rollout.Waves[1].Approval = true
	c.push("good")
	c.pass(10 * time.Minute)
	c.wantNews("2 Released", "2 WaveStarted canary", "2 WavePassed canary", "2 Waiting staging")

	c.intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Author: "oidc:on-call", Release: "shop-2", Wave: "staging"})
	c.pass(10 * time.Minute)
	c.wantNews("2 Approved staging oidc:on-call", "2 WaveStarted staging", "2 WavePassed staging", "2 WaveStarted prod", "2 WavePassed prod", "2 Delivered")
}

func TestAFullHistoryDropsItsOldestEntriesAndRepeatsNone(t *testing.T) {
	c := newChronicle(t)
	c.intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Holds: []string{"h1"}})
	for range 20 {
		c.push("good")
		c.pass(time.Minute)
	}
	before := slices.Clone(c.Sync.Status.History)
	c.pass(time.Minute)
	after := c.Sync.Status.History
	if last := after[len(after)-1]; len(after) != v1alpha1.MaxHistory || !last.Time.Equal(&before[len(before)-1].Time) || last.Event != v1alpha1.EventDelivered {
		t.Errorf("the history has %d entries, and ends in %+v", len(after), last)
	}
	if slices.ContainsFunc(after, func(e v1alpha1.HistoryEntry) bool { return e.Event == v1alpha1.EventApproved }) {
		t.Error("an approval that was dropped is recorded again")
	}
}

func TestAClusterThatIsLongBrokenHidesNoHalt(t *testing.T) {
	c := newChronicle(t)
	c.Sync.Spec.Rollout.OnFailure, c.broken = v1alpha1.FailureHalt, []string{prod}
	c.pass(time.Minute)
	c.wantNews("1 Released", "1 Failed prod")

	c.simulation.push("bad", "staging")
	c.releasedAt = c.Now
	c.pass(10 * time.Minute)
	c.wantNews("2 Released", "2 WavePassed canary", "2 WaveStarted staging", "2 Failed staging")
}

func TestAFailureThatAWaveToleratesHidesNoHalt(t *testing.T) {
	for then, want := range map[string][]string{
		"canary-5": {"2 Failed canary"},
		staging:    {"2 WavePassed canary", "2 WaveStarted staging", "2 Failed staging"},
	} {
		c := newChronicle(t)
		c.join("canary")
		c.pass(time.Minute)
		c.wantNews("1 Released")
		rollout := c.Sync.Spec.Rollout
		rollout.OnFailure, rollout.Waves[0].MaxFailures, rollout.Waves[0].Soak.Duration = v1alpha1.FailureHalt, new(intstr.FromInt32(1)), 5*time.Minute
		c.push("good")
		c.pass(5 * time.Second)
		c.broken = []string{canary}
		c.pass(time.Minute)
		c.wantNews("2 Released", "2 WaveStarted canary", "2 Failed canary")

		c.broken = append(c.broken, then)
		c.pass(20 * time.Minute)
		c.wantNews(want...)
	}
}

func TestAWorkloadThatKeepsBreakingIsToldOfTwice(t *testing.T) {
	c := newChronicle(t)
	c.Sync.Spec.Rollout = nil
	for range 10 {
		for _, c.broken = range [][]string{{prod}, nil} {
			c.pass(time.Minute)
		}
	}
	c.wantNews("1 Released", "1 Failed", "1 Recovered", "1 Failed")
	c.pass(steadyFor)
	c.wantNews("1 Recovered")
}

func TestARoundThatDecidesNothingPassesNoWave(t *testing.T) {
	c := newChronicle(t)
	c.wantNews("1 Released")
	c.push("good")
	s := &c.Sync.Status
	j := Journal{Snapshot: c.Snapshot, Before: *s.DeepCopy(), ReleasedAt: c.Now}
	s.Release = ReleaseName(c.Release)
	Block(s, status.False(v1alpha1.ReasonPlanFailed, "the hub is busy"))
	j.Record(s)
	c.wantNews("2 Released")

	c.pass(time.Minute)
	c.wantNews("2 WaveStarted canary", "2 WavePassed canary", "2 WaveStarted staging", "2 WavePassed staging", "2 WaveStarted prod", "2 WavePassed prod", "2 Delivered")
	s.Rollout = nil
	c.pass(time.Minute)
	c.wantNews()
}
