package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const (
	defaultGrace   = 5 * time.Minute
	tenantPatience = 10 * time.Minute
)

// windDown decides for the targets of clusters that the Sync does not select, and says when to look again.
func windDown(w Snapshot, selected int) (steps []Step, next time.Time) {
	isSelected := func(name string, _ *v1alpha1.SyncTarget) bool { return w.Access.Selects(w.Sync, w.Clusters[name]) }
	leaving, r := maps.Clone(w.Targets), removal{w}
	maps.DeleteFunc(leaving, isSelected)
	cause := r.emptyingCause(leaving, selected)
	for name, target := range leaving {
		step := r.remove(name, target, cause)
		if step.Spec != nil && !step.Spec.Leaving.SyncDeleted {
			next = w.sooner(next, step.Spec.Leaving.Since.Add(r.grace()))
		}
		if step.Waiting.IsFalse() {
			next = w.sooner(next, r.removalDue(step.Spec).Add(tenantPatience))
		}
		steps = append(steps, step)
	}
	for name, placeholder := range w.Placeholders {
		if !isSelected(name, placeholder) {
			steps = append(steps, Step{Cluster: name, Placeholder: placeholder})
		}
	}
	return steps, next
}

// removal decides what becomes of the clusters that a Sync leaves.
type removal struct{ Snapshot }

// emptyingCause says why the clusters that the Sync leaves are emptied only with an approval, if so.
func (r removal) emptyingCause(leaving map[string]*v1alpha1.SyncTarget, selected int) string {
	set, unlisted := r.Sync.Labels[v1alpha1.SetLabel], r.Sync.Annotations[v1alpha1.UnlistedAnnotation]
	switch {
	case unlisted == v1alpha1.UnlistedWithMost && r.Sync.DeletionTimestamp == nil:
		return "SyncSet " + set + " no longer lists the Sync, nor most of its others"
	case r.Sync.Leaves() && (r.Sync.Spec.Disposable || r.Sync.Annotations[v1alpha1.PruneAnnotation] == v1alpha1.PruneAllow):
		return ""
	case r.Sync.DeletionTimestamp != nil:
		return "the Sync was deleted"
	case unlisted != "":
		return "SyncSet " + set + " no longer lists the Sync"
	}
	departed := departuresOf(r.Snapshot)
	count := departed.Count
	for name, target := range leaving {
		if r.Access.Reaches(r.Clusters[name]) && target.Spec.Remove == "" && !slices.Contains(departed.Pending, name) {
			count++
		}
	}
	switch limit := *cmp.Or(r.Sync.Spec.Unselect.MaxClusters, new(int32)); {
	case selected == 0:
		return "the selector selects no cluster any more, which unselect.maxClusters never covers"
	case count > limit:
		return fmt.Sprintf("the cluster has left the selector, and unselect.maxClusters lets %d a day go unasked",
			limit)
	}
	return ""
}

// remove decides for one such cluster. Cause is that of emptyingCause.
func (r removal) remove(name string, target *v1alpha1.SyncTarget, cause string) Step {
	step, cluster := Step{Cluster: name, Target: target}, r.Clusters[name]
	step.Unlisted = r.Sync.Leaves() && r.Sync.DeletionTimestamp == nil
	switch reason := Condition(target, v1alpha1.ConditionSynced).Reason; {
	case reason == v1alpha1.ReasonRemoved:
		return step
	case reason == v1alpha1.ReasonOtherHub:
		step.Abandoned = "they are another hub's"
		return step
	case !r.Access.Reaches(cluster):
		step.Abandoned = "it is not registered, or not open to this namespace"
		return step
	}
	spec, policy := r.departing(cluster, target), r.DeletionPolicy()
	switch {
	case policy == v1alpha1.DeletionOrphan, spec.Remove == v1alpha1.DeletionOrphan:
		policy, cause, spec.Leaving.Hold = v1alpha1.DeletionOrphan, "", ""
	case r.Sync.DeletionTimestamp == nil && restored(target):
		// The cluster may have come back since the backup, so a person decides.
		spec.Leaving, spec.Remove = &v1alpha1.Leaving{Since: target.CreationTimestamp}, ""
		cause = "the cluster had left the selector before the hub was restored"
	}
	if spec.Remove == "" {
		due, approved := r.leave(spec, target, cause)
		if step.Approved = approved; !due {
			step.Spec = spec
			return step
		}
		step.Departs = !approved && policy == v1alpha1.DeletionDelete && !r.Sync.Leaves()
	}
	if dependant := r.Dependants[name]; dependant.Name != "" && policy == v1alpha1.DeletionDelete && spec.Remove == "" &&
		(!dependant.Tenant || r.Now.Before(r.removalDue(spec).Add(tenantPatience))) {
		step.Spec, step.Departs = spec, false
		step.Waiting = status.False(v1alpha1.ReasonRemoving, "waits until Sync "+dependant.Name+", which depends on this one, has been removed")
		return step
	}
	// Orphaning is the way out of a removal that cannot be carried out.
	if policy == v1alpha1.DeletionOrphan && stuck(cluster, target, spec) {
		step.Abandoned = "Nave cannot write to it"
		return step
	}
	spec.Remove, spec.Preview = policy, ""
	spec.Leaving.Hold, spec.Leaving.Cause = "", ""
	step.Spec = spec
	return step
}

