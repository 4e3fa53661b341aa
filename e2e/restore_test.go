package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

const backedUpKinds = "bundles,syncreleases,synctargets,syncs,gitsources,spokeclusters"

// backUpHub saves Nave's objects as a backup tool does. Restore replaces all of
// them, under new UIDs and without a status, while the controller is stopped.
func backUpHub(t *testing.T, f *harness.Fleet) (restore func()) {
	t.Helper()
	list := func() *unstructured.UnstructuredList {
		var all unstructured.UnstructuredList
		f.Hub.Kubectl("get", backedUpKinds, "-n", harness.Namespace, "-o", "json").OK().JSON(&all)
		return &all
	}
	backup := list()
	for _, obj := range backup.Items {
		delete(obj.Object, "status")
		for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp"} {
			unstructured.RemoveNestedField(obj.Object, "metadata", field)
		}
	}
	text, err := json.Marshal(backup)
	if err != nil {
		t.Fatal(err)
	}
	return func() {
		f.Controller.Stop()
		for _, obj := range list().Items {
			live := f.Hub.Object(obj.GetKind(), obj.GetNamespace(), obj.GetName())
			if len(obj.GetFinalizers()) > 0 {
				live.Patch(harness.Manager, `{metadata: {finalizers: null}}`)
			}
			live.Delete()
		}
		f.Hub.KubectlWith(string(text), "create", "-f", "-").OK()
		f.Controller.Start()
	}
}

func TestRestoringAnOlderBackupDeletesNothing(t *testing.T) {
	f := harness.Exclusive(t)
	online, spoke := readyOnOneSpoke(f, mapFiles("a", "dropped"))
	offline, _ := readyOnOneSpoke(f, mapFiles("a", "dropped"))
	unchanged, _ := readyOnOneSpoke(f, mapFiles("a"))
	// This one is backed up while its selector is mistyped.
	returned, _ := readyOnOneSpoke(f, mapFiles("a"))
	returned.Edit(harness.Selecting("name", "none"))
	waitLeaving(returned, 1)
	restore := backUpHub(t, f)

	returned.Edit(harness.Only(spoke))
	for _, app := range []*harness.App{online, offline} {
		app.Push(mapFiles("added"), "dropped.yaml")
		app.WaitReady()
	}
	if err := errors.Join(offline.Source.Server.Stop(), unchanged.Source.Server.Stop()); err != nil {
		t.Fatal(err)
	}
	since := spoke.Mark()
	restore()

	online.WaitReady()
	offline.Source.Revision = ""
	offline.Target(spoke).Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonAwaitingConfirmation))
	offline.Settle()
	unchanged.Target(spoke).Wait(harness.Ready)
	returned.Edit(unselectGrace(0))
	returned.Wait(removalHeld)
	if err := offline.Source.Server.Restart(); err != nil {
		t.Fatal(err)
	}
	offline.Source.Fetch()
	offline.WaitReady()
	since().Writes().WantNone(t)

	online.Push(nil, "added.yaml")
	online.WaitReady()
	mapsOn(online, spoke, "added").WantAbsent()
}

func TestADelivererThatIsBehindTheInventoryWritesNothing(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	if err := app.Source.Server.Stop(); err != nil {
		t.Fatal(err)
	}

	// As if another deliverer had carried out a later order, which dropped the object.
	secret := app.Target(spoke).Inventories()[0]
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := fmt.Fprintf(w, `{"format":1,"owner":%q,"cluster":%q,"target":%q,"generation":%d,"content":"later"}`,
		markOfApp(app), spoke.Registration().Status.ID, app.Target(spoke).Get().UID, app.Target(spoke).Get().Generation+1)
	err = errors.Join(err, w.Close())
	secret.Data["inventory"] = packed.Bytes()
	if err := errors.Join(err, spoke.Client.Update(f.Context(), &secret)); err != nil {
		t.Fatal(err)
	}
	a := app.Object(spoke, "ConfigMap", "a")
	a.Delete()
	app.Target(spoke).Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonAwaitingConfirmation))
	// A pause raises the SyncTarget's generation past the inventory's, but makes its content no newer.
	suspendApp(app, true)
	suspendApp(app, false)
	app.Settle()
	a.WantAbsent()

	if err := app.Source.Server.Restart(); err != nil {
		t.Fatal(err)
	}
	app.Source.Fetch()
	a.WaitExists()
}

func TestDeletingWhatNaveReadsOrWritesLeavesTheSpokeAlone(t *testing.T) {
	f := harness.Exclusive(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a"), unselectGrace(0))
	since := spoke.Mark()

	for _, kinds := range []string{"synctargets", "syncreleases", "bundles", "synctargets,syncreleases,bundles"} {
		f.Hub.Kubectl("delete", kinds, "-n", harness.Namespace, "-l", v1alpha1.SyncLabel+"="+app.Name).OK("deleted")
		app.Settle()
		app.Target(spoke).Wait(harness.Ready)
		// Each kind has its own watch, so the planner may answer a request before it sees the deletion.
		f.Eventually(func() error {
			if len(app.Releases()) == 0 || len(app.Bundles()) == 0 {
				return fmt.Errorf("after deleting %s, the Sync lacks its release or its Bundle", kinds)
			}
			return nil
		})
	}
	f.Hub.Object("GitSource", harness.Namespace, app.Source.Name).Delete()
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonSourceNotReady))
	app.Settle()
	f.Hub.Object("SpokeCluster", "", spoke.Name).Delete()
	app.WaitEvent("Abandoned", spoke.Name)
	app.Delete()
	app.WaitGone()
	since().Writes().WantNone(t)
}

func TestDeletingNavesCRDsOrNamespaceDeletesNothing(t *testing.T) {
	harness.LocalOnly(t, "a Pod would go with Nave's namespace, and reinstalling would start the Deployment")
	f := harness.NewFleet(t, harness.Options{Spokes: 1})
	spoke := f.Spokes[0]
	since := spoke.Mark()
	reinstall := func() {
		f.Controller.Stop()
		f.Hub.Kubectl("apply", "--kustomize", filepath.Join(harness.Root, "config")).OK()
		f.Hub.Kubectl("wait", "crd", "--all", "--for=condition=Established", "--timeout=2m").OK()
		f.Controller.Start()
		spoke.Join("--label=name=" + spoke.Name).OK()
	}

	for _, crds := range []string{"syncs.nave.dev", "--all"} {
		app, _ := readyOnOneSpoke(f, mapFiles("a"))
		wantKept := mapsOn(app, spoke, "a").Remember()
		f.Hub.Kubectl("delete", "crd", crds).OK() // It waits for the Sync's finalizer.
		reinstall()
		wantKept()
	}

	app, _ := readyOnOneSpoke(f, mapFiles("a"))
	// This hub has no namespace controller, so the test deletes the Sync in its place.
	f.Hub.Object("Namespace", "", harness.Namespace).Delete()
	app.Delete()
	app.WaitGone()
	wantReleased(app.Object(spoke, "ConfigMap", "a"))
	wantNoDeletions(t, since().Where(func(r harness.Request) bool { return r.Namespace != harness.Namespace }))
}
