package synctarget

import (
	"context"
	"errors"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/identity"
	"github.com/nave-gitops/nave/controllers/internal/mailbox"
	"github.com/nave-gitops/nave/controllers/internal/passes"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/secretvalues"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/source/sops"
)

const (
	clusterIndex  = "cluster"
	keysIndex     = "keys"
	otherHubIndex = "otherHub"
)

// Options configure the reconciler.
type Options struct {
	// Namespace is Nave's own, and HubName goes into the marks.
	Namespace, HubName string
	Shard              shard.Name
	Passes             *passes.Runner
	// Wakes is the one that Passes and Agents use.
	Wakes   *passes.Wakes
	Agents  *mailbox.Set
	Bundles *bundles.Store
	Values  *secretvalues.Store
}

// Setup adds the reconciler to mgr. A pass that is under way lasts as long as ctx.
func Setup(ctx context.Context, mgr trigger.Manager, opts Options) error {
	keys := &keyStore{
		cache: mgr.GetCache(), api: mgr.GetAPIReader(), namespace: opts.Namespace,
		services: sops.NewServices(), recent: lru.New(recentKeys),
	}
	statuses := publish.NewWriter(mgr.GetClient(), func(t *v1alpha1.SyncTarget) v1alpha1.SyncTargetStatus {
		return t.Status
	})
	r := &reconciler{
		Options:   opts,
		admission: admission{hub: mgr.GetClient(), namespace: opts.Namespace, shard: opts.Shard},
		reports:   newReports(ctx, statuses, opts.Wakes.Fire),
		events:    publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")},
		contents:  &contents{bundles: opts.Bundles, keys: keys, values: opts.Values},
		identity:  identity.NewSource(mgr.GetClient(), mgr.GetAPIReader(), opts.Namespace),
	}
	r.dispatcher = &dispatcher{
		agents: opts.Agents, identity: r.identity, hubName: opts.HubName, namespace: opts.Namespace,
		disclosures: &disclosures{contents: r.contents, recent: lru.New(recentDisclosures)},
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
		return On(ctx, mgr.GetCache(), cluster.GetName())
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
	return mgr.NewController("synctarget", passes.Workers).
		For(&v1alpha1.SyncTarget{}, builder.WithPredicates(ordered)).
		Watches(&v1alpha1.SpokeCluster{}, handler.EnqueueRequestsFromMapFunc(ofCluster)).
		Watches(&v1alpha1.Tenant{}, handler.EnqueueRequestsFromMapFunc(ofTenant)).
		Watches(&v1alpha1.Intervention{}, handler.EnqueueRequestsFromMapFunc(blocked)).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(all)).
		Watches(&v1alpha1.Intervention{}, handler.EnqueueRequestsFromMapFunc(r.pausable), builder.WithPredicates(suspends)).
		Watches(&v1alpha1.Sync{}, handler.EnqueueRequestsFromMapFunc(r.pausable), builder.WithPredicates(suspendChanged)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(ofKeys)).
		WatchesRawSource(opts.Wakes).
		Complete(trigger.Finishing(ctx, r))
}

// On returns the SyncTargets of a cluster, from the cache of a manager that Setup was given.
func On(ctx context.Context, cache client.Reader, cluster string) []ctrl.Request {
	return trigger.Listed(ctx, cache, &v1alpha1.SyncTargetList{}, client.MatchingFields{clusterIndex: cluster})
}

// pausable returns the agents' targets that a Sync or an Intervention may suspend. A pass on the
// hub looks for a pause before it writes, but an agent has to be told.
func (r *reconciler) pausable(_ context.Context, obj client.Object) (requests []ctrl.Request) {
	iv, _ := obj.(*v1alpha1.Intervention)
	for _, key := range r.Agents.Posted() {
		if key.Namespace == obj.GetNamespace() || iv != nil && iv.Spec.SyncRef == nil {
			requests = append(requests, ctrl.Request{NamespacedName: key})
		}
	}
	return requests
}

var suspends = predicate.NewPredicateFuncs(func(obj client.Object) bool {
	return obj.(*v1alpha1.Intervention).Spec.Action == v1alpha1.ActionSuspend
})

var suspendChanged = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	DeleteFunc: func(event.DeleteEvent) bool { return false },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*v1alpha1.Sync).Spec.Suspend != e.ObjectNew.(*v1alpha1.Sync).Spec.Suspend
	},
}
