package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local"
)

func markOfApp(app *harness.App) string { return "default/" + app.Key().String() }

func conflictsWith(owner *harness.App) harness.Condition {
	return harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonConflict, owner.Name)
}

func suspendApp(app *harness.App, suspend bool) {
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = suspend })
	app.SettlePlan()
}

// siblingApps deliver the folders from and to of one source into one namespace.
func siblingApps(f *harness.Fleet, files harness.Files) (from, to *harness.App, _ *harness.Cluster) {
	spoke := f.Spokes[0]
	from = f.NewApp(andFiles(mapFiles("from/a", "to/b"), files), harness.Only(spoke), harness.Path("from"))
	to = from.Source.NewApp(harness.Only(spoke), harness.Path("to"), intoNamespaceOf(from))
	from.Wait(harness.Synced)
	to.Wait(harness.Synced)
	return from, to, spoke
}

func TestAnObjectThatMovesBetweenSyncsKeepsItsUID(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"together", "giver first", "taker first"} {
		t.Run(order, func(t *testing.T) {
			f := harness.Shared(t)
			role := f.NewName()
			moving := manifest.Join(withPrune("allow", prunableClaim("x")), manifest.ConfigMap("x"),
				"apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: "+role+"}\n")
			from, to, spoke := siblingApps(f, andFiles(mapFiles("from/dropped"), harness.Files{"from/x.yaml": moving}))
			moved := harness.Objects{from.Object(spoke, "PersistentVolumeClaim", "x"), from.Object(spoke, "ConfigMap", "x"), spoke.Object("ClusterRole", "", role)}
			wantKept := moved.Remember()
			move := func() { from.Push(harness.Files{"to/x.yaml": moving}, "from/x.yaml", "from/dropped.yaml") }

			switch order {
			case "together":
				move()
			case "giver first":
				suspendApp(to, true)
				move()
				from.WaitReady()
				moved.WantValue(ownerMarkPath, markOfApp(from)+"/offered")
				suspendApp(to, false)
			case "taker first":
				suspendApp(from, true)
				move()
				to.Wait(conflictsWith(from))
				suspendApp(from, false)
			}
			from.WaitReady()
			to.Wait(harness.Synced)
			moved.WantValue(ownerMarkPath, markOfApp(to))
			mapsOn(from, spoke, "dropped").WantAbsent()
			wantKept()
		})
	}
}

func TestAMoveThatIsCalledOffLeavesNoOrphan(t *testing.T) {
	f := harness.Shared(t)
	from, to, spoke := siblingApps(f, mapFiles("from/back", "from/dropped"))
	wantKept := mapsOn(from, spoke, "back").Remember()
	suspendApp(to, true)
	from.Push(mapFiles("to/back", "to/dropped"), "from/back.yaml", "from/dropped.yaml")
	from.WaitReady()

	from.Push(nil, "to/dropped.yaml")
	mapsOn(from, spoke, "dropped").WaitGone()
	from.Push(mapFiles("from/back"), "to/back.yaml")
	from.WaitReady()
	mapsOn(from, spoke, "back").WantValue(ownerMarkPath, markOfApp(from))
	wantKept()
}

func TestAClusterThatLeavesKeepsWhatABrokenSiblingMayWant(t *testing.T) {
	f := harness.Shared(t)
	from, to, spoke := siblingApps(f, nil)
	wantKept := mapsOn(from, spoke, "a").Remember()
	from.Push(andFiles(mapFiles("to/a"), harness.Files{"to/broken.yaml": "a: [\n"}))
	from.WaitReady()
	from.Edit(unselectGrace(0))
	from.Edit(harness.Selecting("name", "none"))
	from.Target(spoke).Wait(removalHeld)
	if doubt := from.Target(spoke).Get().Spec.HoldPrune; !strings.Contains(doubt, to.Name) {
		t.Errorf("the order's doubt is %q, which does not name %s", doubt, to.Name)
	}

	from.Push(nil, "to/broken.yaml")
	to.WaitReady()
	waitLeaving(from, 0)
	wantKept()
}

