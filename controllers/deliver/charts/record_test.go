package charts

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/secretstore"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/source/render/answers"
)

func TestAStoredRenderOfFormat1OpensWhole(t *testing.T) {
	plain, err := os.ReadFile("testdata/render-1.json")
	if err != nil {
		t.Fatal(err)
	}
	open := func(text string) (*record, error) {
		packed, err := secretstore.Pack([]byte(text), maxRecordBytes)
		if err != nil {
			t.Fatal(err)
		}
		return decodeRecord(packed)
	}
	r, err := open(string(plain))
	if err != nil {
		t.Fatal(err)
	}
	again, err := json.MarshalIndent(r, "", "  ")
	if diff := gocmp.Diff(strings.TrimSpace(string(plain)), string(again)); err != nil || diff != "" {
		t.Errorf("%v (-stored +read):\n%s", err, diff)
	}
	if objects, err := r.objects(); err != nil || len(objects) != 1 || releaseOf(objects[0]) != "shop/web/shop" {
		t.Errorf("got the objects %v and %v", objects, err)
	}
	for text, want := range map[string]string{`{"format":2}`: "cannot read format 2", `{"format":1,"draws":hunter2}`: "it is damaged"} {
		if _, err := open(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func TestARenderHoldsWhileTheAnswersThatItAskedForDo(t *testing.T) {
	r := &record{
		KubeVersion: "v1.36.0", Defines: []v1alpha1.GroupKind{{Group: "own.test", Kind: "A"}},
		Questions: answers.Questions{APIs: map[string]bool{"there.test/v1": true, "own.test/v1/A": false, "own.test/v1/B": false}},
	}
	for name, c := range map[string]struct {
		served clusters.APIs
		holds  bool
	}{
		"the same":           {clusters.APIs{Served: []string{"other.test/v1", "there.test/v1"}}, true},
		"one has gone":       {clusters.APIs{}, false},
		"one fails":          {clusters.APIs{Unavailable: []string{"there.test/v1"}}, true},
		"its own has come":   {clusters.APIs{Served: []string{"own.test/v1/A", "there.test/v1"}}, true},
		"another's has come": {clusters.APIs{Served: []string{"own.test/v1/B", "there.test/v1"}}, false},
	} {
		if got := r.holds("v1.37.0", c.served); got != c.holds {
			t.Errorf("%s: it holds: %t", name, got)
		}
	}
	if r.Questions = (answers.Questions{KubeVersion: true}); r.holds("v1.37.0", clusters.APIs{}) || !r.holds("v1.36.0", clusters.APIs{}) {
		t.Error("it does not follow the version that it has asked for")
	}
}
