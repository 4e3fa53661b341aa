package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// rollbacks carries out the Interventions that roll a release back. They
// pass every gate, and need nothing but releases and targets.
type rollbacks struct {
	Snapshot
	fleet []*candidate
}

type rolledBack struct {
	// restarted says that a rollback has taken the newest release from the whole fleet.
	restarted bool
	// unpinned and spent are as in a Plan.
	unpinned, spent []v1alpha1.Intervention
}

// run takes from each cluster the objects that a Rollback holds back.
func (r rollbacks) run() (result rolledBack) {
	for _, iv := range r.interventions() {
		from := cmp.Or(r.history().named(iv.Spec.From), r.Release)
		if ReleaseName(from) != iv.Spec.From {
			result.unpinned = append(result.unpinned, *iv)
		}
		held := r.heldBackBy(iv, from)
		for _, c := range held {
			if !repeats(iv, c.rollback) {
				c.rollback = iv
			}
		}
		if len(held) > 0 {
			result.restarted = result.restarted || from == r.Release && fleetWide(iv)
		} else if !r.mayHoldAgain(iv, from) {
			result.spent = append(result.spent, *iv)
		}
	}
	for _, c := range r.fleet {
		if c.Spec != nil {
			c.Spec.RollingBack = c.Spec.RollingBack && c.rollback != nil && !rollbackEnded(c.Target)
		}
		if c.rollback != nil {
			r.takeBack(c)
		}
	}
	return result
}

// repeats reports whether a rollback only orders again what an automatic one, which may be nil, does. That one knows the cause.
func repeats(iv, automatic *v1alpha1.Intervention) bool {
	return automatic != nil && len(automatic.Spec.Failed) > 0 && len(iv.Spec.Failed) == 0 &&
		iv.Spec.From == automatic.Spec.From && iv.Spec.Release == automatic.Spec.Release
}

// rollbackEnded reports whether a rollback has done what it can on a cluster.
func rollbackEnded(target *v1alpha1.SyncTarget) bool {
	switch Condition(target, v1alpha1.ConditionSynced).Reason {
	case v1alpha1.ReasonSucceeded, v1alpha1.ReasonPruneHeld:
		return true
	case v1alpha1.ReasonConflict:
		// A conflict is reported before a prune that still waits, for a lookup or for health.
		starting := len(target.Status.Unhealthy) > 0 &&
			Condition(target, v1alpha1.ConditionHealthy).Reason == v1alpha1.ReasonProgressing
		return target.Spec.DeferPrune == "" && !starting
	}
	return false
}

// interventions returns this Sync's Rollbacks. Where several hold, the last has the say.
func (r rollbacks) interventions() interventions {
	if r.Release == nil {
		return nil
	}
	all := r.inForce().with(v1alpha1.ActionRollback)
	slices.SortStableFunc(all, func(a, b *v1alpha1.Intervention) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Spec.Release, b.Spec.Release))
	})
	return all
}

// reached reports whether a failed cluster has had the release, rather than only had it held back.
func (c *candidate) reached() bool {
	return c.rollback == nil || c.rollback.Spec.Failed[c.Cluster] != "" || c.rollback.Spec.Release != "" ||
		c.updated() ||
		c.Spec != nil && c.Spec.LastHealthy != nil && c.Spec.LastHealthy.ID() == c.given
}

// heldBackBy returns the clusters whose wanted objects are still those of from.
func (r rollbacks) heldBackBy(iv *v1alpha1.Intervention, from *release) (held []*candidate) {
	if r.failureResolved(iv, from) {
		return nil
	}
	// Unless a cluster is named, it is not taken further back than from has moved it.
	var before map[string]*release
	if iv.Spec.Release == "" && iv.Spec.ClusterName == "" {
		before = lastChanges(r.Snapshot, from)
	}
	for _, c := range r.fleet {
		if c.id == "" || !includes(iv, c.cluster) {
			continue
		}
		unmoved := cmp.Or(c.releases.named(iv.Spec.Release), before[c.wave])
		_, failed := iv.Spec.Failed[c.Cluster]
		moved := c.releases.idIn(from) == c.id && c.releases.idIn(unmoved) != c.id
		if failed && stillAtFault(iv, from, c) || !failed && moved {
			held = append(held, c)
		}
	}
	return held
}

