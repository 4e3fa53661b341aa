package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func webImage(image, spec string) harness.Files {
	return harness.Files{"web.yaml": manifest.Deployment("web", image) + spec}
}

const (
	webImagePath = webContainer + ".image"
	hastyWeb     = "  progressDeadlineSeconds: 1\n"
)

func TestAFailingImageIsRolledBackOnTheCanaryAndNeverReachesProduction(t *testing.T) {
	f := harness.Shared(t)
	canary := f.Spokes[0]
	app := newStaged(t, f, webImage("web:1", ""), canaryFirst(f, v1alpha1.FailureRollback))
	web, good := app.Everywhere("Deployment", "web"), app.release()
	wantKept, onCanary, inProduction := web.Remember(), app.MarkWrites(canary), app.MarkWrites(f.Spokes[1:]...)

	app.Push(webImage("broken:2", hastyWeb))
	app.waitHeldBack(3, canary.Name, "Deployment", "web")
	app.WaitWaves(v1alpha1.WaveRolledBack, v1alpha1.WavePending)
	web.WaitValue(webImagePath, "web:1")
	if target := app.Target(canary).Wait(harness.Ready); target.Spec.Release != good {
		t.Errorf("the canary has the release %s, want %s", target.Spec.Release, good)
	}
	app.WaitEvent("WaveFailed", "canary")
	app.WaitEvent("RollingBack")
	rollback := app.WaitInterventions(1)[0].Spec
	if rollback.Action != v1alpha1.ActionRollback || rollback.From != app.release() || rollback.Failed[canary.Name] == "" {
		t.Errorf("the Intervention is %+v, want a Rollback from the newest release that blames the canary", rollback)
	}
	app.Settle()
	if writes := onCanary().In(app.Namespace); len(writes) != 2 {
		t.Errorf("want one write to the canary and one to undo it, got:%s", writes)
	}
	inProduction().WantNone(t)

	app.Push(webImage("web:3", ""))
	app.Wait(harness.Ready, harness.Not(v1alpha1.ConditionHeld))
	for _, wave := range app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed) {
		if wave.Updated != wave.Total || wave.Verified != wave.Total || wave.Failed != 0 {
			t.Errorf("not all of the wave is verified: %+v", wave)
		}
	}
	web.WantValue(webImagePath, "web:3")
	wantKept()
	app.WaitEvent("WavePassed", "canary")
	app.WaitInterventions(0)
}

func TestARolledBackCanaryKeepsShowingTheReasonOfItsPods(t *testing.T) {
	f := harness.Shared(t)
	canary := f.Spokes[0]
	app := newStaged(t, f, webImage("web:1", ""), harness.Only(f.Spokes[:2]...), canaryFirst(f, v1alpha1.FailureRollback))
	waitPodsFail := func(want bool) {
		t.Helper()
		f.Eventually(func() error {
			if pods := canary.Kubectl("get", "pods", "-n", app.Namespace).OK().Stdout; strings.Contains(pods, "ImagePull") != want {
				return fmt.Errorf("the Pods are %q", pods)
			}
			return nil
		})
	}

	// The release may fail only once its Pod has a reason.
	app.Push(webImage("broken:2", ""))
	waitPodsFail(true)
	app.Edit(healthTimeout(time.Second))
	app.waitHeldBack(2)
	waitPodsFail(false)
	app.Target(canary).Wait(harness.Ready)
	app.Settle()

	f.Nave("status", app.Name, "--cluster", canary.Name).OK("RolledBack", "ImagePull")
	f.StartConsole(t).Wait(cellPath(app.App, canary), "ImagePull").Without("No errors")
}

func TestACanaryThatTimesOutOrRefusesItsManifestsIsRolledBack(t *testing.T) {
	f := harness.Small(t)
	app := newStaged(t, f, colour("red"), harness.Only(f.Spokes[:2]...), canaryFirst(f, v1alpha1.FailureRollback))
	inProduction := app.MarkWrites(f.Spokes[1])

	app.Push(harness.Files{"settings.yaml": inStage("first", manifest.ConfigMap("settings", "colour", "green"))})
	app.waitHeldBack(2, v1alpha1.StageAnnotation)
	app.Target(f.Spokes[0]).Wait(harness.Ready)

	app.Push(onTrial("blue"))
	app.waitColours("blue")
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Health.Timeout.Duration = time.Second })
	app.waitHeldBack(2, "Trial")
	app.restsAt("red", "red")
	inProduction().In(app.Namespace).WantNone(t)
}

