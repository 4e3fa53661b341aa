package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

var removalHeld = harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonRemovalHeld, "unselect.maxClusters", "nave approve")

func unselectGrace(grace time.Duration) func(*v1alpha1.Sync) {
	return func(s *v1alpha1.Sync) { s.Spec.Unselect.Grace = &metav1.Duration{Duration: grace} }
}

func oneMayLeave(s *v1alpha1.Sync) { s.Spec.Unselect.MaxClusters = new(int32(1)) }

func orphaning(s *v1alpha1.Sync) { s.Spec.DeletionPolicy = v1alpha1.DeletionOrphan }

func waitLeaving(app *harness.App, want int32) {
	app.Wait()
	app.WaitFor(func(s *v1alpha1.Sync) error {
		if got := s.Status.Clusters.Leaving; got != want {
			return fmt.Errorf("%d clusters are leaving, want %d", got, want)
		}
		return nil
	})
}

func TestAMistypedSelectorDeletesNothing(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(mapFiles("a"), harness.Selecting("env", "prod"), unselectGrace(0))
	app.WaitReady()
	wantKept := app.Everywhere("ConfigMap", "a")[1:].Remember()

	app.Edit(harness.Selecting("env", "prdo"))
	app.Wait(removalHeld, harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonNoClusters))
	app.Settle()
	app.Edit(harness.Selecting("not a key", "prod"))
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonInvalidSpec, "clusterSelector"))
	f.Hub.Kubectl("patch", "sync", app.Name, "-n", harness.Namespace, "--type=merge", "-p", `{"spec":{"clusterSelector":null}}`).Exits(1, "clusterSelector")

	app.Edit(harness.Selecting("env", "prod"))
	app.Wait(harness.Ready, harness.Not(v1alpha1.ConditionHeld))
	wantKept()
}

func TestAClusterIsEmptiedAfterItsGraceAndTheNextOnlyIfApproved(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(mapFiles("a"), harness.Only(f.Spokes...), oneMayLeave)
	app.WaitReady()
	a := app.Everywhere("ConfigMap", "a")
	wantAllKept, wantLastKept := a.Remember(), a[2:].Remember()

	app.Edit(harness.Only(f.Spokes[1:]...))
	waitLeaving(app, 1)
	app.Settle()
	wantAllKept()
	app.Edit(unselectGrace(time.Second))
	a[0].WaitGone()
	waitLeaving(app, 0)

	app.Edit(harness.Only(f.Spokes[2]))
	app.Target(f.Spokes[1]).Wait(removalHeld)
	app.Edit(harness.Selecting("name", "none"))
	app.Target(f.Spokes[2]).Wait(removalHeld)
	approveHolds(f, app, "--cluster", f.Spokes[1].Name, "--yes").OK()
	a[1].WaitGone()
	waitLeaving(app, 1)
	app.Settle()
	app.Wait(removalHeld)
	wantLastKept()
}

func TestAClusterThatChangesSyncsKeepsWhatBothWant(t *testing.T) {
	f := harness.Shared(t)
	dev, spoke := readyOnOneSpoke(f, mapFiles("dev/web", "dev/debug", "prod/web"), harness.Path("dev"), unselectGrace(0))
	wantKept := mapsOn(dev, spoke, "web").Remember()
	prod := dev.Source.NewApp(harness.Only(spoke), harness.Path("prod"), intoNamespaceOf(dev))
	prod.Wait(conflictsWith(dev))

	dev.Edit(harness.Selecting("name", "none"))
	dev.Target(spoke).Wait(removalHeld)
	shown := approveHolds(f, dev, "--yes").OK("(1 object)", "/debug")
	if strings.Contains(shown.Stdout, "/web") {
		t.Errorf("the object that moves is shown as deleted: %s", shown)
	}
	prod.WaitReady()
	mapsOn(dev, spoke, "debug").WaitGone()
	wantKept()
}

func TestOrphaningReleasesTheMarkAndTheInventory(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(mapFiles("a"), harness.Only(f.Spokes...), orphaning, unselectGrace(0))
	app.WaitReady()
	a := app.Everywhere("ConfigMap", "a")
	wantKept := a.Remember()

	app.Edit(harness.Only(f.Spokes[0]))
	wantReleased(a[1:]...)
	app.Delete()
	app.WaitGone()
	wantReleased(a...)
	wantKept()
	for _, spoke := range f.Spokes {
		if left := app.Target(spoke).Inventories(); len(left) > 0 {
			t.Errorf("%s still has an inventory", spoke.Name)
		}
	}
}

func TestAFailedWriteOfOneSyncTargetRemovesNothing(t *testing.T) {
	f := harness.Shared(t)
	app := f.NewApp(mapFiles("a"), harness.Only(f.Spokes[:2]...), unselectGrace(0))
	app.WaitReady()
	wantKept := app.Everywhere("ConfigMap", "a")[:2].Remember()
	target := app.Target(f.Spokes[0]).Get()
	lift := denyByPolicy(f, f.Hub, "UPDATE", "synctargets", fmt.Sprintf("request.name == %q", target.Name),
		"annotate", "synctarget", target.Name, "-n", harness.Namespace, "probe=1")

	app.Push(mapFiles("b"))
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonPlanFailed, "denied by the test"))
	mapsOn(app, f.Spokes[1], "b").WaitExists()
	lift()
	app.WaitReady()
	wantKept()
	if app.Target(f.Spokes[0]).Get().UID != target.UID {
		t.Error("the SyncTarget was replaced")
	}

	t.Log("However often the order to empty a cluster is refused, that cluster counts once against unselect.maxClusters.")
	lift = denyByPolicy(f, f.Hub, "UPDATE", "synctargets", fmt.Sprintf("request.name == %q && has(object.spec.remove)", target.Name),
		"patch", "synctarget", target.Name, "-n", harness.Namespace, "--type=merge", "-p", `{"spec":{"remove":"Delete"}}`)
	app.Edit(oneMayLeave)
	since := f.Hub.Mark()
	app.Edit(harness.Only(f.Spokes[1]))
	app.Wait(notReady(v1alpha1.ReasonPlanFailed, "denied by the test"))
	f.Eventually(func() error {
		refused := since().Where(func(r harness.Request) bool { return r.Name == target.Name && r.Code == http.StatusForbidden })
		if len(refused) < 3 {
			return fmt.Errorf("the order has been refused %d times", len(refused))
		}
		return nil
	})
	wantKept()
	lift()
	mapsOn(app, f.Spokes[0], "a", "b").WaitGone()
	waitLeaving(app, 0)
	if departures := app.WaitReady().Status.Departures; departures == nil || departures.Count != 1 {
		t.Errorf("the departures are %+v, want one", departures)
	}
}

