package spokecluster

import (
	"cmp"
	"context"
	"sync"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

const idIndex = "id"

// registry gives each cluster to one SpokeCluster. Under two names, one Sync
// would have two deliverers and one inventory.
type registry struct {
	cache client.Reader

	mu sync.Mutex
	// holders maps IDs to names. It covers the time until a status is in the cache.
	holders map[string]string
	// claimed maps each name to the ID that it has last been given.
	claimed map[string]string
}

func newRegistry(ctx context.Context, mgr ctrl.Manager) (*registry, error) {
	err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.SpokeCluster{}, idIndex, func(obj client.Object) []string {
		return []string{obj.(*v1alpha1.SpokeCluster).Status.ID}
	})
	return &registry{cache: mgr.GetCache(), holders: map[string]string{}, claimed: map[string]string{}}, err
}

// claim returns the name under which the cluster id is registered: that of
// spoke, unless another was first.
func (r *registry) claim(ctx context.Context, spoke *v1alpha1.SpokeCluster, id string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	held := r.holders[id] == spoke.Name || spoke.Status.ID == id
	r.release(spoke.Name)
	var recorded v1alpha1.SpokeClusterList
	if err := r.cache.List(ctx, &recorded, client.MatchingFields{idIndex: id}); err != nil {
		return "", err
	}
	for _, other := range recorded.Items {
		// Two shards can each accept a cluster at the same moment. Then the older keeps it.
		byAge := other.CreationTimestamp.Compare(spoke.CreationTimestamp.Time)
		older := cmp.Or(byAge, cmp.Compare(other.Name, spoke.Name)) < 0
		if other.Name != spoke.Name && (!held || older) {
			return other.Name, nil
		}
	}
	if holder, ok := r.holders[id]; ok && !held {
		return holder, nil
	}
	r.holders[id], r.claimed[spoke.Name] = spoke.Name, id
	return spoke.Name, nil
}

// duplicates returns the registrations that have the same cluster as obj.
func (r *registry) duplicates(ctx context.Context, obj client.Object) []ctrl.Request {
	id := obj.(*v1alpha1.SpokeCluster).Status.ID
	if id == "" {
		return nil
	}
	all := trigger.Listed(ctx, r.cache, &v1alpha1.SpokeClusterList{}, client.MatchingFields{idIndex: id})
	if len(all) > 1 {
		return all
	}
	return nil
}

var idChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.(*v1alpha1.SpokeCluster).Status.ID != e.ObjectNew.(*v1alpha1.SpokeCluster).Status.ID
}}

func (r *registry) forget(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release(name)
}

func (r *registry) release(name string) {
	if id := r.claimed[name]; r.holders[id] == name {
		delete(r.holders, id)
	}
	delete(r.claimed, name)
}
