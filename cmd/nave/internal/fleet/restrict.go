package fleet

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// NamespacedResources are those of a Snapshot that have namespaces.
var NamespacedResources = []string{"syncs", "gitsources", "ocisources", "syncsets", "syncreleases", "synctargets", "interventions"}

// Namespaces returns those that have a Sync, a SyncSet or a source, in order.
func (s *Snapshot) Namespaces() []string {
	all := sets.New[string]()
	for _, source := range s.Sources {
		all.Insert(source.GetNamespace())
	}
	all.Insert(describe(s.Syncs, (*v1alpha1.Sync).GetNamespace)...).Insert(describe(s.Sets, (*v1alpha1.SyncSet).GetNamespace)...)
	return sets.List(all)
}

// Restrict returns the part of a snapshot that somebody would have read who may list only some resources in some
// namespaces. Whether the controller runs is no secret from one who may see a Sync, whose status depends on it.
func (s *Snapshot) Restrict(mayList func(resource, namespace string) bool) *Snapshot {
	r := &Snapshot{
		Scope: s.Scope, Controller: s.Controller, Forbidden: slices.Clone(s.Forbidden),
		Syncs: listable(s.Syncs, "syncs", mayList), Sets: listable(s.Sets, "syncsets", mayList),
		Releases: listable(s.Releases, "syncreleases", mayList), Targets: listable(s.Targets, "synctargets", mayList),
		Interventions: listable(s.Interventions, "interventions", mayList), Decisions: listable(s.Decisions, "interventions", mayList),
	}
	r.Sources = slices.DeleteFunc(slices.Clone(s.Sources), func(source v1alpha1.Source) bool {
		resource := "gitsources"
		if source.View().Ref.Kind == v1alpha1.OCISourceKind {
			resource = "ocisources"
		}
		return !mayList(resource, source.GetNamespace())
	})
	if mayList("spokeclusters", metav1.NamespaceAll) {
		r.Clusters = s.Clusters
	} else {
		r.Forbidden = append(r.Forbidden, "SpokeCluster")
	}
	for _, k := range []struct{ kind, resource string }{
		{"GitSource", "gitsources"}, {"SyncRelease", "syncreleases"}, {"SyncTarget", "synctargets"}, {"Intervention", "interventions"},
	} {
		if slices.ContainsFunc(r.Syncs, func(sync v1alpha1.Sync) bool { return !mayList(k.resource, sync.Namespace) }) {
			r.Forbidden = append(r.Forbidden, k.kind)
		}
	}
	return r
}

func listable[T any, P interface {
	*T
	GetNamespace() string
}](objects []T, resource string, mayList func(resource, namespace string) bool) []T {
	if mayList(resource, metav1.NamespaceAll) {
		return objects
	}
	kept := objects[:0:0]
	for i := range objects {
		if mayList(resource, P(&objects[i]).GetNamespace()) {
			kept = append(kept, objects[i])
		}
	}
	return kept
}
