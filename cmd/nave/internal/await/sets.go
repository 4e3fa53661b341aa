package await

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// pendingSets judges the SyncSets that the goal concerns, and returns those that have yet to make their
// Syncs or cannot. Without them, the wait could end before a new folder has its Sync.
func (j *judge) pendingSets() (pending []Progress) {
	members := map[string]int32{}
	for _, sync := range j.syncs {
		if !sync.Leaves() {
			members[sync.Labels[v1alpha1.SetLabel]]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.sets)) {
		if set := j.sets[name]; j.concernsSet(set) {
			if p := j.judgeSet(set, members[name]); p.Outcome != Succeeded {
				pending = append(pending, p)
			}
		}
	}
	return pending
}

func (j *judge) concernsSet(set *v1alpha1.SyncSet) bool {
	switch {
	case set.DeletionTimestamp != nil:
		return false
	case slices.Contains(j.goal.Syncs, set.Name) && j.syncs[set.Name] == nil:
		return true
	// The commit of a pull request is waited for through the GitSource that it gets.
	case set.Spec.PullRequests != nil:
		return false
	case len(j.goal.Syncs) > 0:
		return j.missing() != ""
	}
	return j.goal.Revision == "" || j.reached[j.sourceOfSet(set).Key()]
}

// missing returns the first name of the goal that is neither a Sync's nor a SyncSet's, or "".
func (j *judge) missing() string {
	for _, name := range j.goal.Syncs {
		if j.syncs[name] == nil && j.sets[name] == nil {
			return name
		}
	}
	return ""
}

func (j *judge) judgeSet(set *v1alpha1.SyncSet, members int32) Progress {
	p, described := Progress{Kind: "SyncSet", Name: set.Name}, fleet.NewSet(set)
	if set.Status.ObservedGeneration != set.Generation {
		return p.with(Waiting, "the controller has not reported on its latest spec")
	}
	if set.Spec.Paths != nil && described.Reason != v1alpha1.ReasonInvalidSpec {
		source, lacking := j.sourceAtGoal(set.Spec.SourceRef())
		if lacking != "" {
			return p.with(Waiting, lacking)
		}
		if p.Revision = source.Status.Revision; set.Status.Revision != p.Revision {
			return p.with(Waiting, "it has not come to this commit yet"+whyNotFetching(source))
		}
	}
	switch p.Next = described.Next; {
	case described.Final():
		return p.with(Failed, "stalled: "+described.Cause())
	case described.State != reasons.Ready:
		return p.with(Waiting, described.Cause())
	case members != set.Status.Syncs:
		return p.with(Waiting, fmt.Sprintf("%d of its %d Syncs exist", members, set.Status.Syncs))
	}
	return p.with(Succeeded, "")
}
