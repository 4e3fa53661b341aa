package synctarget

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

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
	"github.com/nave-gitops/nave/controllers/internal/identity"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/secretvalues"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/sops"
)

const (
	// Workers mostly wait for a spoke, and the pool caps each cluster's share.
	Workers       = 256
	clusterIndex  = "cluster"
	keysIndex     = "keys"
	otherHubIndex = "otherHub"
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
	Renders *renders.Runner
	Values  *secretvalues.Store
	Wakes   *Wakes
}

// Setup adds the reconciler to mgr. A pass that is under way lasts as long as ctx.
func Setup(ctx context.Context, mgr ctrl.Manager, opts Options) error {
	keys := &keyStore{
		cache: mgr.GetCache(), api: mgr.GetAPIReader(), namespace: opts.Namespace,
		services: sops.NewServices(), recent: lru.New(recentKeys),
	}
	statuses := publish.NewWriter(mgr.GetClient(), func(t *v1alpha1.SyncTarget) v1alpha1.SyncTargetStatus {
		return t.Status
	})
	r := &reconciler{
		Options:    opts,
		admission:  admission{hub: mgr.GetClient(), namespace: opts.Namespace, shard: opts.Shard},
		reports:    newReports(ctx, statuses, opts.Wakes.trigger.Fire),
		events:     publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")},
		contents:   &contents{bundles: opts.Bundles, keys: keys, values: opts.Values},
		turns:      newTurns(opts.Wakes.trigger.Fire),
		deliveries: &deliveries{reducer: opts.Reducer, byKey: map[types.NamespacedName]*delivery{}},
		identity:   identity.NewSource(mgr.GetClient(), mgr.GetAPIReader(), opts.Namespace),
	}
	index := func(name string, value func(*v1alpha1.SyncTarget) string) error {
		return mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.SyncTarget{}, name, func(obj client.Object) []string {
			return []string{value(obj.(*v1alpha1.SyncTarget))}
		})
	}
	err := errors.Join(
		mgr.Add(r.reports),
		index(clusterIndex, func(t *v1alpha1.SyncTarget) string { return t.Spec.ClusterName }),
		index(keysIndex, func(t *v1alpha1.SyncTarget) string { return secretOf(t.Spec.Content.Settings) }),
		index(otherHubIndex, func(t *v1alpha1.SyncTarget) string { return strconv.FormatBool(t.Status.OtherHub != "") }),
	)
	if err != nil {
		return err
	}
	ofCluster := func(ctx context.Context, cluster client.Object) []ctrl.Request {
		return targetsOn(ctx, mgr.GetCache(), cluster.GetName())
	}
	ofTenant := func(ctx context.Context, tenant client.Object) []ctrl.Request {
		return trigger.Listed(ctx, mgr.GetCache(), &v1alpha1.SyncTargetList{}, client.InNamespace(tenant.GetName()))
	}
	ofKeys := func(ctx context.Context, secret client.Object) []ctrl.Request {
		return trigger.Listed(ctx, mgr.GetCache(), &v1alpha1.SyncTargetList{}, client.InNamespace(secret.GetNamespace()), client.MatchingFields{keysIndex: secret.GetName()})
	}
	all := func(ctx context.Context, _ client.Object) []ctrl.Request {
		return trigger.Listed(ctx, mgr.GetCache(), &v1alpha1.SyncTargetList{})
	}
	blocked := func(ctx context.Context, _ client.Object) []ctrl.Request {
		return trigger.Listed(ctx, mgr.GetCache(), &v1alpha1.SyncTargetList{}, client.MatchingFields{otherHubIndex: "true"})
	}
	ordered := predicate.Or[client.Object](trigger.Asked, shard.Changed, predicate.AnnotationChangedPredicate{})
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.SyncTarget{}, builder.WithPredicates(ordered)).
		Watches(&v1alpha1.SpokeCluster{}, handler.EnqueueRequestsFromMapFunc(ofCluster)).
		Watches(&v1alpha1.Tenant{}, handler.EnqueueRequestsFromMapFunc(ofTenant)).
		Watches(&v1alpha1.Intervention{}, handler.EnqueueRequestsFromMapFunc(blocked)).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(all)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(ofKeys)).
		WatchesRawSource(&opts.Wakes.trigger).
		WithOptions(controller.Options{MaxConcurrentReconciles: Workers, RateLimiter: trigger.Backoff()}).
		Complete(trigger.Finishing(ctx, r))
}

func targetsOn(ctx context.Context, cache client.Reader, cluster string) []ctrl.Request {
	return trigger.Listed(ctx, cache, &v1alpha1.SyncTargetList{}, client.MatchingFields{clusterIndex: cluster})
}

// progressPace is how long news such as "7 of 200 replicas are ready" waits for more. Each pass would cost two writes to the hub.
const progressPace = 2 * time.Second

// Wakes turns a pool's news into reconciliations. The zero Wakes is ready for use.
type Wakes struct {
	trigger trigger.Trigger
}

// ClusterChanged wakes every target of a cluster.
func (w *Wakes) ClusterChanged(ctx context.Context, cache client.Reader, cluster string) {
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
	var delay time.Duration
	if after.OnlyProgressed(before) {
		delay = progressPace
	}
	for _, subscriber := range subscribers {
		namespace, name, _ := strings.Cut(subscriber, "/")
		w.trigger.FireAfter(types.NamespacedName{Namespace: namespace, Name: name}, delay)
	}
}
