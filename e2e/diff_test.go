package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/preview"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

// previewable is a source with a path of its own, which is all that tells it
// from the servers of other tests.
func previewable(t *testing.T, f *harness.Fleet, files harness.Files) *harness.Source {
	t.Helper()
	s := f.NewRepo(gitserver.Options{}, files)
	var err error
	if s.Repo, err = s.Server.Create(t.Context(), s.Name); err != nil {
		t.Fatal(err)
	}
	s.Commit(files)
	return s.Register()
}

// reviewer returns the flag to act as somebody who has the shipped role, and no other.
func reviewer(f *harness.Fleet, source *harness.Source) string {
	name := f.NewName()
	f.Hub.Kubectl("create", "clusterrolebinding", name, "--clusterrole=nave-diff", "--user="+name).OK()
	f.Eventually(func() error {
		if result := source.Nave("diff", "--as="+name); result.Code != 0 {
			return fmt.Errorf("%s", result)
		}
		return nil
	})
	return "--as=" + name
}

// foreseen lists a preview as "CLUSTER: ACTION OBJECT".
func foreseen(result harness.Result) []string {
	var report preview.Report
	result.JSON(&report)
	all := sets.New[string]()
	for _, sync := range report.Syncs {
		for _, change := range sync.Changes {
			action := string(change.Action)
			if change.Held {
				action = "Hold"
			}
			for _, cluster := range change.Clusters {
				all.Insert(fmt.Sprintf("%s: %s %s", cluster, action, change.Object))
			}
		}
	}
	return sets.List(all)
}

// census holds what has Nave's fields in a namespace, by "CLUSTER: OBJECT".
type census map[[2]string]unstructured.Unstructured

func takeCensus(f *harness.Fleet, namespace string) census {
	all := census{}
	for _, spoke := range f.Spokes {
		var list unstructured.UnstructuredList
		spoke.Kubectl("get", "configmaps,secrets,deployments,jobs,persistentvolumeclaims", "-n", namespace, "-o", "json").OK().JSON(&list)
		for _, obj := range list.Items {
			if obj.GetName() != "kube-root-ca.crt" {
				all[[2]string{spoke.Name, obj.GetKind() + " " + namespace + "/" + obj.GetName()}] = obj
			}
		}
	}
	return all
}

// writes returns each object's UID, and the record of what Nave has written to it.
func (c census) writes() map[[2]string]string {
	all := map[[2]string]string{}
	for id, obj := range c {
		all[id] = string(obj.GetUID())
		for _, entry := range obj.GetManagedFields() {
			if entry.Manager == "nave" {
				all[id] += entry.String()
			}
		}
	}
	return all
}

// actionBetween names what has become of an object, which may be absent on either side.
func actionBetween(was, is unstructured.Unstructured) string {
	former, owner := was.GetAnnotations()[v1alpha1.OwnerAnnotation], is.GetAnnotations()[v1alpha1.OwnerAnnotation]
	switch {
	case was.Object == nil:
		return "Create"
	case is.Object == nil:
		return "Delete"
	case was.GetUID() != is.GetUID():
		return "Replace"
	case owner != former && owner == "":
		return "Release"
	case owner != former && former == "":
		return "Adopt"
	case owner != former:
		return "Move"
	case !cmp.Equal(was.Object["data"], is.Object["data"]), !cmp.Equal(was.Object["spec"], is.Object["spec"]), !cmp.Equal(was.GetLabels(), is.GetLabels()):
		return "Update"
	}
	return ""
}

// happened lists what tells two censuses apart, and what the apps hold or refuse, as foreseen does.
func happened(before, after census, apps ...*harness.App) []string {
	all := sets.New[string]()
	for id := range sets.KeySet(before).Union(sets.KeySet(after)) {
		if action := actionBetween(before[id], after[id]); action != "" {
			all.Insert(id[0] + ": " + action + " " + id[1])
		}
	}
	for _, app := range apps {
		for _, target := range app.Targets() {
			for _, failure := range target.Status.Errors {
				action := "Fail"
				if strings.Contains(failure.Message, "belongs to Sync") {
					action = "Conflict"
				}
				all.Insert(fmt.Sprintf("%s: %s %s", target.Spec.ClusterName, action, failure.Object))
			}
			if hold := target.Status.Hold; hold != nil {
				for _, object := range hold.Objects {
					all.Insert(fmt.Sprintf("%s: Hold %s", target.Spec.ClusterName, object))
				}
			}
		}
	}
	return sets.List(all)
}

