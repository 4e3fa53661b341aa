package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

const (
	configMap = "apiVersion: v1, kind: ConfigMap, "
	secret    = "apiVersion: v1, kind: Secret, metadata: {name: a}, "
	role      = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}, "
	webhooks  = "apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a}, "
	service   = "apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: a}, "
	gadget    = "apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}"
	realCA    = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t"
)

func decode(t *testing.T, texts ...string) []*unstructured.Unstructured {
	t.Helper()
	objects := make([]*unstructured.Unstructured, len(texts))
	for i, text := range texts {
		objects[i] = &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &objects[i].Object); err != nil {
			t.Fatal(err)
		}
	}
	return objects
}

func prepare(t *testing.T, rules []v1alpha1.IgnoreRule, texts ...string) []*Manifest {
	t.Helper()
	manifests, err := Prepare(decode(t, texts...), nil, rules)
	if err != nil {
		t.Fatal(err)
	}
	return manifests
}

func annotated(name, annotations string) string {
	return fmt.Sprintf("%smetadata: {name: %s, annotations: {%s}}", configMap, name, annotations)
}

func after(name string) string {
	return "config.kubernetes.io/depends-on: /namespaces/default/ConfigMap/" + name
}

func definition(annotations string) string {
	return "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com, annotations: {" + annotations +
		"}}, spec: {group: example.com, scope: Cluster, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true}, {name: v0}]}"
}

