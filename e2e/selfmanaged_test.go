package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/chartserver"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

func selfManagedSample(t *testing.T) harness.Files {
	t.Helper()
	files, sample := harness.Files{}, os.DirFS(filepath.Join(harness.Root, "e2e", "testdata", "self-managed"))
	err := fs.WalkDir(sample, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(sample, path)
		files[path] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestAHubManagesItselfFromTheSample(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	spoke, files := f.NewCluster(false), selfManagedSample(t)
	source := f.NewRepo(gitserver.Options{}, files)
	files["hub/hub.yaml"] = strings.Replace(files["hub/hub.yaml"], "https://example.com/team/fleet.git", source.Repo.URL(), 1)
	source.Name = "fleet"
	source.Commit(files)

	hub, shop := bootstrap(f, spoke, source, files)
	settings := shop.Object(spoke, "ConfigMap", "settings")
	settings.WantValue("data.region", "eu-west")
	wantKept := harness.Objects{settings}.Remember()

	t.Log("A change in Git reaches a SpokeCluster, and one by hand is undone.")
	source.Push(harness.Files{"hub/clusters/eu-1.yaml": strings.Replace(files["hub/clusters/eu-1.yaml"], "eu-west", "eu-north", 1)})
	settings.WaitValue("data.region", "eu-north")
	shopSync := f.Hub.Object("Sync", harness.Namespace, "shop")
	shopSync.Patch("kubectl-edit", `{spec: {path: elsewhere}}`)
	shopSync.WaitValue("spec.path", "apps/shop")

	t.Log("A rollback deletes what its release has added, although the commit still declares that.")
	source.Push(harness.Files{"apps/shop/extra.yaml": manifest.ConfigMap("extra")})
	extra := shop.Object(spoke, "ConfigMap", "extra")
	extra.WaitExists()
	shop.WaitReady()
	f.Nave("rollback", "shop").OK()
	extra.WaitGone()
	source.Push(nil, "apps/shop/extra.yaml")
	shop.WaitReady()

	t.Log("Removing the file of a Sync, a SpokeCluster or the hub's own Sync is held.")
	source.Push(nil, "hub/syncs/shop.yaml", "hub/clusters/eu-1.yaml", "hub/hub.yaml")
	hub.Wait(pruneHeld("and 2 more"))
	shop.Settle()
	wantKept()
	source.Push(files)
	hub.WaitReady()

	t.Log("A Sync that is deleted by hand comes back and finds its objects, even while the hub's folder is broken.")
	source.Push(harness.Files{"hub/broken.yaml": "a: [\n"})
	hub.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonRenderFailed))
	uid := shopSync.UID()
	shop.Delete()
	shop.WaitFor(func(s *v1alpha1.Sync) error {
		if s.UID == uid {
			return errors.New("it has not been created again")
		}
		return nil
	})
	shop.WaitReady()
	wantKept()
	source.Push(nil, "hub/broken.yaml")
	hub.WaitReady()

	t.Log("An object moves to a Sync that the same commit declares, even if that is created late.")
	f.Nave("suspend", "hub", "-n", harness.Namespace).OK()
	hub.Target(f.Hub).WaitSuspended()
	hub.SettlePlan()
	source.Push(andFiles(mapFiles("apps/shop/other"), harness.Files{
		"hub/syncs/blog.yaml":     strings.NewReplacer("name: shop", "name: blog", "apps/shop", "apps/blog").Replace(files["hub/syncs/shop.yaml"]),
		"apps/blog/settings.yaml": files["apps/shop/settings.yaml"],
	}), "apps/shop/settings.yaml")
	shop.WaitReady()
	f.Nave("resume", "hub", "-n", harness.Namespace).OK()
	source.App("blog").WaitReady()
	wantKept()

	t.Log("An approval deletes a Sync, and another its objects.")
	source.Push(nil, "hub/syncs/blog.yaml")
	hub.Wait(pruneHeld("Sync nave-system/blog"))
	approveHolds(f, hub, "--yes").OK()
	blog := source.App("blog")
	blog.Wait(deletionHeld)
	wantKept()
	approveHolds(f, blog, "--yes").OK("ConfigMap shop-prod/settings")
	settings.WaitGone()
	hub.Wait(harness.Ready, harness.Not(v1alpha1.ConditionHeld))
}

