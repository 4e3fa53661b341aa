package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestAWrongPathIsHeldHoweverSmallTheSyncAndItsRevertIsNot(t *testing.T) {
	f := harness.Shared(t)
	// The two differ only in their name, which makes no successor once the path has changed.
	app, spoke := readyOnOneSpoke(f, mapFiles("right/a", "wrong/b"), harness.Path("right"))
	wantKept := mapsOn(app, spoke, "a").Remember()

	app.Edit(harness.Path("wrong"))
	app.Wait(pruneHeld("more than 50% of the 1 object"))
	app.Edit(harness.Path("right"))
	app.Wait(harness.Ready, harness.Not(v1alpha1.ConditionHeld))
	mapsOn(app, spoke, "b").WantAbsent()
	wantKept()
}

func TestLosingMostWorkloadsIsHeldHoweverManyOtherObjectsStay(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, andFiles(mapFiles(numberedNames("m", 9)...), harness.Files{
		"one.yaml": manifest.Deployment("one", "one:1"), "two.yaml": manifest.Deployment("two", "two:1"),
	}))
	wantKept := harness.Objects{app.Object(spoke, "Deployment", "two")}.Remember()

	app.Push(nil, "one.yaml")
	app.WaitReady()
	app.Object(spoke, "Deployment", "one").WantAbsent()
	app.Push(nil, "two.yaml")
	app.Wait(pruneHeld("more than 50% of the 1 workload"))
	wantKept()
}

func TestAnObjectStaysUntilItsSuccessorIsHealthy(t *testing.T) {
	f := harness.Shared(t)
	files := func(name, image, literal string) harness.Files {
		return harness.Files{
			"web.yaml":           manifest.Deployment(name, image),
			"kustomization.yaml": manifest.Kustomization("web.yaml") + "configMapGenerator: [{name: settings, literals: [key=" + literal + "]}]\n",
		}
	}
	app, spoke := readyOnOneSpoke(f, files("web", "web:1", "1"))
	generated := func() []string {
		return strings.Fields(spoke.Kubectl("get", "configmaps", "-n", app.Namespace, "-l", v1alpha1.HubLabel, "-o", "name").OK().Stdout)
	}
	wantKept := harness.Objects{app.Object(spoke, "Deployment", "web")}.Remember()

	app.Push(files("shop", "web:broken", "2"))
	app.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonProgressing, "is pruned once Deployment"), harness.Not(v1alpha1.ConditionHeld))
	app.Edit(func(s *v1alpha1.Sync) { s.Spec.Health.Timeout.Duration = time.Second })
	app.Wait(pruneHeld("has not become healthy"), harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy))
	if wantKept(); len(generated()) != 2 {
		t.Errorf("the cluster has %v, want the old ConfigMap and the new", generated())
	}

	app.Push(files("shop", "web:2", "3"))
	app.Wait(harness.Ready, harness.Not(v1alpha1.ConditionHeld))
	if app.Object(spoke, "Deployment", "web").WantAbsent(); len(generated()) != 1 {
		t.Errorf("the cluster has %v, want only the newest", generated())
	}
}

func TestARollbackDeletesWhatItsReleaseCreatedAndNothingOlder(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a", "other/x", "other/y"), harness.Path("other"))
	app.Push(andFiles(mapFiles("other/b", "other/c", "other/d"), harness.Files{"other/web.yaml": manifest.Deployment("web", "web:1")}))
	app.WaitReady()

	f.Nave("rollback", app.Name).OK()
	append(mapsOn(app, spoke, "b", "c", "d"), app.Object(spoke, "Deployment", "web")).WaitGone()
	f.Nave("rollback", app.Name, "--retry").OK()
	app.WaitReady()

	t.Log("A return to a release that was held is held again.")
	wantKept := mapsOn(app, spoke, "x", "y", "b", "c", "d").Remember()
	app.Push(harness.Files{"wrong/z.yaml": manifest.ConfigMap("z")})
	app.Edit(harness.Path("wrong"))
	held := app.Wait(pruneHeld()).Status.Release
	app.Edit(harness.Path("other"))
	app.WaitReady()
	f.Nave("rollback", app.Name, "--to", held).Exits(1, "more than 50%")
	wantKept()
}

