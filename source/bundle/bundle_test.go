package bundle_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
)

type object = map[string]any

var errAbsent = errors.New("no such part")

var sample = []*unstructured.Unstructured{
	{Object: object{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": object{"name": "web", "namespace": "shop"}, "spec": object{
		"paused": false, "replicas": "${vars.replicas|int}", "revisionHistoryLimit": int64(1<<53 + 1),
		"template": object{"spec": object{"volumes": []any{object{"name": "cache", "emptyDir": object{}}}}},
	}}},
	{Object: object{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": object{"name": "one"}, "spec": object{"nothing": nil, "ratio": 0.25}}},
	{Object: object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": "settings", "namespace": "shop"}, "data": object{"greeting": "grüß\ndich"}}},
}

func encode(t *testing.T, objects ...*unstructured.Unstructured) []v1alpha1.BundleSpec {
	t.Helper()
	parts, err := bundle.Encode(textOf(t, bundle.Content{Objects: objects}))
	if err != nil {
		t.Fatal(err)
	}
	return parts
}

func read(parts ...v1alpha1.BundleSpec) ([]*unstructured.Unstructured, error) {
	content, err := bundle.Read("shop", func(name string) (v1alpha1.BundleSpec, error) {
		for i, part := range parts {
			if name == bundle.PartName("shop", parts[0], i) {
				return part, nil
			}
		}
		return v1alpha1.BundleSpec{}, errAbsent
	})
	return content.Objects, err
}

// wrap makes a sound part around any text.
func wrap(t *testing.T, plain []byte) v1alpha1.BundleSpec {
	t.Helper()
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	if _, err := w.Write(plain); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	return v1alpha1.BundleSpec{
		Format: 1, Parts: 1, Objects: int32(bytes.Count(plain, []byte("\n"))), Digest: fmt.Sprintf("%x", sha256.Sum256(plain)), Data: packed.Bytes(),
	}
}

func incompressible() *unstructured.Unstructured {
	noise := make([]byte, 1200<<10)
	rand.Read(noise)
	return &unstructured.Unstructured{Object: object{"kind": "Secret", "data": fmt.Sprintf("%x", noise)}}
}

// openSample reads the Bundle whose parts a file lists, and also returns the first of those.
func openSample(t *testing.T, file string) (v1alpha1.Bundle, bundle.Content, error) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var stored v1alpha1.BundleList
	if err := yaml.UnmarshalStrict(text, &stored); err != nil {
		t.Fatal(err)
	}
	content, err := bundle.Read(stored.Items[0].Name, func(name string) (v1alpha1.BundleSpec, error) {
		return stored.Items[slices.IndexFunc(stored.Items, func(b v1alpha1.Bundle) bool { return b.Name == name })].Spec, nil
	})
	return stored.Items[0], content, err
}

func TestAStoredBundleOfFormat1OpensWholeAndKeepsItsName(t *testing.T) {
	head, got, err := openSample(t, "testdata/format-1.yaml")
	if err != nil || !cmp.Equal(got.Objects, sample) {
		t.Errorf("%v\n%s", err, cmp.Diff(sample, got.Objects))
	}
	// Another digest would make a new release of every Sync after an upgrade.
	if digest := encode(t, sample[2], sample[0], sample[1])[0].Digest; digest != head.Spec.Digest {
		t.Errorf("the same objects now have the digest %s", digest)
	}
}

func TestAnEmptyRenderIsABundle(t *testing.T) {
	if got, err := read(encode(t)...); len(got) != 0 || err != nil {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestALargeRenderIsSplitAndReadWholeOrNotAtAll(t *testing.T) {
	large := incompressible()
	parts := encode(t, large)
	if len(parts) < 6 || slices.ContainsFunc(parts, func(p v1alpha1.BundleSpec) bool { return len(p.Data) > 512<<10 }) {
		t.Fatalf("there are %d parts, want several of at most 512 KiB", len(parts))
	}
	if got, err := read(parts...); err != nil || len(got) != 1 || got[0].Object["data"] != large.Object["data"] {
		t.Errorf("got %d objects and %v", len(got), err)
	}
	if got, err := read(parts[:len(parts)-1]...); got != nil || !errors.Is(err, errAbsent) {
		t.Errorf("without its last part it gave %d objects and %v", len(got), err)
	}
	parts[1], parts[2] = parts[2], parts[1]
	if got, err := read(parts...); got != nil || err == nil {
		t.Errorf("with its parts swapped it gave %d objects and %v", len(got), err)
	}
}

func TestADamagedBundleGivesNoObjectAndQuotesNothing(t *testing.T) {
	changed := func(change func(*v1alpha1.BundleSpec)) v1alpha1.BundleSpec {
		part := encode(t, sample...)[0]
		change(&part)
		return part
	}
	for want, part := range map[string]v1alpha1.BundleSpec{
		"has format 5":              changed(func(p *v1alpha1.BundleSpec) { p.Format = 5 }),
		"is not a recipe":           changed(func(p *v1alpha1.BundleSpec) { *p = wrap(t, []byte("hunter2\n")); p.Format = 3 }),
		"its generated fields":      changed(func(p *v1alpha1.BundleSpec) { p.Format = 2 }),
		"does not match its digest": changed(func(p *v1alpha1.BundleSpec) { p.Data = encode(t, sample[0])[0].Data }),
		"the 4 objects":             changed(func(p *v1alpha1.BundleSpec) { p.Objects++ }),
		"unexpected EOF":            changed(func(p *v1alpha1.BundleSpec) { p.Data = p.Data[:len(p.Data)-9] }),
		"invalid header":            changed(func(p *v1alpha1.BundleSpec) { p.Data = []byte("hunter2 hunter2") }),
		"line 1 is not an object":   wrap(t, []byte("null\n")),
		"line 2 is not an object":   wrap(t, []byte("{\"kind\":\"A\"}\n{\"kind\":hunter2}\n")),
		"the 0 objects":             wrap(t, []byte(`{"kind":"A"}`)),
		"more than 256 MiB":         wrap(t, make([]byte, 256<<20+1)),
	} {
		if got, err := read(part); got != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %d objects and %v, want %q", len(got), err, want)
		}
	}
}

func FuzzReadGivesAllOrNothing(f *testing.F) {
	for _, text := range []string{"", "{\"kind\":\"A\",\"n\":[1,0.5,null]}\n", "{\"kind\":\"B\"}\n{\"kind\":\"A\",\"s\":\"\\ud800<\"}\n", "[]\n"} {
		f.Add([]byte(text), uint16(0), byte(0))
		f.Add([]byte(text), uint16(12), byte(1))
	}
	f.Fuzz(func(t *testing.T, plain []byte, at uint16, flip byte) {
		part := wrap(t, plain)
		objects, err := read(part)
		part.Data[int(at)%len(part.Data)] ^= flip
		if damaged, err := read(part); err == nil && !cmp.Equal(damaged, objects) || err != nil && damaged != nil {
			t.Fatalf("after damage it gave %v and %v", damaged, err)
		}
		if err != nil {
			return
		}
		if len(objects) != int(part.Objects) {
			t.Fatalf("got %d objects, want %d", len(objects), part.Objects)
		}
		if again, err := read(encode(t, objects...)...); err != nil || len(again) != len(objects) {
			t.Fatalf("%d objects were stored, and %d read: %v", len(objects), len(again), err)
		}
	})
}

func textOf(t *testing.T, content bundle.Content) bundle.Text {
	t.Helper()
	text, err := content.Text()
	if err != nil {
		t.Fatal(err)
	}
	return text
}
