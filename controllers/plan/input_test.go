package plan

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
)

func inputOf(t *testing.T, template v1alpha1.Template, cluster *v1alpha1.SpokeCluster) Input {
	t.Helper()
	in, err := InputFor(template, cluster)
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestEveryMatchingOverrideAppliesInOrder(t *testing.T) {
	customization := func(tag string) v1alpha1.Customization {
		return v1alpha1.Customization{
			Vars: map[string]string{"tier": tag}, Patches: []v1alpha1.Patch{{Patch: tag}}, Images: []v1alpha1.Image{{Name: "web", NewTag: tag}},
		}
	}
	in := inputOf(t, v1alpha1.Template{
		Path: "base", TargetNamespace: "shop-${vars.tier}", Customization: customization("a"),
		Overrides: []v1alpha1.Override{
			{Path: "./apps/${cluster.labels.env}/", Customization: customization("b")},
			{ClusterSelector: byEnv("dev"), Path: "unused", Customization: customization("c")},
			{ClusterSelector: byEnv("prod"), Customization: customization("d")},
		},
	}, spoke("eu", "prod"))

	want := render.Input{
		Path: "apps/prod", TargetNamespace: "shop-d",
		Patches: []v1alpha1.Patch{{Patch: "a"}, {Patch: "b"}, {Patch: "d"}}, Images: []v1alpha1.Image{{Name: "web", NewTag: "d"}},
	}
	if diff := cmp.Diff(want, in.Input); diff != "" {
		t.Error(diff)
	}
}

func TestClustersThatDifferOnlyInVariablesShareARender(t *testing.T) {
	template := v1alpha1.Template{Path: "apps/${cluster.labels.env}"}
	eu, us, dev := spoke("eu", "prod"), spoke("us", "prod"), spoke("lab", "dev")
	us.Spec.Vars = map[string]string{"region": "us"}
	if a, b := inputOf(t, template, eu).Key, inputOf(t, template, us).Key; a != b {
		t.Errorf("the keys of one path are %s and %s", a, b)
	}
	if a, b := inputOf(t, template, eu).Key, inputOf(t, template, dev).Key; a == b {
		t.Errorf("two paths have the key %s", a)
	}
}

// Releases and SyncTargets store these, so a change would strand them.
func TestStoredNamesStayTheSame(t *testing.T) {
	if got, want := inputOf(t, v1alpha1.Template{Path: "apps"}, spoke("eu", "prod")).Key, "cf1013120f3af728"; got != want {
		t.Errorf("the input key is %s, want %s", got, want)
	}
	if got, want := TargetName("shop", "eu"), "shop-eu-e254f852"; got != want {
		t.Errorf("the target's name is %s, want %s", got, want)
	}
	if TargetName("a-b", "c") == TargetName("a", "b-c") {
		t.Error("two pairs share a target's name")
	}
}

func TestAnUnusablePathOrNamespaceIsAnError(t *testing.T) {
	for want, template := range map[string]v1alpha1.Template{
		"path: ${cluster.vars.site} is not set": {Path: "apps/${cluster.vars.site}"},
		`empty, giving "apps/"`:                 {Path: "apps/${cluster.labels.env}"},
		`empty, giving ""`:                      {Path: "${cluster.labels.env}"},
		`targetNamespace: "" is not a valid`:    {TargetNamespace: "${cluster.labels.env}"},
		`targetNamespace: "Shop" is not`:        {TargetNamespace: "Shop"},
	} {
		if _, err := InputFor(template, spoke("eu", "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAMalformedSelectorIsInvalid(t *testing.T) {
	malformed := metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "env", Operator: "Is"}}}
	for want, spec := range map[string]v1alpha1.SyncSpec{
		"clusterSelector: ":              {ClusterSelector: malformed},
		"overrides[0].clusterSelector: ": {Template: v1alpha1.Template{Overrides: []v1alpha1.Override{{ClusterSelector: malformed}}}},
	} {
		if err := validateSpec(spec); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
