package plan

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestWhenASyncHasTheSpecThatItsCommitGivesIt(t *testing.T) {
	shop := v1alpha1.ObjectRef{Kind: "Sync", Namespace: "nave-system", Name: "shop"}
	declare := func(path any) Declarations {
		return DeclarationsOf([]*unstructured.Unstructured{{Object: map[string]any{
			"apiVersion": "nave.dev/v1alpha1", "kind": "Sync", "metadata": map[string]any{"name": shop.Name}, "spec": map[string]any{"path": path},
		}}}, shop.Namespace)
	}
	sound, invalid, typo := declare("${vars.own}"), declare(true), errors.New("a typo")
	// A prune waits for a declared Sync of which nothing is known, so it must not be left out.
	if d, listed := invalid[shop]; !listed || d.Sync != nil || sound[shop].Sync.Spec.Path != "${vars.own}" {
		t.Errorf("the declarations are %+v and %+v", sound, invalid)
	}
	for name, tt := range map[string]struct {
		Parentage
		reason string
	}{
		"it is applied":                {Parentage{Declared: sound, Applied: sound[shop].Digest}, ""},
		"what is applied is not known": {Parentage{Declared: sound}, ""},
		"another is applied":           {Parentage{Declared: sound, Applied: "old"}, v1alpha1.ReasonSpecPending},
		"it has left Git":              {Parentage{Applied: "old"}, v1alpha1.ReasonSpecPending},
		"a typo beside the same spec":  {Parentage{Declared: sound, Applied: sound[shop].Digest, Failure: typo}, ""},
		"a typo beside another spec":   {Parentage{Declared: sound, Applied: "old", Failure: typo}, v1alpha1.ReasonSpecUnknown},
	} {
		tt.Parent = &v1alpha1.Sync{}
		tt.Child = &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: shop.Namespace, Name: shop.Name}}
		if got := tt.Check(); got.Reason != tt.reason {
			t.Errorf("%s: got %+v, want the reason %q", name, got, tt.reason)
		}
	}
}
