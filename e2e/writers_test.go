package e2e

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

func onlyReporting(s *v1alpha1.Sync) { s.Spec.Drift.Mode = v1alpha1.DriftReport }

func ignoring(kind string, paths ...string) func(*v1alpha1.Sync) {
	return func(s *v1alpha1.Sync) {
		s.Spec.Drift.Ignore = []v1alpha1.IgnoreRule{{Target: &v1alpha1.Selector{Kind: kind}, Paths: paths}}
	}
}

func (p *plot) scale(manager string, replicas int) {
	p.t.Helper()
	p.kubectl("", "patch", "deployment", "web", "--subresource=scale", "--field-manager", manager, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
}

func TestEveryWayOfChangingAFieldIsRepairedAndNamed(t *testing.T) {
	const main = "/spec/template/spec/containers/0"
	web := strings.Replace(webWith("args: [a, b]", "env: [{name: A, value: a}, {name: B, value: b}]"), "replicas: 1", "replicas: 0", 1)
	patch := func(manager, patch string) func(*plot) {
		return func(p *plot) { p.live("Deployment", "web").Patch(manager, patch) }
	}
	forced := func(p *plot, manager, m string) {
		p.kubectl(m, "apply", "--server-side", "--force-conflicts", "--field-manager", manager, "-f", "-")
	}
	appliedByOperator := func(p *plot) {
		forced(p, "operator", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {containers: [{name: main, image: 'web:2'}]}}}")
	}
	appliedAsNave := func(p *plot) {
		sameFields := manifest.Labelled(strings.Replace(web, "web:1", "web:2", 1), v1alpha1.HubLabel, "default")
		forced(p, "nave", manifest.Annotated(sameFields, v1alpha1.OwnerAnnotation, "default/"+p.Key().String()))
	}
	const image = `[{op: replace, path: ` + main + `/image, value: "web:2"}]`
	for name, test := range map[string]struct {
		change        func(*plot)
		path, manager string
	}{
		"patch":            {patch("operator", image), ".image", "operator"},
		"forced apply":     {appliedByOperator, ".image", "operator"},
		"removal":          {patch("operator", `[{op: remove, path: `+main+`/env/1}]`), `env[name="B"]`, ""},
		"scale":            {func(p *plot) { p.scale("autoscaler", 2) }, ".spec.replicas", "autoscaler"},
		"atomic list":      {patch("operator", `[{op: add, path: `+main+`/args/-, value: c}]`), ".args", "operator"},
		"added key":        {patch("kubectl-edit", `spec: {template: {metadata: {labels: {debug: "on"}}}}`), ".labels.debug", "kubectl-edit"},
		"added sidecar":    {patch("kubectl-edit", `[{op: add, path: /spec/template/spec/containers/-, value: {name: debug, image: sh}}]`), `containers[name="debug"]`, "kubectl-edit"},
		"reordered list":   {patch("operator", `[{op: move, from: `+main+`/env/1, path: `+main+`/env/0}]`), ".env", ""},
		"update as Nave":   {patch("nave", image), ".image", "nave"},
		"apply as Nave":    {appliedAsNave, ".image", ""},
		"tracking cleared": {patch("operator", `[{op: replace, path: /metadata/managedFields, value: [{}]}, `+image[1:]), ".image", ""},
		"label removed":    {patch("operator", `metadata: {labels: {nave.dev/hub: null}}`), "nave.dev/hub", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlot(t)
			p.sync(web)
			p.WaitReady()
			live := p.live("Deployment", "web")
			spec := live.Value("spec")
			test.change(p)
			p.waitRepaired(test.path, test.manager)
			live.WantValue("spec", spec)

			p.push(strings.Replace(web, ", {name: B, value: b}", "", 1))
			p.WaitReady()
			live.WantValue(webContainer+".env[*].name", "A")
		})
	}
}

func TestChangeMadeByAdmissionIsRepaired(t *testing.T) {
	p := newPlot(t)
	p.install(p.webhook("Mutating", "configmaps", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		response := admitted()
		if !strings.HasPrefix(r.UserInfo.Username, "system:serviceaccount:") {
			response.PatchType, response.Patch = new(admissionv1.PatchTypeJSONPatch), []byte(`[{"op": "replace", "path": "/data/k", "value": "mutated"}]`)
		}
		return response
	}), manifest.ConfigMap("probe", "k", "1"), "mutated")
	p.sync(manifest.ConfigMap("a", "k", "1"))
	p.WaitReady()
	p.live("ConfigMap", "a").Patch("operator", `metadata: {labels: {seen: "yes"}}`)
	p.waitRepaired(".data.k", "")
	p.live("ConfigMap", "a").WantValue("data.k", "1")
}

