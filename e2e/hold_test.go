package e2e

import (
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestAnEmptyRenderDeletesNothingUntilApproved(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("app/a"), harness.Path("app"))
	wantKept := mapsOn(app, spoke, "a").Remember()

	for _, files := range []harness.Files{{"app/README.md": "Moved."}, {"app/kustomization.yaml": manifest.Kustomization()}} {
		app.Push(files, "app")
		app.Wait(pruneHeld("the render is empty", "nave approve "+app.Name), harness.Not(v1alpha1.ConditionReady))
		wantKept()
	}
	approveHolds(f, app, "--yes").OK()
	app.Wait(harness.Ready, harness.Not(v1alpha1.ConditionHeld))
	mapsOn(app, spoke, "a").WantAbsent()
}

func TestAWrongPathThatReplacesEveryObjectDeletesNothing(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles(append(numberedNames("right/a", 6), numberedNames("wrong/b", 20)...)...), harness.Path("right"))
	wantKept := mapsOn(app, spoke, numberedNames("a", 6)...).Remember()

	app.Edit(harness.Path("wrong"))
	app.Wait(pruneHeld("more than 50% of the 6"))
	mapsOn(app, spoke, numberedNames("b", 20)...).WaitExists()
	// The wrong objects must not become the measure of what is a small prune.
	app.Push(mapFiles("wrong/c"))
	app.Wait(pruneHeld("more than 50% of the 6"))
	wantKept()

	app.Edit(harness.Path("right"))
	app.Wait(pruneHeld("and 20 more"))
	approveHolds(f, app, "--yes").OK()
	app.WaitReady()
	mapsOn(app, spoke, numberedNames("b", 20)...).WantAbsent()
	wantKept()
}

func TestAPruneWithinTheLimitIsNotHeld(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles(append(numberedNames("half/a", 2), "b", "last")...))
	for _, path := range []string{"half", "b.yaml"} {
		app.Push(nil, path)
		app.WaitReady()
	}
	mapsOn(app, spoke, "a1", "a2", "b").WantAbsent()

	app.Push(mapFiles(numberedNames("most/c", 6)...))
	app.Edit(anyShare)
	app.WaitReady()
	app.Push(nil, "most")
	app.WaitReady()
	mapsOn(app, spoke, numberedNames("c", 6)...).WantAbsent()
}

func TestLosingTheKustomizationHoldsThePrune(t *testing.T) {
	f := harness.Shared(t)
	kustomization := manifest.Kustomization("a.yaml") + "namePrefix: shop-\n"
	app, spoke := readyOnOneSpoke(f, andFiles(mapFiles("a"), harness.Files{"kustomization.yaml": kustomization}))
	wantKept := mapsOn(app, spoke, "shop-a").Remember()

	app.Push(harness.Files{"kustomization.yaml.orig": kustomization}, "kustomization.yaml")
	app.Wait(pruneHeld("no longer has a kustomization"))
	app.Push(harness.Files{"kustomization.yaml": kustomization})
	app.WaitReady()
	mapsOn(app, spoke, "a").WantAbsent()
	wantKept()
}

func TestAnApprovalLiftsExactlyWhatWasShown(t *testing.T) {
	f := harness.Shared(t)
	first, second := f.Spokes[0], f.Spokes[1]
	app := f.NewApp(harness.Files{
		"a.yaml": manifest.ConfigMap("a"), "x.yaml": prunableClaim("x"), "y.yaml": prunableClaim("y"), "z.yaml": prunableClaim("z"),
	}, harness.Only(first, second))
	app.Wait(harness.Synced)
	claim := func(spoke *harness.Cluster, name string) harness.Object {
		return app.Object(spoke, "PersistentVolumeClaim", name)
	}
	wantKept := harness.Objects{claim(first, "y"), claim(first, "z"), claim(second, "x"), claim(second, "y")}.Remember()

	app.Push(nil, "x.yaml")
	app.Target(first).Wait(pruneHeld())
	shown := app.Target(second).Wait(pruneHeld()).Status.Hold.ID
	approveHolds(f, app).Exits(1, shown, "PersistentVolumeClaim "+app.Namespace+"/x", "nothing was approved")
	approveHolds(f, app, "--cluster", first.Name, "--yes").OK()
	claim(first, "x").WaitGone()

	// The second cluster's hold is approved, and grows before the approval reaches it.
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = true })
	app.SettlePlan()
	approveHolds(f, app, "--hold", shown).OK()
	app.Push(nil, "y.yaml")
	app.SettlePlan()
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = false })
	app.Target(first).Wait(pruneHeld("/y"))
	app.Target(second).Wait(pruneHeld("and 1 more"))
	approveHolds(f, app, "--hold", shown).Exits(1, "not a current hold")
	app.Settle()
	wantKept()
}

func TestKindsThatHoldDataNeedAllow(t *testing.T) {
	f := harness.Shared(t)
	name := f.NewName()
	volume := "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: NAME}\n" +
		"spec: {storageClassName: none, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /data}}\n"
	spoke, files := f.Spokes[0], harness.Files{"a.yaml": manifest.In("default", manifest.ConfigMap(name))}
	files["gone/plain.yaml"] = manifest.In("default", manifest.ConfigMap(name+"-plain"))
	kinds := func(name string, annotate func(string) string) harness.Objects {
		files["gone/"+name+".yaml"] = manifest.Join(
			annotate(manifest.Namespace(name)), annotate(gizmoCRD(name+".example.com", "v1")),
			annotate(manifest.In("default", prunableClaim(name))), annotate(strings.Replace(volume, "NAME", name, 1)),
		)
		return harness.Objects{
			spoke.Object("Namespace", "", name), spoke.Object("CustomResourceDefinition", "", "gizmos."+name+".example.com"),
			spoke.Object("PersistentVolumeClaim", "default", name), spoke.Object("PersistentVolume", "", name),
		}
	}
	guarded := kinds(name, func(text string) string { return text })
	allowed := kinds(name+"-allowed", func(text string) string { return withPrune("allow", text) })
	app := f.NewApp(files, harness.Only(spoke), harness.AsWritten, anyShare)
	app.Wait(harness.Synced)
	wantKept := guarded.Remember()

	app.Push(nil, "gone")
	app.Wait(pruneHeld("and 3 more", "nave.dev/prune: allow"))
	allowed.WaitGone()
	spoke.Object("ConfigMap", "default", name+"-plain").WaitGone()
	wantKept()

	approveHolds(f, app, "--yes").OK()
	guarded.WaitGone()
}

