package plan

import (
	"errors"
	"time"

	"github.com/nave-gitops/nave/api/digest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// candidate is a selected cluster. It keeps the objects that it has, unless it is given others.
type candidate struct {
	Step
	cluster *v1alpha1.SpokeCluster
	// wanted is what the newest release gives it, and id is empty if that is nothing.
	wanted v1alpha1.Objects
	id     string
	// origin is that of the wanted objects.
	origin string
	// given is the ID of the objects in its order, and empty if it has no order.
	given string
	// moved says that the wanted objects differ from those of the last release that its wave passed.
	moved bool
	// soak is how long it must stay healthy.
	soak time.Duration
	// checks concern the objects in its order.
	checks checking
	// rollback, if set, holds the wanted objects back.
	rollback *v1alpha1.Intervention
	// haltedAt is the wave at which the rollout has stopped, if that is what it waits for.
	haltedAt string
}

func (w Snapshot) candidates(clusters []*v1alpha1.SpokeCluster) []*candidate {
	all := make([]*candidate, len(clusters))
	for i, cluster := range clusters {
		all[i] = w.candidate(cluster)
	}
	return all
}

func (w Snapshot) candidate(cluster *v1alpha1.SpokeCluster) *candidate {
	c := &candidate{cluster: cluster, Step: Step{
		Cluster: cluster.Name, Selected: true, Failure: w.Failures[cluster.Name],
		Target: w.Targets[cluster.Name], Placeholder: w.Placeholders[cluster.Name],
	}}
	content, err := w.contentIn(w.Release, cluster)
	if err == nil {
		c.wanted, c.id, c.SkippedHooks = content.Objects, content.ID(), content.skipped
		c.origin = content.origin
	}
	switch {
	case err == nil, c.Failure.IsFalse():
	case errors.Is(err, errNotRendered):
		c.Failure = status.False(v1alpha1.ReasonSourceNotReady, errNotRendered.Error())
	default:
		c.Failure = status.False(v1alpha1.ReasonVariableFailed, err.Error())
	}
	if c.Target != nil {
		c.Spec = w.carryOver(cluster, c.Target)
		c.Spec.Leaving, c.Spec.Remove, c.given = nil, "", c.Spec.Content.ID()
		if w.Sync.Spec.Rollout != nil {
			c.checks.record = c.Spec.Decision.Checks
		}
		// Settings wait for no wave: in an incident, drift.mode must hold at once.
		if err == nil {
			c.Spec.Content.Settings = content.Settings
		}
	}
	return c
}

// updated reports whether the cluster has been given the wanted objects.
func (c *candidate) updated() bool { return c.Spec != nil && c.given == c.id && !c.lapsed() }

// lapsed reports whether the cluster's agent has said that its order came too late.
func (c *candidate) lapsed() bool {
	return c.Target != nil && c.Spec.NotAfter != nil && c.Spec.NotAfter.Equal(c.Target.Status.Lapsed)
}

// expire has an order lapse that was superseded while its agent was away, unless the agent has begun it.
// The cluster then gets objects only through the gates that stand at its return.
func (w Snapshot) expire(c *candidate) {
	if c.cluster.Spec.Agent == nil || c.Target == nil || c.given == c.id || w.away(c) == (status.Verdict{}) {
		return
	}
	begun := c.Target.Status.Content == digest.Of(c.Target.Spec.Content)
	// A rollback must still arrive, however late.
	rolledBack := v1alpha1.ReleaseNumber(c.Spec.Release) <= c.Spec.HeldBack
	if !begun && !rolledBack && (c.Spec.NotAfter == nil || c.Spec.NotAfter.After(w.Now)) {
		// The agent's idea of the hub's time is only a rough one.
		c.Spec.NotAfter = new(metav1.NewTime(w.Now.Add(-time.Minute).Truncate(time.Second)))
	}
}

// due reports whether there are objects for the cluster that it lacks and may have.
func (c *candidate) due() bool { return c.id != "" && c.rollback == nil && !c.updated() }

// past returns what a release, which may be nil, gives the cluster, or nil.
func (w Snapshot) past(c *candidate, r *release) *v1alpha1.PastContent {
	content, err := w.contentIn(r, c.cluster)
	if err != nil {
		return nil
	}
	return &v1alpha1.PastContent{Release: ReleaseName(r), Objects: content.Objects}
}

// health returns how the objects that the cluster has been given have fared. A failed check counts like a failed object.
func (c *candidate) health() v1alpha1.HealthRecord {
	r := c.reportedHealth()
	if failure := c.checks.record.Failure(); failure != nil && r.FailedSince == nil {
		r.FailedSince, r.Failure = new(metav1.NewMicroTime(c.checks.record.FailedAt.Time)), failure.String()
	}
	return r
}

// reportedHealth is what the cluster itself says of those objects.
func (c *candidate) reportedHealth() v1alpha1.HealthRecord {
	if c.Target == nil || c.Target.Status.Health == nil || c.Target.Status.Health.Objects != c.given {
		return v1alpha1.HealthRecord{}
	}
	return *c.Target.Status.Health
}

// soaked reports whether those objects have been healthy for long enough, at any time, and have passed their checks.
func (c *candidate) soaked() bool {
	r := c.health()
	return (r.HealthySince != nil || r.LongestHealthy != nil) && r.Soaked.Duration >= c.soak && c.checks.record.Cleared()
}

// isLastKnownGood reports whether those objects are better than the last healthy
// ones. A Pod without a probe is ready for a moment before it crashes.
func (c *candidate) isLastKnownGood() bool {
	r := c.health()
	if r.UnhealthySince != nil || r.FailedSince != nil {
		lasted := r.LongestHealthy != nil && r.LongestHealthy.Duration >= c.Spec.Content.Health.Timeout.Duration
		return c.soaked() && (r.Soaked.Duration > 0 || c.Spec.LastHealthy == nil || lasted)
	}
	return c.soaked() || r.HealthySince != nil && c.Spec.LastHealthy == nil
}

// failedToArrive reports whether those objects came as an update, and failed
// before they had proved themselves. Any other failure is an outage.
func (c *candidate) failedToArrive() bool {
	r := c.health()
	return r.FailedSince != nil && r.Update &&
		(r.LongestHealthy == nil || r.LongestHealthy.Duration < c.soak && !c.soaked() || !c.checks.record.Cleared())
}

// away says why a cluster can show neither success nor failure, if so.
func (w Snapshot) away(c *candidate) status.Verdict {
	if why := w.Suspension(c.cluster); why != "" {
		return status.False(v1alpha1.ReasonSuspended, why)
	}
	switch ready := status.Get(c.cluster.Status.CommonStatus, v1alpha1.ConditionReady); {
	case ready.IsTrue():
		return status.Verdict{}
	case ready.Reason == v1alpha1.ReasonShardNotRunning:
		return ready
	case ready.IsFalse():
		return status.Unknown(v1alpha1.ReasonUnreachable, ready.Message)
	}
	return status.Unknown(v1alpha1.ReasonUnreachable, "the cluster has not been probed yet")
}

// give orders objects, and remembers those before them if they were good.
func (w Snapshot) give(c *candidate, next v1alpha1.PastContent) {
	switch {
	case c.Spec == nil:
		c.Spec = w.carryOver(c.cluster, nil)
		c.Spec.Content.Settings = w.Release.Template.Settings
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

func (w Snapshot) update(c *candidate) {
	w.give(c, v1alpha1.PastContent{Release: ReleaseName(w.Release), Objects: c.wanted})
}

// noteOrigin says in a cluster's order where its objects come from.
func (w Snapshot) noteOrigin(c *candidate) {
	switch {
	case c.updated():
		c.Spec.Origin = c.origin
	case c.Spec != nil:
		// An order that is as old as a release without a source has no origin yet.
		if past, inherited := w.withSource(c.Spec.Release); inherited || c.ChangesObjects() {
			c.Spec.Origin = OriginFor(past, c.cluster)
		}
	}
}

// deliverAll decides for a Sync without a rollout, where only dependencies make a cluster wait.
func deliverAll(w Snapshot, fleet []*candidate) (p Plan) {
	for _, c := range fleet {
		if c.rollback != nil {
			continue
		}
		// A dependency that cannot be met is reported even if no content waits for it.
		switch unmet := w.unmetDependency(c); {
		case c.due() && unmet == status.Verdict{}:
			w.update(c)
		case c.due(), unmet.Reason != v1alpha1.ReasonDependencyNotReady:
			c.Waiting = unmet
		}
	}
	if w.Release != nil && !complete(w.Release) && w.Sync.DeletionTimestamp == nil {
		p.Progress = &v1alpha1.ReleaseProgress{Complete: true} // The Sync has lost its rollout halfway.
	}
	return p
}
