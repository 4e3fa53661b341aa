package plan

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
)

// A Graph says how the Syncs of a hub depend on each other, and which delivers which.
type Graph struct {
	// Namespace is Nave's own, and HubName is in the marks of what the hub delivers.
	Namespace, HubName string
	// Get returns a Sync, or nil.
	Get func(types.NamespacedName) *v1alpha1.Sync
	// GetSet returns a SyncSet, or nil.
	GetSet func(types.NamespacedName) *v1alpha1.SyncSet
}

// DependenciesOf names the Syncs that one, which may be nil, depends on.
func DependenciesOf(sync *v1alpha1.Sync) (keys []types.NamespacedName) {
	if sync == nil {
		return nil
	}
	for _, dep := range sync.Spec.DependsOn {
		keys = append(keys, types.NamespacedName{Namespace: cmp.Or(dep.Namespace, sync.Namespace), Name: dep.Name})
	}
	return keys
}

// NameFor returns what the messages of a Sync call another.
func NameFor(sync *v1alpha1.Sync, other types.NamespacedName) string {
	if other.Namespace == sync.Namespace {
		return other.Name
	}
	return other.String()
}

// MayDepend keeps a tenant from learning about, or holding up, another.
func (g Graph) MayDepend(from, on types.NamespacedName) bool {
	return on.Namespace == from.Namespace || on.Namespace == g.Namespace
}

// Route returns a chain of dependencies that leads from one Sync to another, both
// included, or nil. From a Sync to itself, that is a cycle.
func (g Graph) Route(from, to types.NamespacedName) []string {
	visited := map[types.NamespacedName]bool{from: true}
	var search func(at types.NamespacedName) []string
	search = func(at types.NamespacedName) []string {
		for _, next := range DependenciesOf(g.Get(at)) {
			switch {
			case !g.MayDepend(at, next):
			case next == to:
				return []string{at.Name, to.Name}
			case !visited[next]:
				visited[next] = true
				if rest := search(next); rest != nil {
					return append([]string{at.Name}, rest...)
				}
			}
		}
		return nil
	}
	return search(from)
}

// Lineage returns the Snapshot's Sync, the SyncSet that keeps it or the Sync that delivers it to the hub from the
// same source, and so on. It stops short of all Syncs if one depends on it, since each would wait for the other.
func (g Graph) Lineage(w Snapshot) []metav1.Object {
	lineage := []metav1.Object{w.Sync}
	if name := w.Sync.Labels[v1alpha1.SetLabel]; name != "" {
		if set := g.GetSet(types.NamespacedName{Namespace: w.Sync.Namespace, Name: name}); set != nil && set.DeletionTimestamp == nil {
			lineage = append(lineage, set)
		}
	}
	own := len(lineage)
	for child := lineage[own-1]; !apply.Frozen(child); {
		key, ok := g.parentOf(child)
		if !ok || key.Namespace != w.Sync.Namespace {
			break
		}
		parent := g.Get(key)
		if parent == nil || !parent.Spec.SourceRef.Is(w.Sync.Spec.SourceRef) || !w.Access.Selects(parent, Home(w.Clusters)) {
			break
		}
		if parent.Name == w.Sync.Name || g.Route(key, w.Key()) != nil {
			return lineage[:own]
		}
		if slices.ContainsFunc(lineage, func(known metav1.Object) bool { return RefTo(known) == RefTo(parent) }) {
			break
		}
		lineage, child = append(lineage, parent), parent
	}
	return lineage
}

// parentOf returns the Sync with which the hub delivers an object to itself, if one does.
func (g Graph) parentOf(obj metav1.Object) (_ types.NamespacedName, ok bool) {
	mark := strings.Split(obj.GetAnnotations()[v1alpha1.OwnerAnnotation], "/")
	if len(mark) < 3 || mark[0] != g.HubName {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: mark[1], Name: mark[2]}, true
}
