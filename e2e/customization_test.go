package e2e

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestEachClusterGetsItsOwnPath(t *testing.T) {
	f := harness.Exclusive(t)
	overlay := func(env string) string { return manifest.Kustomization("../base") + "nameSuffix: -" + env + "\n" }
	app := f.NewApp(harness.Files{
		"base/kustomization.yaml": manifest.Kustomization("settings.yaml"),
		"base/settings.yaml":      manifest.ConfigMap("settings"),
		"dev/kustomization.yaml":  overlay("dev"),
		"prod/kustomization.yaml": overlay("prod"),
	}, harness.Path("${cluster.labels.env}"))
	app.WaitReady()

	for i, want := range []string{"dev", "prod", "prod"} {
		for _, env := range []string{"dev", "prod"} {
			if got := app.Object(f.Spokes[i], "ConfigMap", "settings-"+env).Exists(); got != (env == want) {
				t.Errorf("%s is a %s cluster, and has the %s overlay: %t", f.Spokes[i].Name, want, env, got)
			}
		}
	}
	if n := app.Renders(); n != 2 {
		t.Errorf("two paths took %d renders", n)
	}

	since := f.Mark()
	app.Push(harness.Files{"dev/kustomization.yaml": overlay("dev") + "commonAnnotations: {tier: test}\n"})
	app.WaitReady()
	app.Object(f.Spokes[0], "ConfigMap", "settings-dev").WantValue("metadata.annotations.tier", "test")
	since().In(app.Namespace).Where(func(r harness.Request) bool { return r.Cluster != f.Spokes[0].Name }).WantNone(t)
	if n := app.Renders(); n != 3 {
		t.Errorf("a change to one overlay took %d renders", n-2)
	}
}

func TestVariablesAreResolvedPerClusterFromOneRender(t *testing.T) {
	f := harness.Exclusive(t)
	app := f.NewApp(harness.Files{
		"settings.yaml": manifest.ConfigMap("settings",
			"where", "${cluster.name} ${cluster.labels.env} ${cluster.vars.region}",
			"code", "${vars.code}",
			"default", "${vars.absent:-plain}",
			"script", "$${vars.code} ${HOME} $1",
		) + "immutable: ${vars.frozen:-false|bool}\n",
		"web.yaml": manifest.Deployment("web", "web:1") + "  revisionHistoryLimit: ${vars.history|int}\n",
	}, func(s *v1alpha1.Sync) { s.Spec.Vars = map[string]string{"code": "007", "history": "4"} })
	app.Wait(harness.Synced)

	for i, where := range []string{"spoke-1 dev region-1", "spoke-2 prod region-2", "spoke-3 prod region-3"} {
		app.Object(f.Spokes[i], "ConfigMap", "settings").WantValue("data.where", where)
	}
	settings := app.Everywhere("ConfigMap", "settings")
	settings.WantValue("data.code", "007")
	settings.WantValue("data.default", "plain")
	settings.WantValue("data.script", "${vars.code} ${HOME} $1")
	settings.WantValue("immutable", "false")
	app.Everywhere("Deployment", "web").WantValue("spec.revisionHistoryLimit", "4")
	if renders, bundles := app.Renders(), len(app.Bundles()); renders != 1 || bundles != 1 {
		t.Errorf("there were %d renders and %d Bundles, want one of each", renders, bundles)
	}
}

func TestUnsetVariableFailsOnlyItsCluster(t *testing.T) {
	f := harness.Shared(t)
	dev := f.Spokes[0]
	app := f.NewApp(mapFiles("old", "other"), func(s *v1alpha1.Sync) {
		s.Spec.Overrides = []v1alpha1.Override{{
			ClusterSelector: harness.Selector("env", "prod"),
			Customization:   v1alpha1.Customization{Vars: map[string]string{"colour": "gold"}},
		}}
	})
	app.WaitReady()

	app.Push(colour("${vars.colour}"), "old.yaml")
	for _, prod := range f.Spokes[1:] {
		app.Object(prod, "ConfigMap", "settings").WaitValue("data.colour", "gold")
		app.Object(prod, "ConfigMap", "old").WaitGone()
	}
	app.Settle()
	sync := app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonVariableFailed, "vars.colour"))
	if p := sync.Status.Problems; len(p) != 1 || p[0].Cluster != dev.Name {
		t.Errorf("the problems are %+v, want one for %s", p, dev.Name)
	}
	app.Object(dev, "ConfigMap", "old").Get()
	app.Object(dev, "ConfigMap", "settings").WantAbsent()

	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Vars = map[string]string{"colour": "grey"} })
	app.WaitReady()
	app.Object(dev, "ConfigMap", "settings").WantValue("data.colour", "grey")
}

