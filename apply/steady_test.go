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
		"one is not healthy":  {report: Report{Progressing: message}, want: true},
		"one was repaired":    {report: Report{Repaired: []v1alpha1.Drift{{}}}},
		"one has failed":      {report: Report{Failed: message}},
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

func TestASteadyStateLapsesWithItsTimers(t *testing.T) {
	now := time.Now()
	later, starting := now.Add(time.Minute), []v1alpha1.ObjectMessage{{Message: "starting"}}
	for name, test := range map[string]struct {
		state steadyState
		want  bool
	}{
		"no timer":              {steadyState{}, false},
		"a timer runs":          {steadyState{report: Report{Next: later}}, false},
		"a timer is due":        {steadyState{report: Report{Next: now}}, true},
		"the same deadline":     {steadyState{report: Report{Progressing: starting}, healthDeadline: later}, false},
		"another deadline":      {steadyState{report: Report{Progressing: starting}, healthDeadline: now}, true},
		"a deadline for nobody": {steadyState{healthDeadline: now}, false},
	} {
		if got := test.state.lapsed(policy{started: now, order: &Order{HealthDeadline: later}}); got != test.want {
			t.Errorf("%s: lapsed is %t, want %t", name, got, test.want)
		}
	}
}
