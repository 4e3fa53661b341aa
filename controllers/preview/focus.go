package preview

import (
	"errors"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/plan"
)

var errTooNarrow = errors.New("the change may concern the Syncs that were left out")

// A focus leaves out the Syncs that a Report does not show, as if they were not there. Most changes to one Sync
// concern no other, and the others may be large charts. The zero focus leaves out none.
type focus struct{ scope }

// includes also holds for the Syncs that deliver to the hub itself, since those can change any Sync or cluster.
func (fo focus) includes(f *fleet, name key) bool {
	if fo.shows(name) {
		return true
	}
	home := plan.Home(f.clusters)
	return home != nil && (f.targets[name][home.Name] != nil || f.access(name.Namespace).Selects(f.syncs[name], home))
}

// suffices reports whether the shown Syncs only change objects that are theirs. Whether one may come or go depends on all the others.
func (fo focus) suffices(byCluster map[string]outcomes) bool {
	for _, all := range byCluster {
		for name, o := range all {
			if fo.shows(name) && !o.keepsToItself() {
				return false
			}
		}
	}
	return true
}

func (o *outcome) keepsToItself() bool {
	if o.target != nil && (!plan.Condition(o.target, v1alpha1.ConditionSynced).IsTrue() || o.target.Status.Hold != nil) {
		return false
	}
	if o.Hold != "" || len(o.moved) > 0 {
		return false
	}
	return !slices.ContainsFunc(o.Steps, func(step apply.Step) bool {
		inPlace := step.Action == apply.Update || step.Hook && step.Action == apply.Replace
		return !inPlace || step.Held || isNamespace(step.Object) // Syncs may share a Namespace.
	})
}
