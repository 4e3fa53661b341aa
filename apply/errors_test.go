package apply

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

func TestARefusalQuotesNoDecryptedValue(t *testing.T) {
	configMap := func(annotation string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a", "annotations": map[string]any{annotation: "true"}},
		}}
	}
	plain, decrypted := configMap("other"), configMap(v1alpha1.DecryptedAnnotation)
	for name, test := range map[string]struct {
		live, wanted *unstructured.Unstructured
		quoted       bool
	}{
		"a deletion":                  {live: decrypted},
		"an update that adds them":    {live: plain, wanted: decrypted},
		"an update that removes them": {live: decrypted, wanted: plain},
		"a deletion without any":      {live: plain, quoted: true},
		"an update without any":       {live: plain, wanted: plain, quoted: true},
	} {
		t.Run(name, func(t *testing.T) {
			it := &item{threeWay: threeWay{ref: ref{Kind: "ConfigMap", Name: "a"}, live: reduce(test.live)}}
			if test.wanted != nil {
				manifests, err := manifest.Prepare([]*unstructured.Unstructured{test.wanted.DeepCopy()}, nil, nil)
				if err != nil {
					t.Fatal(err)
				}
				it.manifest = manifests[0]
			}
			got := it.explain(apierrors.NewBadRequest(`admission webhook "gate" denied the request: hunter2`))
			if strings.Contains(got, "hunter2") != test.quoted || !strings.Contains(got, `"gate" denied`) {
				t.Errorf("the message is %q", got)
			}
		})
	}
}

func TestOnlyADenialThatSaysImmutableCountsAsOne(t *testing.T) {
	for reason, want := range map[string]bool{
		"spec.size is immutable": true, "updates to prod are forbidden during the freeze": false, "owner may not be changed": false,
	} {
		if got := isImmutable(apierrors.NewBadRequest(`admission webhook "immutable.example.com" denied the request: ` + reason)); got != want {
			t.Errorf("%s: got %t", reason, got)
		}
	}
}
