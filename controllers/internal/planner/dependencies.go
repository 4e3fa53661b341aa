package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/plan"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// mayDepend keeps a tenant from learning about, or holding up, another.
func (r *reconciler) mayDepend(sync *v1alpha1.Sync, on types.NamespacedName) bool {
	return on.Namespace == sync.Namespace || on.Namespace == r.Namespace
}

func (n *round) validateDependencies() error {
	for i, key := range plan.DependenciesOf(n.Sync) {
		if !n.mayDepend(n.Sync, key) {
			return fmt.Errorf("dependsOn[%d].namespace: may name only Nave's own namespace, %s", i, n.Namespace)
		}
	}
	return nil
}

// cached returns the cache's own copy of a Sync, or nil.
func (r *reconciler) cached(ctx context.Context, key types.NamespacedName) *v1alpha1.Sync {
	var sync v1alpha1.Sync
	if r.hub.Get(ctx, key, &sync, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return &sync
}

// edges returns the Syncs that one depends on, and may.
func (r *reconciler) edges(ctx context.Context, key types.NamespacedName) []types.NamespacedName {
	sync := r.cached(ctx, key)
	if sync == nil {
		return nil
	}
	return slices.DeleteFunc(plan.DependenciesOf(sync), func(on types.NamespacedName) bool { return !r.mayDepend(sync, on) })
}

func (r *reconciler) route(ctx context.Context, from, to types.NamespacedName) []string {
	return plan.Route(from, to, func(key types.NamespacedName) []types.NamespacedName { return r.edges(ctx, key) })
}

func (n *round) observeDependencies(ctx context.Context) error {
	if n.Sync.DeletionTimestamp == nil {
		n.Cycle = n.route(ctx, n.key, n.key)
		for _, key := range plan.DependenciesOf(n.Sync) {
			dep, err := n.dependency(ctx, key)
			if err != nil {
				return err
			}
			n.Dependencies = append(n.Dependencies, dep)
		}
	}
	for name := range n.Targets {
		if !n.Access.Selects(n.Sync, n.Clusters[name]) {
			return n.observeDependants(ctx)
		}
	}
	return nil
}

func (n *round) dependency(ctx context.Context, key types.NamespacedName) (dep plan.Dependency, err error) {
	if dep = (plan.Dependency{Name: n.nameOf(key), Sync: n.cached(ctx, key)}); dep.Sync == nil {
		return dep, nil
	}
	if sourceOf(dep.Sync) == sourceOf(n.Sync) {
		dep.Revision = n.commit().Revision
	}
	if dep.Access, err = tenancy.AccessOf(ctx, n.hub, n.Namespace, key.Namespace); err != nil {
		return dep, err
	}
	var release v1alpha1.SyncRelease
	if n.hub.Get(ctx, types.NamespacedName{Namespace: key.Namespace, Name: dep.Sync.Status.Release}, &release, client.UnsafeDisableDeepCopy) == nil {
		dep.Release = &release.Spec
	}
	dep.Targets, err = n.inCache().targets(ctx, key)
	dep.Behind = sets.New(n.key.String())
	for _, target := range dep.Targets {
		for _, rival := range target.Status.ConflictsWith {
			namespace, name, _ := strings.Cut(rival, "/")
			if !dep.Behind.Has(rival) && n.route(ctx, types.NamespacedName{Namespace: namespace, Name: name}, n.key) != nil {
				dep.Behind.Insert(rival)
			}
		}
	}
	return dep, err
}

// observeDependants finds the Syncs that must leave a cluster before this one.
func (n *round) observeDependants(ctx context.Context) error {
	dependants := n.dependants(ctx, n.key)
	slices.SortFunc(dependants, func(a, b ctrl.Request) int { return cmp.Compare(a.String(), b.String()) })
	n.Dependants = map[string]plan.Dependant{}
	for _, req := range dependants {
		other := n.cached(ctx, req.NamespacedName)
		if other == nil || !n.mayDepend(other, n.key) || n.route(ctx, n.key, req.NamespacedName) != nil {
			continue // In a cycle, each would wait for the other.
		}
		targets, err := n.inCache().targets(ctx, req.NamespacedName)
		if err != nil {
			return err
		}
		for cluster, target := range targets {
			// A tenant that stays has no say in what an administrator removes.
			tenant, leaves := other.Namespace != n.key.Namespace, other.DeletionTimestamp != nil || target.Spec.Leaving != nil
			if first, found := n.Dependants[cluster]; (!tenant || leaves) && (!found || first.Tenant && !tenant) {
				n.Dependants[cluster] = plan.Dependant{Name: n.nameOf(req.NamespacedName), Tenant: tenant}
			}
		}
	}
	return nil
}

func (n *round) nameOf(key types.NamespacedName) string {
	if key.Namespace == n.key.Namespace {
		return key.Name
	}
	return key.String()
}

func (r *reconciler) dependants(ctx context.Context, key types.NamespacedName) []ctrl.Request {
	return trigger.Listed(ctx, r.hub, &v1alpha1.SyncList{}, client.MatchingFields{dependencyIndex: key.String()})
}

// neighbours returns the Syncs that wait for a Sync, or for whose removal it is waited for.
func (r *reconciler) neighbours(ctx context.Context, obj client.Object) []ctrl.Request {
	sync, is := obj.(*v1alpha1.Sync)
	if !is {
		if sync = r.cached(ctx, types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetLabels()[v1alpha1.SyncLabel]}); sync == nil {
			return nil
		}
	}
	requests := r.dependants(ctx, client.ObjectKeyFromObject(sync))
	for _, key := range plan.DependenciesOf(sync) {
		if dep := r.cached(ctx, key); dep != nil && (dep.DeletionTimestamp != nil || dep.Status.Clusters.Leaving > 0) {
			requests = append(requests, ctrl.Request{NamespacedName: key})
		}
	}
	return requests
}
