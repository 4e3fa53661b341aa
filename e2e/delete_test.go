package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

var deletionHeld = harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonRemovalHeld, "the Sync was deleted", "nave approve", "--orphan")

// appWithData has a ConfigMap, a claim and a ConfigMap that is to be kept.
func appWithData(f *harness.Fleet, changes ...func(*v1alpha1.Sync)) (_ *harness.App, plain, claim, kept harness.Object) {
	spoke := f.Spokes[0]
	app := f.NewApp(andFiles(mapFiles("a"), harness.Files{
		"data.yaml": prunableClaim("data"), "kept.yaml": withPrune("keep", manifest.ConfigMap("kept")),
	}), append(changes, harness.Only(spoke))...)
	app.Wait(harness.Synced)
	return app, app.Object(spoke, "ConfigMap", "a"), app.Object(spoke, "PersistentVolumeClaim", "data"), app.Object(spoke, "ConfigMap", "kept")
}

func TestDeletingASyncIsHeldAndHasAWayBack(t *testing.T) {
	f := harness.Shared(t)
	app, plain, claim, kept := appWithData(f)
	wantKept := harness.Objects{plain, claim, kept}.Remember()
	applied := app.Get()

	app.Delete()
	app.Wait(deletionHeld)
	app.WaitEvent(v1alpha1.ReasonRemovalHeld, "nave delete "+app.Name+" --orphan")
	plain.Patch("kubectl-edit", `{data: {key: edited}}`)
	plain.WaitValue("data.key", "value")

	f.Nave("delete", app.Name, "--orphan").Exits(1, "nothing was deleted")
	f.Nave("delete", app.Name, "--orphan", "--yes").OK("Deleted Sync")
	again := app.Source.NewApp(func(s *v1alpha1.Sync) { s.Name, s.Spec = applied.Name, applied.Spec })
	again.Wait(harness.Synced)
	wantKept()
	again.Push(nil, "a.yaml")
	plain.WaitGone()
}

func TestAnApprovedDeletionDeletesWhatItShowedButNoKeep(t *testing.T) {
	f := harness.Shared(t)
	app, plain, claim, kept := appWithData(f)
	app.Delete()
	approveHolds(f, app, "--yes").OK("(2 objects)", "/data: its kind holds data", "ConfigMap "+app.Namespace+"/a")
	app.WaitGone()
	harness.Objects{plain, claim}.WantAbsent()
	wantReleased(kept)
}

func TestAllowOnASyncCoversNeitherItsGuardedObjectsNorItsSelector(t *testing.T) {
	f := harness.Shared(t)
	app, plain, claim, kept := appWithData(f, unselectGrace(0), oneMayLeave, func(s *v1alpha1.Sync) {
		s.Annotations = map[string]string{v1alpha1.PruneAnnotation: "allow"}
	})
	wantKept := harness.Objects{plain}.Remember()
	app.Edit(harness.Selecting("name", "a-typo"))
	app.Wait(removalHeld)
	app.Settle()
	wantKept()

	app.Delete()
	app.WaitGone()
	plain.WantAbsent()
	wantReleased(claim, kept)
}

func TestNaveDeleteShowsWhatGoesAsksOnceAndFinishes(t *testing.T) {
	f := harness.Shared(t)
	app, plain, claim, kept := appWithData(f)
	wantKept := harness.Objects{plain, claim}.Remember()

	f.Nave("delete", app.Name).Exits(1, "PersistentVolumeClaim "+app.Namespace+"/data", "nothing was deleted")
	app.Settle()
	if sync := app.Wait(harness.Synced, harness.Not(v1alpha1.ConditionHeld)); sync.DeletionTimestamp != nil {
		t.Fatal("the Sync was deleted without a yes")
	}
	wantKept()

	f.Nave("delete", app.Name, "--yes").OK("(2 objects)", "Deleted Sync")
	f.Hub.Object("Sync", harness.Namespace, app.Name).WantAbsent()
	harness.Objects{plain, claim}.WantAbsent()
	wantReleased(kept)
}

func TestASyncWhoseDeletionIsHeldHandsOverToANewOne(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	wantKept := mapsOn(app, spoke, "a").Remember()
	applied := app.Get()
	app.Delete()
	app.Wait(deletionHeld)
	app.Target(spoke).Wait(deletionHeld)

	app.Source.NewApp(func(s *v1alpha1.Sync) { s.Spec = applied.Spec }).WaitReady()
	app.WaitGone()
	wantKept()
}

func TestAHeldDeletionRestsAfterAnObjectHasMoved(t *testing.T) {
	f := harness.Shared(t)
	from, to, spoke := siblingApps(f, mapFiles("from/x"))
	from.Push(mapFiles("to/x"), "from/x.yaml")
	from.WaitReady()
	to.WaitReady()

	from.Delete()
	from.Target(spoke).Wait(deletionHeld)
	from.Settle()
	before := from.Target(spoke).Get()
	from.Settle()
	if after := from.Target(spoke).Get(); after.Generation != before.Generation {
		t.Errorf("the order went from generation %d to %d:\n%s", before.Generation, after.Generation, cmp.Diff(before.Spec, after.Spec))
	}
}