// Inventories store digests: with another, each object is applied once more after an upgrade.
func TestDigestIsStable(t *testing.T) {
	for _, text := range []string{
		configMap + "metadata: {name: a}, data: {a: b, c: <d>}",
		"data: {c: <d>, a: b}, status: {}, " + configMap + "metadata: {uid: x, name: a}",
	} {
		if got, want := prepare(t, nil, text)[0].Digest, "ea7d55d093751d2b853a7222"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatIsSent(t *testing.T) {
	for name, test := range map[string]struct{ written, sent, ignored string }{
		"exported": {
			written: configMap + `status: {a: b}, metadata: {name: a, uid: x, resourceVersion: "1", managedFields: [], labels: {nave.dev/hub: x},
				annotations: {kubectl.kubernetes.io/last-applied-configuration: x, deployment.kubernetes.io/revision: "2", nave.dev/owner: x, a: b}}`,
			sent: configMap + "metadata: {name: a, labels: {}, annotations: {a: b}}",
		},
		"empty values": {written: gadget + ", spec: {a: {}, b: [], c: null}", sent: gadget + ", spec: {a: {}, b: [], c: null}"},
		"stringData":   {written: secret + `data: {a: eA==, b: eA==}, stringData: {a: "1", c: null}`, sent: secret + `data: {a: MQ==, b: eA==, c: ""}`},
		"an account": {
			written: "apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {serviceAccountName: a}}}",
			sent:    "apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {serviceAccountName: a, serviceAccount: a}}}",
		},
		"an aggregate":  {written: role + "aggregationRule: {}, rules: []", sent: role + "aggregationRule: {}"},
		"a plain role":  {written: role + "rules: []", sent: role + "rules: []"},
		"no CA at all":  {written: service + "spec: {}", sent: service + "spec: {}"},
		"a placeholder": {written: service + "spec: {caBundle: Cg==}", sent: service + "spec: {}", ignored: "[spec caBundle]"},
		"one of two CAs": {
			written: webhooks + "webhooks: [{clientConfig: {caBundle: " + realCA + `}}, {clientConfig: {caBundle: ""}}]`,
			sent:    webhooks + "webhooks: [{clientConfig: {caBundle: " + realCA + "}}, {clientConfig: {}}]",
			ignored: "[webhooks 1 clientConfig caBundle]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := prepare(t, nil, test.written)[0]
			got, err := m.Object()
			if err != nil {
				t.Fatal(err, m.Invalid)
			}
			if diff := cmp.Diff(decode(t, test.sent)[0], got); diff != "" {
				t.Error(diff)
			}
			if got := fmt.Sprint(m.Ignored); got != "["+test.ignored+"]" {
				t.Errorf("ignores %s, want %s", got, test.ignored)
			}
		})
	}
}

func TestInvalidManifestNamesTheCauseAndNoValue(t *testing.T) {
	for want, texts := range map[string][]string{
		"it has no name":                    {configMap + "metadata: {generateName: a-}"},
		"stringData.a is not a string":      {secret + "stringData: {a: 4711}"},
		"data is not a map":                 {secret + "data: [4711]"},
		"data.a is not base64":              {secret + "data: {a: pass-4711}"},
		"metadata.labels.a is not a string": {configMap + "metadata: {name: a, labels: {a: 4711}}"},
		"nave.dev/stage is not a string":    {annotated("a", "nave.dev/stage: 1")},
		"must be an integer":                {annotated("a", "nave.dev/stage: first")},
		`nave.dev/prune is "kepe"`:          {annotated("a", "nave.dev/prune: kepe")},
		`nave.dev/drift is "true"`:          {annotated("a", `nave.dev/drift: "true"`)},
		`nave.dev/recreate is "always"`:     {annotated("a", "nave.dev/recreate: always")},
		"which this Sync does not deliver":  {annotated("a", after("b"))},
		"cycle through ConfigMap a":         {annotated("a", after("a"))},
		"cycle through ConfigMap b":         {annotated("a", after("b")), annotated("b", after("a"))},
		"b, which is in a later stage":      {annotated("a", after("b")), annotated("b", `nave.dev/stage: "1"`)},
		"CRD gadgets.example.com is in a":   {gadget, definition(`nave.dev/stage: "1"`)},
		"depends-on":                        {annotated("a", "config.kubernetes.io/depends-on: b")},
	} {
		if got := fmt.Sprint(prepare(t, nil, texts...)[0].Invalid); !strings.Contains(got, want) || strings.Contains(got, "4711") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLinks(t *testing.T) {
	m := prepare(t, nil, gadget, definition(""), strings.Replace(gadget, "v1", "v0", 1), annotated("a", after("b")), annotated("b", ""),
		annotated("invalid", `nave.dev/stage: "-1", a: 1`))
	if d := m[0].Definition; d == nil || d.CRD != m[1] || d.Mapping.Resource.Resource != "gadgets" || d.Mapping.Scope.Name() != "root" {
		t.Errorf("the definition is %+v", d)
	}
	if m[2].Definition != nil {
		t.Error("a version that is not served has a definition")
	}
	if len(m[3].DependsOn) != 1 || m[3].DependsOn[0] != m[4] {
		t.Errorf("the dependencies are %v", m[3].DependsOn)
	}
	if m[1].Staged || !m[5].Staged || m[5].Stage != -1 {
		t.Error("a CRD should be outside the stages, and an invalid manifest in its own")
	}
}

func TestIgnoreRulesSelect(t *testing.T) {
	const web = "apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: front}, annotations: {team: a}}"
	for target, want := range map[*v1alpha1.Selector]bool{
		nil:                                  true,
		{Group: "apps", Kind: "Deployment"}:  true,
		{Kind: "Deploy"}:                     false,
		{Name: "api|w.*"}:                    true,
		{Namespace: "default"}:               true,
		{Version: "v2"}:                      false,
		{LabelSelector: "tier in (front,x)"}: true,
		{AnnotationSelector: "team=b"}:       false,
	} {
		m := prepare(t, []v1alpha1.IgnoreRule{{Target: target, Paths: []string{"/spec/replicas"}}}, web)[0]
		if got := len(m.Ignored) > 0; got != want {
			t.Errorf("%+v matches: %t", target, got)
		}
	}
	for _, target := range []*v1alpha1.Selector{{Name: "("}, {LabelSelector: "a in"}} {
		if _, err := Prepare(nil, nil, []v1alpha1.IgnoreRule{{Target: target}}); !strings.Contains(fmt.Sprint(err), "drift.ignore[0].target") {
			t.Errorf("%+v: got %v", target, err)
		}
	}
}

func TestPhases(t *testing.T) {
	for phase, kinds := range map[Phase][]string{
		Foundation: {"Namespace", "CustomResourceDefinition.apiextensions.k8s.io"},
		Prerequisites: {
			"Role." + rbacGroup, "ClusterRole." + rbacGroup, "ServiceAccount", "LimitRange", "IngressClass.networking.k8s.io",
			"StorageClass.storage.k8s.io", "PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io",
		},
		Configuration: {"Secret", "Service", "PersistentVolumeClaim", "RoleBinding." + rbacGroup, "CSIDriver.storage.k8s.io"},
		Workloads:     {"Pod", "Deployment.apps", "Namespace.example.com", "Ingress.networking.k8s.io", "GatewayClass.gateway.networking.k8s.io"},
		Interceptors:  {"ValidatingWebhookConfiguration." + admissionGroup, "APIService.apiregistration.k8s.io"},
	} {
		for _, kind := range kinds {
			if got := PhaseOf(schema.ParseGroupKind(kind)); got != phase {
				t.Errorf("%s is in phase %d, want %d", kind, got, phase)
			}
		}
	}
}

func TestAWildcardMustBeAWholeStepBelowTheRoot(t *testing.T) {
	for path, valid := range map[string]bool{"/webhooks/*/timeoutSeconds": true, "/data/*": true, "/*": false, "/data/a*": false} {
		if err := CheckIgnoreRules([]v1alpha1.IgnoreRule{{Paths: []string{path}}}); (err == nil) != valid {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
