package await

import (
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// mayLagItsSpec reports whether a Sync's status can be of an older commit's spec and not show it. The
// planner ties a spec to its commit only for a Sync that it plans from a source.
func mayLagItsSpec(sync *v1alpha1.Sync) bool {
	return sync.Spec.SourceRef.IsZero() || sync.Status.Revision == "" || sync.Status.Unlisted
}

// parent returns the Sync that delivers another, or its SyncSet, to the hub. It may be nil.
func (j *judge) parent(sync *v1alpha1.Sync) *v1alpha1.Sync {
	owner := sync.Annotations[v1alpha1.OwnerAnnotation]
	if set := j.sets[sync.Labels[v1alpha1.SetLabel]]; set != nil {
		owner = set.Annotations[v1alpha1.OwnerAnnotation]
	}
	if parts := strings.Split(owner, "/"); len(parts) >= 3 && parts[1] == sync.Namespace && parts[2] != sync.Name {
		return j.syncs[parts[2]]
	}
	return nil
}

// awaitedSpec says why a Sync may yet get another spec from the goal's commit, or returns "".
func (j *judge) awaitedSpec(sync *v1alpha1.Sync) string {
	if sync.Status.Unlisted != (sync.Annotations[v1alpha1.UnlistedAnnotation] != "") {
		return "the controller has not reported on what its SyncSet lists now"
	}
	if !mayLagItsSpec(sync) {
		return ""
	}
	applying := *j
	applying.goal.Condition = v1alpha1.ConditionSynced
	if parent := j.parent(sync); parent != nil && applying.judgeStatus(parent).Outcome == Waiting {
		return "Sync " + parent.Name + " has yet to apply its spec"
	}
	set := j.sets[sync.Labels[v1alpha1.SetLabel]]
	if set != nil && set.Spec.PullRequests == nil && j.judgeSet(set, set.Status.Syncs).Outcome == Waiting {
		return "SyncSet " + set.Name + " has yet to list its items"
	}
	return ""
}
