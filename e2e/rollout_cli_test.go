package e2e

import (
	"testing"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// throughCanary gives a Sync the waves canary, of the first spoke, and production.
func throughCanary(f *harness.Fleet) func(*v1alpha1.Sync) {
	return harness.Rollout(v1alpha1.FailureHalt, harness.Wave("canary", f.Spokes[0]), harness.Wave("production", f.Spokes[1:]...))
}

func TestApproveLetsOneReleaseIntoAWave(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"), throughCanary(f))
	app.WaitReady()
	app.EditWave(1, func(w *v1alpha1.Wave) { w.Approval = true })
	app.Push(colour("blue"))
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WaveAwaitingApproval)
	f.Nave("approve", app.Name).Exits(1, "release 2", "the wave production (2 clusters)")

	revision := app.Push(colour("green"))
	wait := f.StartNave("wait", app.Name, "--revision", revision)
	app.WaitWaves(v1alpha1.WavePassed, v1alpha1.WaveAwaitingApproval)
	f.Nave("approve", app.Name, "--release", "2").Exits(1, "what waits is release 3")
	f.Nave("status", app.Name).OK("AwaitingApproval", "Held", "2 waiting")
	app.Object(f.Spokes[1], "ConfigMap", "settings").WantValue("data.colour", "red")

	f.Nave("approve", app.Name, "--release", "3").OK(revision[:7])
	wait().OK("production of Sync " + app.Name + ": Passed")
	app.Everywhere("ConfigMap", "settings").WantValue("data.colour", "green")
}

func TestApproveNowSkipsTheGatesForOneRelease(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"), throughCanary(f))
	app.WaitReady()
	app.EditWave(0, func(w *v1alpha1.Wave) { w.Soak.Duration = 24 * time.Hour })
	app.EditWave(1, func(w *v1alpha1.Wave) { w.Approval = true })
	app.Push(colour("blue"))
	app.WaitWaves(v1alpha1.WaveSoaking, v1alpha1.WavePending)
	// A cluster shows as Pending until its own status has caught up with the decision.
	app.Target(f.Spokes[1]).Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonWaitingForWave))
	f.Nave("status", app.Name, "--cluster", f.Spokes[1].Name).OK("Waiting", "gets "+app.Name+"-2 in its turn")

	f.Nave("approve", app.Name, "--now", "--yes").OK("Skip the soak of the wave canary", "Skip the approval of the wave production")
	f.Nave("wait", app.Name).OK()
	app.Everywhere("ConfigMap", "settings").WantValue("data.colour", "blue")
	app.Push(colour("green"))
	app.WaitWaves(v1alpha1.WaveSoaking, v1alpha1.WavePending)
}

func TestRollbackGoesBackAndForthByHand(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"))
	first, settings := app.WaitReady().Status.Revision, app.Everywhere("ConfigMap", "settings")
	f.Nave("rollback", app.Name).Exits(1, "nothing to return to")
	for _, value := range []string{"blue", "green"} {
		app.Push(colour(value))
		app.WaitReady()
	}

	f.Nave("rollback", app.Name, "--cluster", "spoke-2").OK("spoke-2: back to release 2")
	settings[1].WantValue("data.colour", "blue")
	settings[2].WantValue("data.colour", "green")
	f.Nave("rollback", app.Name, "--cluster", "spoke-2", "--retry").OK("Lifted")
	f.Nave("wait", app.Name).OK()

	f.Nave("suspend", app.Name, "--cluster", "spoke-3").OK()
	f.Nave("rollback", app.Name, "--reason", "too green").OK("spoke-1, spoke-2, spoke-3: back to release 2")
	settings.WantValue("data.colour", "blue")
	f.Nave("resume", app.Name, "--cluster", "spoke-3").OK()
	f.Nave("status", app.Name).OK("RolledBack", "0 (held back)", "too green")
	f.Nave("wait", app.Name, "--for", "synced").Exits(1, "rolled back", "too green")

	f.Nave("rollback", app.Name, "--to", first[:7]).OK("back to release 1", "This replaces")
	settings.WantValue("data.colour", "red")
	app.WaitInterventions(1)
	f.Nave("rollback", app.Name, "--retry").OK("Lifted")
	f.Nave("wait", app.Name).OK()
	settings.WantValue("data.colour", "green")
}

func TestRollbackMendsAHaltedCanaryWhileGitIsDown(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(harness.Files{"web.yaml": manifest.Deployment("web", "web:1")}, throughCanary(f))
	app.WaitReady()
	revision := app.Push(harness.Files{"web.yaml": manifest.Deployment("web", "broken:2") + "  progressDeadlineSeconds: 1\n"})
	f.Nave("wait", app.Name, "--revision", revision, "--for", "synced").Exits(1, "the wave canary has failed", "Deployment")

	if err := app.Source.Server.Stop(); err != nil {
		t.Fatal(err)
	}
	app.Source.Fetch()
	app.Source.Wait(harness.Not(v1alpha1.ConditionReady))
	f.Nave("rollback", app.Name).OK("spoke-1: back to release 1", "spoke-2, spoke-3: kept on release 1", "healthy on release 1")
	app.Everywhere("Deployment", "web").WantValue("spec.template.spec.containers[0].image", "web:1")
	f.Nave("approve", app.Name, "--now", "--yes").Exits(1, "--retry")
}
