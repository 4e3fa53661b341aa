package plan

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// carryOver returns a target's spec, which may be nil, with the Interventions that hold on its cluster now.
func carryOver(
	sync *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster, target *v1alpha1.SyncTarget, here interventions,
) *v1alpha1.SyncTargetSpec {
	spec := &v1alpha1.SyncTargetSpec{SyncName: sync.Name, ClusterName: cluster.Name}
	if target != nil {
		spec = target.Spec.DeepCopy()
		// The approval of an emptying goes with the order for that.
		hold := target.Status.Hold
		if hold != nil && (hold.Scope != v1alpha1.HoldEmptying || spec.Remove != "") && here.approves(hold.ID) {
			spec.Approved = hold.ID
		} else if !here.approves(spec.Approved) {
			spec.Approved = ""
		}
	}
	spec.Suspended, _ = here.suspension(sync, cluster)
	spec.Preview = here.preview()
	return spec
}

// give orders objects, and remembers those before them if they were good.
func (c *candidate) give(next v1alpha1.PastContent) {
	switch {
	case c.Spec == nil:
		c.Spec = c.firstOrder
		c.Spec.Content.Settings = c.releases.newest().Template.Settings
	case c.given == next.ID() && c.lapsed():
		c.Spec.NotAfter = nil
		return
	case c.given == next.ID():
		return
	case c.rollback == nil && c.isLastKnownGood():
		c.Spec.LastHealthy = &v1alpha1.PastContent{Release: c.Spec.Release, Objects: c.Spec.Content.Objects}
	}
	c.Spec.RevertsAfter, c.Spec.NotAfter = c.revertsAfter(), nil
	c.checks = checking{}
	c.Spec.Content.Objects, c.given, c.Spec.Release = next.Objects, next.ID(), next.Release
	c.Spec.RollingBack, c.Spec.Soak.Duration = c.rollback != nil && c.Target != nil, c.soak
}

// revertsAfter returns the last release that a rollback does not undo as a mistake, however
// far it goes: the cluster's last healthy one, or the one before its own.
func (c *candidate) revertsAfter() int64 {
	if c.rollback == nil || c.Spec.LastHealthy == nil {
		return 0
	}
	return min(v1alpha1.ReleaseNumber(c.Spec.LastHealthy.Release), v1alpha1.ReleaseNumber(c.Spec.Release)-1)
}

// update orders the wanted objects.
func (c *candidate) update() {
	c.give(v1alpha1.PastContent{Release: ReleaseName(c.releases.newest()), Objects: c.wanted.Objects})
}

// noteOrigin says in a cluster's order where its objects come from.
func (c *candidate) noteOrigin() {
	switch {
	case c.updated():
		c.Spec.Origin = c.wanted.origin
	case c.Spec != nil:
		// An order that is as old as a release without a source has no origin yet.
		if past, inherited := c.releases.withSource(c.Spec.Release); inherited || c.ChangesObjects() {
			c.Spec.Origin = OriginFor(past, c.cluster)
		}
	}
}

// expire has an order lapse that was superseded while its agent was away, unless the agent has begun it.
// The cluster then gets objects only through the gates that stand at its return.
func (c *candidate) expire(now time.Time) {
	if c.cluster.Spec.Agent == nil || c.Target == nil || c.given == c.id || c.away == (status.Verdict{}) {
		return
	}
	begun := c.Target.Status.Content == digest.Of(c.Target.Spec.Content)
	// A rollback must still arrive, however late.
	rolledBack := v1alpha1.ReleaseNumber(c.Spec.Release) <= c.Spec.HeldBack
	if !begun && !rolledBack && (c.Spec.NotAfter == nil || c.Spec.NotAfter.After(now)) {
		// The agent's idea of the hub's time is only a rough one.
		c.Spec.NotAfter = new(metav1.NewTime(now.Add(-time.Minute).Truncate(time.Second)))
	}
}

// limitToWindow has an order lapse with the window in which it is given. An agent may get it much later.
func (c *candidate) limitToWindow(v *wave, now time.Time) {
	if c.cluster.Spec.Agent != nil && !c.urgent {
		c.Spec.NotAfter = closing(v.Windows, now)
	}
}
