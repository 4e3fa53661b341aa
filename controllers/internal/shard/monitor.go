package shard

import (
	"context"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch,namespace=nave-system

// takeover is the time that a standby has to take a Lease that is free.
const takeover = 5 * time.Second

// monitor reconciles shards by name. It only ever reports one as not running:
// the shard itself writes the good news.
type monitor struct {
	hub       client.Client
	uncached  client.Reader
	events    publish.Recorder
	namespace string
	// renewals times Leases by this process's clock, since a holder's may differ.
	renewals trigger.Requests
}

// SetupMonitor adds the reconciler that reports the clusters of absent shards.
// The Leases are in namespace.
func SetupMonitor(mgr trigger.Manager, namespace string) error {
	by := func(shardOf func(client.Object) Name) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
			if name := shardOf(obj); name != "" {
				return []ctrl.Request{{NamespacedName: types.NamespacedName{Name: string(name)}}}
			}
			return nil
		})
	}
	return mgr.NewController("shard", 1).
		Watches(&coordinationv1.Lease{}, by(ofLease)).
		Watches(&v1alpha1.SpokeCluster{}, by(Of)).
		Watches(&v1alpha1.SyncTarget{}, by(Of)).
		Complete(&monitor{
			hub: mgr.GetClient(), uncached: mgr.GetAPIReader(), events: publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")}, namespace: namespace,
		})
}

func (m *monitor) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	name := Name(req.Name)
	// After an outage of the hub, the cache may be what has fallen silent.
	for _, hub := range []client.Reader{m.hub, m.uncached} {
		if left, err := m.patience(ctx, hub, name); left > 0 || err != nil {
			return ctrl.Result{RequeueAfter: left}, err
		}
	}
	return ctrl.Result{}, errors.Join(
		m.reportAll(ctx, name, &v1alpha1.SpokeClusterList{}),
		m.reportAll(ctx, name, &v1alpha1.SyncTargetList{}))
}

// patience returns how much longer a shard counts as running.
func (m *monitor) patience(ctx context.Context, hub client.Reader, name Name) (time.Duration, error) {
	var lease coordinationv1.Lease
	key := types.NamespacedName{Namespace: m.namespace, Name: name.Lease()}
	if err := hub.Get(ctx, key, &lease); err != nil {
		m.renewals.Forget(key)
		return 0, client.IgnoreNotFound(err)
	}
	renewed, _ := m.renewals.Since(key, lease.ResourceVersion)
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return max(0, time.Until(renewed.Add(duration+takeover))), nil
}

func (m *monitor) reportAll(ctx context.Context, name Name, list client.ObjectList) error {
	if err := m.hub.List(ctx, list, client.MatchingLabels{v1alpha1.ShardLabel: string(name)}, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	absent := status.Unknown(v1alpha1.ReasonShardNotRunning, fmt.Sprintf(
		"no replica runs with --shard=%s; start one, or take the label %s off the cluster", name, v1alpha1.ShardLabel))
	return meta.EachListItem(list, func(obj runtime.Object) error { return m.report(ctx, obj.(client.Object), absent) })
}

func (m *monitor) report(ctx context.Context, before client.Object, absent status.Verdict) error {
	obj := before.DeepCopyObject().(client.Object)
	s := statusOf(obj)
	s.ObservedGeneration = obj.GetGeneration()
	_, isTarget := obj.(*v1alpha1.SyncTarget)
	if isTarget {
		for _, conditionType := range []string{v1alpha1.ConditionSynced, v1alpha1.ConditionHealthy, v1alpha1.ConditionDrifted} {
			status.Set(s, conditionType, absent)
		}
	}
	status.SetReady(s, absent, false)
	if equality.Semantic.DeepEqual(s, statusOf(before)) {
		return nil
	}
	// Whoever has written since may be the shard. That write brings this key back.
	err := m.hub.Status().Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if err == nil && !isTarget {
		m.events.Ready(ctx, obj, *statusOf(before), *statusOf(obj))
	}
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