func TestChangeThatFieldTrackingMissesIsRepaired(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.Join(p.gadgetCRD("Namespaced", gadgetVersion("v1beta1", false, ""), gadgetVersion("v1", true, "")), p.gadget("v1", "size: 1")))
	p.WaitReady()
	// An entry of a version that the CRD lacks makes tracking fail, and the server keep the old entries.
	p.kubectl("", "label", "gadgets.v1beta1."+p.group(), "one", "seen=yes", "--field-manager=operator")
	p.push(p.gadgetCRD("Namespaced", gadgetVersion("v1", true, "")), p.gadget("v1", "size: 1"))
	p.WaitReady()
	p.liveGadget().Patch("operator", `spec: {size: 2}`)
	p.liveGadget().WaitValue("spec.size", "1")
}

func TestObjectThatSomebodyRecreatedIsMadeEqualToGit(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.ConfigMap("a", "k", "1"), onlyReporting)
	p.WaitReady()
	p.kubectl(manifest.ConfigMap("a", "k", "2", "extra", "x"), "replace", "--force", "-f", "-")
	p.target().Wait(harness.Is(v1alpha1.ConditionDrifted))
	p.Edit(func(s *v1alpha1.Sync) { s.Spec.Drift.Mode = v1alpha1.DriftCorrect })
	p.live("ConfigMap", "a").WaitValue("data", `{"k":"1"}`)
}

func TestFieldThatWasChangedBackIsNoDriftAndStillWatched(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.ConfigMap("a", "k", "1"), onlyReporting)
	p.WaitReady()
	since := p.spoke.Mark()
	for range 2 {
		p.live("ConfigMap", "a").Patch("operator", `data: {k: "2"}`)
		p.Settle()
		p.target().Wait(harness.Is(v1alpha1.ConditionDrifted).Because("", ".data.k by operator"))
		p.live("ConfigMap", "a").Patch("operator", `data: {k: "1"}`)
		p.Settle()
		p.target().Wait(harness.Not(v1alpha1.ConditionDrifted))
	}
	since().In(p.namespace).Writes().WantNone(t)
}

func TestRestartAndControllersFieldsAreLeftAlone(t *testing.T) {
	p := newPlot(t)
	p.sync(webWith())
	p.WaitReady()
	web := p.live("Deployment", "web")
	p.kubectl("", "rollout", "restart", "deployment/web")
	web.Patch("mesh", `[{op: add, path: /spec/template/spec/containers/-, value: {name: proxy, image: proxy}}]`)
	template := web.Value("spec.template")
	p.push(manifest.Labelled(webWith(), "edition", "second"))
	p.WaitReady()
	p.wantQuiet()
	web.WantValue("spec.template", template)
}

func TestIgnoredFieldIsSetOnCreationAndAgainOnceItsRuleGoes(t *testing.T) {
	p := newPlot(t)
	p.sync(webWith(), ignoring("Deployment", "/spec/replicas"))
	p.WaitReady()
	web := p.live("Deployment", "web")
	web.WantValue("spec.replicas", "1")
	p.scale("autoscaler", 2)
	p.push(strings.Replace(webWith(), "web:1", "web:2", 1))
	p.WaitReady()
	p.wantQuiet()
	web.WantValue("spec.replicas", "2")
	web.WantValue(webContainer+".image", "web:2")

	p.Edit(func(s *v1alpha1.Sync) { s.Spec.Drift.Ignore = nil })
	web.WaitValue("spec.replicas", "1")
}

func TestIgnoreRuleCoversOnlyItsTargetsAndPaths(t *testing.T) {
	p := newPlot(t)
	p.kubectl(manifest.Labelled(manifest.ConfigMap("a"), "team", "x"), "create", "-f", "-")
	p.sync(manifest.Join(manifest.ConfigMap("a", "k", "1"), manifest.Secret("a", "k", "1")), ignoring("ConfigMap", "/metadata/labels", "/data/free"))
	p.WaitReady()
	a := p.live("ConfigMap", "a")
	a.WantValue("metadata.labels", `{"nave.dev/hub":"default","team":"x"}`)
	a.Patch("kubectl-edit", `data: {k: "2", free: x}`)
	p.live("Secret", "a").Patch("kubectl-edit", `data: {k: Mg==, free: eA==}`)
	a.WaitValue("data", `{"free":"x","k":"1"}`)
	p.live("Secret", "a").WaitValue("data", `{"free":"eA==","k":"MQ=="}`)
	p.live("ConfigMap", "a").Patch("kubectl-edit", `data: {other: x}`)
	a.WaitValue("data", `{"free":"x","k":"1"}`)
	p.live("Secret", "a").Patch("kubectl-edit", `metadata: {labels: {team: x}}`)
	p.live("Secret", "a").WaitValue("metadata.labels", `{"nave.dev/hub":"default"}`)
}