func TestTwoSyncsCanSwapObjects(t *testing.T) {
	f := harness.Shared(t)
	from, to, spoke := siblingApps(f, nil)
	wantKept := mapsOn(from, spoke, "a", "b").Remember()
	from.Push(mapFiles("from/b", "to/a"), "from", "to")
	from.WaitReady()
	to.WaitReady()
	mapsOn(from, spoke, "a").WantValue(ownerMarkPath, markOfApp(to))
	mapsOn(from, spoke, "b").WantValue(ownerMarkPath, markOfApp(from))
	wantKept()
}

func TestASiblingThatCannotBeRenderedHoldsThePrune(t *testing.T) {
	f := harness.Exclusive(t)
	from, to, spoke := siblingApps(f, mapFiles("from/x", "from/dropped"))
	wantKept := mapsOn(from, spoke, "x").Remember()
	since := spoke.Mark()

	from.Push(andFiles(mapFiles("to/x", "from/added"), harness.Files{"to/broken.yaml": "a: [\n"}), "from/x.yaml", "from/dropped.yaml")
	from.Wait(pruneHeld(to.Name, "cannot be rendered"))
	mapsOn(from, spoke, "added").WaitExists()

	// The hold outlasts the SyncTarget that it was written in, and what the controller knew.
	f.Hub.Object("SyncTarget", harness.Namespace, from.Target(spoke).Get().Name).Delete()
	from.Target(spoke).Wait(pruneHeld(to.Name))
	if err := from.Source.Server.Stop(); err != nil {
		t.Fatal(err)
	}
	f.Controller.Restart()
	from.Settle()
	wantNoDeletions(t, since())

	if err := from.Source.Server.Restart(); err != nil {
		t.Fatal(err)
	}
	from.Push(nil, "to/broken.yaml")
	from.WaitReady()
	to.WaitReady()
	mapsOn(from, spoke, "dropped").WantAbsent()
	wantKept()
}

func TestASiblingsOlderTypoHoldsALaterPruneButNoApply(t *testing.T) {
	f := harness.Shared(t)
	from, to, spoke := siblingApps(f, mapFiles("from/x", "from/y"))
	from.Push(harness.Files{"to/broken.yaml": "a: [\n"})
	to.Wait(renderFailed("broken.yaml"))
	f.Nave("wait", from.Name, "--revision", from.Push(mapFiles("from/added"))).OK()

	// The file that cannot be read may be the object's new home.
	from.Push(nil, "from/x.yaml")
	from.Wait(pruneHeld(to.Name, "cannot be rendered"))
	mapsOn(from, spoke, "x").WaitExists()
}

func TestAnObjectIsLeftToASiblingWhoseSelectorIsMistyped(t *testing.T) {
	f := harness.Shared(t)
	from, to, spoke := siblingApps(f, mapFiles("from/x"))
	wantKept := mapsOn(from, spoke, "x").Remember()
	to.Edit(harness.Selecting("name", "spokke"))
	to.SettlePlan()

	from.Push(mapFiles("to/x"), "from/x.yaml")
	from.WaitReady()
	to.Edit(harness.Only(spoke))
	to.WaitReady()
	wantKept()
	to.Object(spoke, "ConfigMap", "x").WantValue(ownerMarkPath, markOfApp(to))
}

func TestTheFirstOwnerKeepsAnObjectUntilItIsRemoved(t *testing.T) {
	f := harness.Shared(t)
	first, spoke := readyOnOneSpoke(f, harness.Files{"x.yaml": manifest.ConfigMap("x", "from", "first")})
	x := first.Object(spoke, "ConfigMap", "x")
	wantKept, since := harness.Objects{x}.Remember(), spoke.Mark()
	rival := func() *harness.App {
		app := f.NewApp(harness.Files{"x.yaml": manifest.ConfigMap("x", "from", "second")}, harness.Only(spoke), intoNamespaceOf(first))
		app.Wait(conflictsWith(first))
		return app
	}

	loser := rival()
	loser.Remove()
	loser.WaitGone()
	second := rival()
	since().In(first.Namespace).Writes().WantNone(t)

	first.Remove()
	second.WaitReady()
	x.WantValue("data.from", "second")
	wantKept()
}

