package plan

import (
	"errors"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A candidate is a selected cluster during one decision. It keeps the objects that it has, unless it is given others.
type candidate struct {
	Step
	situation
	// firstOrder becomes the Spec of a cluster that has none, once it is given objects.
	firstOrder *v1alpha1.SyncTargetSpec
	// given is the ID of the objects in its order, and empty if it has no order.
	given string
	// moved says that the wanted objects differ from those of the last release that its wave passed.
	moved bool
	// soak is how long it must stay healthy.
	soak time.Duration
	// checks concern the objects in its order.
	checks checking
	// rollback, if set, holds the wanted objects back.
	rollback *v1alpha1.Intervention
	// haltedAt is the wave at which the rollout has stopped, if that is what it waits for.
	haltedAt string
}

func candidatesOf(w Snapshot, clusters []*v1alpha1.SpokeCluster) []*candidate {
	all := make([]*candidate, len(clusters))
	for i, cluster := range clusters {
		all[i] = newCandidate(w, cluster)
	}
	return all
}

func newCandidate(w Snapshot, cluster *v1alpha1.SpokeCluster) *candidate {
	here := w.inForceOn(cluster)
	s, err := situationOf(w, cluster, here)
	c := &candidate{situation: s, Step: Step{
		Cluster: cluster.Name, Selected: true, Failure: w.Failures[cluster.Name], SkippedHooks: s.wanted.skipped,
		Target: w.Targets[cluster.Name], Placeholder: w.Placeholders[cluster.Name],
	}}
	switch {
	case err == nil, c.Failure.IsFalse():
	case errors.Is(err, errNotRendered):
		c.Failure = status.False(v1alpha1.ReasonSourceNotReady, errNotRendered.Error())
	default:
		c.Failure = status.False(v1alpha1.ReasonVariableFailed, err.Error())
	}
	if c.Target == nil {
		c.firstOrder = carryOver(w.Sync, cluster, nil, here)
		return c
	}
	c.Spec = carryOver(w.Sync, cluster, c.Target, here)
	c.Spec.Leaving, c.Spec.Remove, c.given = nil, "", c.Spec.Content.ID()
	if w.Sync.Spec.Rollout != nil {
		c.checks.record = c.Spec.Decision.Checks
	}
	// Settings wait for no wave: in an incident, drift.mode must hold at once.
	if err == nil {
		c.Spec.Content.Settings = s.wanted.Settings
	}
	return c
}

// updated reports whether the cluster has been given the wanted objects.
func (c *candidate) updated() bool { return c.Spec != nil && c.given == c.id && !c.lapsed() }

// lapsed reports whether the cluster's agent has said that its order came too late.
func (c *candidate) lapsed() bool {
	return c.Target != nil && c.Spec.NotAfter != nil && c.Spec.NotAfter.Equal(c.Target.Status.Lapsed)
}

// due reports whether there are objects for the cluster that it lacks and may have.
func (c *candidate) due() bool { return c.id != "" && c.rollback == nil && !c.updated() }
