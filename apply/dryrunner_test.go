package apply

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

func TestALiveComparisonShowsOnlyWhatTheManifestSets(t *testing.T) {
	configMap := func(annotations, colour, ours string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(`{apiVersion: v1, kind: ConfigMap, data: {colour: `+colour+`, password: hunter2},
			metadata: {name: a, uid: a, annotations: {`+annotations+`}, managedFields: [
				{manager: nave, operation: Apply, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:data": {`+ours+`}}},
				{manager: operator, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:password": {}}}}]}}`), obj); err != nil {
			t.Fatal(err)
		}
		return obj
	}
	const head = `{"apiVersion":"v1","data":`
	const tail = `,"kind":"ConfigMap","metadata":{"name":"a"}}`
	for name, tt := range map[string]struct {
		annotations, ours string
		generated         []fields.Pointer
		before            string
	}{
		"beside another's key":             {ours: `"f:colour": {}`, before: head + `{"colour":"green"}` + tail},
		"a map that Git leaves empty":      {before: head + `{}` + tail},
		"a value that the chart generates": {ours: `"f:colour": {}`, generated: []fields.Pointer{{"data", "other"}}},
		"a value that it has generated":    {ours: `"f:colour": {}`, annotations: `nave.dev/generated: /data/colour`},
		"a value that was decrypted":       {ours: `"f:colour": {}`, annotations: `nave.dev/decrypted: "true"`},
	} {
		live := configMap(tt.annotations, "green", tt.ours)
		it := &item{threeWay: threeWay{ref: ref{Name: "a"}, manifest: &manifest.Manifest{Generated: tt.generated}, live: reduce(live)}}
		var before []byte
		if c := comparisonOf(&it.threeWay, live, configMap("", "red", tt.ours)); c != nil {
			before, _ = json.Marshal(c.Before)
		}
		if string(before) != tt.before {
			t.Errorf("%s: got %s, want %s", name, before, tt.before)
		}
	}
}

func TestOnlyACRDDefinesAGroup(t *testing.T) {
	got := groupsDefinedBy(sets.New(
		ref{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: "widgets.example.com"},
		ref{Kind: "ConfigMap", Namespace: "shop", Name: "gadgets.example.org"},
	))
	if want := sets.New("example.com"); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