func TestSwappingReplicasForAnAutoscalerKeepsTheCount(t *testing.T) {
	p := newPlot(t)
	p.sync(strings.Replace(webWith(), "replicas: 1", "replicas: 3", 1))
	p.WaitReady()
	p.push(strings.Replace(webWith(), "  replicas: 1\n", "", 1), `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
`)
	p.Wait(harness.Synced)
	p.live("Deployment", "web").WantValue("spec.replicas", "3")
	p.scale("kube-controller-manager", 2)
	p.wantQuiet()
	p.live("Deployment", "web").WantValue("spec.replicas", "2")
}

func TestDriftAnnotationProtectsAFixUntilItIsRemoved(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.Join(manifest.ConfigMap("by-hand", "k", "1"), manifest.Annotated(manifest.ConfigMap("in-git", "k", "1"), v1alpha1.DriftAnnotation, "ignore")))
	p.WaitReady()
	byHand := p.live("ConfigMap", "by-hand")
	both := harness.Objects{byHand, p.live("ConfigMap", "in-git")}
	p.kubectl("", "annotate", "configmap", "by-hand", v1alpha1.DriftAnnotation+"=ignore")
	for _, o := range both {
		o.Patch("kubectl-edit", `data: {k: "2", extra: x}`)
	}
	p.wantQuiet()
	both.WantValue("data", `{"extra":"x","k":"2"}`)
	if got := p.target().Get().Status.Protected; len(got) != 1 || got[0].Object.Name != "by-hand" {
		t.Errorf("the protected objects are %+v, want by-hand alone", got)
	}
	p.f.Nave("status", p.Name).OK("by-hand", v1alpha1.DriftAnnotation)

	p.kubectl("", "annotate", "configmap", "by-hand", v1alpha1.DriftAnnotation+"-")
	byHand.WaitValue("data", `{"k":"1"}`)
}

func TestFightBacksOffNamesTheWriterAndEndsWithIt(t *testing.T) {
	p := newPlot(t)
	p.sync(manifest.Join(manifest.ConfigMap("prize", "k", "git"), manifest.ConfigMap("other", "k", "git")))
	p.WaitReady()
	prize := p.live("ConfigMap", "prize")
	p.f.Eventually(func() error {
		for _, c := range p.target().Get().Status.Conditions {
			if c.Reason == v1alpha1.ReasonFight && strings.Contains(c.Message, ".data.k by rival") {
				return nil
			}
		}
		prize.Patch("rival", `data: {k: rival}`)
		return errors.New("no fight is reported")
	})
	p.WaitEvent(v1alpha1.ReasonFight, "rival")
	p.live("ConfigMap", "other").Patch("kubectl-edit", `data: {k: edited}`)
	p.live("ConfigMap", "other").WaitValue("data.k", "git")

	prize.WaitValue("data.k", "git")
	p.target().Wait(harness.Not(v1alpha1.ConditionDrifted))
}

func TestRefusedRepairIsReportedAndRetried(t *testing.T) {
	p := newPlot(t)
	var relents atomic.Bool
	p.sync(manifest.ConfigMap("a", "k", "1"))
	p.WaitReady()
	p.install(p.webhook("Validating", "configmaps", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		if relents.Load() || strings.Contains(string(r.Object.Raw), `"extra":"x"`) {
			return admitted()
		}
		return denied("extra is required")
	}), manifest.ConfigMap("probe"), "extra is required")
	a := p.live("ConfigMap", "a")
	a.Patch("kubectl-edit", `data: {extra: x}`)
	p.waitRefused(v1alpha1.ReasonApplyFailed, "repairing drift", "extra is required")
	p.Wait(harness.Is(v1alpha1.ConditionDrifted).Because(v1alpha1.ReasonDriftDetected, ".data.extra", "kubectl-edit"))
	relents.Store(true)
	p.waitRepaired(".data.extra", "kubectl-edit")
	a.WantValue("data", `{"k":"1"}`)
}
