package planner

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/controllers/plan"
)

// sortingTime bounds how long a commit's Syncs are looked at one by one, before the workers take over.
const sortingTime = 250 * time.Millisecond

const (
	// headStart lets a small change arrive before the hub is busy with the Syncs that only report its commit.
	headStart = 100 * time.Millisecond
	// orderDelay is for a new or changed order, and a new release or Bundle. Those are nearly always the planner's own, and a report soon follows.
	orderDelay = 500 * time.Millisecond
)

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// An enqueuer finds the Syncs that an event concerns.
type enqueuer struct {
	cache   client.Reader
	sources *sources.Store
	renders *renders.Cache
	// namespace is Nave's own.
	namespace string
}

// clusterChanged passes what selection, variables, charts and orphaning depend on.
var clusterChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.SpokeCluster), e.ObjectNew.(*v1alpha1.SpokeCluster)
	wasReady := status.Get(before.Status.CommonStatus, v1alpha1.ConditionReady).Status
	isReady := status.Get(after.Status.CommonStatus, v1alpha1.ConditionReady).Status
	return trigger.Asked.Update(e) || !maps.Equal(before.Labels, after.Labels) ||
		before.Status.KubernetesVersion != after.Status.KubernetesVersion || wasReady != isReady
}}

// debounced enqueues after a delay that grows with the Sync's fleet, so that a
// thousand clusters' news make a few rounds, and a few writes of its status.
func (e enqueuer) debounced(syncsOf handler.MapFunc) handler.EventHandler {
	add := func(ctx context.Context, obj client.Object, q queue, least time.Duration) {
		for _, req := range syncsOf(ctx, obj) {
			var sync v1alpha1.Sync
			_ = e.cache.Get(ctx, req.NamespacedName, &sync, client.UnsafeDisableDeepCopy) // One that is missing has no fleet.
			q.AddAfter(req, max(least, pace(sync.Status.Clusters.Total)))
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, ev event.CreateEvent, q queue) {
			add(ctx, ev.Object, q, delayOf(nil, ev.Object))
		},
		UpdateFunc: func(ctx context.Context, ev event.UpdateEvent, q queue) {
			add(ctx, ev.ObjectNew, q, delayOf(ev.ObjectOld, ev.ObjectNew))
		},
		DeleteFunc: func(ctx context.Context, ev event.DeleteEvent, q queue) { add(ctx, ev.Object, q, 0) },
	}
}

// pace gathers the reports of a fleet. From some thousands of clusters on, it keeps the rounds to a tenth of a core.
func pace(total int32) time.Duration {
	forEach := func(d time.Duration) time.Duration { return time.Duration(total) * d }
	return max(min(2*time.Second, 20*time.Millisecond+forEach(5*time.Millisecond)), forEach(500*time.Microsecond))
}

// delayOf keeps the planner's own writes from bringing a round that could report only half of their outcome. Before may be nil.
func delayOf(before, after client.Object) time.Duration {
	switch after.(type) {
	case *v1alpha1.SpokeCluster:
		return 0
	case *v1alpha1.SyncTarget:
		if before != nil && before.GetGeneration() != after.GetGeneration() {
			return orderDelay
		}
	}
	if before == nil {
		return orderDelay
	}
	return 0
}

func labelledSync(_ context.Context, obj client.Object) []ctrl.Request {
	name := obj.GetLabels()[v1alpha1.SyncLabel]
	if name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: types.NamespacedName{Namespace: obj.GetNamespace(), Name: name}}}
}

func (e enqueuer) everySync(ctx context.Context, _ client.Object) []ctrl.Request {
	return trigger.Listed(ctx, e.cache, &v1alpha1.SyncList{})
}

func (e enqueuer) syncsOfTenant(ctx context.Context, tenant client.Object) []ctrl.Request {
	return trigger.Listed(ctx, e.cache, &v1alpha1.SyncList{}, client.InNamespace(tenant.GetName()))
}

func (e enqueuer) syncsOfSet(ctx context.Context, set client.Object) []ctrl.Request {
	members := client.MatchingLabels{v1alpha1.SetLabel: set.GetName()}
	return trigger.Listed(ctx, e.cache, &v1alpha1.SyncList{}, client.InNamespace(set.GetNamespace()), members)
}

// unsettledOutsideSet returns the Syncs whose objects may move to those of a set, other than its own.
func (e enqueuer) unsettledOutsideSet(ctx context.Context, set client.Object) []ctrl.Request {
	members := sets.New(e.syncsOfSet(ctx, set)...)
	return slices.DeleteFunc(e.unsettledNeighbours(ctx, set), members.Has)
}

