package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// shopFiles is a kustomization of a Deployment and the ConfigMaps c0 to c9.
func shopFiles() harness.Files {
	files, names := harness.Files{"web.yaml": manifest.Deployment("web", "web:1")}, []string{"web.yaml"}
	for i := range 10 {
		name := "c" + strconv.Itoa(i)
		files[name+".yaml"], names = manifest.ConfigMap(name, "colour", "red"), append(names, name+".yaml")
	}
	files["kustomization.yaml"] = manifest.Kustomization(names...)
	return files
}

// besidesInventories keeps the requests for anything but Nave's own Secrets.
func besidesInventories(r harness.Request) bool {
	return r.Namespace != harness.Namespace || r.Resource != "secrets"
}

func TestOneChangedObjectIsOneApplyPerSpoke(t *testing.T) {
	f := harness.Exclusive(t)
	app := f.NewApp(shopFiles())
	app.WaitReady()
	since := f.Mark()

	app.Push(harness.Files{"c3.yaml": manifest.ConfigMap("c3", "colour", "blue")})
	app.WaitReady()
	app.Settle()
	for _, spoke := range f.Spokes {
		made := since().On(spoke).Where(besidesInventories).Where(func(r harness.Request) bool { return r.Name != "" || r.Verb == "create" })
		if len(made) != 1 || made[0].Verb != "patch" || made[0].Name != "c3" || made[0].DryRun {
			t.Errorf("want one apply of c3, and no other request for an object, got:%s", made)
		}
	}
}

func TestReadmeCommitRendersNothingAndSendsNothing(t *testing.T) {
	f := harness.Exclusive(t)
	app := f.NewApp(shopFiles())
	app.WaitReady()
	since, renders := f.Mark(), app.Renders()

	app.Push(harness.Files{"README.md": "# Shop\n"})
	app.WaitReady()
	// The first delivery opens its watches in the background.
	since().Where(func(r harness.Request) bool { return r.Verb != "watch" }).WantNone(t)
	app.Settle()
	since().Writes().WantNone(t)
	if got := app.Renders(); got != renders || renders == 0 {
		t.Errorf("the renders went from %d to %d", renders, got)
	}
	if n := len(app.Releases()); n != 1 {
		t.Errorf("there are %d releases, want 1", n)
	}
	for _, target := range app.Targets() {
		if target.Generation != 1 {
			t.Errorf("the SyncTarget %s was rewritten", target.Name)
		}
	}
}

func TestRestartNeitherWritesNorReadsObjectsOneByOne(t *testing.T) {
	f := harness.Exclusive(t)
	app := f.NewApp(shopFiles())
	app.WaitReady()
	app.Push(harness.Files{"web.yaml": manifest.Deployment("web", "web:2")})
	app.WaitReady()

	f.Controller.Stop()
	since := f.Mark()
	f.Controller.Start()
	app.Settle()
	app.WaitReady()
	since().Writes().WantNone(t)
	since().In(app.Namespace).WantNone(t)
	for _, spoke := range f.Spokes {
		if len(since().On(spoke).Verb("list").Where(besidesInventories)) == 0 {
			t.Errorf("the new controller has not looked at %s", spoke.Name)
		}
	}
}

func TestDriftIsRepairedAfterARestartWhileGitIsDown(t *testing.T) {
	f := harness.Exclusive(t)
	app := f.NewApp(shopFiles())
	app.WaitReady()
	if err := app.Source.Server.Stop(); err != nil {
		t.Fatal(err)
	}

	f.Controller.Kill()
	since := f.Mark()
	before, after := app.Object(f.Spokes[0], "ConfigMap", "c1"), app.Object(f.Spokes[1], "ConfigMap", "c2")
	before.Patch("kubectl-edit", "data: {colour: green}")
	f.Controller.Start()
	before.WaitValue("data.colour", "red")
	app.Source.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonFetchFailed))
	after.Delete()
	after.WaitValue("data.colour", "red")

	app.Settle()
	since().Writes().Where(besidesInventories).Where(func(r harness.Request) bool {
		return !slices.Contains([]string{"spoke-1 c1", "spoke-2 c2"}, r.Cluster+" "+r.Name)
	}).WantNone(t)
}

func TestSyncsOfOneSourceShareAFetch(t *testing.T) {
	f := harness.Shared(t)
	source := f.NewSource(colour("red"))
	var apps []*harness.App
	for range 5 {
		apps = append(apps, source.NewApp(harness.Only(f.Spokes[0])))
	}
	for _, app := range apps {
		app.WaitReady()
	}
	before := source.Server.Fetches()
	source.Push(colour("blue"))
	for _, app := range apps {
		app.WaitReady()
	}
	if got := source.Server.Fetches() - before; got != 1 {
		t.Errorf("a commit was fetched %d times, want once", got)
	}
}

func TestAWorkloadsProgressIsGatheredIntoFewHubWrites(t *testing.T) {
	const changes = 200
	p := plotIn(t, harness.Shared(t))
	p.sync(manifest.Deployment("web", "broken"), healthTimeout(15*time.Minute))
	target := p.target().Wait(harness.Synced, stillProgressing("MinimumReplicasUnavailable"))
	web, since := p.live("Deployment", "web").Get(), p.f.Hub.Mark()

	// The Deployment's controller keeps a condition's message for as long as its reason stays.
	for i := range changes {
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Available","message":"change %d"}]}}`, i+1)
		must(t, p.spoke.Client.Status().Patch(t.Context(), web, client.RawPatch(types.StrategicMergePatchType, patch)))
	}
	p.Wait(stillProgressing(fmt.Sprint("change ", changes)))
	writes := since().Writes().Where(func(r harness.Request) bool { return r.Name == p.Name || r.Name == target.Name })
	if len(writes) == 0 || len(writes) > changes/5 {
		t.Errorf("%d changes have cost %d writes:%s", changes, len(writes), writes)
	}
}

func TestObjectsOfAMissingKindShareTheirRetries(t *testing.T) {
	f := harness.Exclusive(t)
	p := plotIn(t, f)
	var gadgets []string
	for i := range 200 {
		gadgets = append(gadgets, strings.Replace(p.gadget("v1", ""), "name: one", fmt.Sprint("name: n", i), 1))
	}
	since, began := p.spoke.Mark(), time.Now()
	p.sync(manifest.Join(gadgets...))
	p.waitRefused(v1alpha1.ReasonApplyFailed, "is its CRD missing")
	p.Source.Nave("diff", p.Name, "--source", p.Source.Name).OK("cannot be applied now")
	// The pauses double from a quarter of a second, so the sixth discovery cannot come within seven seconds.
	f.Eventually(func() error {
		if n := len(since().Where(func(r harness.Request) bool { return r.Path == "/apis" })); n < 6 {
			return fmt.Errorf("there have been %d discoveries", n)
		}
		return nil
	})
	if took := time.Since(began); took < 7*time.Second {
		t.Errorf("six discoveries came within %s", took)
	}
}
