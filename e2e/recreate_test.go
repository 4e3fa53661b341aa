package e2e

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func (p *plot) wantReplaced(o harness.Object, manifests ...string) {
	p.t.Helper()
	old := o.UID()
	p.push(manifests...)
	p.WaitReady()
	if o.UID() == old {
		p.t.Errorf("%s was not replaced", o)
	}
}

func TestAnObjectThatAWebhookCallsImmutableIsReplaced(t *testing.T) {
	p := newPlot(t)
	p.install(p.webhook("Validating", "configmaps", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		switch text := string(r.Object.Raw); {
		case strings.Contains(text, "forbidden"):
			return denied("that value is not allowed")
		case r.Operation == admissionv1.Update && strings.Contains(text, "second"):
			return denied("data.edition is immutable")
		}
		return admitted()
	}), manifest.ConfigMap("probe", "edition", "forbidden"), "not allowed")
	p.sync(recreating(manifest.ConfigMap("a", "edition", "first")))
	p.WaitReady()
	wantKept := harness.Objects{p.live("ConfigMap", "a")}.Remember()

	p.push(recreating(manifest.ConfigMap("a", "edition", "forbidden")))
	p.waitRefused(v1alpha1.ReasonApplyFailed, "not allowed")
	wantKept()
	p.wantReplaced(p.live("ConfigMap", "a"), recreating(manifest.ConfigMap("a", "edition", "second")))
}

func TestAnObjectIsNotInTheWayOfItsOwnReplacement(t *testing.T) {
	t.Run("a node port", func(t *testing.T) {
		p := newPlot(t)
		service := func(class, port string) string {
			return recreating(serviceWith("type: LoadBalancer, loadBalancerClass: example.com/" + class + ", ports: [{port: 80" + port + "}]"))
		}
		p.sync(service("a", ""), func(s *v1alpha1.Sync) {
			s.Spec.Health.Rules = []v1alpha1.HealthRule{{Kind: "Service", Current: "true"}}
		})
		p.WaitReady()
		live := p.live("Service", "web")
		port := live.Value("spec.ports[0].nodePort")
		p.wantReplaced(live, service("b", ", nodePort: "+port))
		live.WantValue("spec.ports[0].nodePort", port)
	})
	t.Run("a quota", func(t *testing.T) {
		p := newPlot(t)
		p.sync(recreating(batchJob("once", "job:1")))
		p.WaitReady()
		p.kubectl("", "create", "quota", "one", "--hard=count/jobs.batch=1")
		// The test clusters have no controller for quotas.
		count := func(used string) {
			p.kubectl("", "patch", "quota", "one", "--subresource=status", "--type=merge",
				"-p", `{"status": {"hard": {"count/jobs.batch": "1"}, "used": {"count/jobs.batch": "`+used+`"}}}`)
		}
		count("1")
		p.waitCalled(batchJob("probe", "job:1"), "exceeded quota")
		p.push(recreating(batchJob("once", "job:2")))
		p.live("Job", "once").WaitGone()
		count("0")
		p.WaitReady()
	})
}

func TestAJobThatAWebhookHasRewrittenDoesNotRunAgainForAnAnnotation(t *testing.T) {
	p := newPlot(t)
	job := recreating(strings.Replace(batchJob("once", "job:1"), "template: {", "template: {metadata: {creationTimestamp: null}, ", 1))
	p.install(p.webhook("Mutating", "jobs", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if r.Operation != admissionv1.Create || !strings.Contains(string(r.Object.Raw), `"job:1"`) {
			return admitted()
		}
		return &admissionv1.AdmissionResponse{
			Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "mirror/job:1"}]`),
		}
	}), job, "mirror/job:1")
	p.sync(job)
	p.WaitReady()
	live := p.live("Job", "once")
	wantKept := harness.Objects{live}.Remember()

	p.push(manifest.Annotated(job, "team", "shop"))
	p.WaitReady()
	p.wantQuiet()
	wantKept()
	live.WantValue("metadata.annotations.team", "shop")

	live.Patch("kubectl-label", `metadata: {labels: {seen: "yes"}}`)
	live.WaitValue("metadata.labels.seen", "")
	p.Settle()
	wantKept()
	p.wantReplaced(live, recreating(batchJob("once", "job:2")))
}

func TestAnAdoptedJobWhoseValuesTheServerRespellsIsReplaced(t *testing.T) {
	p := newPlot(t)
	job := func(image string) string {
		return recreating(strings.Replace(batchJob("once", image), "name: main,", "name: main, resources: {limits: {cpu: 0.5}},", 1))
	}
	p.kubectl(job("job:1"), "create", "--field-manager=helm", "-f", "-")
	p.sync(job("job:2"), func(s *v1alpha1.Sync) {
		s.Spec.Drift.Ignore = []v1alpha1.IgnoreRule{{Paths: []string{"/spec/parallelism"}}}
	})
	p.WaitReady()
	p.live("Job", "once").WantValue(webContainer+".image", "job:2")
}
