package await

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

// approvalGrace bounds the wait for a status that knows of an approval, so that no failure stays hidden.
const approvalGrace = 10 * time.Second

// approvals tell whether a Sync's status is from before an approval, which may end the very stall that the status names.
type approvals struct {
	all []v1alpha1.Intervention
	// seen says when the wait first saw each.
	seen map[types.UID]time.Time
}

func (a *approvals) set(interventions []v1alpha1.Intervention) {
	before := a.seen
	a.all, a.seen = nil, map[types.UID]time.Time{}
	for _, iv := range interventions {
		if iv.Spec.Action != v1alpha1.ActionApprove || iv.Spec.SyncRef == nil {
			continue
		}
		seen, known := before[iv.UID]
		if !known {
			seen = time.Now()
		}
		a.all, a.seen[iv.UID] = append(a.all, iv), seen
	}
}

// unreported reports whether a Sync has an approval that its history lacks.
func (a *approvals) unreported(sync *v1alpha1.Sync) bool {
	for _, iv := range a.all {
		if iv.Spec.SyncRef.Name != sync.Name || time.Since(a.seen[iv.UID]) >= approvalGrace {
			continue
		}
		digest := plan.DigestInHistory(iv)
		if !slices.ContainsFunc(sync.Status.History, func(e v1alpha1.HistoryEntry) bool { return e.Intervention == digest }) {
			return true
		}
	}
	return false
}
