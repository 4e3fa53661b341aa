package await

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func trueConditions(types ...string) []metav1.Condition {
	var all []metav1.Condition
	for _, t := range types {
		all = append(all, metav1.Condition{Type: t, Status: metav1.ConditionTrue, Reason: "Because"})
	}
	return all
}

// delivered returns a Sync that is ready at commit bbbbbbbb, and its source.
func delivered() (*v1alpha1.Sync, *v1alpha1.GitSource) {
	sync, source := &v1alpha1.Sync{}, &v1alpha1.GitSource{}
	source.Name, source.Status.Revision = "fleet", "bbbbbbbb"
	sync.Name, sync.Spec.SourceRef.Name = "shop", "fleet"
	sync.Status.Revision, sync.Status.Conditions = "bbbbbbbb", trueConditions("Ready")
	return sync, source
}

func TestOnlyAStatusOfTheWantedCommitAndSpecDecides(t *testing.T) {
	type (
		sync   = *v1alpha1.Sync
		source = *v1alpha1.GitSource
	)
	for _, c := range []struct {
		name   string
		change func(sync, source)
		want   Outcome
		says   string
	}{
		{"ready", func(sync, source) {}, Succeeded, "clusters ready"},
		{"ready while the source is suspended", func(_ sync, g source) { g.Spec.Suspend = true }, Succeeded, "fleet is suspended"},
		{"ready with an earlier spec", func(s sync, _ source) { s.Generation++ }, Waiting, "its latest spec"},
		{"ready with the source's earlier spec", func(_ sync, g source) { g.Generation++ }, Waiting, "latest spec of GitSource"},
		{"ready at an earlier commit", func(s sync, _ source) { s.Status.Revision = "aaaaaaaa" }, Waiting, "not come to this commit"},
		{"ready at a later commit, from which a push may have gone back", func(s sync, g source) {
			s.Status.Revision, g.Status.Revision, g.Status.PreviousRevisions = "cccccccc", "cccccccc", []string{"bbbbbbbb"}
		}, Waiting, "its next fetch tells"},
		{"nothing fetched", func(_ sync, g source) { g.Status.Revision = "" }, Waiting, "fetched nothing"},
		{"stalled", func(s sync, _ source) { s.Status.Conditions = trueConditions("Stalled") }, Failed, "stalled: Because"},
		{"stalled at an earlier commit", func(s sync, _ source) {
			s.Status.Revision, s.Status.Conditions = "aaaaaaaa", trueConditions("Stalled")
		}, Waiting, "not come to this commit"},
		{"stalled with an earlier spec", func(s sync, _ source) {
			s.Generation, s.Status.Conditions = 1, trueConditions("Stalled")
		}, Waiting, "its latest spec"},
		{"stalled before any commit", func(s sync, _ source) {
			s.Status.Revision, s.Status.Conditions = "", trueConditions("Stalled")
		}, Failed, "stalled"},
		{"held for a person", func(s sync, _ source) { s.Status.Conditions = trueConditions("Held", "Stalled") }, Failed, "stalled: Because"},
		{"held while an apply is retried", func(s sync, _ source) { s.Status.Conditions = trueConditions("Held") }, Waiting, "clusters ready"},
		{"held, but synced", func(s sync, _ source) { s.Status.Conditions = trueConditions("Held", "Synced") }, Waiting, "clusters ready"},
		{"being deleted", func(s sync, _ source) { s.DeletionTimestamp = new(metav1.Now()) }, Failed, "being deleted"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, g := delivered()
			c.change(s, g)
			j := judge{goal: Goal{Revision: "bbbbbbb", Condition: "Ready"}}
			j.setSources(g)
			if got := j.judgeSync(s); got.Outcome != c.want || !strings.Contains(got.String(), c.says) {
				t.Errorf("got %s, %q; want %s, %q", got.Outcome, got, c.want, c.says)
			}
		})
	}
}

func TestOneUnhealthyClusterFailsOnlyAWaitForReady(t *testing.T) {
	sync, source := delivered()
	sync.Status.Conditions = []metav1.Condition{
		{Type: "Stalled", Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonUnhealthy},
		{Type: "Synced", Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonProgressing},
	}
	for condition, want := range map[string]Outcome{"Ready": Failed, "Synced": Waiting} {
		j := judge{goal: Goal{Revision: "bbbbbbb", Condition: condition}}
		j.setSources(source)
		if got := j.judgeSync(sync); got.Outcome != want {
			t.Errorf("a wait for %s is %s, want %s", condition, got.Outcome, want)
		}
	}
}

