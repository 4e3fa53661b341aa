package deliver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
)

// A draft is an order with its objects, by name.
type draft struct {
	v1alpha1.Content
	objects map[string]string
	// key is what "sealed" decrypts to. Without one, decryption fails.
	key string
}

func newDraft() *draft {
	configMap := func(name, rest string) string {
		return fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":%q%s}`, name, rest)
	}
	d := &draft{key: "one", objects: map[string]string{
		"plain":   configMap("plain", `},"data":{"a":"1"}`),
		"other":   configMap("other", `},"data":{"a":"1"}`),
		"varying": configMap("varying", `},"data":{"a":"${vars.a}"}`),
		"sealed":  configMap("sealed", `},"data":{"a":"sealed"}`),
		"carrier": configMap("carrier", `},"`+v1alpha1.EncryptedFilesField+`":[]`),
		"second":  configMap("second", `,"annotations":{"config.kubernetes.io/depends-on":"/namespaces/default/ConfigMap/other"}}`),
		"mouse":   `{"apiVersion":"a.test/v1","kind":"Mouse","metadata":{"name":"mouse","namespace":"shop"}}`,
		"crd": `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"crd"},` +
			`"spec":{"group":"a.test","scope":"Cluster","names":{"kind":"Mouse"},"versions":[{"name":"v1","served":true}]}}`,
	}}
	d.Vars = map[string]string{"vars.a": "1"}
	return d
}

// prepare also returns the names of the objects that were decoded.
func (d *draft) prepare(last *Content) (_ *Content, _ Obstacle, decoded []string) {
	var text bundle.Text
	for _, name := range slices.Sorted(maps.Keys(d.objects)) {
		text.Lines = append(text.Lines, bundle.Line(d.objects[name]))
	}
	content, obstacle := Prepare(text, d.Content, func(objects []*unstructured.Unstructured) (decrypted []*unstructured.Unstructured, _ error) {
		for _, obj := range objects {
			delete(obj.Object, v1alpha1.EncryptedFilesField)
			if decoded = append(decoded, obj.GetName()); obj.GetName() != "sealed" {
				continue
			}
			if d.key == "" {
				return nil, errors.New("no key")
			}
			obj.Object["data"], decrypted = map[string]any{"a": d.key}, append(decrypted, obj)
		}
		return decrypted, nil
	}, last)
	return content, obstacle, decoded
}

func digestsOf(c *Content) map[string]string {
	if c == nil {
		return nil
	}
	digests := map[string]string{}
	for ref, o := range c.Set.Objects(func(schema.GroupVersionKind) (_, known bool) { return true, true }) {
		digests[ref.String()] = o.Digest()
	}
	return digests
}

func TestTheLastContentSavesWorkAndChangesNoOutcome(t *testing.T) {
	edit := func(name, from, to string) func(*draft) {
		return func(d *draft) { d.objects[name] = strings.Replace(d.objects[name], from, to, 1) }
	}
	const always = "carrier crd sealed second varying"
	for name, c := range map[string]struct {
		change  func(*draft)
		decodes string
	}{
		"nothing":                    {func(*draft) {}, always},
		"one line":                   {edit("plain", `"1"`, `"2"`), "carrier crd plain sealed second varying"},
		"a variable":                 {func(d *draft) { d.Vars["vars.a"] = "2" }, always},
		"another key":                {func(d *draft) { d.key = "two" }, always},
		"a lost key":                 {func(d *draft) { d.key = "" }, "carrier crd sealed"},
		"the scope of a kind":        {edit("crd", "Cluster", "Namespaced"), always},
		"a CRD in a later stage":     {edit("crd", `"crd"`, `"crd","annotations":{"nave.dev/stage":"5"}`), always},
		"a CRD that has gone":        {func(d *draft) { delete(d.objects, "crd") }, "carrier sealed second varying"},
		"a dependency that has gone": {func(d *draft) { delete(d.objects, "other") }, always},
		"the fields to ignore": {
			func(d *draft) { d.Drift.Ignore = []v1alpha1.IgnoreRule{{Paths: []string{"/data/a"}}} },
			"carrier crd mouse other plain sealed second varying",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDraft()
			last, _, _ := d.prepare(nil)
			before := digestsOf(last)
			c.change(d)
			want, wantObstacle, _ := d.prepare(nil)
			got, obstacle, decoded := d.prepare(last)
			if diff := cmp.Diff(digestsOf(want), digestsOf(got)); diff != "" || obstacle.Verdict != wantObstacle.Verdict {
				t.Errorf("got %+v, want %+v, and:\n%s", obstacle, wantObstacle, diff)
			}
			if got := strings.Join(decoded, " "); got != c.decodes {
				t.Errorf("decoded %q, want %q", got, c.decodes)
			}
			// A revert must undo the change, and passes may still read the last content.
			back, _, _ := newDraft().prepare(got)
			if len(before) != len(newDraft().objects) || !maps.Equal(before, digestsOf(last)) || !maps.Equal(before, digestsOf(back)) {
				t.Errorf("it was %v, is now %v, and after a revert %v", before, digestsOf(last), digestsOf(back))
			}
		})
	}
}