// stillAtFault reports whether a cluster that caused a rollback would get what
// failed. An edit to its own variables frees that cluster, but never a fleet.
func stillAtFault(iv *v1alpha1.Intervention, from *release, c *candidate) bool {
	return c.id == "" || c.id == iv.Spec.Failed[c.Cluster] || fleetWide(iv) && c.releases.idIn(from) == c.id
}

// failureResolved reports whether every cluster that caused a rollback has other objects
// by now. That frees the bystanders too, whose own objects may be the same.
func (r rollbacks) failureResolved(iv *v1alpha1.Intervention, from *release) bool {
	for name := range iv.Spec.Failed {
		i := slices.IndexFunc(r.fleet, func(c *candidate) bool { return c.Cluster == name })
		if i < 0 && from == r.Release || i >= 0 && stillAtFault(iv, from, r.fleet[i]) {
			return false
		}
	}
	return len(iv.Spec.Failed) > 0
}

// mayHoldAgain reports whether a Rollback that holds nothing back may only seem
// spent, because of a mistyped selector or variable.
func (r rollbacks) mayHoldAgain(iv *v1alpha1.Intervention, from *release) bool {
	if r.failureResolved(iv, from) {
		return false
	}
	for name := range r.Targets {
		cluster := r.Clusters[name]
		if cluster != nil && includes(iv, cluster) &&
			(!r.Access.Selects(r.Sync, cluster) || r.historyOf(cluster).idIn(r.Release) == "") {
			return true
		}
	}
	return from == r.Release
}

func (r rollbacks) takeBack(c *candidate) {
	iv := c.rollback.Spec
	what := cmp.Or(iv.From, ReleaseName(r.Release)) + " is held back by a rollback"
	switch to := r.destination(c); {
	case to != nil:
		// A person who names a release has passed over those after it.
		if c.give(*to); iv.Release != "" {
			c.Spec.LastHealthy = to
		}
	case iv.Release != "":
		what += fmt.Sprintf(", but %s is gone or has nothing for this cluster", iv.Release)
	case c.updated():
		what += ", but this cluster has no healthy content to return to"
	}
	if c.Spec != nil && c.cluster.Spec.Agent != nil {
		c.Spec.HeldBack = r.Release.Number
	}
	if c.Spec != nil && !slices.Contains([]string{"", c.wanted.SecretValues}, c.Spec.Content.SecretValues) {
		what += ", which does not restore the Secrets of helm.valuesFrom"
	}
	if iv.Reason != "" {
		what += ": " + iv.Reason
	}
	c.Waiting = status.False(v1alpha1.ReasonRolledBack, fmt.Sprintf("%s; to try it again, run: nave rollback %s -n %s --retry", what, r.Sync.Name, r.Sync.Namespace))
}

// destination returns where a rollback takes a cluster, or nil if it stays.
func (r rollbacks) destination(c *candidate) *v1alpha1.PastContent {
	if name := c.rollback.Spec.Release; name != "" {
		return c.releases.past(c.releases.named(name))
	}
	// One that the release has not reached stays, unless the release before has broken it.
	if c.Spec != nil && !c.updated() && !c.failedToArrive() ||
		c.Spec == nil && r.dependencies().awaited(c, anyContent) != (status.Verdict{}) {
		return nil
	}
	return rollbackTarget(c)
}

// rollbackTarget returns the last healthy content of a cluster or, for one that has had
// none, that of its wave.
func rollbackTarget(c *candidate) *v1alpha1.PastContent {
	if c.Spec != nil && c.Spec.LastHealthy != nil && c.Spec.LastHealthy.ID() != c.id {
		return c.Spec.LastHealthy
	}
	return c.releases.cleared(c.wave, c.id)
}