func TestChangedClusterVariableUpdatesOnlyThatCluster(t *testing.T) {
	f := harness.Exclusive(t)
	moved := f.Spokes[1]
	app := f.NewApp(colour("${cluster.vars.region}"))
	app.WaitReady()
	since := f.Mark()

	moved.Edit(func(s *v1alpha1.SpokeCluster) { s.Spec.Vars["region"] = "elsewhere" })
	app.Object(moved, "ConfigMap", "settings").WaitValue("data.colour", "elsewhere")
	app.Settle()
	since().Writes().Where(func(r harness.Request) bool { return r.Cluster != moved.Name }).WantNone(t)
	if releases, renders := len(app.Releases()), app.Renders(); releases != 1 || renders != 1 {
		t.Errorf("there were %d releases and %d renders, want one of each", releases, renders)
	}
}

func TestPatchesImagesAndOverridesApplyInOrder(t *testing.T) {
	f := harness.Shared(t)
	history := func(n string) []v1alpha1.Patch {
		return []v1alpha1.Patch{{
			Target: &v1alpha1.Selector{Kind: "Deployment"},
			Patch:  "- {op: add, path: /spec/revisionHistoryLimit, value: " + n + "}",
		}}
	}
	app := f.NewApp(harness.Files{
		"usual/web.yaml":   manifest.Deployment("web", "web:1"),
		"special/web.yaml": manifest.Labelled(manifest.Deployment("web", "web:1"), "special", "yes"),
	}, harness.Path("usual"), func(s *v1alpha1.Sync) {
		s.Spec.Images = []v1alpha1.Image{{Name: "web", NewTag: "2"}}
		s.Spec.Patches = append(history("1"), v1alpha1.Patch{
			Patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {team: shop}}}",
		})
		s.Spec.Overrides = []v1alpha1.Override{
			{
				ClusterSelector: harness.Selector("env", "prod"),
				Customization:   v1alpha1.Customization{Patches: history("2"), Images: []v1alpha1.Image{{Name: "web", NewName: "mirror/web", NewTag: "3"}}},
			},
			{
				ClusterSelector: harness.Selector("name", "spoke-3"),
				Path:            "special",
				Customization:   v1alpha1.Customization{Patches: history("3")},
			},
		}
	})
	app.Wait(harness.Synced)

	for i, want := range []struct{ image, history, special string }{
		{"web:2", "1", ""},
		{"mirror/web:3", "2", ""},
		{"mirror/web:3", "3", "yes"},
	} {
		web := app.Object(f.Spokes[i], "Deployment", "web")
		web.WantValue("spec.template.spec.containers[0].image", want.image)
		web.WantValue("spec.revisionHistoryLimit", want.history)
		web.WantValue("metadata.labels.special", want.special)
		web.WantValue("metadata.annotations.team", "shop")
	}
}

func TestTargetNamespaceOverridesManifestsAndIsCreatedOnRequest(t *testing.T) {
	f := harness.Shared(t)
	spoke := f.Spokes[0]
	app := f.NewApp(harness.Files{"settings.yaml": manifest.In("default", manifest.ConfigMap("moved"))}, harness.Only(spoke), func(s *v1alpha1.Sync) {
		s.Spec.TargetNamespace, s.Spec.CreateNamespace = s.Name+"-${cluster.labels.env}", false
	})
	namespace := app.Name + "-dev"
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonApplyFailed, namespace, "not found"))
	spoke.Object("Namespace", "", namespace).WantAbsent()

	app.Edit(func(s *v1alpha1.Sync) { s.Spec.CreateNamespace = true })
	app.WaitReady()
	spoke.Object("ConfigMap", namespace, "moved").Get()
	spoke.Object("ConfigMap", "default", "moved").WantAbsent()
}

func TestObjectWithoutANamespaceGoesToDefault(t *testing.T) {
	f := harness.Shared(t)
	name := f.NewName()
	f.NewApp(harness.Files{"settings.yaml": manifest.ConfigMap(name)}, harness.AsWritten, harness.Only(f.Spokes[0])).WaitReady()
	f.Spokes[0].Object("ConfigMap", "default", name).Get()
}
