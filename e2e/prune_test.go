package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestABrokenFileOrAMissingFolderPrunesNothing(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("app/a", "app/b", "app/c", "other/d"), harness.Path("app"))
	wantKept := mapsOn(app, spoke, "a", "b", "c").Remember()

	app.Push(harness.Files{"app/b.yaml": "kind: ConfigMap\n  metadata:\n name: b\n"}, "app/c.yaml")
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonRenderFailed, "b.yaml"))
	app.Push(nil, "app")
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonRenderFailed, "app"))
	app.Settle()
	wantKept()
}

func TestAFailedApplyHoldsThePruneAndARevertLeavesNoOrphan(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "old"))
	wantKept := mapsOn(app, spoke, "a", "old").Remember()

	app.Push(andFiles(mapFiles("added"), harness.Files{
		"bad.yaml": manifest.Join(
			manifest.ConfigMap("bad", "not a key", ""),
			// No request can even name these.
			manifest.ConfigMap("${vars.name:-a/b}"), manifest.ConfigMap("${vars.name:-}"),
		),
	}), "old.yaml")
	app.Wait(pruneHeld("could not be applied"))
	mapsOn(app, spoke, "added").WaitExists()

	app.Push(mapFiles("old"), "added.yaml", "bad.yaml")
	app.WaitReady()
	mapsOn(app, spoke, "added").WantAbsent()
	wantKept()
}

func TestAnEntryThatWasOnlyWrittenAheadDeletesNothing(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	spoke.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "theirs"}})
	wantKept := mapsOn(app, spoke, "theirs").Remember()

	app.Push(harness.Files{"theirs.yaml": manifest.ConfigMap("theirs", "not a key", "")})
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonInvalidManifest))
	app.Push(nil, "theirs.yaml")
	app.WaitReady()
	wantKept()
}

func TestPruningNeedsBothTheEntryAndTheMark(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "pruned", "unmarked"), func(s *v1alpha1.Sync) { s.Spec.Drift.Mode = v1alpha1.DriftReport })
	// As an operator does that copies its resource's metadata to what it creates.
	original := app.Object(spoke, "ConfigMap", "pruned").Get()
	spoke.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: app.Namespace, Name: "copy", Labels: original.GetLabels(), Annotations: original.GetAnnotations(),
	}})
	app.Object(spoke, "ConfigMap", "unmarked").Patch("kubectl-edit", `{metadata: {annotations: {nave.dev/owner: null}}}`)
	wantKept := mapsOn(app, spoke, "copy", "unmarked").Remember()

	app.Push(nil, "pruned.yaml", "unmarked.yaml")
	app.WaitReady()
	mapsOn(app, spoke, "pruned").WantAbsent()
	app.Remove()
	app.WaitGone()
	mapsOn(app, spoke, "a").WantAbsent()
	wantKept()
}

func TestANewVersionOrGroupOfAnObjectIsNotPruned(t *testing.T) {
	f := harness.Shared(t)
	group, namespace := f.NewName()+".example.com", f.NewName()
	event := func(apiVersion, subject string) string {
		return fmt.Sprintf(`{apiVersion: %s, kind: Event, metadata: {name: e}, %s: {kind: Pod, name: p, namespace: %s}}`, apiVersion, subject, namespace)
	}
	app, spoke := readyOnOneSpoke(f, harness.Files{
		"crd.yaml": withPrune("allow", gizmoCRD(group, "v1", "v1beta1")), "g.yaml": gizmo(group, "v1beta1"), "e.yaml": event("v1", "involvedObject"),
	}, func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = namespace })
	wantKept := harness.Objects{app.Object(spoke, "Gizmo."+group, "g"), app.Object(spoke, "Event", "e")}.Remember()

	app.Push(harness.Files{"g.yaml": gizmo(group, "v1"), "e.yaml": event("events.k8s.io/v1", "regarding")})
	app.WaitReady()
	wantKept()
}

