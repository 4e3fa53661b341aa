package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// closedWindow opens for an hour, twelve hours from now.
func closedWindow() []v1alpha1.Window {
	opens := time.Now().UTC().Add(12 * time.Hour)
	return []v1alpha1.Window{{Schedule: fmt.Sprintf("0 %d * * *", opens.Hour()), Duration: metav1.Duration{Duration: time.Hour}}}
}

func soakFor(d time.Duration) func(*v1alpha1.Wave) {
	return func(w *v1alpha1.Wave) { w.Soak.Duration = d }
}

func needsApproval(w *v1alpha1.Wave) { w.Approval = true }

func oneAtATime(w *v1alpha1.Wave) { w.MaxConcurrent = new(intstr.FromInt32(1)) }

func wantSkipped(t *testing.T, wave v1alpha1.WaveStatus, spoke *harness.Cluster) {
	t.Helper()
	if wave.Skipped != 1 || wave.Failed != 0 || !slices.Equal(wave.SkippedClusters, []string{spoke.Name}) {
		t.Errorf("the wave is %+v, want %s skipped and none failed", wave, spoke.Name)
	}
}

func TestAWaveKeepsToItsConcurrencyAndItsFailureBudget(t *testing.T) {
	f := harness.Shared(t)
	first, second, third := f.Spokes[0], f.Spokes[1], f.Spokes[2]
	app := newStaged(t, f, colour("red"), harness.Rollout(v1alpha1.FailureHalt, v1alpha1.Wave{Name: "all"}))

	// Half of three is two at once, but one failure.
	app.EditWave(0, func(w *v1alpha1.Wave) { w.MaxConcurrent = new(intstr.FromString("50%")) })
	app.Push(onTrial("blue"))
	app.restsAt("blue", "blue", "red")
	if counts := app.Get().Status.Clusters; counts.Waiting != 1 || counts.Ready != 0 {
		t.Errorf("the counts are %+v, want one waiting and none ready", counts)
	}
	app.pass("blue", second, third, first)
	app.WaitReady()

	app.EditWave(0, func(w *v1alpha1.Wave) {
		oneAtATime(w)
		w.MaxFailures = new(intstr.FromString("50%"))
	})
	app.Push(onTrial("green"))
	app.restsAt("green", "blue", "blue")
	app.fail("green", first)
	app.restsAt("green", "green", "blue")
	app.WaitWaves(v1alpha1.WaveProgressing)
	app.fail("green", second)
	if wave := app.WaitWaves(v1alpha1.WaveFailed)[0]; wave.Failed != 2 || wave.Updated != 2 || wave.Total != 3 {
		t.Errorf("the wave is %+v, want two of three updated and failed", wave)
	}
	app.restsAt("green", "green", "blue")

	app.pass("green", second, third)
	if wave := app.WaitWaves(v1alpha1.WavePassed)[0]; wave.Failed != 1 || wave.Verified != 2 {
		t.Errorf("the wave is %+v, want one failed and two verified", wave)
	}
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnhealthy, first.Name))
}

func TestProductionKeepsItsOwnContentWhileTheCanarySoaks(t *testing.T) {
	f := harness.Shared(t)
	canary, waiting := f.Spokes[0], f.Spokes[1]
	app := newStaged(t, f, colour("red"), harness.Rollout(v1alpha1.FailureHalt, harness.Wave("canary", canary)))
	app.EditWave(0, soakFor(time.Hour))
	app.SettlePlan()
	generation := app.Target(waiting).Get().Generation

	app.Push(colour("blue"))
	waves := app.WaitWaves(v1alpha1.WaveSoaking, v1alpha1.WavePending)
	healthySince := app.Target(canary).Get().Status.Health.HealthySince
	if until := waves[0].Until; until == nil || until.Sub(healthySince.Add(time.Hour)).Abs() > time.Second {
		t.Errorf("the soak ends at %v, want an hour after %v", until, healthySince)
	}
	if rest := waves[1]; rest.Name != v1alpha1.LastWave || rest.Total != 2 || rest.Updated != 0 {
		t.Errorf("the last wave is %+v, want the two other clusters", rest)
	}
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonWaitingForWave, "canary"), harness.Is(v1alpha1.ConditionReconciling))
	app.settings(waiting).Patch("kubectl-edit", "data: {colour: grey}")
	app.settings(f.Spokes[2]).Delete()
	app.restsAt("blue", "red", "red")
	if got := app.Target(waiting).Get().Generation; got != generation+1 {
		t.Errorf("the waiting SyncTarget went from generation %d to %d, want one write that says why it waits", generation, got)
	}

	app.EditWave(0, soakFor(0))
	app.WaitReady()
	app.restsAt("blue", "blue", "blue")

	// Nothing but the clock ends this one.
	const soak = 3 * time.Second
	app.EditWave(0, soakFor(soak))
	app.Push(colour("green"))
	app.WaitReady()
	began, next := app.Target(canary).Get().Status.Health.HealthySince, app.Target(waiting).Get().Status.Health.HealthySince
	if next.Time.Before(began.Add(soak)) {
		t.Errorf("production was healthy at %v, within the soak that began at %v", next, began)
	}
}

