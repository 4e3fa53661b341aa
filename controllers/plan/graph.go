package plan

import (
	"cmp"
	"slices"
	"strings"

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

// Lineage returns the Snapshot's Sync, the one that delivers it to the hub from the same source, and so on.
// It is the Sync alone if an ancestor depends on it, since each would wait for the other.
func (g Graph) Lineage(w Snapshot) []*v1alpha1.Sync {
	lineage := []*v1alpha1.Sync{w.Sync}
	for child := w.Sync; !apply.Frozen(child); {
		key, ok := g.parentOf(child)
		if !ok || key.Namespace != w.Sync.Namespace {
			break
		}
		parent := g.Get(key)
		if parent == nil || parent.Spec.SourceRef != w.Sync.Spec.SourceRef ||
			!w.Access.Selects(parent, Home(w.Clusters)) {
			break
		}
		if parent.Name == w.Sync.Name || g.Route(key, w.Key()) != nil {
			return lineage[:1]
		}
		if slices.ContainsFunc(lineage, func(s *v1alpha1.Sync) bool { return s.Name == parent.Name }) {
			break
		}
		lineage, child = append(lineage, parent), parent
	}
	return lineage
}

// parentOf returns the Sync with which the hub delivers a Sync to itself, if one does.
func (g Graph) parentOf(sync *v1alpha1.Sync) (_ types.NamespacedName, ok bool) {
	mark := strings.Split(sync.Annotations[v1alpha1.OwnerAnnotation], "/")
	if len(mark) < 3 || mark[0] != g.HubName {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: mark[1], Name: mark[2]}, true
}
