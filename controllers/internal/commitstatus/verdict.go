package commitstatus

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/forge"
)

// maxDescription is GitHub's limit.
const maxDescription = 140

// report is a status without its address.
type report struct {
	Commit      string      `json:"commit"`
	State       forge.State `json:"state"`
	Description string      `json:"description"`
}

// verdict says how a Sync stands, unless its status is out of date or speaks
// of another source's commit. It gives counts and a reason, and no message:
// the repository may have readers who are not to know the clusters.
func verdict(sync *v1alpha1.Sync, source *v1alpha1.GitSource) (_ report, known bool) {
	s := sync.Status
	ready := status.Get(s.CommonStatus, v1alpha1.ConditionReady)
	fetched := s.Revision == source.Status.Revision || slices.Contains(source.Status.PreviousRevisions, s.Revision)
	if s.Revision == "" || !fetched || s.ObservedGeneration != sync.Generation {
		return report{}, false
	}
	r := report{Commit: s.Revision, State: forge.Pending, Description: counts(s.Clusters)}
	stalled := status.Get(s.CommonStatus, v1alpha1.ConditionStalled).IsTrue() &&
		ready.Reason != v1alpha1.ReasonPruneHeld
	switch {
	case ready.IsTrue():
		r.State = forge.Success
	// While others wait their turn, a wave's budget decides whether a failure counts.
	case stalled, s.Clusters.Failed > 0 && s.Clusters.Waiting == 0:
		r.State = forge.Failure
	}
	if !ready.IsTrue() && ready.Reason != v1alpha1.ReasonProgressing {
		r.Description += " (" + ready.Reason + ")"
	}
	r.Description = status.Clip(r.Description, maxDescription)
	return r, true
}

func counts(c v1alpha1.ClusterCounts) string {
	parts := []string{fmt.Sprintf("%d/%s ready", c.Ready, status.Count(c.Total, "cluster"))}
	for _, some := range []struct {
		n    int32
		what string
	}{{c.Failed, "failed"}, {c.RolledBack, "rolled back"}, {c.Unreachable, "unreachable"}, {c.Suspended, "suspended"}} {
		if some.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", some.n, some.what))
		}
	}
	return strings.Join(parts, ", ")
}