func TestAHaltedOrStuckRolloutIsSupersededByTheNextCommit(t *testing.T) {
	f := harness.Small(t)
	app := newStaged(t, f, webImage("web:1", ""), canaryFirst(f, v1alpha1.FailureHalt), func(s *v1alpha1.Sync) { s.Spec.Health.Timeout.Duration = time.Hour })
	web, inProduction := app.Object(f.Spokes[0], "Deployment", "web"), app.MarkWrites(f.Spokes[1:]...)

	app.Push(webImage("broken:2", hastyWeb))
	if why := app.WaitWaves(v1alpha1.WaveFailed, v1alpha1.WavePending)[0].Message; !strings.Contains(why, "spoke-1") || !strings.Contains(why, "web") {
		t.Errorf("the wave's message names no cluster or no object: %s", why)
	}
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnhealthy, "Deployment", "web"), harness.Is(v1alpha1.ConditionStalled))
	app.Settle()
	web.WantValue(webImagePath, "broken:2")

	// This one neither fails nor becomes healthy within the hour.
	app.Push(webImage("web:3", "  minReadySeconds: 3600\n  progressDeadlineSeconds: 7200\n"))
	web.WaitValue(webImagePath, "web:3")
	app.WaitWaves(v1alpha1.WaveProgressing, v1alpha1.WavePending)
	app.Settle()
	inProduction().WantNone(t)
	app.WaitInterventions(0)

	app.Push(webImage("web:4", ""))
	app.WaitReady()
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed)
	app.Everywhere("Deployment", "web").WantValue(webImagePath, "web:4")
}

func TestContentThatFailedInProductionIsHeldBackUntilItIsRetried(t *testing.T) {
	f := harness.Shared(t)
	canary := f.Spokes[0]
	app := newStaged(t, f, bothOverlays(andFiles(colour("red"), mapFiles("old"))), pathByEnv, canaryFirst(f, v1alpha1.FailureRollback))
	old, trials := app.Everywhere("ConfigMap", "old"), app.Everywhere(trialKind, "trial")

	app.Push(bothOverlays(onTrial("blue")), "dev/old.yaml", "prod/old.yaml")
	app.pass("blue", canary, f.Spokes[1])
	old[:2].WaitGone()
	app.fail("blue", f.Spokes[2])
	app.waitHeldBack(3, "spoke-3", "Trial", "out of paint")
	trials.WaitGone()
	old.WaitExists()
	app.restsAt("red", "red", "red")

	everywhere, inProduction := app.MarkWrites(f.Spokes...), app.MarkWrites(f.Spokes[1:]...)
	app.Push(harness.Files{"README.md": "# Shop\n"})
	app.waitHeldBack(3)
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Drift.Interval.Duration = time.Hour })
	app.waitHeldBack(3)
	app.restsAt("red", "red", "red")
	everywhere().In(app.Namespace).WantNone(t)
	for _, target := range app.Targets() {
		if got := target.Spec.Content.Drift.Interval.Duration; got != time.Hour {
			t.Errorf("%s has the drift interval %s, want the new one", target.Spec.ClusterName, got)
		}
	}

	app.retry()
	app.WaitWaves(v1alpha1.WaveProgressing, v1alpha1.WavePending)
	app.restsAt("blue", "red", "red")
	inProduction().In(app.Namespace).WantNone(t)
	app.pass("blue", canary)
	app.fail("blue", f.Spokes[1])
	app.waitHeldBack(3, "spoke-2")
	trials.WaitGone()
	app.restsAt("red", "red", "red")

	inProduction = app.MarkWrites(f.Spokes[1:]...)
	app.Push(overlay("dev", onTrial("green")))
	app.pass("green", canary)
	app.Target(canary).Wait(harness.Ready)
	app.waitHeldBack(2)
	app.restsAt("green", "red", "red")
	inProduction().In(app.Namespace).WantNone(t)

	app.Push(overlay("prod", colour("green")), "prod/trial.yaml")
	app.WaitReady()
	app.restsAt("green", "green", "green")
	app.WaitInterventions(0)
}

