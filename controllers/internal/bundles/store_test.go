package bundles

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
)

func head(name, chunks string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: name, Annotations: map[string]string{headAnnotation: name}}
	if chunks != "" {
		meta.Annotations[chunksAnnotation] = chunks
	}
	return meta
}

func TestOnlyWhatTheHubLacksIsStored(t *testing.T) {
	const name = "web-0123456789abcdef"
	parts := []v1alpha1.BundleSpec{{Digest: strings.TrimPrefix(name, "web-") + "00", Chunks: []string{"1", "2", "1"}}, {}, {}, {}}
	full := head(name, "")
	full.Annotations[sizeAnnotation] = strconv.Itoa(bundle.PartBytes)
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	for about, c := range map[string]struct {
		stored []metav1.ObjectMeta
		want   []string
	}{
		"nothing":                              {nil, []string{name, "web-c1", "web-c2"}},
		"a chunk of another render":            {[]metav1.ObjectMeta{{Name: "web-c1"}}, []string{name, "web-c2"}},
		"all but a chunk":                      {[]metav1.ObjectMeta{head(name, "1 2 1"), {Name: "web-c1"}}, []string{"web-c2"}},
		"the same render in an earlier format": {[]metav1.ObjectMeta{full, {Name: name + "-1"}}, nil},
		"it with other chunks":                 {[]metav1.ObjectMeta{{Name: name, Annotations: map[string]string{sizeAnnotation: "0"}}}, []string{"-" + name, name, "web-c1", "web-c2"}},
		"that without its last part":           {[]metav1.ObjectMeta{full}, []string{"-" + name, name, "web-c1", "web-c2"}},
	} {
		hub := fake.NewClientBuilder().WithScheme(scheme)
		for _, meta := range c.stored {
			hub.WithObjects(&v1alpha1.Bundle{ObjectMeta: meta})
		}
		lack := shelf{hub.Build(), types.NamespacedName{Name: "web"}}.lacks(t.Context(), parts)
		var got []string
		if lack.replaces != nil {
			got = append(got, "-"+lack.replaces.Name)
		}
		for _, part := range slices.Concat(lack.first, lack.chunks) {
			got = append(got, part.Name)
		}
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("with %s stored, got %q, want %q", about, got, c.want)
		}
	}
}

func TestAChunkStaysWhileAnyFirstPartListsIt(t *testing.T) {
	tail := func(name, of string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, Annotations: map[string]string{headAnnotation: of}}
	}
	var stored []metav1.PartialObjectMetadata
	for _, meta := range []metav1.ObjectMeta{
		head("web-a", "1 2"), head("web-b", "2 3"), {Name: "web-c1"}, {Name: "web-c2"}, {Name: "web-c3"}, {Name: "web-c4"},
		head("web-d", ""), tail("web-d-1", "web-d"), tail("web-e-1", "web-e"),
	} {
		stored = append(stored, metav1.PartialObjectMetadata{ObjectMeta: meta})
	}
	var got []string
	// A target without content names "".
	for _, part := range Unused(stored, sets.New("web-a", "web-d", "")) {
		got = append(got, part.Name)
	}
	if want := []string{"web-b", "web-c4", "web-e-1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRecentPartsAreBoundedByTheirBytes(t *testing.T) {
	r, third := newRecent(), v1alpha1.BundleSpec{Data: make([]byte, recentBytes/3)}
	for _, name := range []string{"a", "b", "a", "c"} {
		r.add(types.NamespacedName{Name: name}, third)
	}
	for name, want := range map[string]bool{"a": true, "b": false, "c": true} {
		if _, has := r.get(types.NamespacedName{Name: name}); has != want {
			t.Errorf("it has %s: %t, want %t", name, has, want)
		}
	}
}
