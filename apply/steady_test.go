package apply

import (
	"testing"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/inventory"
)

func TestOnlyAPassWithNothingLeftToDoIsASteadyState(t *testing.T) {
	message := []v1alpha1.ObjectMessage{{Message: "something"}}
	for name, test := range map[string]struct {
		report Report
		all    items
		spec   v1alpha1.SyncTargetSpec
		want   bool
	}{
		"all is in order":     {report: Report{Objects: 2, Delivered: 2, Protected: message}, want: true},
		"one is not applied":  {report: Report{Objects: 2, Delivered: 1}},
		"one is not healthy":  {report: Report{Progressing: message}},
		"one was repaired":    {report: Report{Repaired: []v1alpha1.Drift{{}}}},
		"a timer runs":        {report: Report{Next: time.Now()}},
		"one is stale":        {all: items{stale: []*item{{}}}},
		"the cluster empties": {spec: v1alpha1.SyncTargetSpec{Remove: v1alpha1.DeletionDelete}},
	} {
		cache := &inventoryCache{store: inventory.NewStore(nil, "owner")}
		tx := &transaction{inventoryCache: cache, order: &Order{Spec: test.spec}}
		if got := steadyStateOf(test.report, test.all, tx, watches{}) != nil; got != test.want {
			t.Errorf("%s: steady is %t, want %t", name, got, test.want)
		}
	}
}