func TestARefusedDeletionIsRetriedAndStopsNoOther(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, andFiles(mapFiles("a", "b"), harness.Files{
		"web.yaml": manifest.Deployment("web", "web:1"), "api.yaml": manifest.Deployment("api", "api:1"),
	}))
	lift := denyByPolicy(f, spoke, "DELETE", "deployments", fmt.Sprintf("request.namespace == %q", app.Namespace), "delete", "deployment", "web", "-n", app.Namespace)

	app.Push(nil, "web.yaml", "b.yaml")
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonPruneFailed, "web", "denied by the test"))
	mapsOn(app, spoke, "b").WantAbsent()
	lift()
	app.WaitReady()
	app.Object(spoke, "Deployment", "web").WantAbsent()
}

func TestATerminatingObjectIsShownAndRecreatedIfItReturns(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "slow"))
	slow := app.Object(spoke, "ConfigMap", "slow")
	slow.Patch("operator", `{metadata: {finalizers: [example.com/backup]}}`)
	uid := slow.UID()
	lingers := harness.Not(v1alpha1.ConditionReady).Because("", "slow", "example.com/backup")

	app.Push(nil, "slow.yaml")
	app.Wait(lingers)
	app.Push(mapFiles("slow"))
	app.Wait(lingers)
	slow.WantValue("metadata.finalizers[0]", "example.com/backup")

	slow.Patch("operator", `{metadata: {finalizers: null}}`)
	app.WaitReady()
	if slow.UID() == uid {
		t.Error("the object was not created again")
	}
}

func TestKeepInGitOrOnTheClusterReleasesInsteadOfDeleting(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, andFiles(mapFiles("a", "gone/by-hand", "gone/plain"), harness.Files{
		"gone/in-git.yaml": withPrune("keep", manifest.ConfigMap("in-git")), "last.yaml": withPrune("keep", manifest.ConfigMap("last")),
	}))
	kept := mapsOn(app, spoke, "by-hand", "in-git", "last")
	wantKept := kept.Remember()
	kept[0].Patch("kubectl-annotate", `{metadata: {annotations: {nave.dev/prune: keep}}}`)
	app.Target(spoke).WaitFor(func(target *v1alpha1.SyncTarget) error {
		if protected := target.Status.Protected; len(protected) != 1 || protected[0].Object.Name != "by-hand" {
			return fmt.Errorf("the protected objects are %v, want by-hand", protected)
		}
		return nil
	})

	app.Push(nil, "gone")
	app.WaitReady()
	app.WaitEvent("Released", "nave.dev/prune: keep")
	mapsOn(app, spoke, "plain").WantAbsent()
	app.Remove()
	app.WaitGone()
	wantKept()
	wantReleased(kept...)
}

func TestWithoutPruningNotEvenTheSyncsDeletionDeletes(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "b"), func(s *v1alpha1.Sync) { s.Spec.Prune.Enabled = new(false) })
	wantKept := mapsOn(app, spoke, "a", "b").Remember()

	app.Push(nil, "b.yaml")
	app.WaitReady()
	wantReleased(app.Object(spoke, "ConfigMap", "b"))
	app.Delete()
	app.WaitGone()
	wantReleased(app.Object(spoke, "ConfigMap", "a"))
	wantKept()
}

func TestADeletedInventoryIsWrittenAgainAndPruningGoesOn(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "b", "c"), func(s *v1alpha1.Sync) { s.Spec.Drift.Interval.Duration = time.Second })
	wantKept := mapsOn(app, spoke, "a").Remember()
	inventory := spoke.Object("Secret", harness.Namespace, app.Target(spoke).Inventories()[0].Name)
	inventory.Delete()
	inventory.WaitExists()
	app.WaitEvent("InventoryLost", "written again")

	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Drift.Interval.Duration = time.Hour })
	app.WaitReady()
	inventory.Delete()
	app.Push(nil, "b.yaml")
	app.WaitReady()
	mapsOn(app, spoke, "b").WantAbsent()
	wantKept()
}

func TestAnInventoryThatIsLostWithTheControllersMemoryDeletesNothing(t *testing.T) {
	f := harness.Exclusive(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "b", "c"))
	wantKept := mapsOn(app, spoke, "a", "b").Remember()
	suspendApp(app, true)
	spoke.Object("Secret", harness.Namespace, app.Target(spoke).Inventories()[0].Name).Delete()
	app.Push(nil, "b.yaml")
	app.SettlePlan()
	f.Controller.Restart()

	suspendApp(app, false)
	app.WaitReady()
	app.WaitEvent("InventoryLost", "adopted anew")
	app.Push(nil, "c.yaml")
	app.WaitReady()
	mapsOn(app, spoke, "c").WantAbsent()
	wantKept()
}

