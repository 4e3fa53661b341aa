package planner

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/controllers/plan"
)

// confirmRetry covers a fetch that succeeds and brings no news.
const confirmRetry = 5 * time.Second

// requests asks for the fetches that a Sync has to wait for, and knows when they have been made.
type requests struct {
	sources *sources.Store
	renders *renders.Cache
	// annotated are those of the reconcile annotation, and unconfirmed those of targets that may come from a backup.
	annotated, unconfirmed trigger.Requests
}

func (r *requests) forget(key types.NamespacedName) {
	r.annotated.Forget(key)
	r.unconfirmed.Forget(key)
}

// answerable returns the Sync's reconcile annotation once a fetch has been tried
// for it, and until the status says that it is handled.
func (r *requests) answerable(s snapshot) string {
	request := trigger.Requested(s.Sync)
	if request == s.Sync.Status.LastHandledReconcileAt {
		return ""
	}
	since, isNew := r.annotated.Since(s.Key(), request)
	if isNew {
		r.renders.Refresh(s.Key())
		r.sources.Refresh(sourceOf(s.Sync))
	}
	if s.source.Attempted.Before(since) {
		return ""
	}
	return request
}

// confirmable returns the clusters whose targets await confirmation and can have it:
// their content comes from a fetch made since. It says when to look again, or returns the zero time.
func (r *requests) confirmable(s snapshot, steps []plan.Step) (clusters sets.Set[string], recheck time.Time) {
	var waiting []plan.Step
	var uids strings.Builder
	for _, step := range steps {
		if unconfirmed(step) {
			waiting = append(waiting, step)
			uids.WriteString(string(step.Target.UID))
		}
	}
	if len(waiting) == 0 {
		r.unconfirmed.Forget(s.Key())
		return nil, time.Time{}
	}
	since, isNew := r.unconfirmed.Since(s.Key(), uids.String())
	fresh := s.source.Fetched.After(since)
	if isNew {
		r.sources.Refresh(sourceOf(s.Sync))
	} else if !fresh {
		recheck = s.Now.Add(confirmRetry)
	}
	clusters = sets.New[string]()
	for _, step := range waiting {
		removes := step.Spec != nil && step.Spec.Remove != ""
		if removes || step.Selected && fresh && !s.Blocked.IsFalse() && !step.Failure.IsFalse() {
			clusters.Insert(step.Cluster)
		}
	}
	return clusters, recheck
}

func unconfirmed(step plan.Step) bool {
	return plan.Condition(step.Target, v1alpha1.ConditionSynced).Reason == v1alpha1.ReasonAwaitingConfirmation
}

// confirmationUsed reports whether a confirmed target has had its pass. Left in
// place, the confirmation would let a backup of this moment through the fence.
func confirmationUsed(target *v1alpha1.SyncTarget) bool {
	reason := plan.Condition(target, v1alpha1.ConditionSynced).Reason
	return target.Annotations[v1alpha1.ConfirmedAnnotation] != "" && !slices.Contains([]string{
		"", v1alpha1.ReasonAwaitingConfirmation, v1alpha1.ReasonUnreachable, v1alpha1.ReasonSuspended,
		v1alpha1.ReasonInventoryFailed, v1alpha1.ReasonBundleUnavailable, v1alpha1.ReasonShardNotRunning,
	}, reason)
}

// outstanding reports whether a request has yet to be passed on to a step's target, which then
// checks for drift, or whether that target's Stalled may be from before the request.
func outstanding(step plan.Step, request string) bool {
	target := step.Target
	if target == nil || step.Spec == nil {
		return false
	}
	stalled := plan.Condition(target, v1alpha1.ConditionStalled).IsTrue() &&
		!plan.Condition(target, v1alpha1.ConditionSynced).IsTrue()
	return trigger.Requested(target) != request || stalled && target.Status.LastHandledReconcileAt != request
}
