package fleet

import (
	"fmt"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Snapshot holds the objects that concern a scope. A list that is nil was not read.
type Snapshot struct {
	Scope Scope
	// Controller is read only for the views of the status.
	Controller Controller
	Sources    []v1alpha1.Source
	Sets       []v1alpha1.SyncSet
	Clusters   []v1alpha1.SpokeCluster
	Syncs      []v1alpha1.Sync
	Releases   []v1alpha1.SyncRelease
	Targets    []v1alpha1.SyncTarget
	// Interventions are those that suspend and are in force.
	Interventions []v1alpha1.Intervention
	// Decisions are those that approve or roll back, and are in force.
	Decisions []v1alpha1.Intervention
	// Forbidden names the kinds that the user may not read.
	Forbidden []string
}

// Report describes the snapshot.
func (s *Snapshot) Report() Report {
	r := Report{Controller: s.Controller, Suspensions: s.Suspensions(), Forbidden: s.Forbidden}
	r.Rollbacks, r.Approvals = s.Rollbacks(), describe(s.Decided(v1alpha1.ActionApprove), newApproval)
	// The approval of a deletion outlasts its Sync.
	r.Approvals = slices.DeleteFunc(r.Approvals, func(a Approval) bool {
		return !slices.ContainsFunc(s.Syncs, func(sync v1alpha1.Sync) bool { return sync.Namespace == a.Namespace && sync.Name == a.Sync })
	})
	if s.Scope.Sync == "" || s.Scope.Cluster != "" {
		r.Clusters = problemsFirst(describe(s.Clusters, func(c *v1alpha1.SpokeCluster) Cluster { return NewCluster(c, r.Suspensions) }))
	}
	if s.Scope.Cluster == "" || s.Scope.Sync != "" {
		r.Sources = problemsFirst(describe(s.Sources, func(source *v1alpha1.Source) Source { return NewSource(*source) }))
		r.Sets = problemsFirst(describe(s.Sets, NewSet))
		r.Syncs = problemsFirst(describe(s.Syncs, func(sync *v1alpha1.Sync) Sync { return NewSync(sync, r.Suspensions) }))
		r.Releases = s.History()
	}
	if s.Scope.Sync != "" || s.Scope.Cluster != "" {
		r.Targets = s.newTargets()
	}
	return r
}

// Narrow reduces a Sync's snapshot to one cluster, which need not be registered
// any more. It says whether the Sync concerns that cluster.
func (s *Snapshot) Narrow(cluster string) bool {
	s.Scope.Cluster = cluster
	s.Clusters = slices.DeleteFunc(s.Clusters, func(c v1alpha1.SpokeCluster) bool { return c.Name != cluster })
	s.Targets = slices.DeleteFunc(s.Targets, func(t v1alpha1.SyncTarget) bool { return t.Spec.ClusterName != cluster })
	return len(s.newTargets()) > 0 || len(s.Clusters) > 0 && selects(&s.Syncs[0].Spec.ClusterSelector, &s.Clusters[0])
}

// Require fails if the user may not read one of the kinds.
func (s *Snapshot) Require(kinds ...string) error {
	for _, kind := range kinds {
		if slices.Contains(s.Forbidden, kind) {
			return fmt.Errorf("permission denied on the hub: you may not read %ss in namespace %s; the role nave-view allows that", kind, s.Scope.Namespace)
		}
	}
	return nil
}

// Suspensions returns whatever suspends the scope, or a part of it.
func (s *Snapshot) Suspensions() []Suspension {
	all := append([]Suspension{}, describe(s.Interventions, NewSuspension)...)
	for _, sync := range s.Syncs {
		if sync.Spec.Suspend {
			all = append(all, Suspension{Scope: Scope{Namespace: sync.Namespace, Sync: sync.Name}})
		}
	}
	labels := map[string]map[string]string{}
	for _, cluster := range s.Clusters {
		labels[cluster.Name] = cluster.Labels
		if cluster.Spec.Suspend {
			all = append(all, Suspension{Scope: Scope{Cluster: cluster.Name}})
		}
	}
	return slices.DeleteFunc(all, func(suspension Suspension) bool {
		if suspension.within(s.Scope) || suspension.Covers(s.Scope, labels[s.Scope.Cluster]) {
			return false
		}
		return !slices.ContainsFunc(s.Targets, func(t v1alpha1.SyncTarget) bool {
			return suspension.Covers(scopeOf(&t), labels[t.Spec.ClusterName])
		})
	})
}
