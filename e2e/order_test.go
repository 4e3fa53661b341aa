package e2e

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestDependantsListedFirstConverge(t *testing.T) {
	p := newPlot(t)
	p.namespace += "-new"
	p.sync(manifest.Join(
		p.gadget("v1", "size: 1"),
		"{apiVersion: v1, kind: Pod, metadata: {name: one}, spec: {serviceAccountName: runner, containers: [{name: main, image: web}]}}\n",
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}\n",
		p.gadgetCRD("Namespaced", gadgetVersion("v1", true, "")),
		manifest.Namespace(p.namespace),
	), func(s *v1alpha1.Sync) { s.Spec.CreateNamespace = false })
	p.WaitReady()
	p.liveGadget().WantValue("spec.size", "1")
	p.live("Pod", "one").WantValue("spec.serviceAccountName", "runner")
}

func TestRoleIsAppliedBeforeATenantBindsIt(t *testing.T) {
	p := newPlot(t)
	p.kubectl("", "create", "rolebinding", "deployer", "--clusterrole=admin", "--serviceaccount="+p.namespace+":deployer")
	p.f.Hub.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.namespace}})
	p.f.Hub.Create(&v1alpha1.Tenant{
		ObjectMeta: metav1.ObjectMeta{Name: p.namespace},
		Spec: v1alpha1.TenantSpec{
			ServiceAccount: v1alpha1.ServiceAccountRef{Namespace: p.namespace, Name: "deployer"},
			AllowedHosts:   []string{"127.0.0.1"},
		},
	})
	since := p.spoke.Mark()
	p.f.NewSource(harness.Files{"all.yaml": `apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: Group, name: readers}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
`}, func(s *v1alpha1.GitSource) { s.Namespace = p.namespace }).
		NewApp(harness.Only(p.spoke), func(s *v1alpha1.Sync) { s.Spec.TargetNamespace = p.namespace }).WaitReady()
	if writes := since().In(p.namespace).Writes(); writes[0].Resource != "roles" {
		t.Errorf("the Role was not first:%s", writes)
	}
}

func TestWebhookGoesLastAndItsOutageHoldsUpOnlyItsObjects(t *testing.T) {
	p := newPlot(t)
	var up atomic.Bool
	webhook := p.webhook("Validating", "configmaps", func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if up.Load() {
			return admitted()
		}
		return nil
	})
	since := p.spoke.Mark()
	p.sync(manifest.Join(webhook, manifest.ConfigMap("a", "k", "1"), manifest.Deployment("operator", "broken")))
	p.Wait(harness.Synced)
	writes := since().Writes().Where(func(r harness.Request) bool { return r.Namespace == p.namespace || r.Name == p.namespace })
	if writes[len(writes)-1].Resource != "validatingwebhookconfigurations" {
		t.Errorf("the webhook was not last:%s", writes)
	}
	p.waitCalled(manifest.ConfigMap("probe"), "failed calling webhook")

	p.push(webhook, manifest.ConfigMap("a", "k", "2"), manifest.Deployment("operator", "operator:2"))
	p.waitRefused(v1alpha1.ReasonApplyFailed, "failed calling webhook")
	p.live("Deployment", "operator").WantValue(webContainer+".image", "operator:2")
	p.target().Wait(harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonProgressing, "not applied yet"))
	up.Store(true)
	p.WaitReady()
	p.live("ConfigMap", "a").WantValue("data.k", "2")
}

func TestRefusedDryRunStopsNeitherDeliveryNorTheReportOfDrift(t *testing.T) {
	p := newPlot(t)
	p.install(p.webhook("Validating", "configmaps", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if *r.DryRun {
			return denied("no dry runs")
		}
		return admitted()
	}), manifest.ConfigMap("probe"), "no dry runs")
	p.sync(manifest.ConfigMap("a", "k", "1"), onlyReporting)
	p.WaitReady()
	p.live("ConfigMap", "a").Patch("kubectl-edit", `data: {k: "2"}`)
	p.target().Wait(harness.Is(v1alpha1.ConditionDrifted).Because(v1alpha1.ReasonDriftDetected, "refuses the dry run"))

	p.Edit(func(s *v1alpha1.Sync) { s.Spec.Drift.Mode = v1alpha1.DriftCorrect })
	p.live("ConfigMap", "a").WaitValue("data.k", "1")
}

func inStage(stage, m string) string { return manifest.Annotated(m, v1alpha1.StageAnnotation, stage) }

