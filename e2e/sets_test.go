package e2e

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func folder(app string) harness.Files {
	return harness.Files{"apps/" + app + "/a.yaml": manifest.ConfigMap(app)}
}

func folders(apps ...string) harness.Files {
	all := harness.Files{}
	for _, app := range apps {
		maps.Copy(all, folder(app))
	}
	return all
}

func setOn(spokes ...*harness.Cluster) func(*v1alpha1.SyncSet) {
	return func(set *v1alpha1.SyncSet) {
		var sync v1alpha1.Sync
		harness.Only(spokes...)(&sync)
		set.Spec.Template.Spec.ClusterSelector = sync.Spec.ClusterSelector
	}
}

func goingUnasked(set *v1alpha1.SyncSet) {
	set.Spec.Template.Metadata.Annotations = map[string]string{v1alpha1.PruneAnnotation: v1alpha1.PruneAllow}
}

func unlistedAndHeld(words ...string) harness.Condition {
	return harness.Is(v1alpha1.ConditionStalled).Because(v1alpha1.ReasonRemovalHeld, append(words, "no longer lists")...)
}

// waitAnyCommit is App.Wait for a Sync that need not have come to the last commit.
func waitAnyCommit(app *harness.App, condition harness.Condition) {
	elsewhere := *app.Source
	elsewhere.Revision = ""
	lagging := *app
	lagging.Source = &elsewhere
	lagging.Wait(condition)
}

func TestAFolderIsAnApp(t *testing.T) {
	f := harness.Shared(t)
	source := f.NewSource(folders("shop", "mail", "wiki"))
	set := source.NewSet()
	wait := func() harness.Result {
		return f.Nave("wait", set.Name, "--revision", source.Revision, "--timeout", "80s")
	}
	wait().OK(set.Name + "-shop")
	set.App("shop").Everywhere("ConfigMap", "shop", "mail", "wiki").WantValue("metadata.namespace", set.Name)

	t.Log("A new folder shows in the diff, and is there when the wait ends.")
	source.Draft(folder("blog"))
	source.Nave("diff").Exits(1, set.Name+"-blog", "ConfigMap "+set.Name+"/blog")
	source.Push(nil)
	wait().OK(set.Name + "-blog")
	set.App("blog").Everywhere("ConfigMap", "blog").WantValue("metadata.name", "blog")

	t.Log("Two folders are renamed at once. Their objects move, and nobody is asked.")
	wantKept := set.App("shop").Everywhere("ConfigMap", "shop", "mail").Remember()
	source.Git("mv", "apps/shop", "apps/store")
	source.Git("mv", "apps/mail", "apps/post")
	if diff := source.Nave("diff").Exits(1, set.Name+"-store"); strings.Contains(diff.Stdout, "held") {
		t.Errorf("the preview of a rename holds something: %s", diff)
	}
	source.Push(nil)
	wait().OK()
	set.App("shop").WaitGone()
	set.App("store").Everywhere("ConfigMap", "shop").WantValue(`metadata.annotations.nave\.dev/owner`, "default/nave-system/"+set.Name+"-store")
	wantKept()

	t.Log("An object moves to a new folder.")
	source.Push(harness.Files{"apps/wiki/b.yaml": manifest.ConfigMap("search"), "apps/wiki/c.yaml": manifest.ConfigMap("more")})
	wait().OK()
	wantKept = set.App("wiki").Everywhere("ConfigMap", "search").Remember()
	source.Push(harness.Files{"apps/search/b.yaml": manifest.ConfigMap("search")}, "apps/wiki/b.yaml")
	wait().OK()
	wantKept()

	t.Log("A folder that goes is held, and one that returns has lost nothing.")
	blog := set.App("blog")
	uid, wantKept := blog.Get().UID, blog.Everywhere("ConfigMap", "blog").Remember()
	source.Draft(nil, "apps/blog/a.yaml")
	source.Nave("diff").Exits(1, "held", "no longer lists")
	source.Push(nil)
	wait().Exits(1, "no longer lists", "nave approve "+blog.Name)
	source.Push(folder("blog"))
	if blog.WaitReady().UID != uid {
		t.Error("the Sync was replaced")
	}
	wantKept()

	t.Log("An approval removes it.")
	source.Push(nil, "apps/blog/a.yaml")
	blog.WaitFor(func(s *v1alpha1.Sync) error {
		if int(s.Status.Clusters.Held) < len(f.Spokes) {
			return fmt.Errorf("it is held on %d clusters", s.Status.Clusters.Held)
		}
		return nil
	})
	f.Nave("status").OK("no longer listed: " + blog.Name)
	f.Nave("approve", blog.Name, "--yes").OK()
	blog.WaitGone()
	blog.Everywhere("ConfigMap", "blog").WantAbsent()
}

