package e2e

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

func awaitsDependency(reason string, words ...string) harness.Condition {
	return harness.Not(v1alpha1.ConditionReady).Because(reason, words...)
}

func TestADependencyHoldsOnlyTheClustersWhereItIsNotReady(t *testing.T) {
	f := harness.Shared(t)
	sick := f.Spokes[1]
	platform := newStaged(t, f, colour("red"))
	platform.Push(onTrial("blue"))
	platform.Wait()
	shop := stagedOf(t, f, f.NewApp(colour("red"), harness.DependsOn(platform.App)))
	shop.Wait(awaitsDependency(v1alpha1.ReasonDependencyNotReady, platform.Name), harness.Is(v1alpha1.ConditionReconciling))
	shop.restsAt("", "", "")

	platform.pass("blue", f.Spokes[0], f.Spokes[2])
	platform.fail("blue", sick)
	shop.restsAt("red", "", "red")
	shop.Wait(awaitsDependency(v1alpha1.ReasonDependencyNotReady, sick.Name, platform.Name))
	platform.pass("blue", sick)
	shop.WaitReady()

	// It gates new objects, and neither readiness nor repair.
	platform.fail("blue", sick)
	platform.Wait(harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy))
	shop.SettlePlan()
	shop.WaitReady()
	shop.Push(colour("green"))
	shop.settings(sick).Patch("kubectl-edit", "data: {colour: grey}")
	shop.restsAt("green", "red", "green")
	platform.pass("blue", sick)
	shop.WaitReady()
	shop.restsAt("green", "green", "green")
}

func TestADependencyOfTheSameSourceMustBeReadyAtTheSameCommit(t *testing.T) {
	f := harness.Shared(t)
	canary := f.Spokes[0]
	platform := newStaged(t, f, andFiles(overlay("platform", colour("red")), overlay("shop", colour("red"))),
		harness.Path("platform"), canaryFirst(f, v1alpha1.FailureHalt))
	shop := stagedOf(t, f, platform.Source.NewApp(harness.Path("shop"), harness.DependsOn(platform.App)))
	shop.WaitReady()

	// In production, the platform's objects stay healthy, but are those of the last commit.
	revision := shop.Push(andFiles(overlay("platform", onTrial("blue")), overlay("shop", colour("blue"))))
	shop.Wait(awaitsDependency(v1alpha1.ReasonDependencyNotReady, platform.Name, revision[:7]))
	platform.restsAt("blue", "red", "red")
	shop.restsAt("red", "red", "red")
	platform.pass("blue", canary, f.Spokes[2])
	shop.restsAt("blue", "red", "blue")
	platform.pass("blue", f.Spokes[1])
	shop.WaitReady()

	shop.Push(overlay("shop", colour("green")))
	shop.WaitReady()
	shop.restsAt("green", "green", "green")

	shop.Push(andFiles(overlay("shop", colour("white")), harness.Files{"platform/broken.yaml": "kind: ConfigMap\n  metadata: [\n"}))
	platform.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRenderFailed))
	shop.Wait(awaitsDependency(v1alpha1.ReasonDependencyNotReady, platform.Name))
	shop.restsAt("green", "green", "green")
	shop.Push(nil, "platform/broken.yaml")
	shop.WaitReady()
	shop.restsAt("white", "white", "white")
}

func TestAnObjectMovesBetweenADependencyAndItsDependant(t *testing.T) {
	f := harness.Shared(t)
	spoke := f.Spokes[0]
	platform, _ := readyOnOneSpoke(f, mapFiles("platform/a", "platform/moving", "shop/b"), harness.Path("platform"))
	shop := platform.Source.NewApp(harness.Only(spoke), harness.Path("shop"), intoNamespaceOf(platform), harness.DependsOn(platform))
	shop.WaitReady()
	moving := mapsOn(platform, spoke, "moving")
	wantKept := moving.Remember()

	// Either way, the giver and the taker must not wait for each other.
	for _, move := range []struct {
		from, to string
		taker    *harness.App
	}{{"platform", "shop", shop}, {"shop", "platform", platform}} {
		shop.Push(mapFiles(move.to+"/moving"), move.from+"/moving.yaml")
		platform.WaitReady()
		shop.WaitReady()
		waitOwner(move.taker, moving[0])
		wantKept()
	}
}

