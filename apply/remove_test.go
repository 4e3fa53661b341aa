package apply

import "testing"

func TestWhatADeletionWaitsFor(t *testing.T) {
	for name, c := range map[string]struct {
		earlier item
		waits   bool
	}{
		"one that only waits itself":    {item{}, false},
		"one that is terminating":       {item{threeWay: threeWay{live: Live{terminating: true}}}, true},
		"one that may have a finalizer": {item{removal: removalState{outdated: true}}, true},
		"one whose deletion has failed": {item{outcome: outcome{state: failed}}, false},
	} {
		r := remover{actor: &actor{policy: policy{order: &Order{}}}}
		c.earlier.ref = ref{Group: "example.com", Kind: "Database", Name: "shop"}
		operator := &item{threeWay: threeWay{ref: ref{Group: "apps", Kind: "Deployment", Name: "operator"}}}
		if got := r.blockers([]*item{&c.earlier})(operator) != nil; got != c.waits {
			t.Errorf("%s: the operator waits: %t", name, got)
		}
	}
}