func TestASuspensionStopsAPruneThatIsUnderWay(t *testing.T) {
	const objects, inFlight = 48, 16
	p := newPlot(t)
	var arrived atomic.Int32
	slow, proceed := atomic.Bool{}, make(chan struct{})
	webhook := p.webhook("Validating", "configmaps", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if !slow.Load() {
			return denied("the webhook is called")
		}
		if r.Operation == admissionv1.Delete {
			arrived.Add(1)
			<-proceed
		}
		return admitted()
	})
	all := []string{manifest.ConfigMap("stays")}
	for _, name := range numberedNames("m", objects) {
		all = append(all, manifest.ConfigMap(name))
	}
	p.sync(manifest.Join(all...), anyShare)
	p.WaitReady()
	webhook = strings.Replace(webhook, "[CREATE, UPDATE], scope: Namespaced}]", "[CREATE, DELETE], scope: Namespaced}]\n  timeoutSeconds: 30", 1)
	p.install(webhook, manifest.ConfigMap("probe"), "the webhook is called")
	slow.Store(true)
	since := p.spoke.Mark()

	p.push(all[0])
	p.f.Eventually(func() error {
		if n := arrived.Load(); n < inFlight {
			return fmt.Errorf("%d deletions have begun", n)
		}
		return nil
	})
	p.f.Nave("suspend", p.Name).OK()
	p.target().WaitFor(func(target *v1alpha1.SyncTarget) error {
		if target.Spec.Suspended == "" {
			return fmt.Errorf("%s is not suspended", target.Name)
		}
		return nil
	})
	close(proceed)
	p.target().Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonSuspended))
	p.push(all...)
	p.SettlePlan()
	p.f.Nave("resume", p.Name).OK()
	p.WaitReady()
	deleted := since().In(p.namespace).Verb("delete").Where(func(r harness.Request) bool { return r.Code == http.StatusOK })
	if len(deleted) != inFlight {
		t.Errorf("%d objects were deleted, want only the %d that were in flight", len(deleted), inFlight)
	}
}

func TestARollbackOverHealthyReleasesGoesByTheShare(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	first := app.Get().Status.Release
	for _, files := range []harness.Files{mapFiles("b", "c", "d"), mapFiles("e")} {
		app.Push(files)
		app.WaitReady()
	}
	wantKept := mapsOn(app, spoke, "b", "c", "d").Remember()
	f.Nave("rollback", app.Name, "--to", first).Exits(1, "more than 50%")
	wantKept()
}

func TestARollbackOfAnAdoptionGoesByTheShare(t *testing.T) {
	f := harness.Shared(t)
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	for _, name := range []string{"b", "c"} {
		spoke.KubectlWith(manifest.In(app.Namespace, manifest.ConfigMap(name)), "create", "--field-manager=helm", "-f", "-").OK()
	}
	wantKept := mapsOn(app, spoke, "b", "c").Remember()
	app.Push(mapFiles("b", "c"))
	app.WaitReady()
	f.Nave("rollback", app.Name).Exits(1, "more than 50%")
	wantKept()
}

func TestObjectsThatWaitForAnotherSyncDoNotHideALaterLoss(t *testing.T) {
	f := harness.Shared(t)
	from, to, spoke := siblingApps(f, mapFiles("from/c", "from/d", "from/x", "from/y", "from/z"))
	suspendApp(to, true)
	from.Push(mapFiles("to/x", "to/y", "to/z"), "from/x.yaml", "from/y.yaml", "from/z.yaml")
	from.WaitReady()
	wantKept := mapsOn(from, spoke, "c", "d").Remember()

	from.Push(nil, "from/c.yaml", "from/d.yaml")
	from.Wait(pruneHeld("more than 50%"))
	wantKept()
}
