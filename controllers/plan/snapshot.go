package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// Snapshot is what the decisions for one Sync rest on. No step changes it.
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

// Suspension says why nothing may be written to a cluster, if so, and when time alone ends that, if ever.
func (w Snapshot) Suspension(cluster *v1alpha1.SpokeCluster) (why string, end time.Time) {
	return w.inForceOn(cluster).suspension(w.Sync, cluster)
}

// DeletionPolicy returns what becomes of the objects on a cluster that the Sync leaves.
func (w Snapshot) DeletionPolicy() v1alpha1.DeletionPolicy {
	if w.Sync.Spec.Orphans() || w.Uninstalling {
		return v1alpha1.DeletionOrphan
	}
	return v1alpha1.DeletionDelete
}

func (w Snapshot) inForce() (all interventions) {
	for i := range w.Interventions {
		if iv := &w.Interventions[i]; concerns(iv, w.Sync, w.Now) {
			all = append(all, iv)
		}
	}
	return all
}

func (w Snapshot) inForceOn(cluster *v1alpha1.SpokeCluster) (all interventions) {
	for i := range w.Interventions {
		if iv := &w.Interventions[i]; concerns(iv, w.Sync, w.Now) && includes(iv, cluster) {
			all = append(all, iv)
		}
	}
	return all
}

func (w Snapshot) history() history {
	if w.Release == nil {
		return nil
	}
	return append(history{w.Release}, w.Earlier...)
}

func (w Snapshot) historyOf(cluster *v1alpha1.SpokeCluster) clusterHistory {
	h := clusterHistory{history: w.history(), cluster: cluster}
	if w.fromRecords {
		h.recorded = &w.Targets[cluster.Name].Spec.Decision
	}
	return h
}

func (w Snapshot) dependencies() dependencies { return dependencies{w.Sync, w.Dependencies, w.Cycle} }
