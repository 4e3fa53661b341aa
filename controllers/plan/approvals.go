package plan

import (
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// restoreGrace gives a restore the time to bring back the release that an approval names.
const restoreGrace = 10 * time.Minute

// covers reports whether an Intervention approves what a cluster is to get. It
// does so for as long as newer releases give the cluster the same objects.
func (w Snapshot) covers(iv v1alpha1.Intervention, c *candidate, wave string) bool {
	spec := iv.Spec
	return spec.Release != "" && (spec.Wave == "" || spec.Wave == wave) &&
		w.inForce(iv, v1alpha1.ActionApprove, c.cluster) &&
		c.id != "" && w.idIn(w.named(spec.Release), c.cluster) == c.id
}

func (w Snapshot) releaseApproved(c *candidate, wave string) bool {
	return slices.ContainsFunc(w.Interventions, func(iv v1alpha1.Intervention) bool { return w.covers(iv, c, wave) })
}

// urgent reports whether `nave approve --now` covers what a cluster is to get.
func (w Snapshot) urgent(c *candidate) bool {
	return slices.ContainsFunc(w.Interventions, func(iv v1alpha1.Intervention) bool {
		return iv.Spec.Now && w.covers(iv, c, w.waveOf(c.cluster))
	})
}

// urgentRelease reports whether the newest release itself may pass a whole wave unverified.
func (w Snapshot) urgentRelease(v *wave) bool {
	return slices.ContainsFunc(w.Interventions, func(iv v1alpha1.Intervention) bool {
		spec := iv.Spec
		return spec.Now && spec.Release == ReleaseName(w.Release) && (spec.Wave == "" || spec.Wave == v.Name) &&
			fleetWide(&iv) && w.concerns(iv)
	})
}

// spentApprovals returns the approvals of releases that no cluster needs any more, and when to look again.
// Restarted says that a rollback has taken the newest release from the whole fleet.
func spentApprovals(w Snapshot, fleet []*candidate, restarted bool) (spent []v1alpha1.Intervention, next time.Time) {
	for _, iv := range w.Interventions {
		if iv.Spec.Action != v1alpha1.ActionApprove || iv.Spec.Release == "" || !w.concerns(iv) || len(fleet) == 0 {
			continue
		}
		approved := w.named(iv.Spec.Release)
		if graceEnd := iv.CreationTimestamp.Add(restoreGrace); approved == nil && w.Now.Before(graceEnd) {
			next = w.sooner(next, graceEnd)
			continue
		}
		underWay := approved != nil && (!complete(w.Release) || restarted)
		needed := underWay && approved == w.Release || slices.ContainsFunc(fleet, func(c *candidate) bool {
			// One that has just been given its objects still needs it, should that write fail.
			return (underWay || !c.updated() || c.ChangesObjects()) && w.covers(iv, c, w.waveOf(c.cluster))
		})
		if !needed {
			spent = append(spent, iv)
		}
	}
	return spent, next
}
