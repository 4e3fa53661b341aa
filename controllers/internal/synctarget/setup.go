package synctarget

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/plan"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/source/sops"
)

const (
	// Workers mostly wait for a spoke, and the pool caps each cluster's share.
	Workers      = 256
	clusterIndex = "cluster"
	keysIndex    = "keys"
)

// Options configure the reconciler.
type Options struct {
	// Namespace is Nave's own, and HubName goes into the marks.
	Namespace, HubName string
	Shard              shard.Name
	Pool               *clusters.Pool[apply.Live]
	// Reducer is the one that the pool uses.
	Reducer *apply.Reducer
	Bundles *bundles.Store
	Wakes   *Wakes
}

// Setup adds the reconciler to mgr. A pass that is under way lasts as long as ctx.
func Setup(ctx context.Context, mgr ctrl.Manager, opts Options) error {
	decrypter := &decrypter{
		cache: mgr.GetCache(), api: mgr.GetAPIReader(), namespace: opts.Namespace, services: sops.NewServices(), recent: lru.New(recentKeys),
	}
	statuses := status.NewWriter(mgr.GetClient(), func(t *v1alpha1.SyncTarget) v1alpha1.SyncTargetStatus { return t.Status })
	r := &reconciler{
		Options: opts, hub: mgr.GetClient(),
		reports:    newReports(ctx, statuses, opts.Wakes.trigger.Fire),
		events:     status.Recorder{EventRecorder: mgr.GetEventRecorder("nave")},
		sets:       &sets{bundles: opts.Bundles, decrypter: decrypter},
		deliveries: &deliveries{reducer: opts.Reducer, byKey: map[types.NamespacedName]*delivery{}},
	}
	index := func(name string, value func(v1alpha1.SyncTargetSpec) string) error {
		return mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.SyncTarget{}, name, func(obj client.Object) []string {
			return []string{value(obj.(*v1alpha1.SyncTarget).Spec)}
		})
	}
	err := errors.Join(
		mgr.Add(r.reports),
		index(clusterIndex, func(spec v1alpha1.SyncTargetSpec) string { return spec.ClusterName }),
		index(keysIndex, func(spec v1alpha1.SyncTargetSpec) string { return secretOf(spec.Content.Settings) }),
	)
	if err != nil {
		return err
	}
	ofCluster := func(ctx context.Context, cluster client.Object) []ctrl.Request {
		return targetsOn(ctx, r.hub, cluster.GetName())
	}
	ofTenant := func(ctx context.Context, tenant client.Object) []ctrl.Request {
		return trigger.Listed(ctx, r.hub, &v1alpha1.SyncTargetList{}, client.InNamespace(tenant.GetName()))
	}
	ofKeys := func(ctx context.Context, secret client.Object) []ctrl.Request {
		return trigger.Listed(ctx, r.hub, &v1alpha1.SyncTargetList{}, client.InNamespace(secret.GetNamespace()), client.MatchingFields{keysIndex: secret.GetName()})
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.SyncTarget{}, builder.WithPredicates(predicate.Or[client.Object](trigger.Asked, shard.Changed, predicate.AnnotationChangedPredicate{}))).
		Watches(&v1alpha1.SpokeCluster{}, handler.EnqueueRequestsFromMapFunc(ofCluster)).
		Watches(&v1alpha1.Tenant{}, handler.EnqueueRequestsFromMapFunc(ofTenant)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(ofKeys)).
		WatchesRawSource(&opts.Wakes.trigger).
		WithOptions(controller.Options{MaxConcurrentReconciles: Workers, RateLimiter: trigger.Backoff()}).
		Complete(trigger.Finishing(ctx, r))
}

func targetsOn(ctx context.Context, cache client.Reader, cluster string) []ctrl.Request {
	return trigger.Listed(ctx, cache, &v1alpha1.SyncTargetList{}, client.MatchingFields{clusterIndex: cluster})
}

// Wakes turns a pool's news into reconciliations. The zero Wakes is ready for use.
type Wakes struct {
	trigger trigger.Trigger
}

// SessionChanged wakes every target of a cluster.
func (w *Wakes) SessionChanged(ctx context.Context, cache client.Reader, cluster string) {
	for _, req := range targetsOn(ctx, cache, cluster) {
		w.trigger.Fire(req.NamespacedName)
	}
}

// ObjectChanged wakes the target that owns an object. If it has lost or changed
// its owner, or is not this hub's, any subscriber may be waiting for it.
func (w *Wakes) ObjectChanged(cluster string, subscribers []string, before, after apply.Live) {
	if parts := strings.Split(after.Owner(), "/"); len(parts) == 3 && (before == apply.Live{} || before.Owner() == after.Owner()) {
		if i, has := slices.BinarySearch(subscribers, parts[1]+"/"+plan.TargetName(parts[2], cluster)); has {
			subscribers = subscribers[i : i+1]
		}
	}
	for _, subscriber := range subscribers {
		namespace, name, _ := strings.Cut(subscriber, "/")
		w.trigger.Fire(types.NamespacedName{Namespace: namespace, Name: name})
	}
}
