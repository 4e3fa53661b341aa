package e2e

import (
	"regexp"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func TestWhatAPlatformAddsToAWebhookStays(t *testing.T) {
	p := newPlot(t)
	webhook := p.webhook("Validating", "podtemplates", func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse { return admitted() })
	bundle := regexp.MustCompile(`, caBundle: (.*)\}`)
	ca := bundle.FindStringSubmatch(webhook)[1]
	p.sync(bundle.ReplaceAllString(webhook, "}"), harness.AsWritten)
	p.WaitReady()
	live := p.live("ValidatingWebhookConfiguration", p.namespace)

	live.Patch("kubectl-patch", `[{op: add, path: /webhooks/0/clientConfig/caBundle, value: `+ca+`}]`)
	live.Patch("admissionsenforcer", `[{op: add, path: /webhooks/0/namespaceSelector/matchExpressions, value: [{key: control-plane, operator: DoesNotExist}]}]`)
	p.Settle()
	live.WantValue("webhooks[0].clientConfig.caBundle", ca)
	live.WantValue("webhooks[0].namespaceSelector.matchExpressions[0].key", "control-plane")

	t.Log("Anybody else's change to the selector is drift.")
	live.Patch("kubectl-edit", `[{op: replace, path: /webhooks/0/namespaceSelector/matchExpressions/0/key, value: other}]`)
	live.WaitValue("webhooks[0].namespaceSelector.matchExpressions", "")
	live.WantValue("webhooks[0].clientConfig.caBundle", ca)
}

func TestIgnoreRulesTakeWildcardsManagersAndStringData(t *testing.T) {
	p := newPlot(t)
	web := webWith("env: [{name: MODE, value: a}]") + "      - {name: side, image: \"side:1\"}\n"
	others := manifest.Join(manifest.Secret("keys", "password", "a"), manifest.ConfigMap("tuned", "size", "1", "colour", "red"))
	p.sync(manifest.Join(web, others), func(s *v1alpha1.Sync) {
		s.Spec.Drift.Ignore = []v1alpha1.IgnoreRule{
			{Paths: []string{"/spec/template/spec/containers/*/image", "/stringData/password"}},
			{Target: &v1alpha1.Selector{Kind: "ConfigMap"}, Managers: []string{"tuner", "kubectl-patch"}},
		}
	})
	p.WaitReady()
	live, keys, tuned := p.live("Deployment", "web"), p.live("Secret", "keys"), p.live("ConfigMap", "tuned")
	live.Patch("updater", `[{op: replace, path: /spec/template/spec/containers/0/image, value: "web:2"},
  {op: replace, path: /spec/template/spec/containers/1/image, value: "side:2"},
  {op: replace, path: /spec/template/spec/containers/0/env/0/value, value: b}]`)
	keys.Patch("rotator", `stringData: {password: b}`)
	tuned.Patch("tuner", `data: {size: "2"}`)
	tuned.Patch("kubectl-patch", `data: {extra: added}`)
	tuned.Patch("kubectl-edit", `data: {colour: blue}`)
	live.WaitValue(webContainer+".env[0].value", "a")
	tuned.WaitValue("data.colour", "red")

	p.push(web, manifest.Secret("keys", "password", "c"), manifest.ConfigMap("tuned", "size", "3", "colour", "green"))
	p.WaitReady()
	p.Settle()
	live.WantValue("spec.template.spec.containers[*].image", "web:2 side:2")
	keys.WantValue("data.password", "Yg==")
	tuned.WantValue("data", `{"colour":"green","extra":"added","size":"2"}`)
}