func TestAnApprovalCoversOnlyTheContentThatWasShown(t *testing.T) {
	f := harness.Shared(t)
	canary := f.Spokes[0]
	app := newStaged(t, f, bothOverlays(colour("red")), pathByEnv, canaryFirst(f, v1alpha1.FailureHalt))
	app.EditWave(1, needsApproval)
	approve := func(release, wave, cluster string) {
		app.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Release: release, Wave: wave, ClusterName: cluster})
	}

	app.Push(bothOverlays(colour("blue")))
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WaveAwaitingApproval)
	shown := app.release()
	held := app.Wait(harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonAwaitingApproval, "prod", shown, "nave approve "+app.Name))
	if meta.IsStatusConditionTrue(held.Status.Conditions, v1alpha1.ConditionStalled) {
		t.Errorf("a Sync that awaits approval is stalled: %+v", held.Status.Conditions)
	}

	app.Push(bothOverlays(onTrial("green")))
	newer := app.release()
	approve(shown, "", "")
	app.WaitInterventions(0)
	app.pass("green", canary)
	approve(newer, "canary", "")
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WaveAwaitingApproval)
	app.restsAt("green", "red", "red")

	app.Push(overlay("dev", onTrial("white")))
	app.waitColours("white")
	approve(newer, "prod", f.Spokes[2].Name)
	app.restsAt("white", "red", "red")
	app.pass("white", canary)
	app.pass("green", f.Spokes[2])
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WaveAwaitingApproval)
	app.restsAt("white", "red", "green")
	approve(newer, "", "")
	app.pass("green", f.Spokes[1])
	app.Wait(harness.Ready, harness.Not(v1alpha1.ConditionHeld))
	app.WaitInterventions(0)

	// Production has nothing to approve.
	app.Push(overlay("dev", colour("black")), "dev/trial.yaml")
	app.WaitReady()
	app.restsAt("black", "green", "green")
}

func TestAnUrgentReleaseSkipsTheGatesButKeepsTheOrder(t *testing.T) {
	f := harness.Shared(t)
	app := newStaged(t, f, colour("red"), canaryFirst(f, v1alpha1.FailureHalt))
	app.EditWave(0, func(w *v1alpha1.Wave) { w.Soak.Duration, w.Windows = time.Hour, closedWindow() })
	app.EditWave(1, func(w *v1alpha1.Wave) {
		oneAtATime(w)
		w.Approval, w.Windows = true, closedWindow()
	})
	app.Push(onTrial("blue"))
	app.WaitWaves(v1alpha1.WaveOutsideWindow, v1alpha1.WavePending)

	app.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Release: app.release(), Now: true})
	app.restsAt("blue", "red", "red")
	app.pass("blue", f.Spokes[0])
	app.restsAt("blue", "blue", "red")
	app.pass("blue", f.Spokes[1:]...)
	app.WaitReady()
	app.WaitInterventions(0)
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed)

	app.Push(colour("green"))
	app.WaitWaves(v1alpha1.WaveOutsideWindow, v1alpha1.WavePending)
	app.restsAt("blue", "blue", "blue")
}