// syncsOfSecret returns the Syncs that may take values from a Secret.
func (e enqueuer) syncsOfSecret(ctx context.Context, secret client.Object) (requests []ctrl.Request) {
	for _, name := range []string{secret.GetName(), anySecret} {
		requests = append(requests, trigger.Listed(ctx, e.cache, &v1alpha1.SyncList{},
			client.InNamespace(secret.GetNamespace()), client.MatchingFields{valuesIndex: name})...)
	}
	return requests
}

func (e enqueuer) syncsOfIntervention(ctx context.Context, obj client.Object) []ctrl.Request {
	if ref := obj.(*v1alpha1.Intervention).Spec.SyncRef; ref != nil {
		return []ctrl.Request{{NamespacedName: types.NamespacedName{Namespace: obj.GetNamespace(), Name: ref.Name}}}
	}
	if obj.GetNamespace() != e.namespace {
		return nil
	}
	return e.everySync(ctx, obj)
}

// gathered looks once for the Syncs of all events that a namespace has within a moment. Otherwise
// a thousand new Syncs would each wake all the others.
func gathered(syncsOf handler.MapFunc) handler.EventHandler {
	var pending sync.Map // It has namespaces as keys.
	add := func(ctx context.Context, obj client.Object, q queue) {
		if _, is := pending.LoadOrStore(obj.GetNamespace(), nil); is {
			return
		}
		time.AfterFunc(orderDelay, func() {
			pending.Delete(obj.GetNamespace())
			for _, req := range syncsOf(context.WithoutCancel(ctx), obj) {
				q.Add(req)
			}
		})
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, ev event.CreateEvent, q queue) { add(ctx, ev.Object, q) },
		UpdateFunc: func(ctx context.Context, ev event.UpdateEvent, q queue) { add(ctx, ev.ObjectNew, q) },
		DeleteFunc: func(ctx context.Context, ev event.DeleteEvent, q queue) { add(ctx, ev.Object, q) },
	}
}

// unsettledNeighbours are the Syncs that another Sync's change may concern:
// those with something to prune or to hand over.
func (e enqueuer) unsettledNeighbours(ctx context.Context, obj client.Object) []ctrl.Request {
	var targets v1alpha1.SyncTargetList
	unsettled := client.MatchingFields{unsettledIndex: isUnsettled}
	err := e.cache.List(ctx, &targets, client.InNamespace(obj.GetNamespace()), unsettled, client.UnsafeDisableDeepCopy)
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list SyncTargets", "namespace", obj.GetNamespace())
	}
	var requests []ctrl.Request
	for i := range targets.Items {
		requests = append(requests, labelledSync(ctx, &targets.Items[i])...)
	}
	return requests
}

// wakeSyncsOf wakes the Syncs that name a source. Those whose files have
// changed come first: the others have only a commit to report.
func (e enqueuer) wakeSyncsOf(ctx context.Context, source sources.Key, wake func(types.NamespacedName, time.Duration)) {
	var untouched []types.NamespacedName
	var delay time.Duration
	commit, began := e.sources.Get(source).Artifact, time.Now()
	ofSource := client.MatchingFields{sourceIndex: source.Ref.Key()}
	for _, req := range trigger.Listed(ctx, e.cache, &v1alpha1.SyncList{}, client.InNamespace(source.Namespace), ofSource) {
		if commit == nil || time.Since(began) > sortingTime || e.renders.Touched(req.NamespacedName, commit) {
			wake(req.NamespacedName, 0)
			delay = headStart
		} else {
			untouched = append(untouched, req.NamespacedName)
		}
	}
	for _, sync := range untouched {
		wake(sync, delay)
	}
}

// neighbours returns the Syncs that wait for a Sync, or for whose removal it is waited for.
func (e enqueuer) neighbours(ctx context.Context, obj client.Object) []ctrl.Request {
	sync, is := obj.(*v1alpha1.Sync)
	if !is {
		key := types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetLabels()[v1alpha1.SyncLabel]}
		if sync = cached[v1alpha1.Sync](ctx, e.cache, key); sync == nil {
			return nil
		}
	}
	requests := dependants(ctx, e.cache, client.ObjectKeyFromObject(sync))
	for _, key := range plan.DependenciesOf(sync) {
		if dep := cached[v1alpha1.Sync](ctx, e.cache, key); dep != nil && (dep.DeletionTimestamp != nil || dep.Status.Clusters.Leaving > 0) {
			requests = append(requests, ctrl.Request{NamespacedName: key})
		}
	}
	return requests
}
