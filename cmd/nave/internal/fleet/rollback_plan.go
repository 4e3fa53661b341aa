package fleet

import (
	"fmt"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

// Move is where a rollback leaves one cluster.
type Move struct {
	Cluster string      `json:"cluster"`
	Course  plan.Course `json:"course"`
	// Release is what the cluster will have.
	Release ReleaseRef `json:"release"`
	// Before is the cluster's order now, and After holds the objects that it will have.
	Before v1alpha1.SyncTargetSpec `json:"-"`
	After  v1alpha1.Objects        `json:"-"`
}

// Made says whether the cluster has been given other objects, if it was to be. The
// release would not tell: a change of its own variables makes none.
func (m Move) Made(t *v1alpha1.SyncTarget) bool {
	return m.Course != plan.Returns || t.Spec.Content.ID() != m.Before.Content.ID()
}

// KeepsSecretValues says that the cluster returns to a release that was made with other values from Secrets.
func (m Move) KeepsSecretValues() bool {
	was := m.After.SecretValues
	return m.Course == plan.Returns && was != "" && was != m.Before.Content.SecretValues
}

// RollbackPlan is what the controller will do about a rollback.
type RollbackPlan struct {
	From ReleaseRef `json:"from"`
	// Moves are in order of cluster.
	Moves []Move `json:"clusters"`
	// Partial says that the rollback does not hold a cluster which an earlier one
	// may, so that lifting the earlier one would move that cluster forward.
	Partial bool `json:"-"`
}

// PlanRollback foresees a rollback of the newest release of a snapshot's Sync: to the
// named release or, without one, to each cluster's last healthy content.
func (s *Snapshot) PlanRollback(to string) (RollbackPlan, error) {
	sync, h := &s.Syncs[0], s.history(s.Scope.Namespace, s.Scope.Sync)
	if len(h) == 0 {
		return RollbackPlan{}, fmt.Errorf("there is nothing to roll back: Sync %s has no release", s.Scope.Sync)
	}
	// The targets may not have been told of a release that the status does not name yet.
	releases := h.upTo(sync.Status.Release)
	r := RollbackPlan{From: h.ref(plan.ReleaseName(releases[0]))}
	if to == r.From.Name {
		return r, fmt.Errorf("%s is the newest, which a rollback leaves; to return to it, use --retry", r.From)
	}
	rollback := v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, ClusterName: s.Scope.Cluster, Release: to}
	for _, m := range plan.PreviewRollback(sync, releases, s.Targets, rollback) {
		spec := m.Target.Spec
		r.Moves = append(r.Moves, Move{Cluster: spec.ClusterName, Course: m.Course, Release: h.ref(m.To.Release), Before: spec, After: m.To.Objects})
		r.Partial = r.Partial || to == "" && m.Course == plan.Unaffected && spec.Behind()
	}

	some := func(course plan.Course) bool {
		return slices.ContainsFunc(r.Moves, func(m Move) bool { return m.Course == course })
	}
	switch {
	case some(plan.Returns), some(plan.Stays):
		return r, nil
	case len(r.Moves) == 0:
		return r, fmt.Errorf("there is nothing to roll back: nothing is delivered for %s", s.Scope)
	case r.Moves[0].Before.Decision.History == nil:
		return r, fmt.Errorf("the controller has recorded no decision for %s; is it running?", s.Scope)
	case to == "":
		return r, fmt.Errorf("there is nothing to return to: %s has had no healthy content before %s; --to takes any release that exists", s.Scope, r.From)
	case some(plan.Stranded):
		return r, fmt.Errorf("there is nothing to return to: %s has no other content for %s", h.ref(to), s.Scope)
	}
	return r, fmt.Errorf("there is nothing to return to: for %s, %s has the same objects as the newest", s.Scope, h.ref(to))
}