func TestASyncIsPlannedOnlyWithTheSpecThatItsCommitGivesIt(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	spoke, files := f.NewCluster(false), selfManagedSample(t)
	source := f.NewRepo(gitserver.Options{}, files)
	files["hub/hub.yaml"] = strings.Replace(files["hub/hub.yaml"], "https://example.com/team/fleet.git", source.Repo.URL(), 1)
	source.Name = "fleet"
	// Each version has a part in the spec, and one in a manifest.
	shopSync := files["hub/syncs/shop.yaml"]
	version := func(n string) harness.Files {
		return harness.Files{
			"hub/syncs/shop.yaml":     shopSync + "  vars: {version: v" + n + "}\n",
			"apps/shop/settings.yaml": manifest.ConfigMap("settings", "versions", "${vars.version} v"+n),
		}
	}
	source.Commit(andFiles(files, version("1")))
	hub, shop := bootstrap(f, spoke, source, files)
	settings := shop.Object(spoke, "ConfigMap", "settings")

	f.Nave("wait", "shop", "--revision", source.Push(version("2"))).OK()
	settings.WantValue("data.versions", "v2 v2")
	if releases := shop.Releases(); len(releases) != 2 {
		t.Errorf("two commits have made %d releases", len(releases))
	}

	t.Log("While the spec has not come, neither do the files.")
	f.Nave("suspend", "hub").OK()
	hub.Target(f.Hub).WaitSuspended()
	hub.SettlePlan()
	revision := source.Push(version("3"))
	shop.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonSpecPending, "Sync hub", revision[:7]))
	settings.WantValue("data.versions", "v2 v2")
	f.Nave("resume", "hub").OK()
	f.Nave("wait", "shop", "--revision", revision).OK()
	settings.WantValue("data.versions", "v3 v3")

	t.Log("A typo beside a changed spec stops both halves.")
	typo := andFiles(version("4"), harness.Files{"hub/broken.yaml": "a: [\n"})
	source.Draft(typo)
	source.Nave("diff", "shop").Exits(2, "the spec that", "broken.yaml")
	revision = source.Push(typo)
	f.Nave("wait", "shop", "--revision", revision).Exits(1, v1alpha1.ReasonSpecUnknown, "broken.yaml")
	settings.WantValue("data.versions", "v3 v3")
	f.Nave("wait", "shop", "--revision", source.Push(nil, "hub/broken.yaml")).OK()
	if releases := shop.Releases(); len(releases) != 4 {
		t.Errorf("four versions have made %d releases", len(releases))
	}

	t.Log("A commit that changes only the spec is not delivered while the clusters have the old one.")
	specOnly := func(n string) harness.Files {
		return harness.Files{"hub/syncs/shop.yaml": version(n)["hub/syncs/shop.yaml"]}
	}
	f.Nave("wait", "shop", "--revision", source.Push(specOnly("5"))).OK()
	settings.WantValue("data.versions", "v5 v4")
	f.Nave("suspend", "hub").OK()
	hub.Target(f.Hub).WaitSuspended()
	hub.SettlePlan()
	revision = source.Push(specOnly("6"))
	shop.Wait()
	f.Nave("wait", "shop", "--revision", revision, "--timeout", "2s").Exits(2)
	settings.WantValue("data.versions", "v5 v4")
	f.Nave("resume", "hub").OK()
	f.Nave("wait", "shop", "--revision", revision).OK()
	settings.WantValue("data.versions", "v6 v4")

	t.Log("A chart's version in the spec comes together with the values file for it.")
	charts := chartserver.StartRepository(chartserver.Options{})
	defer charts.Close()
	f.Expose(charts.URL())
	cartSync := strings.ReplaceAll(strings.Replace(shopSync, "name: shop", "name: cart", 1), "apps/shop", "apps/cart")
	for i, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		if _, err := charts.Publish(smallChart("cart", version, "")); err != nil {
			t.Fatal(err)
		}
		revision = source.Push(harness.Files{
			"hub/syncs/cart.yaml": cartSync + fmt.Sprintf("  helm: {chart: {url: %q, name: cart, version: %s}, valuesFiles: [values.yaml]}\n",
				charts.URL(), version),
			"apps/cart/values.yaml": "colour: for-" + version + "\n",
		})
		f.Nave("wait", "--revision", revision).OK()
		shop.Object(spoke, "ConfigMap", "cart").WantValue("data.seen", version+" for-"+version)
		if releases := source.App("cart").Releases(); len(releases) != i+1 {
			t.Errorf("%d commits have made %d releases", i+1, len(releases))
		}
	}

	t.Log("A commit is not delivered until a Sync without a source has what the commit's spec names.")
	bare := func(version string) string {
		spec := strings.NewReplacer("  sourceRef: {name: fleet}\n", "", "  path: apps/shop\n", "", "name: shop", "name: bare").Replace(shopSync)
		return source.Push(harness.Files{
			"hub/syncs/bare.yaml": spec + fmt.Sprintf("  helm: {chart: {url: %q, name: bare, version: %q}}\n", charts.URL(), version),
		})
	}
	for _, version := range []string{"1.0.0", "1.1.0"} {
		if _, err := charts.Publish(smallChart("bare", version, "")); err != nil {
			t.Fatal(err)
		}
		// Each range is new, and admits a version that the last look has seen.
		f.Nave("wait", "--revision", bare("<="+version)).OK("Sync bare")
		shop.Object(spoke, "ConfigMap", "bare").WantValue("data.seen", version+" red")
	}
	f.Nave("wait", "--revision", bare("9.0.0")).Exits(1, "Sync bare", "no version 9.0.0")
}

