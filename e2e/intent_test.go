package e2e

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestAJobThatGitSuspendsIsHealthy(t *testing.T) {
	p := newPlot(t)
	p.sync(batchJob("later", "job:1", "suspend: true"))
	p.WaitReady()

	t.Log("It has not had its run, so its deletion is drift.")
	live := p.live("Job", "later")
	live.Delete()
	p.Settle()
	live.WaitExists()

	p.push(batchJob("later", "job:1", "suspend: false"))
	p.WaitReady()
	live.WantValue("status.succeeded", "1")
}

func TestArgoCDsWavesAndHooksAreStages(t *testing.T) {
	p := newPlot(t)
	const wave, hook = "argocd.argoproj.io/sync-wave", "argocd.argoproj.io/hook"
	all := func(migration, database string) string {
		return manifest.Join(
			manifest.Annotated(manifest.Annotated(batchJob("migrate", migration), hook, "PreSync"), wave, "9"),
			manifest.Annotated(manifest.Deployment("db", database), wave, "-1"),
			manifest.ConfigMap("plain"),
			manifest.Annotated(manifest.Annotated(batchJob("smoke", "job:1"), hook, "PostSync"), wave, "-9"),
		)
	}
	waitsFor := func(object string) {
		t.Helper()
		p.Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonProgressing, "waits for "+object))
	}
	p.sync(all("broken:1", "broken:1"))
	waitsFor("Job " + p.namespace + "/migrate")
	harness.Objects{p.live("Deployment", "db"), p.live("ConfigMap", "plain"), p.live("Job", "smoke")}.WantAbsent()

	p.push(all("job:1", "broken:1"))
	waitsFor("Deployment " + p.namespace + "/db")
	harness.Objects{p.live("ConfigMap", "plain"), p.live("Job", "smoke")}.WantAbsent()

	p.push(all("job:1", "db:1"))
	p.WaitReady()
	p.live("Job", "smoke").WantValue("status.succeeded", "1")
}