// prophecy pushes what it has drafted, and checks the preview against the clusters.
type prophecy struct {
	*testing.T
	f      *harness.Fleet
	source *harness.Source
	apps   []*harness.App
	flags  []string
}

// fulfil has each of the actions foreseen. Settled waits until the push has had its effect.
func (p prophecy) fulfil(code int, settled func(), actions ...string) {
	p.Helper()
	before := takeCensus(p.f, p.apps[0].Namespace)
	want := foreseen(p.source.Nave(append([]string{"diff", "-o", "json"}, p.flags...)...).Exits(code))
	for _, action := range actions {
		if !slices.ContainsFunc(want, func(line string) bool { return strings.Contains(line, ": "+action+" ") }) {
			p.Errorf("no %s is among %q", action, want)
		}
	}
	if diff := cmp.Diff(before.writes(), takeCensus(p.f, p.apps[0].Namespace).writes()); diff != "" {
		p.Fatalf("the preview itself has written:\n%s", diff)
	}
	p.source.Push(nil)
	settled()
	p.f.Eventually(func() error {
		if diff := cmp.Diff(want, happened(before, takeCensus(p.f, p.apps[0].Namespace), p.apps...)); diff != "" {
			return fmt.Errorf("-foreseen +happened:\n%s", diff)
		}
		return nil
	})
}

func TestAPushChangesWhatWasForeseenAndNothingElse(t *testing.T) {
	f := harness.Shared(t)
	claim := healthyClaim("data")
	hook := func(run string) string {
		return manifest.Annotated(batchJob("migrate", "job:1"), v1alpha1.HookAnnotation, run)
	}
	source := previewable(t, f, andFiles(mapFiles("one/same", "one/gone", "one/moving", "one/mine", "two/own"), harness.Files{
		"one/web.yaml":      manifest.Deployment("web", "web:1.4"),
		"one/secret.yaml":   manifest.Secret("db", "password", "first-marker", "user", "bob"),
		"one/kept.yaml":     withPrune("keep", manifest.ConfigMap("kept")),
		"one/respelt.yaml":  manifest.Secret("respelt", "a", "b"),
		"one/regional.yaml": manifest.ConfigMap("regional", "region", "region-1"),
		"one/hook.yaml":     hook("1"),
	}))
	one := source.NewApp(harness.Path("one"))
	two := source.NewApp(harness.Path("two"), intoNamespaceOf(one), harness.Only(f.Spokes[0]))
	ready := func() { one.WaitReady(); two.WaitReady() }
	ready()
	as := reviewer(f, source)
	p := prophecy{t, f, source, []*harness.App{one, two}, []string{as}}

	source.Draft(harness.Files{
		"one/web.yaml":      manifest.Deployment("web", "web:1.5"),
		"one/secret.yaml":   manifest.Secret("db", "password", "second-marker", "user", "bob"),
		"one/respelt.yaml":  strings.Replace(manifest.Secret("respelt", "a", "Yg=="), "stringData", "data", 1),
		"one/regional.yaml": manifest.ConfigMap("regional", "region", "${cluster.vars.region}"),
		"one/hook.yaml":     hook("2"),
		"one/new.yaml":      manifest.ConfigMap("new"),
		"two/moving.yaml":   manifest.ConfigMap("moving", "moved", "yes"),
	}, "one/gone.yaml", "one/kept.yaml", "one/moving.yaml")
	clusters := fmt.Sprint(len(f.Spokes), " clusters: ")
	for _, format := range []string{"text", "json", "markdown"} {
		out := source.Nave("diff", as, "-o", format).Exits(1, "image 1.4 to 1.5", "data.password changed (hidden)").Stdout
		if strings.Contains(out, "marker") || strings.Contains(out, "bWFya2Vy") || strings.Contains(out, "Ym9i") || strings.Contains(out, "\x1b") {
			t.Errorf("%s has a value of the Secret, or colour:\n%s", format, out)
		}
	}
	source.Nave("diff", as).Exits(1, clusters+"Deployment "+one.Namespace+"/web, image 1.4 to 1.5", "moved from Sync "+one.Name)
	p.fulfil(1, ready, "Create", "Update", "Replace", "Delete", "Release", "Move")
	source.Nave("diff", as).OK("No change")

	// A conflict holds that Sync's prune.
	source.Draft(harness.Files{"two/mine.yaml": manifest.ConfigMap("mine", "stolen", "yes")}, "two/own.yaml")
	p.fulfil(2, func() {
		one.WaitReady()
		two.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonConflict), harness.Is(v1alpha1.ConditionHeld))
	}, "Conflict", "Hold")

	source.Nave("diff", as).OK("No change")

	// It ends from the other side, and what was held goes although its own Sync is unchanged.
	source.Draft(harness.Files{"one/claim.yaml": claim}, "one/mine.yaml")
	p.fulfil(1, func() { two.WaitReady(); one.Wait(harness.Is(v1alpha1.ConditionSynced)) }, "Move", "Delete", "Create")

	source.Draft(nil, "one/claim.yaml", "one/same.yaml")
	p.fulfil(1, func() { one.Wait(pruneHeld("nave.dev/prune: allow")) }, "Hold", "Delete")
}

