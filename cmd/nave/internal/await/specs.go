package await

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// mayLagItsSpec reports whether a Sync's status can be of an older commit's spec and not show it. The
// planner ties a spec to its commit only for a Sync that it plans from a source.
func mayLagItsSpec(sync *v1alpha1.Sync) bool {
	return sync.Spec.SourceRef.IsZero() || sync.Status.Revision == "" || sync.Status.Unlisted
}

// parent returns the Sync that delivers another, or its SyncSet, to the hub. It may be nil.
func (j *judge) parent(sync *v1alpha1.Sync) *v1alpha1.Sync {
	parent := j.owner(sync)
	if set := j.sets[sync.Labels[v1alpha1.SetLabel]]; set != nil {
		parent = j.owner(set)
	}
	if parent != nil && parent.Name == sync.Name {
		return nil
	}
	return parent
}

// owner returns the Sync that delivers an object to the hub, or nil.
func (j *judge) owner(obj metav1.Object) *v1alpha1.Sync {
	if parts := strings.Split(obj.GetAnnotations()[v1alpha1.OwnerAnnotation], "/"); len(parts) >= 3 && parts[1] == obj.GetNamespace() {
		return j.syncs[parts[2]]
	}
	return nil
}

// sourceOfCommits returns the source whose commits change a Sync. For one without a source, that is where its spec comes from.
func (j *judge) sourceOfCommits(sync *v1alpha1.Sync) v1alpha1.SourceRef {
	if !sync.Spec.SourceRef.IsZero() {
		return sync.Spec.SourceRef
	}
	if set := j.sets[sync.Labels[v1alpha1.SetLabel]]; set != nil {
		return j.sourceOfSet(set)
	}
	return j.sourceOfOwner(sync)
}

// sourceOfSet is sourceOfCommits for a SyncSet.
func (j *judge) sourceOfSet(set *v1alpha1.SyncSet) v1alpha1.SourceRef {
	return cmp.Or(set.Spec.SourceRef(), set.Spec.Template.Spec.SourceRef, j.sourceOfOwner(set))
}

func (j *judge) sourceOfOwner(obj metav1.Object) v1alpha1.SourceRef {
	if owner := j.owner(obj); owner != nil {
		return owner.Spec.SourceRef
	}
	return v1alpha1.SourceRef{}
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