func TestAWaveWaitsForAWindowInItsTimeZone(t *testing.T) {
	f := harness.Shared(t)
	app := newStaged(t, f, colour("red"), canaryFirst(f, v1alpha1.FailureHalt))
	// Tokyo is nine hours ahead of UTC all year. There, this opened over an hour ago and has over an hour left.
	opened := time.Now().UTC().Truncate(time.Hour).Add(-time.Hour)
	window := v1alpha1.Window{Schedule: fmt.Sprintf("0 %d * * *", (opened.Hour()+9)%24), Duration: metav1.Duration{Duration: 3 * time.Hour}}
	setWindows := func(windows ...v1alpha1.Window) { app.EditWave(1, func(w *v1alpha1.Wave) { w.Windows = windows }) }

	setWindows(window)
	app.Push(colour("blue"))
	wave := app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WaveOutsideWindow)[1]
	if want := opened.Add(9 * time.Hour); wave.Until == nil || !wave.Until.Time.Equal(want) {
		t.Errorf("the window opens at %v, want %v", wave.Until, want)
	}
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonOutsideWindow, "prod"), harness.Not(v1alpha1.ConditionHeld))

	for _, bad := range []struct{ schedule, zone, field string }{
		{"at nine", "UTC", "schedule"},
		{"* * * * * *", "UTC", "schedule"},
		{"0 0 31 2 *", "UTC", "schedule"},
		{"* * * * *", "Europe/Atlantis", "timeZone"},
		{"* * * * *", "Local", "timeZone"},
	} {
		setWindows(v1alpha1.Window{Schedule: bad.schedule, TimeZone: bad.zone, Duration: window.Duration})
		app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonInvalidSpec, "rollout.waves[1].windows[0]."+bad.field), harness.Is(v1alpha1.ConditionStalled))
	}
	app.restsAt("blue", "red", "red")

	window.TimeZone = "Asia/Tokyo"
	setWindows(append(closedWindow(), window)...)
	app.WaitReady()
	app.restsAt("blue", "blue", "blue")

	for _, name := range []string{"prod", v1alpha1.LastWave} {
		app.EditWave(0, func(w *v1alpha1.Wave) { w.Name = name })
		app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonInvalidSpec, "rollout.waves[0].name", name))
	}
}

func TestACanaryThatProvesNothingKeepsProductionWaiting(t *testing.T) {
	f := harness.Shared(t)
	canary := f.Spokes[0]
	app := newStaged(t, f, bothOverlays(colour("red")), pathByEnv, canaryFirst(f, v1alpha1.FailureRollback))
	inProduction := app.MarkWrites(f.Spokes[1:]...)

	for _, unfit := range []struct{ manifest, reason string }{
		{"kind: ConfigMap\n  metadata: [\n", v1alpha1.ReasonRenderFailed},
		{manifest.ConfigMap("settings", "colour", "${vars.unset}"), v1alpha1.ReasonVariableFailed},
	} {
		app.Push(andFiles(overlay("prod", colour("blue")), harness.Files{"dev/settings.yaml": unfit.manifest}))
		app.Wait(harness.Not(v1alpha1.ConditionReady).Because(unfit.reason, canary.Name), harness.Is(v1alpha1.ConditionStalled))
		app.WaitWaves(v1alpha1.WaveFailed, v1alpha1.WavePending)
		app.restsAt("red", "red", "red")
	}
	app.WaitInterventions(0)

	suspension := app.suspendOn(canary)
	app.Push(bothOverlays(colour("blue")))
	wantSkipped(t, app.WaitWaves(v1alpha1.WaveUnverified, v1alpha1.WavePending)[0], canary)

	app.EditWave(0, func(w *v1alpha1.Wave) { w.ClusterSelector = harness.Selector("name", "mistyped") })
	app.WaitWaves(v1alpha1.WaveUnverified, v1alpha1.WavePending, v1alpha1.WavePending)
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRolloutHalted, "canary", "no cluster"))
	app.restsAt("red", "red", "red")
	inProduction().WantNone(t)

	app.Edit(canaryFirst(f, v1alpha1.FailureRollback))
	suspension.Delete()
	app.WaitReady()
	app.restsAt("blue", "blue", "blue")
}