func TestASyncSetInDoubtRemovesNothing(t *testing.T) {
	f := harness.Shared(t)
	spoke, source := f.Spokes[0], f.NewSource(folders("a", "b", "c", "d"))
	set := source.NewSet(setOn(spoke), goingUnasked)
	pattern := func(pattern string) { set.Edit(func(set *v1alpha1.SyncSet) { set.Spec.Paths.Pattern = pattern }) }
	f.Nave("wait", set.Name).OK()
	a := set.App("a")
	wantKept := harness.Objects{a.Object(spoke, "ConfigMap", "a"), a.Object(spoke, "ConfigMap", "b"), a.Object(spoke, "ConfigMap", "c")}.Remember()

	t.Log("With the mark that allows it, one folder goes unasked.")
	source.Push(nil, "apps/d/a.yaml")
	set.App("d").WaitGone()
	a.Object(spoke, "ConfigMap", "d").WantAbsent()

	t.Log("It does not cover most of them.")
	pattern("ops/{app}")
	waitAnyCommit(a, unlistedAndHeld("most"))
	pattern("apps/{app")
	set.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonInvalidSpec, "no Sync is changed"))
	pattern("apps/{app}")
	a.WaitReady()

	t.Log("A folder with a bad name, or with the name of another's Sync, holds up no other.")
	taken := source.NewApp(harness.Only(spoke), harness.Path("apps/taken"), func(s *v1alpha1.Sync) {
		s.Name, s.Spec.Vars = set.Name+"-taken", map[string]string{"old": "yes"}
	})
	source.Push(folders("e", "taken"))
	source.Push(harness.Files{"apps/No_Name/a.yaml": manifest.ConfigMap("no-name")})
	set.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonItemFailed, "apps/No_Name", "and 1 more"))
	set.App("e").WaitReady()
	if s := taken.WaitReady(); s.Labels[v1alpha1.SetLabel] != "" || s.Spec.TargetNamespace == set.Name {
		t.Errorf("the set has taken %+v", s)
	}

	t.Log("The label hands that Sync over.")
	taken.Edit(func(s *v1alpha1.Sync) { s.Labels = map[string]string{v1alpha1.SetLabel: set.Name} })
	f.Hub.Object("Sync", harness.Namespace, taken.Name).WaitValue("spec.targetNamespace", set.Name)
	if vars := taken.Get().Spec.Vars; len(vars) > 0 {
		t.Errorf("it keeps %v of its old spec", vars)
	}

	t.Log("An edit by hand is undone.")
	a.Edit(func(s *v1alpha1.Sync) { s.Spec.Prune.MaxPercent = new(int32(100)) })
	f.Hub.Object("Sync", harness.Namespace, a.Name).WaitValue("spec.prune.maxPercent", "50")

	t.Log("A SyncSet that is deleted by mistake can be applied again.")
	stored := set.Object().Get()
	set.Object().Delete()
	set.Object().WaitGone()
	a.Wait(unlistedAndHeld())
	again := &unstructured.Unstructured{Object: map[string]any{"apiVersion": stored.GetAPIVersion(), "kind": "SyncSet", "spec": stored.Object["spec"]}}
	again.SetNamespace(harness.Namespace)
	again.SetName(set.Name)
	if err := f.Hub.Client.Create(f.Context(), again); err != nil {
		t.Fatal(err)
	}
	a.WaitReady()
	wantKept()
	// The set would bring back the Sync that was handed to it.
	set.Object().Delete()
	set.Object().WaitGone()
}

func TestANewSyncSetTakesObjectsWhoseDeletionIsHeld(t *testing.T) {
	f := harness.Shared(t)
	spoke, source := f.Spokes[0], f.NewSource(harness.Files{"old/a.yaml": manifest.ConfigMap("a"), "old/README.md": ""})
	old := source.NewApp(harness.Only(spoke), harness.Path("old"))
	old.WaitReady()
	wantKept := harness.Objects{old.Object(spoke, "ConfigMap", "a")}.Remember()
	source.Push(folder("a"), "old/a.yaml")
	old.Wait(harness.Is(v1alpha1.ConditionHeld))
	old.Settle()

	set := source.NewSet(setOn(spoke), func(set *v1alpha1.SyncSet) { set.Spec.Template.Spec.TargetNamespace = old.Namespace })
	set.App("a").WaitReady()
	wantKept()
}

func TestWhatMovesToAFolderWithoutASyncIsHeld(t *testing.T) {
	f := harness.Shared(t)
	files := folders("a", "b", "c")
	files["apps/b/more.yaml"], files["apps/b/other.yaml"] = manifest.ConfigMap("more"), manifest.ConfigMap("other")
	spoke, source := f.Spokes[0], f.NewSource(files)
	set := source.NewSet(setOn(spoke), goingUnasked)
	f.Nave("wait", set.Name).OK()
	a, b := set.App("a"), set.App("b")
	wantKept := harness.Objects{a.Object(spoke, "ConfigMap", "a"), a.Object(spoke, "ConfigMap", "more")}.Remember()

	source.Git("mv", "apps/a", "apps/No_Name")
	source.Git("mv", "apps/b/more.yaml", "apps/No_Name")
	source.Nave("diff").Exits(2, "cannot give each item a Sync")
	source.Push(nil)
	b.Wait(harness.Is(v1alpha1.ConditionHeld).Because(v1alpha1.ReasonPruneHeld, "cannot give each item a Sync"))
	waitAnyCommit(a, harness.Is(v1alpha1.ConditionHeld))

	source.Git("mv", "apps/No_Name", "apps/named")
	source.Push(nil)
	a.WaitGone()
	f.Nave("wait", set.Name).OK()
	wantKept()
}

