package manifest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func objectOf(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestTraits(t *testing.T) {
	const pods = `template: {spec: {containers: [{image: "b.example:5000/web:1@sha256:0"}, {image: "b.example:5000/a"}]}}`
	const images = "b.example:5000/a b.example:5000/web"
	for text, want := range map[string]Traits{
		`{apiVersion: apps/v1, kind: Deployment, spec: {` + pods + `}}`:                      {Images: images},
		`{apiVersion: example.com/v1, kind: Rollout, spec: {` + pods + `}}`:                  {Images: images},
		`{apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {` + pods + `}}}}`: {Images: images},
		`{apiVersion: v1, kind: Pod, spec: {containers: [{image: "web:1"}]}}`:                {Images: "web"},
		`{apiVersion: v1, kind: Pod, metadata: {annotations: {helm.sh/hook: post-install}}}`: {AnyHook: true},
		`{apiVersion: example.com/v1, kind: Database, metadata: {finalizers: [a]}}`:          {Finalized: true},

		`{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}`: {DeletesClaims: true},
		`{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}`:  {ScalingDeletesClaims: true},
		`{apiVersion: apps/v1, kind: StatefulSet, spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}`:                             {},

		`{apiVersion: v1, kind: Secret, metadata: {annotations: {nave.dev/generated: '["/data/password"]'}}}`:   {ForeignValue: true},
		`{apiVersion: v1, kind: Secret, metadata: {annotations: {nave.dev/generated: '["/metadata/labels"]'}}}`: {},

		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: a.b, names: {kind: C}}}`: {
			Defines: schema.GroupKind{Group: "a.b", Kind: "C"},
		},
	} {
		if diff := cmp.Diff(want, TraitsOf(objectOf(t, text))); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestShapesTellARenameFromAnotherObject(t *testing.T) {
	shapes := func(name, selector string, port string) [2]string {
		t.Helper()
		obj := objectOf(t, `{kind: Service, metadata: {name: `+name+`}, spec: {selector: {app: `+selector+`}, ports: [{port: `+port+`}]}}`)
		got, err := shapesOf(obj, nil)
		if err != nil || obj.GetName() != name {
			t.Fatalf("the object is now named %q, and the error is %v", obj.GetName(), err)
		}
		return got
	}
	old := shapes("web", "web", "80")
	for name, test := range map[string]struct {
		shapes [2]string
		alike  bool
	}{
		"only the name":             {shapes("shop", "web", "80"), true},
		"the name and the selector": {shapes("shop", "shop", "80"), true},
		"another selector":          {shapes("shop", "cart", "80"), false},
		"another port":              {shapes("shop", "shop", "81"), false},
	} {
		if alike := old[0] == test.shapes[0] || old[1] == test.shapes[1]; alike != test.alike {
			t.Errorf("%s: alike is %t", name, alike)
		}
	}
}