func TestATeardownNeedsNoGitAndRemovesResourcesBeforeTheirOperator(t *testing.T) {
	f := harness.Shared(t)
	group, spoke := f.NewName()+".example.com", f.Spokes[0]
	app := f.NewApp(harness.Files{"all.yaml": manifest.Join(
		withPrune("allow", gizmoCRD(group, "v1")), withPrune("allow", gizmo(group, "v1")),
		manifest.Deployment("operator", "operator:1"), prunableClaim("data"),
		"apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: operator}\n",
	)}, harness.Only(spoke))
	app.Wait(harness.Synced)
	resource, claim := app.Object(spoke, "Gizmo."+group, "g"), app.Object(spoke, "PersistentVolumeClaim", "data")
	resource.Patch("operator", `{metadata: {finalizers: [example.com/operator]}}`)
	app.Settle() // The order of the deletions follows from what the watch has shown.
	operator := harness.Objects{
		app.Object(spoke, "Deployment", "operator"), app.Object(spoke, "Role", "operator"), spoke.Object("CustomResourceDefinition", "", "gizmos."+group),
	}
	wantOperatorKept, wantClaimKept := operator.Remember(), harness.Objects{claim}.Remember()
	f.Hub.Object("GitSource", harness.Namespace, app.Source.Name).Delete()

	app.Remove()
	app.Target(spoke).Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonRemoving))
	app.WaitEvent("Released", "PersistentVolumeClaim", "nave.dev/prune: allow")
	wantOperatorKept()
	resource.Patch("operator", `{metadata: {finalizers: null}}`)
	app.WaitGone()
	operator.WantAbsent()
	wantClaimKept()
	wantReleased(claim)
}

func TestTheRemovalOfASuspendedSyncWaitsAndSaysSo(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	wantKept := mapsOn(app, spoke, "a").Remember()
	suspendApp(app, true)

	app.Remove()
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRemoving, "suspended"))
	wantKept()
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = false })
	app.WaitGone()
	mapsOn(app, spoke, "a").WantAbsent()
}

func TestASuspendedSyncThatOrphansGoesWithoutAWrite(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a"), orphaning)
	inventory := app.Target(spoke).Inventories()[0].Name
	wantKept := mapsOn(app, spoke, "a").Remember()
	suspendApp(app, true)
	since := spoke.Mark()
	app.Delete()
	app.WaitGone()
	since().In(app.Namespace).Writes().WantNone(t)

	// Its marks have stayed, and the next Sync is told how to get past them.
	heir := f.NewApp(mapFiles("a"), harness.Only(spoke), intoNamespaceOf(app))
	heir.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonConflict, inventory))
	spoke.Object("Secret", harness.Namespace, inventory).Delete()
	heir.WaitReady()
	wantKept()
}

func TestASyncWhoseSpokeIsOutOfReachCanBeOrphaned(t *testing.T) {
	f := harness.Exclusive(t)
	f.Spokes[0].Dial()
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	wantKept := mapsOn(app, spoke, "a").Remember()
	f.Hub.Object("Secret", harness.Namespace, spoke.Name).Delete()
	spoke.Wait(harness.Not(v1alpha1.ConditionReady))

	app.Delete()
	app.Wait(deletionHeld)
	approveHolds(f, app, "--yes").OK("cannot be asked")
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRemoving, spoke.Name, "deletionPolicy: Orphan"))
	app.Edit(orphaning)
	app.WaitGone()
	wantKept()
}

func TestARebuiltClusterIsFilledAndPrunedOfNothing(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true})
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "b"))
	old, inventory := app.Object(spoke, "ConfigMap", "b").Get(), app.Target(spoke).Inventories()[0]

	// The new cluster has an object of an inventoried name, and even the old mark and inventory.
	spoke.Rebuild()
	spoke.Apply(manifest.Join(manifest.Namespace(app.Namespace), manifest.Namespace(harness.Namespace)))
	spoke.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "b", Labels: old.GetLabels(), Annotations: old.GetAnnotations()}})
	inventory.UID, inventory.ResourceVersion = "", ""
	spoke.Create(&inventory)
	wantKept := mapsOn(app, spoke, "b").Remember()
	app.Push(nil, "b.yaml")
	app.Wait()

	spoke.Join("--force").OK()
	mapsOn(app, spoke, "a").WaitExists()
	app.WaitReady()
	wantKept()

	twin := &v1alpha1.SpokeCluster{ObjectMeta: metav1.ObjectMeta{Name: "twin"}, Spec: spoke.Registration().Spec}
	f.Hub.Create(twin)
	f.Hub.Object("SpokeCluster", "", twin.Name).WaitValue(`status.conditions[?(@.type=="Ready")].reason`, v1alpha1.ReasonDuplicateCluster)
}
