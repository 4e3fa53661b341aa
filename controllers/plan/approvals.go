package plan

import (
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// restoreGrace gives a restore the time to bring back the release that an approval names.
const restoreGrace = 10 * time.Minute

// spentApprovals returns the approvals of releases that no cluster needs any more, and when to look again.
// Restarted says that a rollback has taken the newest release from the whole fleet.
func spentApprovals(w Snapshot, fleet []*candidate, restarted bool) (spent []v1alpha1.Intervention, next time.Time) {
	for _, iv := range w.inForce().with(v1alpha1.ActionApprove) {
		if iv.Spec.Release == "" || len(fleet) == 0 {
			continue
		}
		approved := w.history().named(iv.Spec.Release)
		if graceEnd := iv.CreationTimestamp.Add(restoreGrace); approved == nil && w.Now.Before(graceEnd) {
			next = w.sooner(next, graceEnd)
			continue
		}
		underWay := approved != nil && (!complete(w.Release) || restarted)
		needed := underWay && approved == w.Release || slices.ContainsFunc(fleet, func(c *candidate) bool {
			// One that has just been given its objects still needs it, should that write fail.
			return (underWay || !c.updated() || c.ChangesObjects()) && c.coveredBy(iv)
		})
		if !needed {
			spent = append(spent, *iv)
		}
	}
	return spent, next
}