func TestASyncSetThatCannotWriteSaysSoAndStillHoldsMostOfItsSyncs(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1})
	source := f.NewSource(folders("a", "b"))
	set := source.NewSet(goingUnasked)
	f.Nave("wait", set.Name).OK()
	f.Hub.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: down}
webhooks:
- name: down.example.com
  sideEffects: None
  admissionReviewVersions: [v1]
  clientConfig: {service: {namespace: default, name: absent}}
  matchConditions: [{name: z, expression: "object.metadata.name.endsWith('-z')"}]
  rules: [{apiGroups: [nave.dev], apiVersions: ["*"], operations: [CREATE], resources: [syncs]}]`)
	f.Eventually(func() error {
		probe := set.App("a").Get()
		probe.ObjectMeta = metav1.ObjectMeta{Namespace: harness.Namespace, Name: "probe-z"}
		if f.Hub.Client.Create(f.Context(), probe, client.DryRunAll) == nil {
			return errors.New("the webhook is not in force")
		}
		return nil
	})

	source.Push(folders("x", "y", "z"), "apps/a/a.yaml", "apps/b/a.yaml")
	set.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonProgressing, "down.example.com"))
	f.Hub.Object("ValidatingWebhookConfiguration", "", "down").Delete()
	set.App("z").WaitReady()
	waitAnyCommit(set.App("a"), unlistedAndHeld("most"))
}

// A commit that changes both a SyncSet and a folder must reach a cluster whole.
func TestTheSyncsOfASetInGitGetEachCommitWithItsOwnSpec(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1})
	f.Nave("join", "hub", "--local", "--label", "role=hub").OK()
	spoke, source := f.Spokes[0], f.NewSource(harness.Files{"README.md": ""})
	commit := func(n int, list string) harness.Files {
		template := fmt.Sprintf(`
  template:
    metadata: {name: "%%s-${item.app}"}
    spec:
      sourceRef: {name: %s}
      clusterSelector: {matchLabels: {name: %s}}
      path: %%s/${item.app}
      targetNamespace: default
      vars: {spec: "%d"}
`, source.Name, spoke.Name, n)
		head := "apiVersion: nave.dev/v1alpha1\nkind: SyncSet\nmetadata: {name: %s, namespace: nave-system}\nspec:\n  %s"
		settings := func(name string) string { return manifest.ConfigMap(name, "pair", fmt.Sprint(n, "-${vars.spec}")) }
		return harness.Files{
			"hub/folders.yaml": fmt.Sprintf(head+template, "folders", "paths: {sourceRef: {name: "+source.Name+"}, pattern: 'apps/{app}'}", "folders", "apps"),
			"hub/list.yaml":    fmt.Sprintf(head+template, "list", "list: [{app: "+list+"}]", "list", "listed"),
			"apps/shop/a.yaml": settings("shop"), "listed/" + list + "/a.yaml": settings("mail"),
		}
	}
	source.Push(commit(1, "mail"))
	source.NewApp(harness.Selecting("role", "hub"), harness.Path("hub"), harness.AsWritten)
	both := harness.Objects{spoke.Object("ConfigMap", "default", "shop"), spoke.Object("ConfigMap", "default", "mail")}
	f.Nave("wait", "--revision", source.Revision).OK()
	both.WantValue("data.pair", "1-1")

	for n := 2; n <= 4; n++ {
		source.Push(commit(n, "mail"))
		f.Nave("wait", "--revision", source.Revision).OK()
		both.WantValue("data.pair", fmt.Sprint(n, "-", n))
	}
	for _, app := range []*harness.App{source.App("folders-shop"), source.App("list-mail")} {
		if releases := app.Releases(); len(releases) != 4 {
			t.Errorf("four commits gave %s %d releases, so one of them is a mixture", app.Name, len(releases))
		}
	}

	t.Log("An entry of the list is renamed with its folder.")
	wantKept := both.Remember()
	source.Draft(commit(4, "post"), "listed/mail/a.yaml")
	source.Nave("diff").Exits(1, "list-post")
	source.Push(nil)
	f.Nave("wait", "--revision", source.Revision).OK("list-post")
	source.App("list-mail").WaitGone()

	t.Log("A wait fails on a pattern that is mistyped, and not on the commit that mends it.")
	good := commit(4, "post")["hub/folders.yaml"]
	source.Push(harness.Files{"hub/folders.yaml": strings.Replace(good, "apps/{app}", "ops/{app}", 1)})
	f.Nave("wait").Exits(1, "no longer")
	source.Push(harness.Files{"hub/folders.yaml": good})
	f.Nave("wait", "folders").OK()
	wantKept()
}