func TestASyncWithoutARolloutIsRolledBackByHand(t *testing.T) {
	f := harness.Shared(t)
	app := newStaged(t, f, colour("red"))
	first := app.release()
	for _, value := range []string{"green", "blue"} {
		app.Push(colour(value))
		app.WaitReady()
	}

	one := app.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, ClusterName: f.Spokes[1].Name, Reason: "slow checkout"})
	app.waitHeldBack(1, "spoke-2", "slow checkout")
	app.restsAt("blue", "green", "blue")
	one.WaitValue("spec.from", app.release())
	app.retry()
	app.WaitReady()
	app.restsAt("blue", "blue", "blue")

	app.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, Release: first})
	app.waitHeldBack(3)
	app.restsAt("red", "red", "red")
	drifting := app.settings(f.Spokes[2])
	drifting.Patch("kubectl-edit", "data: {colour: grey}")
	drifting.WaitValue("data.colour", "red")

	app.Push(colour("white"))
	app.WaitReady()
	app.restsAt("white", "white", "white")
	app.WaitInterventions(0)

	app.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, Release: "no-such-release"})
	app.waitHeldBack(3, "no-such-release")
	app.restsAt("white", "white", "white")
	app.retry()

	// What the clusters last had is red, though a later release is blue.
	app.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback})
	app.restsAt("red", "red", "red")
}

func TestARollbackReachesASuspendedClusterOnce(t *testing.T) {
	f := harness.Shared(t)
	paused := f.Spokes[0]
	app := newStaged(t, f, colour("red"), canaryFirst(f, v1alpha1.FailureHalt))
	app.Push(colour("blue"))
	app.WaitReady()
	app.EditWave(1, func(w *v1alpha1.Wave) { w.Approval, w.Windows = true, closedWindow() })
	suspension := app.suspendOn(paused)

	app.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback})
	app.restsAt("red", "red", "red")
	app.waitSuspended(paused)
	since := app.MarkWrites(paused)
	app.settings(paused).Patch("kubectl-edit", "data: {colour: grey}")
	app.Settle()
	since().WantNone(t)

	suspension.Delete()
	app.restsAt("red", "red", "red")
	app.waitHeldBack(3)
}

func TestWhatARollbackNeedsOutlivesFiveMoreReleases(t *testing.T) {
	f := harness.Shared(t)
	dev, prod := f.Spokes[0], f.Spokes[1]
	app := newStaged(t, f, bothOverlays(colour("red")), pathByEnv, harness.Only(dev, prod))
	app.Push(overlay("prod", colour("blue")))
	app.WaitReady()
	// It returns once the first of these releases has been collected, with its Bundle.
	pushSixToDev := func(prefix string) {
		var bundles []string
		for _, value := range numberedNames(prefix, 6) {
			app.Push(overlay("dev", colour(value)))
			app.waitColours(value)
			bundles = append(bundles, app.Target(dev).Wait(harness.Ready).Spec.Content.Bundle)
		}
		f.Hub.Object("Bundle", harness.Namespace, bundles[0]).WaitGone()
	}
	pushSixToDev("a")

	from := app.release()
	rollback := app.Intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, ClusterName: prod.Name, From: from})
	app.restsAt("a6", "red")
	pushSixToDev("b")
	app.waitHeldBack(1)
	rollback.WantValue("spec.from", from)
	f.Hub.Object("SyncRelease", harness.Namespace, from).Get()
	f.Hub.Object("Bundle", harness.Namespace, app.Target(prod).Get().Spec.Content.Bundle).Get()
	app.restsAt("b6", "red")

	app.retry()
	app.WaitReady()
	app.restsAt("b6", "blue")
}

