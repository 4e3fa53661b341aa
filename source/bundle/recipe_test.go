package bundle_test

import (
	"os"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
)

func TestMain(m *testing.M) {
	render.RunIfChild()
	m.Run()
}

func TestAStoredBundleOfFormat3StillRenders(t *testing.T) {
	text, err := os.ReadFile("testdata/format-3.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var stored v1alpha1.Bundle
	if err := yaml.UnmarshalStrict(text, &stored); err != nil {
		t.Fatal(err)
	}
	content, err := bundle.Read(stored.Name, func(string) (v1alpha1.BundleSpec, error) { return stored.Spec, nil })
	if err != nil || len(content.Objects) != 1 {
		t.Fatalf("got %d objects and %v", len(content.Objects), err)
	}
	var pool render.Pool
	defer pool.Close()
	result, err := pool.Replay(t.Context(), "", content.Recipe, answers.Cluster{KubeVersion: "v1.35.1"}, nil, render.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	if got := result.Objects[0]; got.GetNamespace() != "shop" || got.GetName() != "web-eu-35" {
		t.Errorf("got %v", got)
	}
	// Another digest would make a new release of every chart after an upgrade.
	if again, err := bundle.Encode(textOf(t, content)); err != nil || again[0].Digest != stored.Spec.Digest {
		t.Errorf("the same content now has another digest, or %v", err)
	}
}
