package planner

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

const (
	// Workers mostly wait for a render slot.
	workers       = 64
	recentIndexes = 256
	// sortingTime bounds how long a commit's Syncs are looked at one by one, before the workers take over.
	sortingTime = 250 * time.Millisecond
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Setup adds the reconciler to mgr. A round that is under way lasts as long as ctx.
func Setup(ctx context.Context, mgr ctrl.Manager, opts Options) error {
	r := &reconciler{
		Options: opts, hub: mgr.GetClient(), uncached: mgr.GetAPIReader(), indexes: lru.New(recentIndexes), started: sync.OnceValue(time.Now),
		syncs:  status.NewWriter(mgr.GetClient(), func(s *v1alpha1.Sync) v1alpha1.SyncStatus { return s.Status }),
		events: status.Recorder{EventRecorder: mgr.GetEventRecorder("nave")},
	}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	fetched := &trigger.Trigger{}
	opts.Sources.Changed = func(source types.NamespacedName) { r.wakeSyncsOf(ctx, source, fetched.Fire) }
	share := tenancy.NewShare(r, opts.Namespace, workers)
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.Sync{}, builder.WithPredicates(trigger.Asked)).
		Watches(&v1alpha1.Sync{}, handler.EnqueueRequestsFromMapFunc(r.unsettledNeighbours), builder.WithPredicates(trigger.Asked)).
		Watches(&v1alpha1.SpokeCluster{}, r.debounced(r.everySync), builder.WithPredicates(clusterChanged)).
		Watches(&v1alpha1.Tenant{}, handler.EnqueueRequestsFromMapFunc(r.syncsOfTenant)).
		Watches(&v1alpha1.Intervention{}, handler.EnqueueRequestsFromMapFunc(r.syncsOfIntervention)).
		Watches(&v1alpha1.SyncTarget{}, r.debounced(labelledSync), builder.WithPredicates(predicate.NewPredicateFuncs(r.echoes.hear))).
		Watches(&v1alpha1.Sync{}, handler.EnqueueRequestsFromMapFunc(r.neighbours)).
		Watches(&v1alpha1.SyncTarget{}, r.debounced(r.neighbours)).
		Watches(&v1alpha1.SyncRelease{}, r.debounced(r.neighbours)).
		Watches(&v1alpha1.SyncRelease{}, r.debounced(labelledSync)).
		WatchesMetadata(&v1alpha1.Bundle{}, r.debounced(labelledSync)).
		WatchesRawSource(fetched).
		WatchesRawSource(share).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: trigger.Backoff()}).
		Complete(trigger.Finishing(ctx, share))
}

// clusterChanged passes what selection, variables, charts and orphaning depend on.
var clusterChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.SpokeCluster), e.ObjectNew.(*v1alpha1.SpokeCluster)
	return trigger.Asked.Update(e) || !maps.Equal(before.Labels, after.Labels) || before.Status.KubernetesVersion != after.Status.KubernetesVersion ||
		status.Get(before.Status.CommonStatus, v1alpha1.ConditionReady).Status != status.Get(after.Status.CommonStatus, v1alpha1.ConditionReady).Status
}}

// debounced enqueues after a delay that grows with the Sync's fleet, so that a
// thousand clusters' news make a few rounds, and a few writes of its status.
func (r *reconciler) debounced(syncsOf handler.MapFunc) handler.EventHandler {
	add := func(ctx context.Context, obj client.Object, q queue) {
		for _, req := range syncsOf(ctx, obj) {
			var sync v1alpha1.Sync
			_ = r.hub.Get(ctx, req.NamespacedName, &sync, client.UnsafeDisableDeepCopy) // One that is missing has no fleet.
			q.AddAfter(req, min(2*time.Second, 20*time.Millisecond+time.Duration(sync.Status.Clusters.Total)*5*time.Millisecond))
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { add(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { add(ctx, e.ObjectNew, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { add(ctx, e.Object, q) },
	}
}

func labelledSync(_ context.Context, obj client.Object) []ctrl.Request {
	name := obj.GetLabels()[v1alpha1.SyncLabel]
	if name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: types.NamespacedName{Namespace: obj.GetNamespace(), Name: name}}}
}

func (r *reconciler) everySync(ctx context.Context, _ client.Object) []ctrl.Request {
	return trigger.Listed(ctx, r.hub, &v1alpha1.SyncList{})
}

func (r *reconciler) syncsOfTenant(ctx context.Context, tenant client.Object) []ctrl.Request {
	return trigger.Listed(ctx, r.hub, &v1alpha1.SyncList{}, client.InNamespace(tenant.GetName()))
}

func (r *reconciler) syncsOfIntervention(ctx context.Context, obj client.Object) []ctrl.Request {
	if ref := obj.(*v1alpha1.Intervention).Spec.SyncRef; ref != nil {
		return []ctrl.Request{{NamespacedName: types.NamespacedName{Namespace: obj.GetNamespace(), Name: ref.Name}}}
	}
	if obj.GetNamespace() != r.Namespace {
		return nil
	}
	return r.everySync(ctx, obj)
}

// unsettledNeighbours are the Syncs that another Sync's change may concern:
// those with something to prune or to hand over.
func (r *reconciler) unsettledNeighbours(ctx context.Context, obj client.Object) []ctrl.Request {
	var targets v1alpha1.SyncTargetList
	if err := r.hub.List(ctx, &targets, client.InNamespace(obj.GetNamespace()), client.MatchingFields{unsettledIndex: isUnsettled}, client.UnsafeDisableDeepCopy); err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list SyncTargets", "namespace", obj.GetNamespace())
	}
	var requests []ctrl.Request
	for i := range targets.Items {
		requests = append(requests, labelledSync(ctx, &targets.Items[i])...)
	}
	return requests
}

// wakeSyncsOf wakes the Syncs that name a GitSource. Those whose files have
// changed come first: the others have only a commit to report.
func (r *reconciler) wakeSyncsOf(ctx context.Context, source types.NamespacedName, wake func(types.NamespacedName)) {
	var untouched []types.NamespacedName
	commit, began := r.Sources.Get(source).Snapshot, time.Now()
	for _, req := range trigger.Listed(ctx, r.hub, &v1alpha1.SyncList{}, client.InNamespace(source.Namespace), client.MatchingFields{sourceIndex: source.Name}) {
		if commit == nil || time.Since(began) > sortingTime || r.Renders.Touched(req.NamespacedName, commit) {
			wake(req.NamespacedName)
		} else {
			untouched = append(untouched, req.NamespacedName)
		}
	}
	for _, sync := range untouched {
		wake(sync)
	}
}
