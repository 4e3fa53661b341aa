package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

func painted(colour string) harness.Files {
	return harness.Files{"paint.yaml": manifest.ConfigMap("paint", "colour", colour)}
}

func TestASuspendedSyncIsNeitherDeliveredNorRepairedNorPruned(t *testing.T) {
	f := harness.Shared(t)
	files := painted("red")
	files["old.yaml"] = manifest.ConfigMap("old")
	app := f.NewApp(files)
	app.WaitReady()

	f.Nave("suspend", app.Name, "--reason", "database failover").OK()
	app.Wait(harness.Ready.Because("", "suspended", "database failover"))
	f.Nave("status", app.Name).OK("database failover")
	since := f.Mark()
	fixed := app.Object(f.Spokes[0], "ConfigMap", "paint")
	fixed.Patch("kubectl-edit", `{data: {colour: green}}`)
	app.Push(painted("blue"), "old.yaml")
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonSuspended, "database failover"))
	app.Settle()
	app.Target(f.Spokes[0]).Wait(harness.Is(v1alpha1.ConditionDrifted).Because(v1alpha1.ReasonDriftDetected, ".data.colour by kubectl-edit"))
	app.Target(f.Spokes[1]).Wait(harness.Not(v1alpha1.ConditionDrifted))
	since().In(app.Namespace).Writes().WantNone(t)
	fixed.WantValue("data.colour", "green")

	f.Nave("resume", app.Name).OK()
	app.WaitReady()
	app.Everywhere("ConfigMap", "paint").WantValue("data.colour", "blue")
	app.Everywhere("ConfigMap", "old").WantAbsent()
}

func TestASyncSuspendedOnOneClusterGoesOnElsewhere(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(painted("red"))
	app.WaitReady()
	paused, other := f.Spokes[0], f.Spokes[1]

	f.Nave("suspend", app.Name, "--cluster", paused.Name, "--for", "1h", "--reason", "debugging").OK()
	app.Wait(harness.Ready.Because("", paused.Name, "suspended until", "debugging"))
	app.Push(painted("blue"))
	app.Target(other).Wait(harness.Ready)
	app.Target(paused).Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonSuspended))
	app.Object(other, "ConfigMap", "paint").WantValue("data.colour", "blue")
	app.Object(paused, "ConfigMap", "paint").WantValue("data.colour", "red")

	f.Nave("resume", app.Name, "--cluster", paused.Name).OK()
	app.Object(paused, "ConfigMap", "paint").WaitValue("data.colour", "blue")
}

func TestASuspendedClusterPausesEverySync(t *testing.T) {
	f := harness.Exclusive(t)
	paused, other := f.Spokes[0], f.Spokes[1]
	apps := []*harness.App{f.NewApp(painted("red")), f.NewApp(painted("red"))}
	for _, app := range apps {
		app.WaitReady()
	}
	for _, way := range []struct {
		colour          string
		suspend, resume func()
	}{
		{"blue", func() { f.Nave("suspend", "--cluster", paused.Name).OK() }, func() { f.Nave("resume", "--cluster", paused.Name).OK() }},
		{
			"green",
			func() { paused.Edit(func(c *v1alpha1.SpokeCluster) { c.Spec.Suspend = true }) },
			func() { paused.Edit(func(c *v1alpha1.SpokeCluster) { c.Spec.Suspend = false }) },
		},
	} {
		way.suspend()
		for _, app := range apps {
			app.Wait(harness.Ready.Because("", paused.Name+" is suspended"))
		}
		since := paused.Mark()
		for _, app := range apps {
			app.Push(painted(way.colour))
			app.Object(other, "ConfigMap", "paint").WaitValue("data.colour", way.colour)
			app.Settle()
		}
		since().Writes().WantNone(t)

		way.resume()
		for _, app := range apps {
			app.WaitReady()
			app.Object(paused, "ConfigMap", "paint").WantValue("data.colour", way.colour)
		}
	}
}

func TestASuspensionEndsByItself(t *testing.T) {
	f := harness.Shared(t)
	spoke := f.Spokes[0]
	app := f.NewApp(painted("red"), harness.Only(spoke))
	app.WaitReady()
	f.Nave("suspend", app.Name, "--for", "1h").OK()
	app.Wait(harness.Ready.Because("", "suspended until"))
	paint := app.Object(spoke, "ConfigMap", "paint")
	paint.Patch("kubectl-edit", `{data: {colour: green}}`)
	app.Settle()
	paint.WantValue("data.colour", "green")

	// The short one replaces the long one, so the checks above raced no clock.
	f.Nave("suspend", app.Name, "--for", "2s").OK()
	paint.WaitValue("data.colour", "red")
	f.Eventually(func() error {
		if out := f.Hub.Kubectl("get", "interventions", "-n", harness.Namespace).OK().Stdout; strings.Contains(out, app.Name) {
			return fmt.Errorf("the Intervention is still there:\n%s", out)
		}
		return nil
	})
}

func TestASuspensionBeginsAndEndsWhileTheSyncIsInvalid(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, painted("red"))
	app.Edit(harness.Selecting("not a key", "x"))
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonInvalidSpec))

	f.Nave("suspend", app.Name).OK()
	app.Target(spoke).WaitSuspended()
	paint := app.Object(spoke, "ConfigMap", "paint")
	paint.Patch("kubectl-edit", `{data: {colour: green}}`)
	app.Target(spoke).Wait(harness.Is(v1alpha1.ConditionDrifted).Because(v1alpha1.ReasonDriftDetected))
	app.Settle()
	paint.WantValue("data.colour", "green")
	f.Nave("resume", app.Name).OK()
	paint.WaitValue("data.colour", "red")
}

func TestASuspensionMadeWhileTheControllerIsDownProtectsAFix(t *testing.T) {
	f := harness.Exclusive(t)
	var silent atomic.Bool
	source := f.NewRepo(gitserver.Options{Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if silent.Load() {
				<-r.Context().Done()
				return
			}
			next.ServeHTTP(w, r)
		})
	}}, painted("red")).Register()
	spoke := f.Spokes[0]
	app := source.NewApp(harness.Only(spoke))
	app.WaitReady()

	f.Controller.Stop()
	silent.Store(true) // The planner waits for Git, and the deliverer must not wait for the planner.
	f.Nave("suspend", app.Name).OK()
	paint := app.Object(spoke, "ConfigMap", "paint")
	paint.Patch("kubectl-edit", `{data: {colour: green}}`)
	f.Controller.Start()
	app.Target(spoke).Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonDriftDetected, "it is suspended"))
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonDriftDetected, "it is suspended"))
	paint.WantValue("data.colour", "green")

	silent.Store(false)
	f.Nave("resume", app.Name).OK()
	paint.WaitValue("data.colour", "red")
	f.Controller.Restart() // That ends the fetch that hangs.
}