func TestLaterStageWaitsUntilEarlierOnesAreHealthy(t *testing.T) {
	p := newPlot(t)
	rest := manifest.Join(manifest.ConfigMap("middle"), inStage("10", manifest.ConfigMap("last")))
	p.sync(manifest.Join(rest, inStage("-1", batchJob("migrate", "job:1", "parallelism: 0", "completions: 1"))))
	p.waitRefused(v1alpha1.ReasonProgressing, "waits for", "migrate")
	waiting := harness.Objects{p.live("ConfigMap", "middle"), p.live("ConfigMap", "last")}
	waiting.WantAbsent()

	p.push(rest, inStage("-1", batchJob("migrate", "job:1")), inStage("-2", manifest.Secret("bad")+"data: {a: not base64}\n"))
	p.waitRefused(v1alpha1.ReasonInvalidManifest, "bad")
	waiting.WantAbsent()

	since := p.spoke.Mark()
	p.push(rest, inStage("-1", batchJob("migrate", "job:1")))
	p.WaitReady()
	var order []string
	for _, r := range since().In(p.namespace).Writes() {
		order = append(order, r.Name)
	}
	if want := []string{"migrate", "middle", "last"}; !slices.Equal(slices.Compact(order), want) {
		t.Errorf("the order was %v, want %v", order, want)
	}
}

func TestDependsOnHoldsUpOnlyTheDependant(t *testing.T) {
	p := newPlot(t)
	after := func(name string) string {
		return manifest.Annotated(manifest.ConfigMap("after"), "config.kubernetes.io/depends-on", fmt.Sprintf("apps/namespaces/%s/Deployment/%s", p.namespace, name))
	}
	p.sync(manifest.Join(after("db"), manifest.ConfigMap("free"), manifest.Deployment("db", "broken")))
	p.waitRefused(v1alpha1.ReasonProgressing, "after", "waits for", "db")
	p.live("ConfigMap", "free").WaitExists()
	p.live("ConfigMap", "after").WantAbsent()

	p.push(after("db"), manifest.ConfigMap("free"), manifest.Deployment("db", "db:1"))
	p.WaitReady()
	p.push(after("bd"), manifest.ConfigMap("free"), manifest.Deployment("db", "db:1"))
	p.waitRefused(v1alpha1.ReasonInvalidManifest, "bd", "does not deliver")
}

func TestCollectedJobRunsAgainOnlyWhenItsManifestChanges(t *testing.T) {
	p := newPlot(t)
	since := p.spoke.Mark()
	wantRuns := func(want int) {
		t.Helper()
		p.WaitReady()
		p.live("Job", "once").WaitGone()
		p.wantQuiet()
		p.WaitReady()
		if writes := since().In(p.namespace).Writes(); len(writes) != want {
			t.Errorf("want %d runs, got:%s", want, writes)
		}
	}
	p.sync(batchJob("once", "job:1", "ttlSecondsAfterFinished: 0"))
	wantRuns(1)
	p.push(batchJob("once", "job:2", "ttlSecondsAfterFinished: 0"))
	wantRuns(2)
}

func TestFailedJobStaysUnhealthyOnceDeleted(t *testing.T) {
	p := newPlot(t)
	p.sync(batchJob("once", "broken"))
	p.target().Wait(harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy, "BackoffLimitExceeded"))
	p.live("Job", "once").Delete()
	p.target().Wait(harness.Not(v1alpha1.ConditionHealthy).Because(v1alpha1.ReasonUnhealthy, "failed, and has been deleted"))
	p.live("Job", "once").WantAbsent()
}

func TestAJobWhoseEndWasNotSeenIsNotComplete(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.Join(batchJob("migrate", "job:1", "ttlSecondsAfterFinished: 3600", "parallelism: 0", "completions: 1"), inStage("1", manifest.ConfigMap("next"))))
	job := p.live("Job", "migrate")
	job.WaitExists()
	p.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = true })
	p.target().Wait(harness.Not(v1alpha1.ConditionSynced).Because(v1alpha1.ReasonSuspended))
	job.Delete() // As the cluster would, an hour after it had failed.
	job.WaitGone()
	p.Edit(func(s *v1alpha1.Sync) { s.Spec.Suspend = false })
	p.target().Wait(foundUnhealthy("before its outcome was seen"))
	p.live("ConfigMap", "next").WantAbsent()

	p.SettlePlan()
	job.WaitExists()
}