func TestADependencyThatCannotBeMetIsReported(t *testing.T) {
	f := harness.Shared(t)
	first, second := f.Spokes[0], f.Spokes[1]
	stalled, name := harness.Is(v1alpha1.ConditionStalled), f.NewName()
	shop := stagedOf(t, f, f.NewApp(colour("red"), harness.Only(first, second), func(s *v1alpha1.Sync) { s.Spec.DependsOn = []v1alpha1.Dependency{{Name: name}} }))
	shop.Wait(awaitsDependency(v1alpha1.ReasonDependencyMissing, name, "does not exist"), stalled)
	shop.restsAt("", "")

	platform := f.NewApp(colour("red"), harness.Only(first), func(s *v1alpha1.Sync) { s.Name = name })
	shop.Wait(awaitsDependency(v1alpha1.ReasonDependencyMissing, second.Name, name, "does not select"), stalled)
	shop.restsAt("red", "")
	platform.Edit(harness.Only(first, second))
	shop.WaitReady()

	platform.Edit(harness.DependsOn(platform))
	platform.Wait(awaitsDependency(v1alpha1.ReasonDependencyCycle, name+" -> "+name), stalled)
	platform.Edit(harness.DependsOn(shop.App))
	platform.Wait() // Otherwise the commit could reach the planner before the cycle does.
	shop.Push(colour("blue"))
	for _, app := range []*harness.App{shop.App, platform} {
		app.Wait(awaitsDependency(v1alpha1.ReasonDependencyCycle, shop.Name, name), stalled)
	}
	shop.restsAt("red", "red")

	platform.Remove()
	platform.WaitGone()
	platform.Everywhere("ConfigMap", "settings").WantAbsent()
	shop.Wait(awaitsDependency(v1alpha1.ReasonDependencyMissing, name, "does not exist"))
	shop.restsAt("red", "red")
}

func TestATenantMayDependOnNavesNamespaceButNotOnAnotherTenant(t *testing.T) {
	f := harness.Shared(t)
	team, rivals := newTenant(f), newTenant(f)
	platform := stagedOf(t, f, f.NewApp(colour("red"), harness.Only(team.spoke)))
	platform.Push(onTrial("blue"))
	platform.Wait()
	theirs := rivals.newApp(colour("red"))
	theirs.WaitReady()

	app := stagedOf(t, f, team.newApp(colour("red"), harness.DependsOn(theirs)))
	app.Wait(awaitsDependency(v1alpha1.ReasonInvalidSpec, "dependsOn[0].namespace"), harness.Is(v1alpha1.ConditionStalled))
	app.restsAt("")
	app.Source.Nave("diff", app.Name, "-n", team.name, "--source", app.Source.Name).Exits(2, "dependsOn[0].namespace")
	app.Edit(harness.DependsOn(platform.App))
	app.Wait(awaitsDependency(v1alpha1.ReasonDependencyNotReady, platform.Name))
	app.restsAt("")
	app.Source.Nave("diff", app.Name, "-n", team.name, "--source", app.Source.Name).Exits(1, "settings")
	platform.pass("blue", team.spoke)
	app.WaitReady()

	// A tenant that stays cannot keep an administrator from removing a Sync.
	platform.Remove()
	platform.WaitGone()
	app.Wait(awaitsDependency(v1alpha1.ReasonDependencyMissing, platform.Name))
	app.restsAt("red")
}

func TestADependencyIsRemovedAfterItsDependants(t *testing.T) {
	t.Parallel()
	for _, first := range []string{"dependency", "dependant"} {
		t.Run(first+" deleted first", func(t *testing.T) {
			f := harness.Shared(t)
			slow, spokes := f.Spokes[1], harness.Only(f.Spokes[:2]...)
			platform := newStaged(t, f, colour("red"), spokes)
			shop := newStaged(t, f, colour("red"), spokes, harness.DependsOn(platform.App))
			lingering := shop.settings(slow)
			lingering.Patch(harness.Manager, "metadata: {finalizers: [example.com/wait]}")

			if first == "dependency" {
				platform.Remove()
				platform.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRemoving, shop.Name))
				platform.restsAt("red", "red")
				shop.Remove()
			} else {
				shop.Remove()
				shop.waitColours("")
				platform.Remove()
			}
			platform.waitColours("")
			platform.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRemoving, slow.Name, shop.Name))
			platform.restsAt("", "red")

			lingering.Patch(harness.Manager, "metadata: {finalizers: null}")
			shop.WaitGone()
			platform.WaitGone()
			platform.settings(slow).WantAbsent()
		})
	}
}
