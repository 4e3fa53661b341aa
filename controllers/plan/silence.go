package plan

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A fault is why a cluster counts as failed in its wave, from some time on. The zero fault is none.
type fault struct {
	since time.Time
	cause string
	// byRelease says that the release may be to blame, so that a rollback could help.
	byRelease bool
}

// faultOf returns the fault of a cluster that has been given the release. Its time may be yet to come.
func (w Snapshot) faultOf(c *candidate) fault {
	if health := c.health(); health.FailedSince != nil {
		return fault{health.FailedSince.Time, health.Failure, true}
	}
	why := w.silence(c)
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
func (w Snapshot) silence(c *candidate) *metav1.Condition {
	if !c.updated() || !c.moved || c.soaked() || w.Suspension(c.cluster) != "" {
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