// departing returns the spec of a target whose cluster the Sync leaves.
func (r removal) departing(cluster *v1alpha1.SpokeCluster, target *v1alpha1.SyncTarget) *v1alpha1.SyncTargetSpec {
	spec := carryOver(r.Sync, cluster, target, r.inForceOn(cluster))
	spec.RollingBack, spec.Decision = false, v1alpha1.Decision{}
	if spec.Leaving == nil {
		spec.Leaving = &v1alpha1.Leaving{Since: metav1.NewTime(r.Now).Rfc3339Copy()}
	}
	// What may be deleted unasked is for the Sync to say now, though no release comes any more.
	spec.Content.Prune, spec.Leaving.SyncDeleted = r.Sync.Spec.Prune, r.Sync.DeletionTimestamp != nil
	spec.Leaving.Disposable = r.Sync.Leaves() && r.Sync.Spec.Disposable
	// A deleted Sync is not validated, and a misspelt value must not run a hook.
	spec.Leaving.SkipHooks = r.Sync.Annotations[v1alpha1.DeleteHooksAnnotation] != ""
	if spec.Remove != "" || spec.Leaving.SyncDeleted {
		spec.Preview = ""
	}
	if spec.Remove != "" {
		// Without it, the deliverer would take the order for one that needs no approval.
		spec.Approved = cmp.Or(spec.Approved, target.Spec.Approved)
	}
	return spec
}

// restored reports whether a target of a Sync that is not being deleted began
// its departure in an earlier life.
func restored(target *v1alpha1.SyncTarget) bool {
	if leaving := target.Spec.Leaving; leaving != nil {
		return leaving.Since.Before(&target.CreationTimestamp)
	}
	return target.Spec.Remove == v1alpha1.DeletionDelete
}

// leave notes in spec whether the emptying of its cluster is held, and reports whether its time has come.
func (r removal) leave(spec *v1alpha1.SyncTargetSpec, target *v1alpha1.SyncTarget, cause string) (due, approved bool) {
	leaving, here := spec.Leaving, r.inForceOn(r.Clusters[spec.ClusterName])
	// Once held, a departure stays so, even when others have been approved or the window has passed.
	if leaving.Hold != "" && !leaving.SyncDeleted {
		cause = cmp.Or(cause, leaving.Cause, "the cluster has left the selector")
	}
	ripe := leaving.SyncDeleted || spec.Suspended == "" && !r.Now.Before(leaving.Since.Add(r.grace()))
	leaving.Hold, leaving.Cause, spec.Approved = "", cause, ""
	switch {
	case cause == "":
	case leaving.SyncDeleted:
		leaving.Hold = target.DeletionHold()
	default:
		leaving.Hold = digest.Of([]string{string(target.UID), leaving.Since.UTC().String()})
	}
	shown := emptyingShown(target)
	// Where all objects stay or move, there is nothing to ask about.
	needless := shown != nil && shown.Count == 0 && cause != "" && ripe && current(target)
	if spec.Preview == "" && (needless || shown != nil && here.approves(shown.ID)) {
		spec.Approved = shown.ID
	}
	if approved = spec.Approved != "" || here.approves(leaving.Hold); approved {
		return spec.Suspended == "" || leaving.SyncDeleted, true
	}
	return cause == "" && ripe, false
}

// emptyingShown returns what the deliverer has found that an emptying would delete, or nil.
func emptyingShown(target *v1alpha1.SyncTarget) *v1alpha1.Hold {
	if hold := target.Status.Hold; hold != nil && hold.Scope == v1alpha1.HoldEmptying {
		return hold
	}
	return nil
}

func stuck(cluster *v1alpha1.SpokeCluster, target *v1alpha1.SyncTarget, spec *v1alpha1.SyncTargetSpec) bool {
	failure, ready := Condition(target, v1alpha1.ConditionSynced).Reason, status.Get(cluster.Status.CommonStatus, v1alpha1.ConditionReady)
	return spec.Suspended != "" || ready.IsFalse() || outOfReach(ready) ||
		target.Spec.Remove == v1alpha1.DeletionOrphan &&
			(failure == v1alpha1.ReasonPruneFailed || failure == v1alpha1.ReasonInventoryFailed)
}

// removalDue returns when a cluster that is leaving, or whose Sync is, could first be emptied.
func (r removal) removalDue(spec *v1alpha1.SyncTargetSpec) time.Time {
	if r.Sync.DeletionTimestamp != nil {
		return r.Sync.DeletionTimestamp.Time
	}
	return spec.Leaving.Since.Add(r.grace())
}

func (r removal) grace() time.Duration {
	if r.Sync.Leaves() {
		return 0
	}
	if grace := r.Sync.Spec.Unselect.Grace; grace != nil {
		return grace.Duration
	}
	return defaultGrace
}
