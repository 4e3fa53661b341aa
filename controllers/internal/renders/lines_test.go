package renders

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

func TestOnlyPlainObjectsAreNotDecodedAgain(t *testing.T) {
	ref := func(name string) v1alpha1.ObjectRef {
		return v1alpha1.ObjectRef{Kind: "ConfigMap", Namespace: "default", Name: name}
	}
	rendered := func() (all [][]byte) {
		for _, metadata := range []string{
			`{"name":"plain"}`,
			`{"labels":{"a":"${vars.a}"},"name":"varying"}`,
			`{"annotations":{"nave.dev/prune":"keep"},"name":"kept"}`,
			`{"name":"unsorted","labels":{"a":"b"}}`,
		} {
			all = append(all, fmt.Appendf(nil, `{"apiVersion":"v1","kind":"ConfigMap","metadata":%s}`, metadata))
		}
		return all
	}
	first, err := analyse(rendered(), nil)
	if err != nil {
		t.Fatal(err)
	}
	again, err := analyse(rendered(), first.plain)
	if err != nil {
		t.Fatal(err)
	}
	if want := (plainLines{first.lines[0].ID(): ref("plain")}); !reflect.DeepEqual(again.plain, want) {
		t.Errorf("the plain ones are %v", again.plain)
	}
	if !reflect.DeepEqual(again.lines, first.lines) || len(again.uses) != 1 || !reflect.DeepEqual(again.uses, first.uses) {
		t.Errorf("got %s and %v, and at first %s and %v", again.lines, again.uses, first.lines, first.uses)
	}
	if !reflect.DeepEqual(again.manifests, first.manifests) {
		t.Errorf("got %+v, and at first %+v", again.manifests, first.manifests)
	}
	search := plan.NewSearch(ref("plain"), ref("varying"), ref("kept"), ref("unsorted"))
	if search.See(again.manifests, nil); !search.Done() || !search.Kept.Equal(plan.Refs{}.Insert(ref("kept"))) {
		t.Errorf("a search comes to %+v", search)
	}
}
