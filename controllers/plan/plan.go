package plan

import (
	"reflect"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// Step is the decision for one cluster.
type Step struct {
	Cluster  string
	Selected bool
	// Target is the SyncTarget that exists, and Spec what it should say. Either may be nil.
	Target *v1alpha1.SyncTarget
	Spec   *v1alpha1.SyncTargetSpec
	// Decision is recorded for a selected cluster: in Spec if there is one, and else in a
	// placeholder. Placeholder is the one that exists, or nil.
	Decision    v1alpha1.Decision
	Placeholder *v1alpha1.SyncTarget
	// Failure says why a selected cluster cannot be given the Sync's current content.
	Failure status.Verdict
	// Waiting says why a cluster does not get its content, or its removal, yet.
	Waiting status.Verdict
	// Abandoned says why a SyncTarget goes while its objects stay as they are.
	Abandoned string
	// Approved says that a person has allowed the cluster to be emptied.
	Approved bool
	// Unlisted says that the Sync leaves because its SyncSet no longer lists it.
	Unlisted bool
	// Departs says that this step empties an unselected cluster without approval.
	Departs bool
	// SkippedHooks are those that the newest release leaves out for a selected cluster.
	SkippedHooks *v1alpha1.SkippedHooks
}

// Plan is the decision for the fleet.
type Plan struct {
	// Steps are sorted by cluster.
	Steps []Step
	// Rollout is nil for a Sync without one.
	Rollout *v1alpha1.RolloutStatus
	// Progress is what the newest release should record, if that has changed.
	Progress *v1alpha1.ReleaseProgress
	// Question, if set, is for the extension. Its wave waits for the answer.
	Question *Question
	// Probes are to be measured until the next plan.
	Probes []Probe
	// Rollbacks are to be created. The Interventions in Unpinned lack a release to
	// hold back, and those in Spent are to be deleted.
	Rollbacks       []v1alpha1.InterventionSpec
	Unpinned, Spent []v1alpha1.Intervention
	// Next is when time alone changes the decision. It is zero if it never does.
	Next time.Time
}

// OrdersDeletion reports whether the step newly orders a cluster to be emptied.
func (s Step) OrdersDeletion() bool {
	return s.Spec != nil && s.Spec.Remove == v1alpha1.DeletionDelete && s.Target.Spec.Remove != v1alpha1.DeletionDelete
}

// ChangesObjects reports whether the step gives a cluster other objects.
func (s Step) ChangesObjects() bool {
	if s.Spec == nil || s.Target == nil {
		return s.Spec != nil
	}
	is, was := &s.Spec.Content.Objects, &s.Target.Spec.Content.Objects
	return !reflect.DeepEqual(is, was) && is.ID() != was.ID() // The first is far quicker, and mostly decides.
}

// Condition returns a condition of a target, which may be nil. It is the zero
// Verdict unless it speaks of the target's present spec.
func Condition(target *v1alpha1.SyncTarget, conditionType string) status.Verdict {
	if !current(target) {
		return status.Verdict{}
	}
	return status.Get(target.Status.CommonStatus, conditionType)
}

// Delivered says how the content that a target, which may be nil, has been given stands.
func Delivered(target *v1alpha1.SyncTarget) status.Verdict {
	return status.Delivered(Condition(target, v1alpha1.ConditionSynced), Condition(target, v1alpha1.ConditionHealthy))
}

// current reports whether there is a target, and its status speaks of its present spec.
func current(target *v1alpha1.SyncTarget) bool {
	return target != nil && target.Status.ObservedGeneration == target.Generation
}