func TestALiveDiffForeseesWhatOnlyTheClusterKnows(t *testing.T) {
	f := harness.Shared(t)
	spoke := f.Spokes[0]
	immutable := func(name, value string) string { return manifest.ConfigMap(name, "a", value) + "immutable: true\n" }
	renewable := func(value string) string {
		return manifest.Annotated(immutable("renewable", value), v1alpha1.RecreateAnnotation, "true")
	}
	source := previewable(t, f, andFiles(mapFiles("gone", "protected"), harness.Files{"a.yaml": immutable("fixed", "1"), "b.yaml": renewable("1")}))
	app := source.NewApp(harness.Only(spoke))
	app.WaitReady()
	p := prophecy{t, f, source, []*harness.App{app}, []string{"--live"}}
	as := reviewer(f, source)

	app.Object(spoke, "ConfigMap", "protected").Patch("oncall", `metadata: {annotations: {nave.dev/prune: keep}}`)
	spoke.Kubectl("create", "configmap", "stray", "-n", app.Namespace).OK()
	source.Draft(harness.Files{"b.yaml": renewable("2"), "stray.yaml": manifest.ConfigMap("stray")}, "gone.yaml", "protected.yaml")
	refusal := `cannot get resource "secrets"`
	if spoke.HasAgent() {
		refusal = `cannot create resource "inquiries"`
	}
	source.Nave("diff", "--live", as).Exits(2, "no dry run was made", refusal)
	source.Nave("diff", "--live", "--hub-name=another").Exits(2, "--hub-name=another")
	p.fulfil(1, func() { app.WaitReady() }, "Replace", "Adopt", "Release", "Delete")

	lift := denyByPolicy(f, spoke, "CREATE", "secrets", fmt.Sprintf("request.namespace == %q", app.Namespace), "create", "secret", "generic", "probe", "-n", app.Namespace)
	defer lift()
	source.Draft(harness.Files{"a.yaml": immutable("fixed", "2"), "c.yaml": manifest.Secret("denied", "a", "marker")}, "stray.yaml")
	source.Nave("diff").Exits(1)
	source.Nave("diff", "--live").Exits(2, "immutable", v1alpha1.RecreateAnnotation, "ValidatingAdmissionPolicy", "could not be applied")
	p.fulfil(2, func() { app.Wait(harness.Is(v1alpha1.ConditionHeld)) }, "Fail", "Hold")
}

