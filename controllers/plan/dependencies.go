package plan

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// Dependency is a Sync that another depends on.
type Dependency struct {
	Name string
	// Sync is nil if there is none.
	Sync   *v1alpha1.Sync
	Access Access
	// Release is the one that its status names, or nil. Targets are by cluster name.
	Release *v1alpha1.SyncReleaseSpec
	Targets map[string]*v1alpha1.SyncTarget
	// Revision is the commit that it must have come to, if both share their source.
	Revision string
	// Behind holds Syncs, as NAMESPACE/NAME, that cannot go on before the one that depends.
	Behind sets.Set[string]
}

// Dependant is a Sync that depends on another.
type Dependant struct {
	Name string
	// Tenant says that it is of another namespace, and so may delay a removal only for a while.
	Tenant bool
}

// Whether a dependency must be ready with its newest content.
const (
	newestContent = true
	anyContent    = false
)

// dependencies decide whether the Syncs that one depends on let a cluster have content.
type dependencies struct {
	sync  *v1alpha1.Sync
	all   []Dependency
	cycle []string
}

// unmet says why a cluster may not have new content, if a dependency is the cause.
func (d dependencies) unmet(c *candidate) status.Verdict {
	unmet := d.awaited(c, newestContent)
	if unmet.Reason == v1alpha1.ReasonDependencyNotReady && c.urgent {
		return status.Verdict{}
	}
	return unmet
}

// awaited says which dependency a cluster waits for, if any.
func (d dependencies) awaited(c *candidate, newest bool) (first status.Verdict) {
	if len(d.cycle) > 0 {
		return status.False(v1alpha1.ReasonDependencyCycle, "dependsOn has a cycle: "+strings.Join(d.cycle, " -> "))
	}
	for _, dep := range d.all {
		missing := func(why string) status.Verdict {
			return status.False(v1alpha1.ReasonDependencyMissing, fmt.Sprintf("depends on Sync %s, which %s", dep.Name, why))
		}
		switch {
		case dep.Sync == nil:
			return missing("does not exist")
		case dep.Sync.DeletionTimestamp != nil:
			return missing("is being deleted")
		case !dep.Access.Selects(dep.Sync, c.cluster):
			return missing("does not select this cluster")
		case first == status.Verdict{} && !dep.ready(c.cluster, newest):
			first = status.False(v1alpha1.ReasonDependencyNotReady, "waits until Sync "+dep.Name+" is ready")
			if dep.Revision != "" {
				first.Message += " at " + status.Short(dep.Revision)
			}
			if stalled := Condition(dep.Targets[c.Cluster], v1alpha1.ConditionStalled); stalled.IsTrue() {
				first.Message += ", but it is stalled (" + stalled.Reason + ")" + urgentHint(d.sync)
			}
		}
	}
	return first
}

func (dep Dependency) ready(cluster *v1alpha1.SpokeCluster, newest bool) bool {
	target := dep.Targets[cluster.Name]
	if !Delivered(target).IsTrue() && !dep.awaitsHandover(target) || target.Spec.Remove != "" {
		return false
	}
	if !newest {
		return true
	}
	wanted, err := ContentFor(dep.Release, cluster)
	if err != nil || !dep.planned(target) || target.Spec.Decision.AwaitsChecks() {
		return false
	}
	// What a rollback has left is all that the cluster is going to get, so waiting would not end.
	decision := target.Spec.Decision
	rolledBack := decision.Reason == v1alpha1.ReasonRolledBack ||
		decision.Reason == v1alpha1.ReasonRolloutHalted && dep.Sync.Status.Clusters.RolledBack > 0
	return wanted.ID() == target.Spec.Content.ID() || rolledBack && wanted.ID() == idOf(decision.Wanted())
}

// awaitsHandover reports whether a dependency lacks only objects that move to it
// from a Sync that waits for it. Each would wait for the other.
func (dep Dependency) awaitsHandover(target *v1alpha1.SyncTarget) bool {
	return Condition(target, v1alpha1.ConditionSynced).Reason == v1alpha1.ReasonConflict &&
		dep.Behind.HasAny(target.Status.ConflictsWith...) && len(target.Status.Unhealthy) == 0
}

// planned reports whether the dependency's release holds what its spec and the commit give a target's cluster.
func (dep Dependency) planned(target *v1alpha1.SyncTarget) bool {
	s := dep.Sync.Status
	if s.ObservedGeneration != dep.Sync.Generation || dep.Revision != "" && dep.Revision != s.Revision {
		return false
	}
	if dep.Sync.CommitReleased() {
		return true
	}
	// Some render has failed, but it may be that of other clusters.
	return dep.RenderFailed() && target.Spec.Decision.Reason != v1alpha1.ReasonRenderFailed
}

// RenderFailed reports whether any render of the dependency has failed. Only its targets say for which clusters.
func (dep Dependency) RenderFailed() bool {
	return status.Get(dep.Sync.Status.CommonStatus, v1alpha1.ConditionSynced).Reason == v1alpha1.ReasonRenderFailed
}
