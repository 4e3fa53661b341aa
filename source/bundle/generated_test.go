package bundle_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func generating(pointers string, data object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object{
		"kind": "Secret", "metadata": object{"annotations": object{v1alpha1.GeneratedAnnotation: pointers}}, "data": data,
	}}
}

func login(user, password string) *unstructured.Unstructured {
	return generating(`["/data/a~1b","/data/list/1","/data/list","/data/absent"]`, object{
		"user": user, "a/b": password, "list": []any{password, int64(1<<53 + 1)},
	})
}

func TestAStoredBundleOfFormat2OpensWhole(t *testing.T) {
	text, err := os.ReadFile("testdata/format-2.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var stored v1alpha1.Bundle
	if err := yaml.UnmarshalStrict(text, &stored); err != nil {
		t.Fatal(err)
	}
	want := []*unstructured.Unstructured{sample[2], login("shop", "one")}
	if got, err := read(stored.Spec); err != nil || !cmp.Equal(got, want) {
		t.Errorf("%v\n%s", err, cmp.Diff(want, got))
	}
}

func TestDamagedGeneratedFieldsGiveNoObjectAndQuoteNothing(t *testing.T) {
	for want, text := range map[string]string{
		"not a list":           `hunter2`,
		"belongs to no object": `[{"object":1,"pointer":"/data/a~1b","value":"hunter2"}]`,
		"has no place":         `[{"object":0,"pointer":"/data/user","value":"hunter2"}]`,
	} {
		part := encode(t, login("shop", "one"))[0]
		part.Format, part.Generated = 2, wrap(t, []byte(text)).Data
		if got, err := read(part); got != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %d objects and %v, want %q", len(got), err, want)
		}
	}
}
