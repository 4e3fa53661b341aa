package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Course is what a rollback does to a cluster.
type Course string

// Courses.
const (
	// Returns is for a cluster that goes back to earlier content.
	Returns Course = "Returns"
	// Stays is for one that does not have the release, and will not get it.
	Stays Course = "Stays"
	// Unaffected is for one on which the rollback would change nothing.
	Unaffected Course = "Unaffected"
	// Stranded is for one that has nothing to return to.
	Stranded Course = "Stranded"
)

// Move is where a rollback leaves one cluster.
type Move struct {
	Target *v1alpha1.SyncTarget
	Course Course
	// To is what the cluster will have.
	To v1alpha1.PastContent
}

// PreviewRollback returns, by cluster name, what Decide will do about a rollback of the
// first of releases, which are the newest first. It goes by the decisions that the
// targets record, since those who may roll back need not be able to read SpokeClusters.
func PreviewRollback(
	sync *v1alpha1.Sync, releases []*v1alpha1.SyncReleaseSpec,
	targets []v1alpha1.SyncTarget, rollback v1alpha1.InterventionSpec,
) []Move {
	s := Snapshot{
		Sync: sync, Release: releases[0], Earlier: releases[1:], fromRecords: true,
		Clusters: map[string]*v1alpha1.SpokeCluster{}, Targets: map[string]*v1alpha1.SyncTarget{},
	}
	for i, target := range targets {
		if name := target.Spec.ClusterName; target.Spec.HasContent() && target.Spec.Leaving == nil {
			s.Clusters[name], s.Targets[name] = &v1alpha1.SpokeCluster{ObjectMeta: metav1.ObjectMeta{Name: name}}, &targets[i]
		}
	}
	iv := &v1alpha1.Intervention{ObjectMeta: metav1.ObjectMeta{Namespace: sync.Namespace}, Spec: rollback}
	r := rollbacks{s, candidatesOf(s, sortedByName(s.Clusters))}
	held := r.heldBackBy(iv, s.Release)

	moves := make([]Move, len(r.fleet))
	for i, c := range r.fleet {
		has := v1alpha1.PastContent{Release: c.Spec.Release, Objects: c.Spec.Content.Objects}
		moves[i] = Move{Target: c.Target, Course: Unaffected, To: has}
		if !slices.Contains(held, c) {
			continue
		}
		c.rollback, c.soak = iv, c.Spec.Soak.Duration
		switch to := r.destination(c); {
		case to != nil && to.ID() != c.given:
			moves[i].Course, moves[i].To = Returns, *to
		case to == nil && (rollback.Release != "" || c.updated()):
			moves[i].Course = Stranded
		default:
			moves[i].Course = Stays
		}
	}
	return moves
}