func TestAnUnreadableInventoryIsNotAnEmptyOne(t *testing.T) {
	f := harness.Exclusive(t) // It keeps every Sync on the spoke from deleting a Namespace.
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "b"))
	inventory := spoke.Object("Secret", harness.Namespace, app.Target(spoke).Inventories()[0].Name)
	intact := inventory.Value("data.inventory")
	inventory.Patch(harness.Manager, `{stringData: {inventory: damaged}}`)
	since := spoke.Mark()

	app.Push(mapFiles("c"), "b.yaml")
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonInventoryFailed, "cannot be read"))
	since().In(app.Namespace).Writes().WantNone(t)

	inventory.Patch(harness.Manager, fmt.Sprintf(`{data: {inventory: %q}}`, intact))
	app.WaitReady()
	mapsOn(app, spoke, "b").WantAbsent()
}

func TestAKindThatIsGoneOrHasANewVersionIsStillPruned(t *testing.T) {
	f := harness.Shared(t)
	spoke, gone, moved := f.Spokes[0], f.NewName()+".example.com", f.NewName()+".example.com"
	spoke.Apply(manifest.Join(gizmoCRD(gone, "v1"), gizmoCRD(moved, "v1", "v1beta1")))
	app, _ := readyOnOneSpoke(f, andFiles(mapFiles("a"), harness.Files{
		"gizmos.yaml": manifest.Join(gizmo(gone, "v1"), gizmo(moved, "v1beta1")),
	}))
	spoke.Apply(gizmoCRD(moved, "v1"))
	spoke.Kubectl("delete", "crd", "gizmos."+gone).OK()

	app.Push(nil, "gizmos.yaml")
	app.WaitReady()
	app.Object(spoke, "Gizmo."+moved, "g").WantAbsent()
}

func TestAnUnavailableAPIKeepsItsEntriesWhileOtherKindsArePruned(t *testing.T) {
	f := harness.Exclusive(t) // A broken API keeps every Namespace from going.
	spoke, group := f.Spokes[0], f.NewName()+".example.com"
	spoke.Apply(gizmoCRD(group, "v1"))
	app, _ := readyOnOneSpoke(f, andFiles(mapFiles("a", "b", "c"), harness.Files{"g.yaml": gizmo(group, "v1")}))
	api := spoke.Object("APIService", "", "v1."+group)
	api.Patch(harness.Manager, `{metadata: {labels: null}, spec: {service: {namespace: default, name: absent}}}`)
	api.WaitValue("status.conditions[0].reason", "ServiceNotFound")
	f.Controller.Restart() // Now it has to discover the kind.

	app.Push(nil, "g.yaml", "b.yaml")
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonPruneFailed, "Gizmo"))
	mapsOn(app, spoke, "b").WantAbsent()

	// The server registers the API anew. For a moment it has none, which Nave must not see.
	f.Controller.Stop()
	api.Delete()
	app.Object(spoke, "Gizmo."+group, "g").WaitExists()
	f.Controller.Start()
	app.WaitReady()
	app.Object(spoke, "Gizmo."+group, "g").WantAbsent()
}

func TestAnObjectWhoseKindIsNotServedIsPrunedOnceItIs(t *testing.T) {
	f := harness.Shared(t)
	spoke, group := f.Spokes[0], f.NewName()+".example.com"
	spoke.Apply(gizmoCRD(group, "v1"))
	app, _ := readyOnOneSpoke(f, andFiles(mapFiles("a"), harness.Files{"g.yaml": gizmo(group, "v1")}))
	spoke.Apply(strings.Replace(gizmoCRD(group, "v1"), "served: true", "served: false", 1))
	app.Object(spoke, "Gizmo."+group, "g").WaitGone()

	app.Push(nil, "g.yaml")
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonPruneFailed, "serves no version"))
	spoke.Apply(gizmoCRD(group, "v1"))
	app.WaitEvent("Pruned", "Gizmo")
	app.WaitReady()
}
