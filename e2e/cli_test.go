package e2e

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestWaitReturnsOnceTheRevisionIsDelivered(t *testing.T) {
	f := harness.Exclusive(t) // Another test's prune would have the commit fetched too early.
	app := f.NewApp(colour("red"))
	f.Nave("wait", app.Name).OK()

	revision := app.Source.Commit(colour("blue"))
	f.Nave("wait", app.Name, "--revision", revision, "--timeout", "1s").Exits(2)
	wait := f.StartNave("wait", app.Name, "--revision", revision)
	app.Source.Fetch()
	wait().OK(revision[:7])
	app.Everywhere("ConfigMap", "settings").WantValue("data.colour", "blue")
}

func TestWaitAfterAPushJudgesThatPush(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"))
	app.WaitReady()

	revision := app.Source.Commit(harness.Files{"broken.yaml": "a: [\n"})
	f.Nave("wait", app.Name).Exits(1, revision[:7], v1alpha1.ReasonRenderFailed)
}

func TestWaitTellsAnOvertakenCommitFromOneThatWasPushedAgain(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"), harness.Only(f.Spokes[0]))
	good := app.WaitReady().Status.Revision
	app.Push(colour("blue"))
	app.WaitReady()
	f.Nave("wait", app.Name, "--revision", good).OK("has moved past")

	app.Source.Git("push", "--force", "origin", good+":refs/heads/main")
	f.Nave("wait", app.Name, "--revision", good).OK()
	app.Object(f.Spokes[0], "ConfigMap", "settings").WantValue("data.colour", "red")
}

func TestReconcileReportsItsOwnRetry(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(harness.Files{"a.yaml": manifest.ConfigMap("a", "k", "1") + "immutable: true\n"}, harness.Only(f.Spokes[0]))
	app.WaitReady()
	since := f.Mark()
	app.Push(harness.Files{"a.yaml": manifest.ConfigMap("a", "k", "2") + "immutable: true\n"})
	app.Wait(harness.Is(v1alpha1.ConditionStalled).Because(v1alpha1.ReasonInvalidManifest))

	before := len(since().In(app.Namespace).Writes())
	f.Nave("reconcile", app.Name).Exits(1, "immutable")
	if after := since().In(app.Namespace).Writes(); len(after) == before {
		t.Errorf("the command returned before a retry; the writes are:\n%s", after)
	}
}

func TestKubectlShowsEachKindWithItsColumns(t *testing.T) {
	f := harness.Shared(t)
	spoke := f.Spokes[0]
	app := f.NewApp(colour("red"), harness.Only(spoke))
	revision := app.WaitReady().Status.Revision
	app.Source.Wait(harness.Ready) // The Sync gets a commit before the GitSource's status does.
	get := func(kind, name string) harness.Result {
		return f.Hub.Kubectl("get", kind, name, "-n", harness.Namespace, "-o", "wide")
	}
	get("gitsource", app.Source.Name).OK("URL", app.Source.Repo.URL(), "True", revision)
	get("spoke", spoke.Name).OK("VERSION", "v1.", "True")
	get("sync", app.Name).OK("CLUSTERS", "True", "applied and healthy", revision)
	get("syncrelease", app.Releases()[0].Name).OK("SUBJECT", revision)
	get("synctarget", app.Targets()[0].Name).OK("CLUSTER", " "+spoke.Name+" ", "1 object applied")
	get("bundle", app.Bundles()[0].Name).OK("OBJECTS", " "+app.Name+" ")
	f.Hub.Kubectl("get", "nave", "-n", harness.Namespace, "-l", v1alpha1.SyncLabel+"="+app.Name).OK("bundle.nave.dev/", "syncrelease.nave.dev/", "synctarget.nave.dev/")
}

func TestWaitFailsAtOnceOnABrokenCommit(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(colour("red"), harness.Only(f.Spokes[0]))
	app.WaitReady()
	revision := app.Push(harness.Files{"typo.yaml": "knid: ConfigMap\n"})
	f.Nave("wait", app.Name, "--revision", revision).Exits(1, "typo.yaml")
}

func TestWaitForSyncedDoesNotWaitForHealth(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(harness.Files{"web.yaml": manifest.Deployment("web", "broken:1")}, harness.Only(f.Spokes[0]))
	f.Nave("wait", app.Name, "--for", "synced").OK()
	f.Nave("wait", app.Name, "--timeout", "3s").Exits(2)
}

func TestReconcileFetchesAndPlansBeforeItReturns(t *testing.T) {
	harness.LocalOnly(t, "through a tunnel, a stopped Git server closes connections rather than refuse them")
	f := harness.Shared(t)
	app := f.NewApp(colour("red"))
	app.WaitReady()

	revision := app.Source.Commit(colour("blue"))
	f.Nave("reconcile", app.Name).OK(revision[:7])
	if got := app.Get().Status.Revision; got != revision {
		t.Errorf("the Sync is at %s, want %s", got, revision)
	}
	app.Everywhere("ConfigMap", "settings").WaitValue("data.colour", "blue")
	f.Nave("reconcile", "cluster", f.Spokes[0].Name).OK()

	if err := app.Source.Server.Stop(); err != nil {
		t.Fatal(err)
	}
	f.Nave("reconcile", "source", app.Source.Name).Exits(1, "connection refused")
}

func TestStatusShowsWhatTheControllerFound(t *testing.T) {
	f := harness.Shared(t)
	spoke := f.Spokes[1]
	app := f.NewApp(colour("red"), driftMode(v1alpha1.DriftReport))
	app.WaitReady()
	f.Nave("status").OK(app.Name, app.Source.Name, app.Source.Revision[:7], "3/3 ready", "spoke-1", "spoke-2", "spoke-3")

	app.Object(spoke, "ConfigMap", "settings").Patch("kubectl-edit", "data: {colour: green}")
	app.Wait(harness.Is(v1alpha1.ConditionDrifted))
	f.Nave("status", app.Name).OK("Drifted", ".data.colour by kubectl-edit")
	var report struct {
		Targets []struct{ Cluster, State string }
	}
	f.Nave("status", app.Name, "--cluster", spoke.Name, "-o", "json").OK().JSON(&report)
	if got := report.Targets; len(got) != 1 || got[0].Cluster != spoke.Name || got[0].State != "Drifted" {
		t.Errorf("the targets are %+v, want %s as Drifted", got, spoke.Name)
	}
	f.Hub.Kubectl("get", "nave", "-n", harness.Namespace).OK("sync.nave.dev/"+app.Name, "READY", "CLUSTERS")
}

func TestJoinedClusterReceivesItsSyncsAndSurvivesARenewal(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	spoke := f.NewCluster(false)
	app := f.NewApp(colour("${cluster.vars.colour}"), harness.Selecting("env", "edge"))
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonNoClusters))

	spoke.Join("--label", "env=edge", "--var", "colour=teal").OK()
	status := spoke.Registration().Status
	if id := spoke.Object("Namespace", "", "kube-system").UID(); status.ID != string(id) || status.KubernetesVersion == "" {
		t.Errorf("the status is %+v, want the ID %s and a version", status, id)
	}
	app.WaitReady()
	settings := app.Object(spoke, "ConfigMap", "settings")
	settings.WantValue("data.colour", "teal")

	spoke.Join().OK()
	settings.Patch("kubectl-edit", "data: {colour: green}")
	settings.WaitValue("data.colour", "teal")
}
