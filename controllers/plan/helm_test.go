package plan

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func templateOf(t *testing.T, text string) (template v1alpha1.Template) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &template); err != nil {
		t.Fatal(err)
	}
	return template
}

func TestHelmIsMergedAcrossOverridesAndResolved(t *testing.T) {
	template := templateOf(t, `
vars: {replicas: "2", debug: "true", odd: "${vars.replicas}"}
helm:
  releaseName: shop-${cluster.labels.env}
  valuesFiles: [common.yaml]
  chart: {url: "oci://example.com/charts", name: shop, version: 1.0.0, secretRef: {name: charts}}
  values:
    web: {replicas: "${vars.replicas|int}", debug: "${vars.debug|bool}", site: "${cluster.vars.unset}", hosts: [a, b], id: 9007199254740993}
    cache: {size: 1}
    verbatim: ["$${vars.x}", "${vars.odd}", "${HOME}"]
overrides:
- clusterSelector: {matchLabels: {env: dev}}
  helm: {valuesFiles: [unused.yaml]}
- clusterSelector: {}
  vars: {replicas: "3"}
  helm:
    valuesFiles: ["${cluster.name}.yaml"]
    apiVersions: [example.com/v1]
    chart: {version: 1.1.0-rc.1}
    values: {web: {site: "${cluster.name}", hosts: [c]}, cache: null}
`)
	before := template.DeepCopy()
	want := templateOf(t, `
helm:
  releaseName: shop-prod
  valuesFiles: [common.yaml, eu.yaml]
  apiVersions: [example.com/v1]
  chart: {url: "oci://example.com/charts", name: shop, version: 1.1.0-rc.1, secretRef: {name: charts}}
  values:
    web: {replicas: 3, debug: true, site: eu, hosts: [c], id: 9007199254740993}
    cache: null
    verbatim: ["$${vars.x}", "$${vars.replicas}", "${HOME}"]
`)
	if diff := cmp.Diff(want.Helm, inputOf(t, template, spoke("eu", "prod")).Helm); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(*before, template); diff != "" {
		t.Errorf("the template was changed: %s", diff)
	}
}

func TestAnotherChartRepositoryInheritsNoCredentials(t *testing.T) {
	in := inputOf(t, templateOf(t, `
helm: {chart: {url: "https://example.com", name: shop, version: 1.0.0, secretRef: {name: charts}}}
overrides: [{clusterSelector: {}, helm: {chart: {url: "https://example.org"}}}]
`), spoke("eu", "prod"))
	if diff := cmp.Diff(&v1alpha1.HelmChart{URL: "https://example.org", Name: "shop", Version: "1.0.0"}, in.Helm.Chart); diff != "" {
		t.Error(diff)
	}
}

func TestClustersWithTheSameValuesShareAChartsRender(t *testing.T) {
	template := templateOf(t, `helm: {values: {env: "${cluster.labels.env}"}}`)
	key := func(name, env string) string { return inputOf(t, template, spoke(name, env)).Key }
	if eu, us, lab := key("eu", "prod"), key("us", "prod"), key("lab", "dev"); eu != us || eu == lab {
		t.Errorf("the keys are %s and %s for prod, and %s for dev", eu, us, lab)
	}
}

func TestUnusableHelmSettingsAreAnError(t *testing.T) {
	const chart = `helm: {chart: {url: "https://example.com", name: shop, version: 1.0.0}}` + "\n"
	override := func(fields string) string {
		return "overrides: [{clusterSelector: {}, helm: {chart: {" + fields + "}}}]"
	}
	for want, text := range map[string]string{
		"helm.values: ${vars.n} is not set":            `helm: {values: {a: ["${vars.n}"]}}`,
		"helm.values: ${cluster.name|int} is not":      `helm: {values: {a: "${cluster.name|int}"}}`,
		"helm.values: must be a map":                   `helm: {values: [a]}`,
		"helm.releaseName: a variable leaves it empty": `helm: {releaseName: "${cluster.labels.env}"}`,
		"helm.valuesFiles: ${vars.f} is not set":       `helm: {valuesFiles: ["${vars.f}"]}`,
		"helm.chart: needs url, name and version":      override("version: 1.0.0"),
		`helm.chart.version: "latest" is neither`:      chart + override(`version: "${vars.v:-latest}"`),
		"helm.chart.digest: goes only with an exact":   chart + override(`version: 1.x, digest: "sha256:0"`),
		"helm.chart.url: must be":                      chart + override(`url: "${vars.u:-https://me:sesame@example.com}"`),
	} {
		_, err := InputFor(templateOf(t, text), spoke("eu", ""))
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyTheSameChartInheritsADigest(t *testing.T) {
	for override, want := range map[string]string{
		"{version: 1.0.0}": "a", "{secretRef: {name: charts}}": "a", "{digest: b}": "b",
		"{version: 1.0.1}": "", "{name: other}": "", `{url: "https://example.org"}`: "", "{version: 1.0.1, digest: b}": "b",
	} {
		in := inputOf(t, templateOf(t, `
helm: {chart: {url: "https://example.com", name: shop, version: 1.0.0, digest: a}}
overrides: [{clusterSelector: {}, helm: {chart: `+override+`}}]
`), spoke("eu", "prod"))
		if got := in.Helm.Chart.Digest; got != want {
			t.Errorf("%s: got %q, want %q", override, got, want)
		}
	}
}