func TestASuspendedClusterIsSkippedAndCatchesUpThroughItsGates(t *testing.T) {
	f := harness.Shared(t)
	paused := f.Spokes[0]
	app := newStaged(t, f, colour("red"), harness.Rollout(v1alpha1.FailureRollback, harness.Wave("early", f.Spokes[:2]...)))
	app.EditWave(0, oneAtATime)
	suspension := app.suspendOn(paused)

	app.Push(colour("blue"))
	wantSkipped(t, app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed)[0], paused)
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonSuspended, paused.Name))
	app.restsAt("red", "blue", "blue")

	app.EditWave(0, func(w *v1alpha1.Wave) { w.Windows = closedWindow() })
	suspension.Delete()
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonOutsideWindow, paused.Name))
	app.restsAt("red", "blue", "blue")
	app.EditWave(0, func(w *v1alpha1.Wave) { w.Windows = nil })
	app.WaitReady()
	app.restsAt("blue", "blue", "blue")
}

func TestAJoiningClusterGetsWhatItsWaveIsClearedFor(t *testing.T) {
	t.Parallel()
	for _, moment := range []string{"before its wave", "after its wave", "after a rollback"} {
		t.Run(moment, func(t *testing.T) {
			f := harness.Shared(t)
			canary, prod, joining := f.Spokes[0], f.Spokes[1], f.Spokes[2]
			app := newStaged(t, f, colour("red"), harness.Only(canary, prod), canaryFirst(f, v1alpha1.FailureRollback))
			app.Push(onTrial("blue"))
			app.waitColours("blue")
			join := harness.Only(f.Spokes...)
			joinCanary := func(s *v1alpha1.Sync) {
				join(s)
				s.Spec.Rollout.Waves[0] = harness.Wave("canary", canary, joining)
			}

			switch moment {
			case "before its wave":
				app.Edit(join)
				app.restsAt("blue", "red", "red")
				app.pass("blue", f.Spokes...)
				app.WaitReady()
			case "after its wave":
				app.pass("blue", canary)
				app.waitColours("blue", "blue")
				app.Edit(joinCanary)
				app.restsAt("blue", "blue", "blue")
				app.pass("blue", prod, joining)
				app.WaitReady()
			case "after a rollback":
				app.pass("blue", canary)
				app.fail("blue", prod)
				app.waitHeldBack(2)
				// Its wave had passed the release that is held back.
				app.Edit(joinCanary)
				app.waitHeldBack(3)
				app.restsAt("red", "red", "red")
			}
			if target := app.Target(joining).Get(); moment != "before its wave" && target.Spec.ObjectsGeneration > 1 {
				t.Errorf("the cluster was given other objects first: %+v", target.Spec)
			}
		})
	}
}

func TestAnUnreachableClusterIsNeitherASuccessNorAFailure(t *testing.T) {
	f := harness.Exclusive(t)
	lost := f.Spokes[2]
	inProd := newStaged(t, f, colour("red"), canaryFirst(f, v1alpha1.FailureRollback))
	asCanary := newStaged(t, f, colour("red"), harness.Rollout(v1alpha1.FailureRollback, harness.Wave("canary", lost)))
	failed := newStaged(t, f, colour("red"), harness.Rollout(v1alpha1.FailureHalt, harness.Wave("canary", f.Spokes[1:]...)))
	finished := newStaged(t, f, colour("red"), canaryFirst(f, v1alpha1.FailureRollback))
	finished.Push(colour("blue"))
	failed.Push(onTrial("blue"))
	failed.pass("blue", f.Spokes[1])
	failed.fail("blue", lost)
	failed.WaitWaves(v1alpha1.WaveFailed, v1alpha1.WavePending)
	finished.WaitReady()

	lost.Stop()
	lost.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnreachable))
	// Until its cache has the outage, the planner would give the canary the release, and then could not skip it.
	asCanary.Target(lost).Wait(harness.Unknown(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnreachable))
	inProd.Push(colour("blue"))
	asCanary.Push(colour("blue"))
	wantSkipped(t, inProd.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed)[1], lost)
	inProd.Wait(harness.Unknown(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnreachable, lost.Name))
	inProd.restsAt("blue", "blue")
	canary := asCanary.WaitWaves(v1alpha1.WaveUnverified, v1alpha1.WavePending)[0]
	if wantSkipped(t, canary, lost); !strings.Contains(canary.Message, lost.Name) {
		t.Errorf("the wave's message does not name the cluster: %s", canary.Message)
	}
	asCanary.restsAt("red", "red")
	failed.Target(lost).Wait(harness.Unknown(v1alpha1.ConditionReady))
	failed.restsAt("red", "blue")
	failed.WaitWaves(v1alpha1.WaveFailed, v1alpha1.WavePending)
	finished.Wait(harness.Unknown(v1alpha1.ConditionReady))
	finished.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed)

	lost.Restart()
	for _, app := range []staged{inProd, asCanary, finished} {
		app.WaitReady()
		app.restsAt("blue", "blue", "blue")
		app.WaitInterventions(0)
	}
}