func TestADiffWarnsOfFailingObjectsThatItDoesNotMend(t *testing.T) {
	f := harness.Shared(t)
	const warning = "cannot be applied now"
	source := previewable(t, f, mapFiles("from/a", "from/x", "to/b"))
	from := source.NewApp(harness.Only(f.Spokes[0]), harness.Path("from"))
	from.WaitReady()
	to := source.NewApp(harness.Only(f.Spokes[0]), harness.Path("to"), intoNamespaceOf(from))
	to.Push(mapFiles("to/x"))
	to.Wait(conflictsWith(from))
	from.WaitReady()
	source.Nave("diff").OK(warning)

	source.Draft(nil, "from/x.yaml")
	if moved := source.Nave("diff").Exits(1, "moved from Sync "+from.Name); strings.Contains(moved.Stdout+moved.Stderr, warning) {
		t.Errorf("the move ends the conflict, but:\n%s", moved)
	}
}

func TestADiffNamesWhatStopsAChangeOrWaitsForAPerson(t *testing.T) {
	f := harness.Shared(t)
	canary, prod := f.Spokes[0], f.Spokes[1]
	source := previewable(t, f, mapFiles("a", "b", "c"))
	app := source.NewApp(harness.Only(canary, prod), harness.Rollout(v1alpha1.FailureHalt, harness.Wave("canary", canary)))
	app.WaitReady()

	app.Edit(harness.Only(prod))
	app.Wait(harness.Is(v1alpha1.ConditionHeld))
	source.Nave("diff").OK("wait for an approval", "nave status "+app.Name)
	source.Draft(mapFiles("d"))
	source.Nave("diff").Exits(1, "the rollout has stopped at the wave canary", "selects no cluster")
	app.Edit(harness.Only(canary, prod))
	app.Push(nil)
	app.WaitReady()

	app.Edit(func(s *v1alpha1.Sync) { s.Spec.DependsOn = []v1alpha1.Dependency{{Name: "mistyped"}} })
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonDependencyMissing))
	source.Nave("diff").OK("depends on Sync mistyped, which does not exist")
	app.Push(mapFiles("e"))
	app.SettlePlan()
	f.Nave("approve", app.Name, "--now", "--yes").Exits(1, "mistyped", "dependsOn")
}

func TestALiveDiffNamesWhatAnAdoptionRemoves(t *testing.T) {
	f := harness.Shared(t)
	spoke := f.Spokes[0]
	source := previewable(t, f, mapFiles("a"))
	app := source.NewApp(harness.Only(spoke))
	app.WaitReady()
	volume := func(source string) string {
		return manifest.Deployment("store", "store:1") + "      volumes: [{name: data, " + source + "}]\n"
	}
	installed := manifest.Join(volume("persistentVolumeClaim: {claimName: data}"), webWith("env: [{name: MODE, value: strict}]"))
	spoke.KubectlWith(installed, "create", "--field-manager=helm", "-n", app.Namespace, "-f", "-").OK()

	source.Draft(harness.Files{"b.yaml": manifest.Join(volume("emptyDir: {}"), webWith())})
	source.Nave("diff", "--live").Exits(1, `volumes[name="data"].persistentVolumeClaim, which the manifest rules out`, `.env[name="MODE"]`)
}

func TestALiveDiffOfANewSyncBlamesNoMissingNamespace(t *testing.T) {
	f := harness.Shared(t)
	source, name := previewable(t, f, mapFiles("app/a")), f.NewName()
	source.Draft(harness.Files{"sync.yaml": fmt.Sprintf(`{apiVersion: nave.dev/v1alpha1, kind: Sync, metadata: {name: %[1]s},
  spec: {sourceRef: {name: %[2]s}, path: app, clusterSelector: {matchLabels: {env: dev}}, targetNamespace: %[1]s, createNamespace: true}}`, name, source.Name)})
	source.Nave("diff").Exits(2, "no Sync uses this repository", "--source")
	source.Nave("diff", "--live", "-f", "sync.yaml").Exits(1, "Namespace "+name+", created", "not tried: its Namespace does not exist yet")
	f.Spokes[0].Object("Namespace", "", name).WantAbsent()
}

