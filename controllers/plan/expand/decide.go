package expand

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// Changes take a namespace's Syncs to what a SyncSet gives. Each list is sorted by name.
type Changes struct {
	// Apply are wanted Syncs that are missing, differ or are marked as unlisted.
	Apply []*v1alpha1.Sync
	// Unlist are to get Mark as their [v1alpha1.UnlistedAnnotation], and Delete to be deleted at once.
	Unlist, Delete []*v1alpha1.Sync
	Mark           string
	// Release have a keep, and so only lose the set's label.
	Release []*v1alpha1.Sync

	// Listed counts the Syncs that are the set's and stay, once all is done.
	Listed int
	// Awaited name wanted Syncs whose predecessors are still being deleted.
	Awaited  []string
	Problems []string
}

// Decide takes the Syncs of the set's namespace by name. For a set that is being deleted, x is the zero Expansion.
func Decide(set *v1alpha1.SyncSet, x Expansion, existing map[string]*v1alpha1.Sync) Changes {
	c := Changes{Problems: slices.Clone(x.Problems), Mark: v1alpha1.Unlisted}
	for _, name := range slices.Sorted(maps.Keys(x.Syncs)) {
		have := existing[name]
		switch wanted := sparing(x.Syncs[name], have); {
		case have != nil && have.Labels[v1alpha1.SetLabel] != set.Name:
			c.Problems = append(c.Problems, Taken("Sync", have, set))
			continue
		case have != nil && have.DeletionTimestamp != nil:
			c.Awaited = append(c.Awaited, name)
			continue
		case have == nil || have.Leaves() || !conforms(have, wanted):
			c.Apply = append(c.Apply, wanted)
		}
		c.Listed++
	}
	stay, leave := 0, 0
	for _, name := range slices.Sorted(maps.Keys(existing)) {
		switch have := existing[name]; {
		case have.Labels[v1alpha1.SetLabel] != set.Name:
		case !x.Drops(have):
			stay++
			if x.Syncs[name] == nil && !have.Leaves() {
				c.Listed++
			}
		case have.Leaves():
			leave++
		case isKept(have):
			c.Release = append(c.Release, have)
		case set.Spec.PullRequests != nil && have.Spec.Disposable:
			c.Delete = append(c.Delete, have)
		default:
			c.Unlist, leave = append(c.Unlist, have), leave+1
		}
	}
	if leave > stay {
		c.Mark = v1alpha1.UnlistedWithMost
	}
	return c
}

// Taken says that an object which a set wants is somebody else's.
func Taken(kind string, have metav1.Object, set *v1alpha1.SyncSet) string {
	if other := have.GetLabels()[v1alpha1.SetLabel]; other != "" {
		return fmt.Sprintf("%s %s belongs to SyncSet %s", kind, have.GetName(), other)
	}
	return fmt.Sprintf("%s %s exists; to let the SyncSet replace its spec, label it %s=%s", kind, have.GetName(), v1alpha1.SetLabel, set.Name)
}

func isKept(sync *v1alpha1.Sync) bool {
	return sync.Annotations[v1alpha1.PruneAnnotation] == v1alpha1.PruneKeep
}

// sparing returns a wanted Sync that does not overwrite the keep of the one that exists, which may be nil.
func sparing(wanted, have *v1alpha1.Sync) *v1alpha1.Sync {
	if have == nil || !isKept(have) || wanted.Annotations[v1alpha1.PruneAnnotation] == "" {
		return wanted
	}
	wanted = wanted.DeepCopy()
	wanted.Annotations[v1alpha1.PruneAnnotation] = v1alpha1.PruneKeep
	return wanted
}

// conforms allows for a suspension, and for the metadata that others have added.
func conforms(have, wanted *v1alpha1.Sync) bool {
	spec := have.Spec
	spec.Suspend = spec.Suspend && wanted.Spec.Suspend
	return equality.Semantic.DeepDerivative(wanted.Annotations, have.Annotations) &&
		equality.Semantic.DeepDerivative(wanted.Labels, have.Labels) && equality.Semantic.DeepEqual(wanted.Spec, spec)
}

// Emptied reports whether an unlisted Sync has left all its clusters, and so can be deleted.
func Emptied(sync *v1alpha1.Sync) bool {
	counts := sync.Status.Clusters
	return sync.Leaves() && sync.DeletionTimestamp == nil && counts.Total+counts.Leaving == 0 &&
		status.Get(sync.Status.CommonStatus, v1alpha1.ConditionReady).Reason == v1alpha1.ReasonRemoving
}
