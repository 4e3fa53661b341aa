package e2e

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func deletedWhen(policy, m string) string {
	return manifest.Annotated(m, "helm.sh/hook-delete-policy", policy)
}

// markRuns returns a function that checks which Jobs have been created since its last call, in order.
func (p *plot) markRuns() (wantRuns func(...string)) {
	since := p.spoke.Mark()
	return func(want ...string) {
		p.t.Helper()
		var got []string
		for _, r := range since().In(p.namespace).Verb("patch") {
			if r.Resource == "jobs" && r.Code == http.StatusCreated {
				got = append(got, r.Name)
			}
		}
		if since = p.spoke.Mark(); !slices.Equal(got, want) {
			p.t.Errorf("the Jobs %q have run, want %q", got, want)
		}
	}
}

func hooksOfEveryEvent() string {
	all := []string{manifest.ConfigMap("app", "version", "{{ .Values.version }}")}
	for _, event := range []string{"install", "upgrade", "rollback", "delete"} {
		for _, name := range []string{"pre-" + event, "post-" + event} {
			all = append(all, deletedWhen("hook-succeeded", helmHook(name, batchJob(name, "job:1"))))
		}
	}
	return manifest.Join(all...)
}

func TestEachHookRunsOnceAtItsOwnEvent(t *testing.T) {
	f := harness.Exclusive(t)
	p := plotIn(t, f)
	wantRuns := p.markRuns()
	p.chart(hooksOfEveryEvent(), "version: one")
	p.WaitReady()
	wantRuns("pre-install", "post-install")
	p.live("Job", "post-install").WantAbsent()

	t.Log("Neither a restart nor a lost inventory, nor a commit that changes no object, is an event.")
	f.Controller.Stop()
	p.spoke.Object("Secret", harness.Namespace, p.target().Inventories()[0].Name).Delete()
	f.Controller.Start()
	p.Settle()
	p.pushValues("{version: one, unused: true}")
	p.WaitReady()
	p.live("ConfigMap", "app").Delete()
	p.live("ConfigMap", "app").WaitExists()
	wantRuns()

	p.Source.Draft(harness.Files{"values.yaml": "version: two"})
	p.Source.Nave("diff").Exits(1, "pre-upgrade", "the hook runs again")
	p.pushValues("version: two")
	p.WaitReady()
	wantRuns("pre-upgrade", "post-upgrade")

	f.Nave("rollback", p.Name, "-n", harness.Namespace).OK()
	p.live("ConfigMap", "app").WaitValue("data.version", "one")
	p.target().Wait(harness.Synced, harness.Is(v1alpha1.ConditionHealthy))
	wantRuns("pre-rollback", "post-rollback")

	t.Log("A deletion that is held runs no hook.")
	p.Delete()
	p.Wait(deletionHeld)
	wantRuns()
	approveHolds(f, p.App, "--yes").OK()
	p.WaitGone()
	wantRuns("pre-delete", "post-delete")
}

func TestARemovalThatLeavesObjectsRunsNoDeleteHook(t *testing.T) {
	for name, remove := range map[string]func(*plot){
		"orphaned": func(p *plot) { p.f.Nave("delete", p.Name, "--orphan", "--yes").OK() },
		"guarded": func(p *plot) {
			p.Edit(func(s *v1alpha1.Sync) { s.Annotations[v1alpha1.PruneAnnotation] = v1alpha1.PruneAllow })
			p.Delete()
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlot(t)
			p.chart(manifest.Join(mapsNamed("a"), manifest.Secret("login", "password", "{{ randAlphaNum 9 }}"),
				helmHook("pre-delete", batchJob("wipe", "job:1"))), "")
			p.WaitReady()
			remove(p)
			p.WaitGone()
			p.live("Job", "wipe").WantAbsent()
			wantReleased(p.live("Secret", "login"))
		})
	}
}

func TestAFailedHookStopsTheUpgradeAndKeepsItsCause(t *testing.T) {
	p := newPlot(t)
	p.chart(manifest.Join(manifest.ConfigMap("app", "image", "{{ .Values.image }}"),
		deletedWhen("hook-succeeded", helmHook("pre-upgrade", manifest.ConfigMap("migrate"))),
		deletedWhen("hook-failed", helmHook("pre-upgrade", batchJob("migrate", "{{ .Values.image }}")))), "image: job:1")
	p.WaitReady()
	wantRuns := p.markRuns()
	failed := harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy, "migrate", "BackoffLimitExceeded", "pre-upgrade hook", "nave reconcile")

	p.pushValues("image: broken")
	p.target().Wait(failed)
	harness.Objects{p.live("Job", "migrate"), p.live("ConfigMap", "migrate")}.WantAbsent()
	app := p.live("ConfigMap", "app")
	app.WantValue("data.image", "job:1")
	wantRuns("migrate")
	p.f.Nave("status", p.Name, "--cluster", p.spoke.Name).OK("Chart:     shop 1.0.0", "migrate  Failed", "app      Pending")

	p.SettlePlan()
	p.target().Wait(failed)
	wantRuns("migrate")
	app.Delete()
	p.target().Wait(harness.Is(v1alpha1.ConditionDrifted).Because(v1alpha1.ReasonDriftDetected, "app", "deleted"))
	p.pushValues("image: job:2")
	p.WaitReady()
	app.WantValue("data.image", "job:2")
}