func TestADiffStartsFromWhatAPausedOrRolledBackClusterHas(t *testing.T) {
	f := harness.Shared(t)
	version := func(v string) harness.Files { return harness.Files{"a.yaml": manifest.ConfigMap("a", "v", v)} }
	source := previewable(t, f, version("1"))
	app := source.NewApp(harness.Only(f.Spokes[0]))
	app.WaitReady()
	app.Push(version("2"))
	app.WaitReady()

	f.Nave("rollback", app.Name, "--to", "1").OK()
	app.Object(f.Spokes[0], "ConfigMap", "a").WaitValue("data.v", "1")
	app.Target(f.Spokes[0]).Wait(harness.Is(v1alpha1.ConditionReady))
	source.Nave("diff").OK("held back by a rollback", "No change")

	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = true })
	app.Wait() // Otherwise the commit could reach the planner before the suspension does.
	app.Push(version("3"))
	app.WaitFor(func(s *v1alpha1.Sync) error {
		if s.Status.Revision != source.Revision {
			return fmt.Errorf("it is at %s", s.Status.Revision)
		}
		return nil
	})
	source.Draft(version("4"))
	source.Nave("diff").Exits(1, "data.v 1 to 4", "suspended by the Sync's spec.suspend")
	source.Nave("diff", "--revision", "HEAD~1", "--base", "HEAD~2").Exits(1, "data.v 1 to 2")
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = false })
}

func TestALiveDiffShowsDriftWhileNothingIsReconciling(t *testing.T) {
	f := harness.Exclusive(t)
	source := previewable(t, f, painted("red"))
	app := source.NewApp()
	app.WaitReady()
	f.Controller.Stop()
	for _, spoke := range f.Spokes {
		app.Object(spoke, "ConfigMap", "paint").Patch("kubectl-edit", `{data: {colour: green}}`)
		diff := source.Nave("diff", app.Name, "--live", "--cluster", spoke.Name)
		if spoke.HasAgent() {
			diff.Exits(2, "only the controller reaches it")
		} else {
			diff.Exits(1, "data.colour green to red")
		}
	}
	f.Controller.Start()
	app.Everywhere("ConfigMap", "paint").WaitValue("data.colour", "red")
}

func TestALiveDiffComparesWithWhatTheClusterHas(t *testing.T) {
	f := harness.Shared(t)
	spoke := f.Spokes[0]
	files := harness.Files{"a.yaml": manifest.ConfigMap("a", "colour", "red"), "b.yaml": manifest.Secret("b", "key", "from-git")}
	source := previewable(t, f, andFiles(files, mapFiles("gone")))
	app := source.NewApp(harness.Only(spoke))
	app.WaitReady()
	f.Nave("suspend", app.Name).OK()
	app.Wait(harness.Ready.Because("", "suspended"))
	source.Nave("diff", "--live").OK("No change")

	app.Object(spoke, "ConfigMap", "a").Patch("kubectl-edit", `{data: {colour: green}}`)
	app.Object(spoke, "Secret", "b").Patch("kubectl-edit", `{stringData: {key: by-hand}}`)
	app.Object(spoke, "ConfigMap", "gone").Delete()
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonUnhealthy, "gone: has been deleted"))
	f.Nave("status", app.Name).OK("is suspended, so nothing is repaired", "nave resume "+app.Name)
	spoke.Kubectl("create", "configmap", "stray", "-n", app.Namespace, "--from-literal=size=small", "--from-literal=private=unseen").OK()
	source.Draft(harness.Files{"stray.yaml": manifest.ConfigMap("stray", "size", "large")})
	source.Nave("diff", "--live").Exits(1, "data.colour green to red", "data.key changed (hidden)", "deleted on the cluster", "data.size small to large")
	output := source.Nave("diff", "--live", "-o", "json").Exits(1).Stdout
	for _, value := range []string{"by-hand", base64.StdEncoding.EncodeToString([]byte("by-hand")), "unseen", v1alpha1.OwnerAnnotation} {
		if strings.Contains(output, value) {
			t.Errorf("the diff shows %q:\n%s", value, output)
		}
	}

	app.Push(harness.Files{"stray.yaml": manifest.ConfigMap("stray", "size", "large")})
	f.Nave("resume", app.Name).OK()
	app.WaitEvent("Adopted", "ConfigMap "+app.Namespace+"/stray", "changed .data.private, .data.size")
}