func TestAWaitOutlastsGatesButNotAFailedWave(t *testing.T) {
	for _, c := range []struct {
		name              string
		wave              v1alpha1.WaveState
		ready, synced     string // A reason, or nothing for True.
		stalled           bool
		forReady, forSync Outcome
		says              string
	}{
		{"an earlier wave soaks", v1alpha1.WaveSoaking, "WaitingForWave", "WaitingForWave", false, Waiting, Waiting, "WaitingForWave"},
		{"the last wave soaks", v1alpha1.WaveSoaking, "", "", false, Waiting, Succeeded, "the wave eu says why"},
		{"outside a window", v1alpha1.WaveOutsideWindow, "OutsideWindow", "OutsideWindow", false, Waiting, Waiting, "OutsideWindow"},
		{"awaiting approval", v1alpha1.WaveAwaitingApproval, "AwaitingApproval", "AwaitingApproval", false, Waiting, Waiting, "AwaitingApproval"},
		{"halted", v1alpha1.WaveFailed, "Unhealthy", "RolloutHalted", true, Failed, Failed, "the wave eu has failed: says why"},
		{"halted in the last wave", v1alpha1.WaveFailed, "Unhealthy", "", true, Failed, Failed, "the wave eu has failed"},
		{"halted at an empty wave", v1alpha1.WaveUnverified, "Unhealthy", "RolloutHalted", true, Failed, Failed, "RolloutHalted"},
		{"rolled back", v1alpha1.WaveRolledBack, "RolledBack", "RolledBack", true, Failed, Failed, "rolled back"},
		{"rolled back after the rollout", v1alpha1.WavePassed, "Unhealthy", "RolledBack", true, Failed, Failed, "RolledBack"},
		{"the fix awaits the extension", v1alpha1.WaveRolledBack, "ExtensionFailed", "ExtensionFailed", false, Waiting, Waiting, "ExtensionFailed"},
		{"the fix does not render", v1alpha1.WaveRolledBack, "RenderFailed", "RenderFailed", true, Failed, Failed, "RenderFailed"},
		{"complete", v1alpha1.WavePassed, "", "", false, Succeeded, Succeeded, "clusters ready"},
	} {
		t.Run(c.name, func(t *testing.T) {
			sync, source := delivered()
			sync.Status.Rollout = &v1alpha1.RolloutStatus{Waves: []v1alpha1.WaveStatus{{Name: "eu", State: c.wave, Message: "says why"}}}
			sync.Status.Conditions = trueConditions("Ready", "Synced")
			for i, reason := range []string{c.ready, c.synced} {
				if reason != "" {
					sync.Status.Conditions[i].Status, sync.Status.Conditions[i].Reason = metav1.ConditionFalse, reason
				}
			}
			if c.stalled {
				sync.Status.Conditions = append(sync.Status.Conditions, metav1.Condition{Type: "Stalled", Status: metav1.ConditionTrue, Reason: c.ready})
			}
			for condition, want := range map[string]Outcome{"Ready": c.forReady, "Synced": c.forSync} {
				j := judge{goal: Goal{Revision: "bbbbbbb", Condition: condition}}
				j.setSources(source)
				if got := j.judgeSync(sync); got.Outcome != want || condition == "Ready" && !strings.Contains(got.Message, c.says) {
					t.Errorf("a wait for %s is %s, %q; want %s, %q", condition, got.Outcome, got, want, c.says)
				}
			}
		})
	}
}

func TestRevisionStaysSeenAfterTheSourceForgetsIt(t *testing.T) {
	sync, source := delivered()
	j := judge{goal: Goal{Revision: "bbbbbbb", Condition: "Ready"}}
	j.setSources(source)
	source.Status.Revision, sync.Status.Revision = "ffffffff", "ffffffff"
	j.setSources(source)

	if got := j.judgeSync(sync); got.Outcome != Succeeded {
		t.Errorf("got %s, %q; want success", got.Outcome, got)
	}
}

