package planner

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/plan"
)

const firstFetchPatience = 5 * time.Second

// An observer makes snapshots from the cache.
type observer struct {
	cache   client.Reader
	records *records
	sources *sources.Store
	// namespace is Nave's own.
	namespace, hubName string
	// started returns the time of the first round.
	started func() time.Time
}

func (o observer) observe(ctx context.Context, sync *v1alpha1.Sync) (s snapshot, err error) {
	s.Snapshot = plan.Snapshot{Now: time.Now(), Sync: sync, Clusters: map[string]*v1alpha1.SpokeCluster{}}
	get := func(key types.NamespacedName) *v1alpha1.Sync { return cached[v1alpha1.Sync](ctx, o.cache, key) }
	s.graph = plan.Graph{Namespace: o.namespace, HubName: o.hubName, Get: get}
	s.graph.GetSet = func(key types.NamespacedName) *v1alpha1.SyncSet { return cached[v1alpha1.SyncSet](ctx, o.cache, key) }
	if s.Access, err = tenancy.AccessOf(ctx, o.cache, o.namespace, sync.Namespace); err != nil {
		return s, err
	}
	if err := s.Access.Check(); err != nil {
		s.Blocked = status.False(v1alpha1.ReasonNotPermitted, err.Error())
	}
	s.source = o.sources.Get(sourceOf(sync))
	if exists, err := sourceExists(ctx, o.cache, sourceOf(sync)); err != nil {
		return s, err
	} else if !exists && !sync.Spec.SourceRef.IsZero() {
		missing := status.False(v1alpha1.ReasonSourceNotReady, fmt.Sprintf("the %s does not exist", sync.Spec.SourceRef))
		s.source, s.Blocked = sources.State{Ready: missing, Attempted: s.Now}, cmp.Or(s.Blocked, missing)
	}
	if s.Interventions, err = intervention.For(ctx, o.cache, o.namespace, sync.Namespace); err != nil {
		return s, err
	}
	var clusters v1alpha1.SpokeClusterList
	if err := o.cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return s, err
	}
	for i, cluster := range clusters.Items {
		s.Clusters[cluster.Name] = &clusters.Items[i]
	}
	return o.records.addTo(ctx, s)
}

// awaitSource returns how much longer to wait for the source's first fetch in
// this process. A round without it holds prunes for no reason; but a suspension
// must not wait for a Git server that hangs.
func (o observer) awaitSource(s snapshot) time.Duration {
	if !s.source.Attempted.IsZero() || s.deleting() {
		return 0
	}
	return firstFetchPatience - time.Since(o.started())
}

func sourceExists(ctx context.Context, cache client.Reader, source sources.Key) (bool, error) {
	err := cache.Get(ctx, source.Name(), source.Ref.NewSource(), client.UnsafeDisableDeepCopy)
	return err == nil, client.IgnoreNotFound(err)
}

// cached returns the cache's own copy of an object, or nil.
func cached[T any, P publish.Object[T]](ctx context.Context, cache client.Reader, key types.NamespacedName) *T {
	obj := new(T)
	if cache.Get(ctx, key, P(obj), client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return obj
}

// cachedTarget returns the cache's own copy of a Sync's target on a cluster, or nil.
func cachedTarget(ctx context.Context, cache client.Reader, sync *v1alpha1.Sync, cluster string) *v1alpha1.SyncTarget {
	return cached[v1alpha1.SyncTarget](ctx, cache, types.NamespacedName{Namespace: sync.Namespace, Name: plan.TargetName(sync.Name, cluster)})
}
