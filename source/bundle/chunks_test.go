package bundle_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/render"
)

// configMaps have noise of some bytes each.
func configMaps(n, bytes int) (all []*unstructured.Unstructured) {
	for i := range n {
		noise := make([]byte, bytes/2)
		_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8)}).Read(noise) // It cannot fail.
		all = append(all, &unstructured.Unstructured{Object: object{
			"kind": "ConfigMap", "metadata": object{"name": fmt.Sprint("c-", i)}, "data": fmt.Sprintf("%x", noise),
		}})
	}
	return all
}

func TestAChangeToALargeRenderStoresLittleAnew(t *testing.T) {
	type objects = []*unstructured.Unstructured
	edit := func(i int, change func(string) string) func(objects) objects {
		return func(all objects) objects { all[i].Object["data"] = change(all[i].Object["data"].(string)); return all }
	}
	for name, c := range map[string]struct {
		n, bytes int
		change   func(objects) objects
	}{
		"an insertion into a large object": {8, 1e6, edit(3, func(s string) string { return s[:4e5] + "more" + s[4e5:] })},
		"a change that moves one":          {8, 1e6, edit(3, func(s string) string { return "z" + s })},
		"a small object goes":              {8000, 1e3, func(all objects) objects { return all[1:] }},
	} {
		before := encode(t, configMaps(c.n, c.bytes)...)
		want := c.change(configMaps(c.n, c.bytes))
		after, err := bundle.Encode(textOf(t, bundle.Content{Objects: want}), before...)
		if err != nil || !cmp.Equal(after, encode(t, want...)) {
			t.Fatalf("%s: the earlier parts have an effect: %v", name, err)
		}
		added := 0
		downloaded, err := bundle.Download(before, func(i int) (v1alpha1.BundleSpec, error) { added += len(after[i].Data); return after[i], nil })
		if err != nil || !cmp.Equal(downloaded, after) {
			t.Fatalf("%s: the download has other parts: %v", name, err)
		}
		if got, err := read(after...); err != nil || len(got) != len(want) || added == 0 || added > 1e6 {
			t.Errorf("%s: %d bytes are new, and it gives %d objects and %v", name, added, len(got), err)
		}
	}
}

// The sample is only just too large for one part.
var chunked = bundle.Content{
	Recipe:  &render.Recipe{Failure: "none"},
	Objects: []*unstructured.Unstructured{{Object: object{"kind": "ConfigMap", "data": strings.Repeat("a", 512<<10)}}},
}

func TestAStoredBundleOfFormat4OpensWholeAndKeepsItsNames(t *testing.T) {
	first, got, err := openSample(t, "testdata/format-4.yaml")
	if err != nil || !cmp.Equal(got.Objects, chunked.Objects) || got.Recipe.Failure != "none" || !bundle.HasRecipe(first.Spec) {
		t.Errorf("got %d objects, the recipe %v and %v", len(got.Objects), got.Recipe, err)
	}
	// With other cuts, the chunks that a hub has would not be those that are looked for.
	if again, err := bundle.Encode(textOf(t, chunked)); err != nil || !cmp.Equal(again[0], first.Spec) {
		t.Errorf("%v (-stored +now):\n%s", err, cmp.Diff(first.Spec, again[0]))
	}
}