func TestAWaitForAWaveEndsWithThatWave(t *testing.T) {
	type wave = v1alpha1.WaveStatus
	passed := wave{State: v1alpha1.WavePassed, Total: 2, Updated: 2, Verified: 2}
	for _, c := range []struct {
		name         string
		canary, rest wave
		change       func(*v1alpha1.SyncStatus)
		want         Outcome
		says         string
	}{
		{"it soaks", wave{State: v1alpha1.WaveSoaking, Total: 2, Updated: 2}, wave{State: v1alpha1.WavePending}, nil, Waiting, "0/2 clusters verified"},
		{"the next awaits approval", passed, wave{State: v1alpha1.WaveAwaitingApproval}, nil, Succeeded, "the wave canary has passed"},
		{"the next has failed", passed, wave{State: v1alpha1.WaveFailed}, nil, Succeeded, "the wave canary has passed"},
		{"it has failed", wave{State: v1alpha1.WaveFailed, Total: 1, Message: "says why"}, wave{State: v1alpha1.WavePending}, nil, Failed, "says why"},
		{"a revert that needed no rollout fails", wave{
			State: v1alpha1.WavePassed, Total: 2, Updated: 2, Verified: 1, Failed: 1, OverBudget: true, Message: "is failing now",
		}, wave{}, nil, Failed, "failing now"},
		{"a failure is within its budget", wave{
			State: v1alpha1.WavePassed, Total: 2, Updated: 2, Verified: 1, Failed: 1, Message: "is failing now",
		}, wave{}, nil, Succeeded, "1/2 clusters"},
		{"all its clusters are away", wave{State: v1alpha1.WavePassed, Total: 1, Skipped: 1}, wave{}, nil, Waiting, "0/1 clusters"},
		{"a cluster catches up", wave{State: v1alpha1.WavePassed, Total: 2, Updated: 1, Verified: 1}, wave{}, nil, Waiting, "1/2 clusters"},
		{"the next has rolled it back", passed, wave{State: v1alpha1.WaveRolledBack}, func(s *v1alpha1.SyncStatus) {
			s.Clusters.RolledBack = 3
		}, Failed, "rolled back"},
		{"it has passed with the commit before", passed, wave{}, func(s *v1alpha1.SyncStatus) {
			s.Released = "fleet@aaaaaaaa"
		}, Waiting, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			sync, source := delivered()
			sync.Spec.Rollout = &v1alpha1.Rollout{Waves: []v1alpha1.Wave{{Name: "canary"}}}
			c.canary.Name, c.rest.Name = "canary", "rest"
			sync.Status.Released, sync.Status.Release = sync.Spec.SourceRef.Key()+"@bbbbbbbb", "shop-7"
			sync.Status.Rollout = &v1alpha1.RolloutStatus{Waves: []wave{c.canary, c.rest}}
			if c.change != nil {
				c.change(&sync.Status)
			}
			j := judge{goal: Goal{Syncs: []string{"shop"}, Revision: "bbbbbbb", Condition: "Ready", Wave: "canary"}}
			j.setSources(source)
			got := j.judgeSync(sync)
			if got.Outcome != c.want || !strings.Contains(got.Message, c.says) || c.want == Succeeded && got.Release != 7 {
				t.Errorf("got %+v; want %s, %q", got, c.want, c.says)
			}
		})
	}
}

func TestAWaitForAWaveFailsOnceALaterCommitHasMadeARelease(t *testing.T) {
	for released, want := range map[string]Outcome{
		"00000000": Succeeded, "aaaaaaaa": Succeeded, "bbbbbbbb": Succeeded, "cccccccc": Failed, "dddddddd": Failed, "": Failed,
	} {
		sync, source := delivered()
		sync.Spec.Rollout = &v1alpha1.Rollout{Waves: []v1alpha1.Wave{{Name: "canary"}}}
		j := judge{goal: Goal{Syncs: []string{"shop"}, Revision: "bbbbbbb", Condition: "Ready", Wave: "canary"}}
		j.setSources(source)
		source.Status.Revision, source.Status.PreviousRevisions = "dddddddd", []string{"cccccccc", "bbbbbbbb", "aaaaaaaa"}
		j.setSources(source)
		sync.Status.Revision, sync.Status.Released, sync.Status.Release = "dddddddd", sync.Spec.SourceRef.Key()+"@dddddddd", "shop-7"
		sync.Status.History = []v1alpha1.HistoryEntry{{Event: v1alpha1.EventReleased, Release: 7, Commit: v1alpha1.HistoryCommit{Revision: released}}}
		sync.Status.Rollout = &v1alpha1.RolloutStatus{Waves: []v1alpha1.WaveStatus{{Name: "canary", State: v1alpha1.WavePassed, Total: 1, Updated: 1, Verified: 1}}}
		if got := j.judgeSync(sync); got.Outcome != want {
			t.Errorf("with a release of %q, got %+v; want %s", released, got, want)
		}
	}
}

func TestASuspendedSourceCannotShowThatAPushIsDelivered(t *testing.T) {
	sync, source := delivered()
	source.Spec.Suspend = true
	j := judge{goal: Goal{Condition: "Ready"}}
	j.setSources(source)
	if got := j.judgeSync(sync); got.Outcome != Waiting || !strings.Contains(got.Message, "is suspended, so it cannot look") {
		t.Errorf("got %s, %q", got.Outcome, got)
	}
}
