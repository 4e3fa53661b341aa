package e2e

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

const shopChartYAML = "apiVersion: v2\nname: shop\nversion: 1.0.0\n"

func inlineValues(text string) *runtime.RawExtension { return &runtime.RawExtension{Raw: []byte(text)} }

func helmHook(events, m string) string { return manifest.Annotated(m, "helm.sh/hook", events) }

func TestChartIsDeliveredWithItsValuesAndHooksAndKeepsItsPassword(t *testing.T) {
	f := harness.Exclusive(t)
	p, other := plotIn(t, f), f.Spokes[1]
	p.App = f.NewApp(harness.Files{
		"Chart.yaml":  shopChartYAML,
		"values.yaml": "{image: 'web:1', tier: default, size: 0, site: none}",
		"dev.yaml":    "tier: small",
		"prod.yaml":   "{tier: large, size: 1}",

		"crds/gadget.yaml":      p.gadgetCRD("Namespaced", gadgetVersion("v1", true, "")),
		"templates/gadget.yaml": p.gadget("v1", `size: {{ add .Values.size 1 }}, colour: "{{ .Values.tier }}"`),
		"templates/app.yaml": manifest.Join(
			manifest.ConfigMap("about", "release", "{{ .Release.Name }}", "site", "{{ .Values.site }}", "note", "{{ .Values.note }}", "cluster", "${cluster.name}"),
			manifest.Secret("login", "password", "{{ randAlphaNum 24 }}", "image", "{{ .Values.image }}"),
			manifest.Deployment("web", "{{ .Values.image }}")),
		"templates/hooks.yaml": manifest.Join(
			helmHook("pre-install,pre-upgrade", batchJob("migrate", "job:1")), helmHook("test", batchJob("probe", "job:1"))),
	}, harness.Only(p.spoke, other), func(s *v1alpha1.Sync) {
		s.Spec.TargetNamespace, s.Spec.Vars = p.namespace, map[string]string{"size": "2"}
		s.Spec.Helm = &v1alpha1.Helm{
			ValuesFiles: []string{"${cluster.labels.env}.yaml"},
			Values:      inlineValues(`{"size": "${vars.size|int}", "site": "${cluster.vars.region}", "note": "$${vars.size}"}`),
		}
		s.Spec.Overrides = []v1alpha1.Override{{ClusterSelector: harness.Selector("env", "prod")}}
		s.Spec.Overrides[0].Helm = &v1alpha1.Helm{Values: inlineValues(`{"size": 9}`)}
	})
	p.Wait(harness.Ready.Because("", "skipped the Helm hook Job probe (test)"))
	p.WaitEvent("HooksSkipped", "probe")
	f.Nave("status", p.Name, "-n", harness.Namespace).OK("probe")
	p.live("Job", "probe").WantAbsent()
	p.liveGadget().WantValue("spec", `{"colour":"small","size":3}`)
	p.Object(other, "Gadget."+p.group(), "one").WantValue("spec", `{"colour":"large","size":10}`)
	p.Object(other, "ConfigMap", "about").WantValue("data", fmt.Sprintf(`{"cluster":"spoke-2","note":"${vars.size}","release":%q,"site":"region-2"}`, p.Name))
	login, migrate := p.live("Secret", "login"), p.live("Job", "migrate")
	password, firstRun := login.Value("data.password"), migrate.UID()
	if len(password) != 32 {
		t.Fatalf("the password is %q", password)
	}

	p.Push(harness.Files{"values.yaml": "image: 'web:2'"})
	p.WaitReady()
	login.WantValue("data.image", inBase64("web:2"))
	login.WantValue("data.password", password)
	if migrate.UID() == firstRun {
		t.Error("the hook did not run for the new image")
	}

	p.Settle()
	since := f.Mark()
	f.Controller.Restart()
	p.Settle()
	p.WaitReady()
	since().In(p.namespace).Writes().WantNone(t)
	if n := len(p.Releases()); n != 2 {
		t.Errorf("there are %d releases after a restart, want 2", n)
	}
}
