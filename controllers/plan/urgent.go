package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// EarlierFailure describes what was wrong on a cluster before the newest release came, or
// returns "". `nave approve --now` shows it, and lets the release pass in spite of it.
func EarlierFailure(target *v1alpha1.SyncTarget, newest *v1alpha1.SyncReleaseSpec) string {
	spec, s := target.Spec, target.Status
	health := v1alpha1.HealthRecord{}
	if s.Health != nil && s.Health.Objects == spec.Content.ID() {
		health = *s.Health
	}
	switch why := reasons.Of(spec.Decision.Reason); {
	case spec.Decision.Reason == v1alpha1.ReasonCheckFailed:
		if spec.Release != ReleaseName(newest) {
			return spec.Decision.Message
		}
	case spec.Decision.Reason != "" && why.IsFailure() && !stopsCommit(spec.Decision.Reason):
		// A release knows the commit before it only if that could be rendered.
		if newest.Previous == "" && newest.Revision != "" && newest.Number > 1 {
			return spec.Decision.Message
		}
	case spec.Decision.Reason == v1alpha1.ReasonRolledBack:
		if spec.Decision.Release != ReleaseName(newest) {
			return spec.Decision.Message
		}
	case health.FailedSince != nil && spec.Release != ReleaseName(newest):
		return health.Failure
	case onlyInherited(target, health):
		return status.First(s.Unhealthy[0], len(s.Unhealthy))
	}
	return ""
}

// onlyInherited reports whether all that is unhealthy on a cluster was so before its order, which has not touched it.
func onlyInherited(target *v1alpha1.SyncTarget, health v1alpha1.HealthRecord) bool {
	unhealthy := target.Status.Unhealthy
	isNew := func(m v1alpha1.ObjectMessage) bool { return !slices.Contains(health.Inherited, m.Object) }
	return current(target) && len(target.Status.Errors) == 0 &&
		len(unhealthy) > 0 && len(unhealthy) < status.MaxListed && !slices.ContainsFunc(unhealthy, isNew)
}

// failedEarlier reports whether what keeps a cluster from passing is none of the newest release's doing.
func failedEarlier(c *candidate) bool {
	newest := c.releases.newest()
	if c.rollback != nil {
		return c.rollback.Spec.From != "" && c.rollback.Spec.From != ReleaseName(newest)
	}
	target := cmp.Or(c.Target, c.Placeholder)
	// One that has yet to get the release gets it first, which may mend it.
	return target != nil && (c.updated() || c.Failure.IsFalse()) && EarlierFailure(target, newest) != ""
}

// excused reports whether a person has let the newest release pass in spite of a cluster's earlier failure.
func excused(c *candidate) bool {
	return slices.ContainsFunc(c.approvals, func(iv *v1alpha1.Intervention) bool {
		if !hurries(iv, c.releases.newest(), c.wave) {
			return false
		}
		// Objects from an earlier release that fail only after the approval were not shown with it.
		health := c.health()
		shown := health.FailedSince == nil || len(health.Inherited) > 0 ||
			health.FailedSince.Time.Before(iv.CreationTimestamp.Add(time.Second))
		return shown && failedEarlier(c)
	})
}

// passesUnverified reports whether the newest release may pass a whole wave that has verified nothing.
func passesUnverified(w Snapshot, v *wave) bool {
	return slices.ContainsFunc(w.inForce(), func(iv *v1alpha1.Intervention) bool { return hurries(iv, w.Release, v.Name) && fleetWide(iv) })
}

// hurries reports whether an Intervention is `nave approve --now` of that very release, for a wave.
func hurries(iv *v1alpha1.Intervention, r *release, wave string) bool {
	return iv.Spec.Now && iv.Spec.Release == ReleaseName(r) && (iv.Spec.Wave == "" || iv.Spec.Wave == wave)
}

// urgentHint says what lets a release go on in spite of a fault that it did not cause.
func urgentHint(sync *v1alpha1.Sync) string {
	return fmt.Sprintf("; to go on in spite of that, run: nave approve %s -n %s --now", sync.Name, sync.Namespace)
}