func TestAMigrationOutlastsAPushAndRepairWaitsForIt(t *testing.T) {
	p := newPlot(t)
	p.chart(manifest.Join(manifest.Deployment("worker", "worker:1")+"  replicas: 1\n", manifest.ConfigMap("app", "version", "{{ .Values.version }}"),
		deletedWhen("hook-succeeded", helmHook("pre-upgrade", hookPod(`"migrate-{{ .Values.version }}"`)))), "version: a")
	p.WaitReady()
	worker, first := p.live("Deployment", "worker"), p.live("Pod", "migrate-b")

	p.pushValues("version: b")
	first.WaitValue("status.phase", "Running")
	p.Settle()
	worker.Patch("kubectl", `spec: {replicas: 0}`)
	p.pushValues("version: c")
	p.waitRefused(v1alpha1.ReasonProgressing, "migrate-b", "left to finish")
	p.Settle()
	first.WantValue("metadata.deletionTimestamp", "")
	p.live("Pod", "migrate-c").WantAbsent()
	worker.WantValue("spec.replicas", "0")

	p.finish("migrate-b")
	p.finish("migrate-c")
	p.WaitReady()
	first.WaitGone()
	worker.WantValue("spec.replicas", "1")
	p.live("ConfigMap", "app").WantValue("data.version", "c")
}

func TestAPostInstallHookRunsThoughThePodsWaitForIt(t *testing.T) {
	p := newPlot(t)
	p.chart(manifest.Join(manifest.Deployment("web", "broken"), helmHook("post-install", batchJob("seed", "job:1"))), "",
		func(s *v1alpha1.Sync) { s.Spec.Health.Timeout.Duration = 2 * time.Second })
	p.live("Job", "seed").WaitValue("status.succeeded", "1")
}

func TestNothingChangesUnderAMigrationThatTheNextCommitLacks(t *testing.T) {
	p := newPlot(t)
	app := manifest.Join(manifest.ConfigMap("app", "version", "{{ .Values.version }}"), manifest.Deployment("worker", "worker:1")+"  replicas: 1\n")
	p.chart(manifest.Join(app, helmHook("pre-upgrade", hookPod("migrate"))), "version: a")
	p.WaitReady()
	p.pushValues("version: b")
	p.live("Pod", "migrate").WaitValue("status.phase", "Running")
	p.Settle()
	p.live("Deployment", "worker").Patch("kubectl", `spec: {replicas: 0}`)

	p.pushTemplates(app)
	p.waitRefused(v1alpha1.ReasonProgressing, "migrate", "left to finish")
	p.Settle()
	p.live("Deployment", "worker").WantValue("spec.replicas", "0")
	p.live("ConfigMap", "app").WantValue("data.version", "a")
	p.finish("migrate")
	p.live("Deployment", "worker").WaitValue("spec.replicas", "1")
	p.live("ConfigMap", "app").WaitValue("data.version", "b")
}

func TestOrphaningEndsTheDeleteHooks(t *testing.T) {
	p := newPlot(t)
	p.chart(manifest.Join(mapsNamed("a"), helmHook("pre-delete", hookPod("drain")), helmHook("post-delete", batchJob("wipe", "job:1"))), "")
	p.WaitReady()
	p.Delete()
	approveHolds(p.f, p.App, "--yes").OK()
	p.live("Pod", "drain").WaitValue("status.phase", "Running")
	p.f.Nave("delete", p.Name, "--orphan", "--yes").OK()
	p.WaitGone()
	p.live("Job", "wipe").WantAbsent()
	wantReleased(p.live("ConfigMap", "a"))
}

func TestDeleteNamesItsHooksAndGetsPastOneThatIsBroken(t *testing.T) {
	p := newPlot(t)
	p.chart(manifest.Join(mapsNamed("a"), helmHook("pre-delete", batchJob("drain", "broken"))), "")
	p.WaitReady()
	p.f.Nave("delete", p.Name, "--yes").Exits(1, "delete hooks run", "drain", "BackoffLimitExceeded", "--no-hooks")
	p.live("ConfigMap", "a").WaitExists()
	p.f.Nave("delete", p.Name, "--yes", "--no-hooks").OK("Deleted Sync")
	p.live("ConfigMap", "a").WantAbsent()
}