func TestANamespaceOrCRDThatIsInUseOutlivesAllowAndApproval(t *testing.T) {
	f := harness.Shared(t)
	name, spoke := f.NewName(), f.Spokes[0]
	group, shelter, lent := name+".example.com", name+"-shelter", name+"-lent"
	app, _ := readyOnOneSpoke(f, harness.Files{
		"gone.yaml": manifest.Join(
			manifest.Namespace(name), withPrune("allow", gizmoCRD(group, "v1")), withPrune("allow", manifest.Namespace(lent)),
			manifest.Namespace(shelter), manifest.In(shelter, withPrune("keep", manifest.ConfigMap("kept"))),
		),
		"stays.yaml": manifest.In(name, gizmo(group, "v1")),
	}, harness.AsWritten, anyShare)
	readyOnOneSpoke(f, harness.Files{"a.yaml": manifest.In(lent, manifest.ConfigMap("guest"))}, harness.AsWritten)
	containers := harness.Objects{
		spoke.Object("Namespace", "", name), spoke.Object("Namespace", "", shelter), spoke.Object("Namespace", "", lent),
		spoke.Object("CustomResourceDefinition", "", "gizmos."+group),
	}
	wantKept := containers.Remember()

	app.Push(nil, "gone.yaml")
	app.Wait(pruneHeld())
	approveHolds(f, app, "--yes").OK()
	app.WaitReady()
	wantKept()
	wantReleased(containers...)
	app.WaitEvent("Released", "depend on it")
}

func TestANamespaceThatCannotBeReleasedStaysShelteredByItsClaim(t *testing.T) {
	f := harness.Shared(t)
	name, spoke := f.NewName(), f.Spokes[0]
	app := f.NewApp(harness.Files{
		"all.yaml": manifest.Join(withPrune("allow", manifest.Namespace(name)), manifest.In(name, prunableClaim("data"))),
	}, harness.AsWritten, harness.Only(spoke))
	app.Wait(harness.Synced) // Nothing binds the claim.
	both := harness.Objects{spoke.Object("Namespace", "", name), spoke.Object("PersistentVolumeClaim", name, "data")}
	wantKept := both.Remember()
	lift := denyByPolicy(f, spoke, "UPDATE", "namespaces", "object.metadata.name == '"+name+"'", "label", "namespace", name, "probe=x")

	app.Remove()
	app.Target(spoke).Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonPruneFailed, "denied by the test"))
	app.Settle()
	lift()
	app.WaitGone()
	wantKept()
	wantReleased(both...)
}

func TestAPermittedPruneIsNotHeldHalfway(t *testing.T) {
	f := harness.Shared(t)
	going := numberedNames("going/g", 6)
	app, spoke := readyOnOneSpoke(f, andFiles(mapFiles(append(numberedNames("s", 7), going...)...), harness.Files{
		"going/web.yaml": manifest.Deployment("web", "web:1"), "api.yaml": manifest.Deployment("api", "api:1"),
	}))
	web := app.Object(spoke, "Deployment", "web")
	web.Patch(harness.Manager, `{metadata: {finalizers: [example.com/slow]}}`)

	// 7 of 15 may go. The 6 that wait for the Deployment are more than half of the 8 that stay.
	app.Push(nil, "going")
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonProgressing, "Deployment"))
	web.Patch(harness.Manager, `{metadata: {finalizers: null}}`)
	app.WaitReady()
	mapsOn(app, spoke, numberedNames("g", 6)...).WantAbsent()
}

// adoptedNamespace delivers a Namespace that kustomize renames to one that exists.
func adoptedNamespace(f *harness.Fleet) (_ *harness.App, wantKept func()) {
	name := f.NewName()
	f.Spokes[0].Apply(manifest.Namespace(name))
	app, spoke := readyOnOneSpoke(f, andFiles(mapFiles("a"), harness.Files{"ns.yaml": withPrune("allow", manifest.Namespace("scratch"))}),
		func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = name })
	return app, harness.Objects{spoke.Object("Namespace", "", name)}.Remember()
}

func TestAnAdoptedNamespaceIsNotPrunedUnasked(t *testing.T) {
	f := harness.Shared(t)
	app, wantKept := adoptedNamespace(f)
	app.Push(nil, "ns.yaml")
	app.Wait(pruneHeld("Namespace " + app.Namespace))
	app.Remove()
	app.WaitGone()
	wantKept()
}

func TestAnAdoptedNamespaceStaysAdoptedWhenTheInventoryIsLost(t *testing.T) {
	f := harness.Shared(t)
	app, wantKept := adoptedNamespace(f)
	f.Spokes[0].Object("Secret", harness.Namespace, app.Target(f.Spokes[0]).Inventories()[0].Name).Delete()
	app.Settle()
	app.Remove()
	app.WaitGone()
	wantKept()
}
