package apply

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/apply/internal/health"
)

// rereadPause is the time between attempts to read an object for its rule.
const rereadPause = 5 * time.Second

// Reducer sums up objects for the watches, which Syncs share, so that each is
// judged by its owner's health rules. It only saves requests: a pass reads an
// object that was judged by another rule than its Set's.
//
// The zero Reducer is ready for use, and it is safe for concurrent use.
type Reducer struct {
	// rules maps a holder to health.Rules.
	rules sync.Map
}

type holder struct{ cluster, mark string }

// Use has the owner's objects on a cluster judged by the rules of set from now on.
func (r *Reducer) Use(cluster string, owner Owner, set *Set) {
	r.rules.Store(holder{cluster, owner.String()}, set.rules)
}

// Forget undoes Use.
func (r *Reducer) Forget(cluster string, owner Owner) {
	r.rules.Delete(holder{cluster, owner.String()})
}

// Reduce sums up a live object of a cluster.
func (r *Reducer) Reduce(cluster string, obj *unstructured.Unstructured) Live {
	live := reduce(obj)
	if rules, ok := r.rules.Load(holder{cluster, live.owner}); ok {
		live.ruling = rulingOf(rules.(health.Rules).For(obj.GroupVersionKind().GroupKind()), obj)
	}
	return live
}

// ruling is the verdict of a health rule. The zero ruling is that of no rule.
type ruling struct {
	rule    string
	verdict health.Verdict
}

func rulingOf(rule *health.Rule, obj *unstructured.Unstructured) ruling {
	if rule == nil {
		return ruling{}
	}
	return ruling{rule.ID, rule.Of(obj)}
}

// reading is a ruling that took a request. It stands while the watch has the
// object at version.
type reading struct {
	ruling
	version string
	// retryAt is set if the object could not be read.
	retryAt time.Time
}

// applyRules gives a verdict to the objects that the watch saw before their rule was
// in use, or that bear another's mark. Earlier holds the readings of the last pass.
func applyRules(ctx context.Context, a *actor, batch []*item, earlier map[ref]reading) {
	var unjudged []*item
	for _, it := range batch {
		if it.delivered() && it.live.exists() && !it.judged() {
			unjudged = append(unjudged, it)
		}
	}
	inParallel(unjudged, func(it *item) {
		it.reading = earlier[it.ref]
		retries := !it.reading.retryAt.IsZero() && (a.order.Now || !a.started.Before(it.reading.retryAt))
		if retries || it.reading.rule != it.rule.ID || it.reading.version != it.version {
			it.reading = readForRule(ctx, a.client, it)
		}
		it.live.ruling = it.reading.ruling
		it.noteOutcome()
	})
}

func readForRule(ctx context.Context, c client, it *item) reading {
	obj, err := c.get(ctx, it.address())
	if err == nil && obj != nil && obj.GetUID() == it.live.uid {
		return reading{ruling: rulingOf(it.rule, obj), version: it.version}
	}
	unknown := health.Verdict{Message: "has just been deleted"}
	if err != nil {
		unknown.Message = "cannot be read for its health rule: " + it.explain(err)
	}
	return reading{ruling{it.rule.ID, unknown}, it.version, time.Now().Add(rereadPause)}
}
