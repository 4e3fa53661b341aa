package render_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
)

func TestComponentsApplyToEveryKindOfFolder(t *testing.T) {
	for name, tree := range map[string]files{
		"plain":         {"app/a.yaml": configMap("a")},
		"kustomization": {"app/a.yaml": configMap("a"), "app/kustomization.yaml": "resources: [a.yaml]"},
		"chart":         chartOf(configMap("a")),
	} {
		t.Run(name, func(t *testing.T) {
			tree["backup/b.yaml"] = configMap("b")
			tree["backup/kustomization.yaml"] = "kind: Component\nresources: [b.yaml]\ncommonAnnotations: {backup: daily}"
			in := render.Input{Path: "app", ReleaseName: "app", TargetNamespace: "shop", Components: []string{"../backup"}}
			result := mustRender(t, tree.snapshot(), in)
			wantNames(t, result, "shop/a", "shop/b")
			for _, obj := range result.Objects {
				wantField(t, obj, "daily", "metadata", "annotations", "backup")
			}
			in.Components = []string{"../missing"}
			if refusal := mustRefuse(t, tree.snapshot(), in, render.Limits{}); !strings.Contains(refusal, "missing") {
				t.Errorf("a missing component gives %q", refusal)
			}
		})
	}
}

func TestADefaultNamespaceGoesOnlyWhereNoneIsNamed(t *testing.T) {
	tree := files{"app/a.yaml": configMap("bare") + `
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: placed, namespace: other}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: role}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: zones.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: Zone}}}
---
{apiVersion: example.com/v1, kind: Zone, metadata: {name: zone}}
`}.snapshot()
	result := mustRender(t, tree, render.Input{Path: "app", DefaultNamespace: "shop"})
	want := []string{"other/placed", "role", "shop/bare", "zone", "zones.example.com"}
	if got := slices.Sorted(slices.Values(names(result))); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnAdoptedVersionLastsUntilTheChartHasAnother(t *testing.T) {
	tree := chartOf(showing("a", ".Chart.Version"))
	for own, want := range map[string]string{"v1.4.0": "1.4.0+0f3a9c", "1.4.1": "1.4.1", "1.4.0-rc.1": "1.4.0-rc.1"} {
		tree["app/Chart.yaml"] = chartFile("app", own)
		wantShown(t, mustRender(t, tree.snapshot(), render.Input{Path: "app", Helm: &v1alpha1.Helm{AdoptedVersion: "1.4.0+0f3a9c"}}), want)
	}
}