func TestRolloutsAndRollbacksOutliveTheControllerAndGit(t *testing.T) {
	f := harness.Exclusive(t)
	canary := f.Spokes[0]
	var apps []staged
	for range 4 {
		apps = append(apps, newStaged(t, f, colour("red"), canaryFirst(f, v1alpha1.FailureRollback)))
	}
	resumed, soaking, heldBack, withoutGit := apps[0], apps[1], apps[2], apps[3]
	resumed.EditWave(1, oneAtATime)
	soaking.EditWave(0, soakFor(time.Hour))
	for _, app := range apps {
		app.Push(onTrial("blue"))
	}
	heldBack.fail("blue", canary)
	for _, app := range []staged{resumed, soaking, withoutGit} {
		app.pass("blue", canary)
	}
	soakEnd := soaking.WaitWaves(v1alpha1.WaveSoaking, v1alpha1.WavePending)[0].Until
	heldBack.waitHeldBack(3)
	heldBack.restsAt("red", "red", "red")
	heldBack.Target(canary).Wait(harness.Ready)
	resumed.restsAt("blue", "blue", "red")
	withoutGit.restsAt("blue", "blue", "blue")

	// A status can be read before the audit log has its write.
	waitLogged := func(since func() harness.Requests, perTarget int) {
		f.Eventually(func() error {
			reports := since().Writes().Where(func(r harness.Request) bool { return r.Resource == "synctargets" && r.Subresource == "status" })
			if want := perTarget * len(apps) * len(f.Spokes); len(reports) < want {
				return fmt.Errorf("want %d answers of SyncTargets, got:%s", want, reports)
			}
			return nil
		})
	}
	// A pass that is asked for writes its answer, and must write no more than that.
	onHub := f.Hub.Mark()
	for _, app := range apps {
		app.Settle()
	}
	waitLogged(onHub, 2)
	onHub = f.Hub.Mark()
	for _, app := range apps {
		app.SettlePlan()
	}
	waitLogged(onHub, 1)
	idle := onHub().Writes().Where(func(r harness.Request) bool { return r.Group == v1alpha1.GroupVersion.Group })
	answers := idle.Where(func(r harness.Request) bool { return r.Subresource == "status" && r.Resource != "synctargets" })
	passedOn := idle.Where(func(r harness.Request) bool { return r.Resource == "synctargets" })
	if len(idle) != len(answers)+len(passedOn) || len(answers) > 2*len(apps) || len(passedOn) != 2*len(apps)*len(f.Spokes) {
		t.Errorf("want one answer from each GitSource and Sync, and a request and an answer for each SyncTarget, got:%s", idle)
	}

	f.Controller.Kill()
	if err := withoutGit.Source.Server.Stop(); err != nil {
		t.Fatal(err)
	}
	onSpokes := f.Mark()
	f.Controller.Start()
	for _, app := range apps {
		app.Settle()
	}
	onSpokes().Writes().WantNone(t)
	onHub = f.Hub.Mark()
	heldBack.waitHeldBack(3)
	if until := soaking.WaitWaves(v1alpha1.WaveSoaking, v1alpha1.WavePending)[0].Until; !until.Equal(soakEnd) {
		t.Errorf("the restart moved the end of the soak from %v to %v", soakEnd, until)
	}
	resumed.WaitWaves(v1alpha1.WavePassed, v1alpha1.WaveProgressing)
	resumed.pass("blue", f.Spokes[1:]...)
	resumed.WaitReady()

	withoutGit.Source.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonFetchFailed))
	withoutGit.fail("blue", f.Spokes[1])
	withoutGit.restsAt("red", "red", "red")
	withoutGit.Everywhere(trialKind, "trial").WaitGone()
	withoutGit.waitHeldBack(3)

	// Meanwhile, the other two had nothing to do.
	onHub().Writes().Where(func(r harness.Request) bool {
		return r.Group == v1alpha1.GroupVersion.Group && (strings.HasPrefix(r.Name, soaking.Name) || strings.HasPrefix(r.Name, heldBack.Name))
	}).WantNone(t)
}
