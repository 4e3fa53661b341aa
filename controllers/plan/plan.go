package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// Snapshot is what the decisions for one Sync rest on.
type Snapshot struct {
	Now    time.Time
	Sync   *v1alpha1.Sync
	Access Access
	// Clusters are all that are registered, and Targets the Sync's, by cluster name.
	Clusters map[string]*v1alpha1.SpokeCluster
	Targets  map[string]*v1alpha1.SyncTarget
	// Placeholders are the Sync's targets that hold a decision, but no content yet. They are not among Targets.
	Placeholders map[string]*v1alpha1.SyncTarget
	// Interventions are those that may concern this Sync.
	Interventions []v1alpha1.Intervention
	// Release is the newest, or nil, and Earlier holds the others, the newest first.
	Release *v1alpha1.SyncReleaseSpec
	Earlier []*v1alpha1.SyncReleaseSpec
	// Failures says, by cluster name, why the Sync as it is could not be rendered.
	Failures Failures
	// Blocked says why the Sync as a whole cannot be delivered.
	Blocked status.Verdict
	// Dependencies are the Syncs that this one depends on. Cycle, if set, is a way
	// in which it depends on itself.
	Dependencies []Dependency
	Cycle        []string
	// Dependants names, by cluster, a Sync whose objects must go before this one's.
	Dependants map[string]Dependant
	// Answers holds what the extension has said of the newest release's waves, by
	// name. It is nil if there is no extension.
	Answers map[string]Answer
	// Readings are those of the last plan's probes, by their IDs.
	Readings map[string]Reading
	// Uninstalling says that Nave's CRDs or the Sync's namespace are being deleted.
	Uninstalling bool

	// fromRecords says that Clusters have only their names, so the targets' decisions stand in for their labels and variables.
	fromRecords bool
}

// SetTargets sorts the Sync's targets, which are by cluster name, into Targets and Placeholders.
func (w *Snapshot) SetTargets(all map[string]*v1alpha1.SyncTarget) {
	w.Targets, w.Placeholders = map[string]*v1alpha1.SyncTarget{}, map[string]*v1alpha1.SyncTarget{}
	for name, target := range all {
		if target.Spec.HasContent() {
			w.Targets[name] = target
		} else {
			w.Placeholders[name] = target
		}
	}
}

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

// Selected returns the clusters that the Sync delivers to, sorted by name.
func (w Snapshot) Selected() []*v1alpha1.SpokeCluster {
	return slices.DeleteFunc(sortedByName(w.Clusters), func(cluster *v1alpha1.SpokeCluster) bool {
		return !w.Access.Selects(w.Sync, cluster)
	})
}

// Key names the Sync.
func (w Snapshot) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: w.Sync.Namespace, Name: w.Sync.Name}
}

func sortedByName(clusters map[string]*v1alpha1.SpokeCluster) []*v1alpha1.SpokeCluster {
	return slices.SortedFunc(maps.Values(clusters), byName)
}

func byName(a, b *v1alpha1.SpokeCluster) int { return cmp.Compare(a.Name, b.Name) }

// sooner returns the earlier of next, which is zero for never, and t. A t that has passed does not count.
func (w Snapshot) sooner(next, t time.Time) time.Time {
	if t.After(w.Now) && (next.IsZero() || t.Before(next)) {
		return t
	}
	return next
}

// carryOver returns a target's spec, which may be nil, with today's Interventions.
func (w Snapshot) carryOver(cluster *v1alpha1.SpokeCluster, target *v1alpha1.SyncTarget) *v1alpha1.SyncTargetSpec {
	spec := &v1alpha1.SyncTargetSpec{SyncName: w.Sync.Name, ClusterName: cluster.Name}
	if target != nil {
		spec = target.Spec.DeepCopy()
		// The approval of an emptying goes with the order for that.
		hold := target.Status.Hold
		if hold != nil && (hold.Scope != v1alpha1.HoldEmptying || spec.Remove != "") && w.approved(cluster, hold.ID) {
			spec.Approved = hold.ID
		} else if !w.approved(cluster, spec.Approved) {
			spec.Approved = ""
		}
	}
	spec.Suspended, spec.Preview = w.Suspension(cluster), w.preview(cluster)
	return spec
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
