package fleet

import (
	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Set is a SyncSet.
type Set struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Verdict
	Revision string `json:"revision,omitempty"`
	// Syncs counts those that it lists.
	Syncs int32 `json:"syncs"`
	// Unlisted names the first of those that are on their way out.
	Unlisted []string `json:"unlisted,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// NewSet describes a SyncSet.
func NewSet(set *v1alpha1.SyncSet) Set {
	s := Set{
		Namespace: set.Namespace, Name: set.Name, Verdict: Judge(set.Generation, set.Status.CommonStatus),
		Revision: set.Status.Revision, Syncs: set.Status.Syncs, Unlisted: set.Status.Unlisted, Problems: set.Status.Problems,
	}
	s.advise(reasons.SyncSet, Scope{Namespace: s.Namespace}, set.Spec.SourceRef().Name)
	return s
}