func TestAnObjectThatMovedWithABadReleaseSurvivesTheRollback(t *testing.T) {
	t.Parallel()
	for _, bad := range []string{"giver", "taker"} {
		t.Run("of the "+bad, func(t *testing.T) {
			f := harness.Shared(t)
			canary, rollout := f.Spokes[0], canaryFirst(f, v1alpha1.FailureRollback)
			giver := newStaged(t, f, mapFiles("giver/a", "giver/moving", "taker/b"), harness.Path("giver"), rollout)
			taker := stagedOf(t, f, giver.Source.NewApp(harness.Path("taker"), intoNamespaceOf(giver.App), rollout))
			taker.WaitReady()
			wantKept := giver.Everywhere("ConfigMap", "moving").Remember()
			failing := map[string]staged{"giver": giver, "taker": taker}[bad]

			giver.Push(andFiles(mapFiles("taker/moving"), overlay(bad, onTrial("blue"))), "giver/moving.yaml")
			waitOwner(taker.App, giver.Object(canary, "ConfigMap", "moving"))
			failing.fail("blue", canary)
			failing.waitHeldBack(3)
			failing.restsAt("", "", "")
			giver.Settle()
			taker.Settle()
			if bad == "giver" {
				giver.Target(canary).Wait(conflictsWith(taker.App))
				taker.Target(f.Spokes[1]).Wait(conflictsWith(giver.App))
			}
			wantKept()

			giver.Push(overlay(bad, colour("green")), bad+"/trial.yaml")
			giver.WaitReady()
			taker.WaitReady()
			for _, moved := range giver.Everywhere("ConfigMap", "moving") {
				waitOwner(taker.App, moved)
			}
			wantKept()
		})
	}
}

func TestAPruneThatAFinalizerBlocksFailsItsWave(t *testing.T) {
	f := harness.Shared(t)
	app := newStaged(t, f, mapFiles("a", "b", "c", "slow"), canaryFirst(f, v1alpha1.FailureHalt))
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Health.Timeout.Duration = 3 * time.Second })
	app.WaitReady()
	slow := app.Object(f.Spokes[0], "ConfigMap", "slow")
	slow.Patch("operator", `{metadata: {finalizers: [example.com/backup]}}`)
	inProduction := app.MarkWrites(f.Spokes[1:]...)

	revision := app.Push(nil, "slow.yaml")
	f.Nave("wait", app.Name, "--revision", revision).Exits(1, "the wave canary has failed", "slow", "example.com/backup")
	inProduction().In(app.Namespace).WantNone(t)

	slow.Patch("operator", `{metadata: {finalizers: null}}`)
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed)
}

func TestAnOutageAfterAFinishedRolloutRollsNothingBack(t *testing.T) {
	f := harness.Shared(t)
	canary := f.Spokes[0]
	app := newStaged(t, f, colour("red"), canaryFirst(f, v1alpha1.FailureRollback))
	app.Push(onTrial("blue"))
	app.pass("blue", f.Spokes...)
	app.WaitReady()
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed)
	since := app.MarkWrites(f.Spokes...)

	app.fail("blue", canary)
	app.Wait(harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy, canary.Name))
	// A failure is given a moment to mend. That moment is over once a later one has been answered.
	witness := newStaged(t, f, colour("red"), harness.Only(canary), harness.Rollout(v1alpha1.FailureRollback))
	witness.Push(onTrial("blue"))
	witness.fail("blue", canary)
	witness.waitHeldBack(1)

	app.restsAt("blue", "blue", "blue")
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed)
	app.WaitInterventions(0)
	since().In(app.Namespace).WantNone(t)
}

func TestAClusterThatFailsToCatchUpIsRolledBackAlone(t *testing.T) {
	f := harness.Shared(t)
	late := f.Spokes[2]
	app := newStaged(t, f, colour("red"), canaryFirst(f, v1alpha1.FailureRollback))
	suspension := app.suspendOn(late)
	app.Push(onTrial("blue"))
	app.pass("blue", f.Spokes[:2]...)
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WavePassed)

	suspension.Delete()
	app.fail("blue", late)
	app.waitHeldBack(1, late.Name)
	app.restsAt("blue", "blue", "red")
}
