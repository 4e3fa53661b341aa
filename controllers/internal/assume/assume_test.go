package assume

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// objects takes "NAME@VERSION".
func objects(all ...string) (list []*v1alpha1.SyncTarget) {
	for _, text := range all {
		name, version, _ := strings.Cut(text, "@")
		list = append(list, &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}})
	}
	return list
}

func TestAReconcilerReadsItsOwnWritesUntilTheInformerKnowsBetter(t *testing.T) {
	type read struct {
		after  time.Duration
		cached []string
		want   string
	}
	for name, tt := range map[string]struct {
		created, updated []string
		reads            []read
	}{
		"an update": {updated: []string{"a@10"}, reads: []read{
			{0, []string{"a@9", "b@3"}, "a@10 b@3"}, {time.Hour, []string{"a@9"}, "a@10"}, {0, []string{"a@11"}, "a@11"},
		}},
		"an update of what is then deleted": {updated: []string{"a@10"}, reads: []read{{0, nil, ""}, {0, []string{"a@9"}, "a@9"}}},
		"a creation":                        {created: []string{"a@10"}, reads: []read{{0, nil, "a@10"}, {0, []string{"a@10"}, "a@10"}, {0, nil, ""}}},
		"a creation and an update": {created: []string{"a@10"}, updated: []string{"a@12"}, reads: []read{
			{0, nil, "a@12"}, {0, []string{"a@10"}, "a@12"}, {0, nil, ""},
		}},
		"a creation that the informer never shows": {created: []string{"a@10"}, reads: []read{{0, nil, "a@10"}, {creationPatience, nil, ""}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var c Cache[*v1alpha1.SyncTarget]
			key := types.NamespacedName{Name: "shop"}
			for _, obj := range objects(tt.created...) {
				c.Created(key, obj)
			}
			for _, obj := range objects(tt.updated...) {
				c.Updated(key, obj)
			}
			if other, _ := c.Merge(types.NamespacedName{Name: "other"}, nil); len(other) > 0 {
				t.Errorf("%s: another key has %v", name, other)
			}
			for i, r := range tt.reads {
				time.Sleep(r.after) // On synctest's clock.
				merged, recheck := c.Merge(key, objects(r.cached...))
				var got []string
				for _, obj := range merged {
					got = append(got, obj.Name+"@"+obj.ResourceVersion)
				}
				if strings.Join(got, " ") != r.want || recheck.IsZero() != (len(merged) == len(r.cached)) {
					t.Errorf("%s: read %d gave %q and a recheck at %s, want %q", name, i+1, got, recheck, r.want)
				}
			}
		})
	}
}
