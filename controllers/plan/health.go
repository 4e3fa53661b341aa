package plan

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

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

// A fault is why a cluster counts as failed in its wave, from some time on. The zero fault is none.
type fault struct {
	since time.Time
	cause string
	// byRelease says that the release may be to blame, so that a rollback could help.
	byRelease bool
}

// fault returns the fault of a cluster that has been given the release. Its time may be yet to come.
func (c *candidate) fault() fault {
	if health := c.health(); health.FailedSince != nil {
		return fault{health.FailedSince.Time, health.Failure, true}
	}
	why := c.silence()
	if why == nil {
		return fault{}
	}
	timeout := c.Spec.Content.Health.TimeoutOrDefault()
	return fault{
		since:     why.LastTransitionTime.Add(timeout),
		cause:     fmt.Sprintf("it has the release, and its health has not been seen for %s: %s", timeout, why.Message),
		byRelease: why.Reason == v1alpha1.ReasonUnreachable,
	}
}

// silence returns the condition that keeps a cluster from showing how it fares with a release
// that it has yet to prove, or nil. The release may have cut it off, so it cannot be skipped.
func (c *candidate) silence() *metav1.Condition {
	if !c.updated() || !c.moved || c.soaked() || c.away.Reason == v1alpha1.ReasonSuspended {
		return nil
	}
	ready := meta.FindStatusCondition(c.cluster.Status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && ready.Status != metav1.ConditionTrue {
		return ready
	}
	healthy := Condition(c.Target, v1alpha1.ConditionHealthy)
	if healthy.Status != metav1.ConditionUnknown || healthy.Reason == v1alpha1.ReasonSuspended {
		return nil
	}
	return meta.FindStatusCondition(c.Target.Status.Conditions, v1alpha1.ConditionHealthy)
}