func TestAMarkWithoutAnEntryClaimsNothing(t *testing.T) {
	f := harness.Shared(t)
	from, to, spoke := siblingApps(f, nil)
	spoke.Apply(manifest.In(from.Namespace, manifest.Labelled(
		manifest.Annotated(manifest.ConfigMap("x"), v1alpha1.OwnerAnnotation, markOfApp(from)), v1alpha1.HubLabel, "default")))
	to.Push(mapFiles("to/x"))
	to.WaitReady()
	mapsOn(to, spoke, "x").WantValue(ownerMarkPath, markOfApp(to))
}

func TestOnlyAnIdenticalNamespaceIsShared(t *testing.T) {
	f := harness.Shared(t)
	name := f.NewName()
	text := withPrune("allow", manifest.Labelled(manifest.Namespace(name), "team", "shop"))
	owner, spoke := readyOnOneSpoke(f, harness.Files{"ns.yaml": text}, harness.AsWritten)
	namespace := spoke.Object("Namespace", "", name)
	wantKept := harness.Objects{namespace}.Remember()

	guest := f.NewApp(harness.Files{"ns.yaml": manifest.Labelled(text, "team", "blog")}, harness.Only(spoke), harness.AsWritten)
	guest.Wait(conflictsWith(owner))
	guest.Push(harness.Files{"ns.yaml": text})
	guest.WaitReady()
	guest.Remove()
	guest.WaitGone()
	namespace.WantValue(ownerMarkPath, markOfApp(owner))

	heir, _ := readyOnOneSpoke(f, harness.Files{"ns.yaml": text}, harness.AsWritten)
	owner.Remove()
	namespace.WaitValue(ownerMarkPath, markOfApp(heir))
	heir.WaitReady()
	wantKept()
}

func TestASecondHubReportsAConflictAndTakesNothing(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, harness.Files{
		"first/x.yaml": manifest.ConfigMap("x", "hub", "first"), "second/x.yaml": manifest.Join(manifest.ConfigMap("x", "hub", "second"), manifest.ConfigMap("own")),
	}, harness.Path("first"))
	x := app.Object(spoke, "ConfigMap", "x")
	version := x.Value("metadata.resourceVersion")

	hub := f.NewCluster(false)
	hub.Kubectl("apply", "--kustomize", filepath.Join(harness.Root, "config")).OK()
	hub.Kubectl("wait", "crd", "--all", "--for=condition=Established", "--timeout=2m").OK()
	controller, err := local.StartProcess(harness.Binary(t), []string{
		"run", "--kubeconfig", hub.KubeconfigPath(), "--hub-name=second", "--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address=0",
		"--webhook-bind-address=0",
	}, nil, filepath.Join(t.TempDir(), "nave.log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(controller.Kill)
	hub.Nave("join", spoke.Name, "--spoke-kubeconfig", spoke.KubeconfigPath()).OK()
	// The Sync has the same name as the first hub's, so only the hubs' names tell them apart.
	hub.Apply(fmt.Sprintf(`apiVersion: nave.dev/v1alpha1
kind: GitSource
metadata: {name: fleet, namespace: nave-system}
spec: {url: %q}
---
apiVersion: nave.dev/v1alpha1
kind: Sync
metadata: {name: %s, namespace: nave-system}
spec: {sourceRef: {name: fleet}, clusterSelector: {}, path: second, targetNamespace: %s}
`, app.Source.Repo.URL(), app.Name, app.Namespace))

	second := hub.Object("Sync", harness.Namespace, app.Name)
	second.WaitValue(`status.conditions[?(@.type=="Synced")].reason`, v1alpha1.ReasonConflict)
	mapsOn(app, spoke, "own").WantValue(hubLabelPath, "second")
	hub.Nave("delete", app.Name, "--yes").OK()
	second.WaitGone()
	mapsOn(app, spoke, "own").WantAbsent()
	x.WantValue("metadata.resourceVersion", version)
	app.WaitReady()
}
