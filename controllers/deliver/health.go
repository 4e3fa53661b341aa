package deliver

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// healthRecord returns the record of the target's present objects.
func healthRecord(target *v1alpha1.SyncTarget) *v1alpha1.HealthRecord {
	s := &target.Status
	if id := target.Spec.Content.ID(); s.Health == nil || s.Health.Objects != id {
		s.Health = &v1alpha1.HealthRecord{Objects: id, Update: s.Health != nil}
		for _, m := range s.Unhealthy {
			s.Health.Inherited = append(s.Health.Inherited, m.Object)
		}
	}
	return s.Health
}

// healthDeadline returns when the target's objects time out, unless they become healthy first.
func healthDeadline(target *v1alpha1.SyncTarget, now time.Time) time.Time {
	if h := target.Status.Health; h != nil && h.Objects == target.Spec.Content.ID() && h.UnhealthySince != nil {
		now = h.UnhealthySince.Time
	}
	return now.Add(target.Spec.Content.Health.TimeoutOrDefault())
}

// judgeHealth enters a pass in the record, and returns the Healthy condition.
func judgeHealth(target *v1alpha1.SyncTarget, r apply.Report, synced status.Verdict, now time.Time) status.Verdict {
	h, healthy := healthRecord(target), healthyBy(r)
	keepHealthy(h, healthy.IsTrue() && synced.IsTrue(), now)
	// Only a pass ends a soak. The clock alone runs on while nobody is looking.
	if end := soakEnd(target); !end.IsZero() && !now.Before(end) {
		h.Soaked = target.Spec.Soak
	}
	h.UnhealthySince = since(h.UnhealthySince, !healthy.IsTrue(), now)
	timeout := target.Spec.Content.Health.TimeoutOrDefault()
	if healthy.Reason == v1alpha1.ReasonProgressing && now.Sub(h.UnhealthySince.Time) >= timeout {
		cause := healthy.Message
		if len(r.Failures) > 0 || len(r.Progressing) == 0 {
			cause = synced.Message
		}
		healthy = status.False(v1alpha1.ReasonUnhealthy, fmt.Sprintf("not healthy within %s: %s", timeout, cause))
	}
	h.Inherited = slices.DeleteFunc(h.Inherited, func(object v1alpha1.ObjectRef) bool {
		unhealthy := slices.ContainsFunc(target.Status.Unhealthy, func(m v1alpha1.ObjectMessage) bool {
			return m.Object == object
		})
		return !unhealthy || slices.Contains(r.Applied, object) || slices.Contains(r.Recreated, object)
	})
	proven := (h.HealthySince != nil || h.LongestHealthy != nil) && h.Soaked.Duration >= target.Spec.Soak.Duration
	h.ProvingSince = since(h.ProvingSince, !proven && synced.Reason != v1alpha1.ReasonPruneHeld && target.Spec.Remove == "", now)
	h.Overdue = h.Overdue && h.ProvingSince != nil
	switch deadline := provingDeadline(target); {
	case synced.Reason == v1alpha1.ReasonInvalidManifest:
		keepFailed(h, synced.Message, now)
	case healthy.Reason == v1alpha1.ReasonUnhealthy:
		keepFailed(h, healthy.Message, now)
	case h.Overdue:
	case !deadline.IsZero() && !now.Before(deadline):
		h.Overdue = true
		keepFailed(h, overdueCause(target, status.Delivered(synced, healthy)), now)
	default:
		keepFailed(h, "", now)
	}
	return healthy
}

// provingDeadline returns when objects that are not applied and healthy now have had all their time to
// become so and to soak, or the zero time. Without it, those that keep breaking for less than
// health.timeout, or whose prune never ends, would neither pass nor fail.
func provingDeadline(target *v1alpha1.SyncTarget) time.Time {
	h := target.Status.Health
	if h == nil || h.ProvingSince == nil || h.HealthySince != nil {
		return time.Time{}
	}
	deadline := h.ProvingSince.Add(target.Spec.Content.Health.TimeoutOrDefault())
	if h.LongestHealthy != nil {
		return deadline.Add(target.Spec.Soak.Duration)
	}
	return deadline
}

func overdueCause(target *v1alpha1.SyncTarget, why status.Verdict) string {
	if target.Status.Health.LongestHealthy != nil {
		return fmt.Sprintf("does not stay healthy for the soak of %s: %s", target.Spec.Soak.Duration, why.Message)
	}
	return fmt.Sprintf("not delivered within %s: %s", target.Spec.Content.Health.TimeoutOrDefault(), why.Message)
}

// faultsOfContent are the obstacles that count against a release.
var faultsOfContent = []string{v1alpha1.ReasonVariableFailed, v1alpha1.ReasonDecryptionFailed, v1alpha1.ReasonRenderFailed}

// interruptHealth enters an attempt that made no pass. Time counts neither for
// nor against objects that nobody has looked at, but an outage lifts no timeout.
func interruptHealth(target *v1alpha1.SyncTarget, obstacle status.Verdict, now time.Time) {
	h := healthRecord(target)
	keepHealthy(h, false, now)
	if h.FailedSince == nil {
		h.UnhealthySince, h.ProvingSince = nil, nil
	}
	if slices.Contains(faultsOfContent, obstacle.Reason) {
		keepFailed(h, obstacle.Message, now)
	}
}

func keepHealthy(h *v1alpha1.HealthRecord, is bool, now time.Time) {
	if h.HealthySince != nil && !is {
		lasted := now.Sub(h.HealthySince.Time).Truncate(time.Millisecond)
		if h.LongestHealthy == nil || lasted > h.LongestHealthy.Duration {
			h.LongestHealthy = &metav1.Duration{Duration: max(lasted, 0)}
		}
	}
	h.HealthySince = since(h.HealthySince, is, now)
}

func keepFailed(h *v1alpha1.HealthRecord, failure string, now time.Time) {
	h.FailedSince, h.Failure = since(h.FailedSince, failure != "", now), status.Text(failure)
}

// since returns when something began to hold, or nil if it does not.
func since(began *metav1.MicroTime, holds bool, now time.Time) *metav1.MicroTime {
	if !holds {
		return nil
	}
	return cmp.Or(began, new(metav1.NewMicroTime(now.Truncate(time.Microsecond))))
}

// soakEnd returns when a soak that is under way ends, or the zero time.
func soakEnd(target *v1alpha1.SyncTarget) time.Time {
	if h := target.Status.Health; h != nil && h.HealthySince != nil && h.Soaked.Duration < target.Spec.Soak.Duration {
		return h.HealthySince.Add(target.Spec.Soak.Duration)
	}
	return time.Time{}
}

// nextPass returns the earliest of next and the times at which the target's soak
// ends or its health times out. The zero time is never.
func nextPass(target *v1alpha1.SyncTarget, next time.Time) time.Time {
	times := []time.Time{next, soakEnd(target)}
	if h := target.Status.Health; h != nil && h.FailedSince == nil {
		times = append(times, provingDeadline(target))
		if h.UnhealthySince != nil {
			times = append(times, h.UnhealthySince.Add(target.Spec.Content.Health.TimeoutOrDefault()))
		}
	}
	return due.Earliest(times...)
}
