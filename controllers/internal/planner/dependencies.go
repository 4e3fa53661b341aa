package planner

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/controllers/plan"
)

// withDependencies adds to a snapshot the Syncs that its own waits for: to be ready, or to leave a cluster first.
func withDependencies(ctx context.Context, cache, api client.Reader, s snapshot) (_ snapshot, err error) {
	if !s.deleting() {
		s.Cycle = s.graph.Route(s.Key(), s.Key())
		s.Dependencies = make([]plan.Dependency, len(s.Sync.Spec.DependsOn))
		for i, key := range plan.DependenciesOf(s.Sync) {
			if s.Dependencies[i], err = dependency(ctx, cache, api, s, key); err != nil {
				return s, err
			}
		}
	}
	for name := range s.Targets {
		if !s.Access.Selects(s.Sync, s.Clusters[name]) {
			s.Dependants, err = dependantsByCluster(ctx, cache, s)
			break
		}
	}
	return s, err
}

func dependency(
	ctx context.Context, cache, api client.Reader, s snapshot, key types.NamespacedName,
) (dep plan.Dependency, err error) {
	dep = plan.Dependency{Name: plan.NameFor(s.Sync, key), Sync: s.graph.Get(key)}
	if dep.Sync == nil {
		return dep, nil
	}
	if sourceOf(dep.Sync) == sourceOf(s.Sync) {
		dep.Revision = s.commit().Revision
	}
	if dep.Access, err = tenancy.AccessOf(ctx, cache, s.graph.Namespace, key.Namespace); err != nil {
		return dep, err
	}
	var release v1alpha1.SyncRelease
	newest := types.NamespacedName{Namespace: key.Namespace, Name: dep.Sync.Status.Release}
	if cache.Get(ctx, newest, &release, client.UnsafeDisableDeepCopy) == nil {
		dep.Release = &release.Spec
	}
	from := lister{cache, indexed}
	// A cached target that lacks the failure would pass for one of a cluster whose render has succeeded.
	if dep.RenderFailed() {
		from = lister{api, labelled}
	}
	targets, err := from.targets(ctx, key)
	dep.Targets, dep.Behind = byCluster(targets), sets.New(s.Key().String())
	for _, target := range targets {
		for _, owner := range target.Status.ConflictsWith {
			namespace, name, _ := strings.Cut(owner, "/")
			if !dep.Behind.Has(owner) &&
				s.graph.Route(types.NamespacedName{Namespace: namespace, Name: name}, s.Key()) != nil {
				dep.Behind.Insert(owner)
			}
		}
	}
	return dep, err
}

// dependantsByCluster finds the Syncs that must leave a cluster before this one.
func dependantsByCluster(ctx context.Context, cache client.Reader, s snapshot) (map[string]plan.Dependant, error) {
	all, first := dependants(ctx, cache, s.Key()), map[string]plan.Dependant{}
	slices.SortFunc(all, func(a, b ctrl.Request) int { return cmp.Compare(a.String(), b.String()) })
	for _, req := range all {
		other := s.graph.Get(req.NamespacedName)
		if other == nil || !s.graph.MayDepend(req.NamespacedName, s.Key()) ||
			s.graph.Route(s.Key(), req.NamespacedName) != nil {
			continue // In a cycle, each would wait for the other.
		}
		targets, err := lister{cache, indexed}.targets(ctx, req.NamespacedName)
		if err != nil {
			return nil, err
		}
		tenant := other.Namespace != s.Sync.Namespace
		for cluster, target := range byCluster(targets) {
			// A tenant that stays has no say in what an administrator removes.
			counts := !tenant || other.DeletionTimestamp != nil || target.Spec.Leaving != nil
			if earlier, found := first[cluster]; counts && target.Spec.HasContent() && (!found || earlier.Tenant && !tenant) {
				first[cluster] = plan.Dependant{Name: plan.NameFor(s.Sync, req.NamespacedName), Tenant: tenant}
			}
		}
	}
	return first, nil
}

func dependants(ctx context.Context, cache client.Reader, key types.NamespacedName) []ctrl.Request {
	return trigger.Listed(ctx, cache, &v1alpha1.SyncList{}, client.MatchingFields{dependencyIndex: key.String()})
}
