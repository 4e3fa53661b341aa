package e2e

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func notReady(reason string, words ...string) harness.Condition {
	return harness.Not(v1alpha1.ConditionReady).Because(reason, words...)
}

// hold keeps back a spoke's applies of the ConfigMaps whose paths have a word. Its result waits for the first.
func hold(t *testing.T, f *harness.Fleet, spoke *harness.Cluster, word string) (waitHeld func(), cut func()) {
	t.Helper()
	proxy := spoke.Proxy()
	held, release := proxy.Hold(func(r *http.Request) bool { return r.Method == http.MethodPatch && strings.Contains(r.URL.Path, word) })
	t.Cleanup(release)
	return func() {
		t.Helper()
		f.Eventually(func() error {
			if !held() {
				return errors.New("no apply has reached the proxy")
			}
			return nil
		})
	}, proxy.Cut
}

func TestEverySelectedClusterSaysWhyItLacksItsNewestContent(t *testing.T) {
	f := harness.Shared(t)
	canary, waiting := f.Spokes[0], f.Spokes[1]
	app := f.NewApp(colour("red"), canaryFirst(f, v1alpha1.FailureHalt), func(s *v1alpha1.Sync) { s.Spec.Rollout.Waves[1].Windows = closedWindow() })
	if target := app.Target(waiting).Wait(notReady(v1alpha1.ReasonOutsideWindow)); target.Spec.HasContent() || target.Spec.Decision.Wave != "prod" {
		t.Errorf("before it has content, the spec is %+v", target.Spec)
	}
	app.EditWave(1, func(w *v1alpha1.Wave) { w.Windows = nil })
	app.WaitReady()

	app.EditWave(1, func(w *v1alpha1.Wave) { w.Windows = closedWindow() })
	app.Push(colour("blue"))
	app.Target(waiting).Wait(notReady(v1alpha1.ReasonOutsideWindow), harness.Synced)
	f.Nave("status", app.Name, "--cluster", waiting.Name).OK("Waiting", "OutsideWindow")
	if decision := app.Target(canary).Wait(harness.Ready).Spec.Decision; decision.Release != app.Name+"-2" || decision.RollbackTo != app.Name+"-1" {
		t.Errorf("the canary's decision is %+v", decision)
	}

	app.Push(harness.Files{"broken.yaml": "a: [\n"})
	app.Target(canary).Wait(notReady(v1alpha1.ReasonRenderFailed, "broken.yaml"))
	app.Push(nil, "broken.yaml")
	app.Target(canary).Wait(harness.Ready)
}

func TestAClusterWhoseVariableChangesOutsideItsWindowSaysThatItWaits(t *testing.T) {
	f := harness.Exclusive(t)
	spoke := f.Spokes[0]
	app := f.NewApp(colour("${cluster.vars.region}"), harness.Only(spoke), harness.Rollout(v1alpha1.FailureHalt, harness.Wave("all", spoke)))
	app.WaitReady()
	app.EditWave(0, func(w *v1alpha1.Wave) { w.Windows = closedWindow() })
	app.WaitReady()
	settings := app.Object(spoke, "ConfigMap", "settings")

	spoke.Edit(func(s *v1alpha1.SpokeCluster) { s.Spec.Vars["region"] = "elsewhere" })
	app.Target(spoke).Wait(notReady(v1alpha1.ReasonOutsideWindow))
	app.Wait(notReady(v1alpha1.ReasonOutsideWindow))
	var view statusView
	f.Nave("status", app.Name, "-o", "json").OK().JSON(&view)
	if len(view.Targets) != 1 || view.Targets[0].State != "Waiting" {
		t.Errorf("the rows are %+v, want one that waits", view.Targets)
	}
	settings.WantValue("data.colour", "region-1")

	app.EditWave(0, func(w *v1alpha1.Wave) { w.Windows = nil })
	app.Target(spoke).Wait(harness.Ready)
	settings.WantValue("data.colour", "elsewhere")
}

func TestAReleaseThatCutsAClusterOffGoesNoFurther(t *testing.T) {
	f := harness.Exclusive(t)
	app := newStaged(t, f, colour("red"), harness.Rollout(v1alpha1.FailureHalt, v1alpha1.Wave{Name: "all"}))
	app.EditWave(0, oneAtATime)
	waitHeld, cut := hold(t, f, f.Spokes[0], "/configmaps/settings")
	app.Push(colour("blue"))
	waitHeld()
	cut()
	f.Spokes[0].Probe(harness.Not(v1alpha1.ConditionReady))
	app.restsAt("red", "red", "red")

	app.Edit(healthTimeout(time.Second))
	if wave := app.WaitWaves(v1alpha1.WaveFailed)[0]; !strings.Contains(wave.Message, f.Spokes[0].Name+", it has the release") {
		t.Errorf("the wave is %+v", wave)
	}
	app.restsAt("red", "red", "red")
}

func TestAFixDoesNotWaitForAPassThatIsStuck(t *testing.T) {
	f := harness.Exclusive(t)
	spoke := f.Spokes[0]
	app := f.NewApp(colour("red"), harness.Only(spoke))
	app.WaitReady()
	waitHeld, _ := hold(t, f, spoke, "/configmaps/stuck")
	// Each takes a whole timeout and they go sixteen at a time, which is longer than a test waits.
	var stuck []string
	for i := range 64 {
		stuck = append(stuck, manifest.ConfigMap("stuck"+strings.Repeat("x", i)))
	}
	app.Push(harness.Files{"stuck.yaml": manifest.Join(stuck...)})
	waitHeld()
	app.Push(colour("blue"), "stuck.yaml")
	app.WaitReady()
	app.Object(spoke, "ConfigMap", "settings").WantValue("data.colour", "blue")
}

func TestAnUrgentReleasePassesADependencyAndARollbackCountsAsReady(t *testing.T) {
	f := harness.Shared(t)
	platform := newStaged(t, f, colour("red"))
	shop := newStaged(t, f, colour("red"), harness.DependsOn(platform.App))
	platform.Push(onTrial("blue"))
	platform.fail("blue", f.Spokes[0])
	platform.Wait(notReady(v1alpha1.ReasonUnhealthy))

	shop.Push(colour("green"))
	shop.Wait(notReady(v1alpha1.ReasonDependencyNotReady, "nave approve "+shop.Name, "--now"))
	f.Nave("approve", shop.Name, "--now", "--yes").OK("Skip the wait for Sync " + platform.Name)
	shop.WaitReady()

	shop.Push(colour("white"))
	shop.restsAt("green", "green", "green")
	f.Nave("rollback", platform.Name).OK()
	shop.WaitReady()
}