// bootstrap runs the manual's commands for a hub that manages itself, and waits for the sample's two Syncs.
func bootstrap(f *harness.Fleet, spoke *harness.Cluster, source *harness.Source, files harness.Files) (hub, shop *harness.App) {
	f.Nave("join", "hub", "--local", "--label", "role=hub").OK()
	f.Nave("join", "eu-1", "--spoke-kubeconfig", spoke.KubeconfigPath()).OK()
	f.Hub.Apply(files["hub/hub.yaml"])
	hub, shop = source.App("hub"), source.App("shop")
	shop.Namespace = "shop-prod"
	hub.WaitReady()
	shop.WaitReady()
	return hub, shop
}

// It asks of a provider all that the suite does, and so tries a new one with a single cluster.
func TestOneClusterIsHubAndSpokeThroughOutages(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{HubWorkloads: true})
	f.Nave("join", f.Hub.Name, "--local", "--label=name="+f.Hub.Name).OK()
	app := f.NewApp(webImage("web:1", ""), harness.Only(f.Hub))
	app.WaitReady()
	web := app.Object(f.Hub, "Deployment", "web")
	for i, disturb := range []func(){
		func() { f.Controller.Restart() },
		func() { f.Controller.Kill(); f.Controller.Start() },
		func() { f.Hub.Freeze(); f.Hub.Thaw() },
		func() { f.Hub.Stop(); f.Hub.Restart() },
	} {
		disturb()
		since, image := f.Hub.Mark(), fmt.Sprint("web:", i+2)
		app.Push(webImage(image, ""))
		app.WaitReady()
		web.WantValue(webImagePath, image)
		if len(since().Where(f.Controller.Sent).Writes()) == 0 {
			t.Errorf("after disturbance %d, the audit log has no write by the controller", i)
		}
	}
	app.Push(webImage("broken:1", hastyWeb))
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnhealthy, "Deployment", "web"))
}
