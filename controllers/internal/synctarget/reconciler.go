// Package synctarget reconciles SyncTargets: it gathers from the hub what an order
// needs, has package deliver carry it out, and writes the report. It needs no Git,
// so repair goes on while Git is down.
package synctarget

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
	"github.com/nave-gitops/nave/controllers/internal/identity"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/requeue"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/sops"
)

// +kubebuilder:rbac:groups=nave.dev,resources=synctargets,verbs=get;list;watch
// +kubebuilder:rbac:groups=nave.dev,resources=synctargets/status,verbs=patch

type reconciler struct {
	Options
	admission   admission
	reports     *reports
	events      publish.Recorder
	contents    *contents
	deliveries  *deliveries
	identity    *identity.Source
	turns       *turns
	driftEvents driftEvents
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	before, err := r.reports.get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if before == nil || shard.Of(before) != r.Shard {
		r.deliveries.end(req.NamespacedName)
		r.driftEvents.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	report, err := r.deliver(ctx, before)
	if report == nil || ctx.Err() != nil {
		return ctrl.Result{}, err
	}
	count(*report)
	target := *before
	target.Status = report.Status
	drift, next := r.driftEvents.admit(req.NamespacedName, driftEventsOf(before, &target, report.Pass), time.Now())
	announce := func() { announce(ctx, r.events, before, &target, report.Pass, drift) }
	if err := errors.Join(report.Obstacle.Err, r.reports.write(ctx, before, &target, announce)); err != nil {
		return ctrl.Result{}, err
	}
	return requeue.At(report.Next, next), nil
}

// deliver makes a pass, if the target may have one and its cluster answers. It returns nil if there is no news.
func (r *reconciler) deliver(ctx context.Context, target *v1alpha1.SyncTarget) (*deliver.Report, error) {
	key := client.ObjectKeyFromObject(target)
	permit, obstacle := r.admission.admit(ctx, target)
	if permit == nil {
		r.deliveries.end(key)
		return blocked(target, obstacle)
	}
	session, release, err := r.Pool.Acquire(permit.cluster.Name, key.String(), func() { r.Wakes.trigger.Fire(key) })
	if err != nil && target.Status.ObservedGeneration != target.Generation {
		return blocked(target, permit.suspension) // The news of a suspension needs no cluster.
	} else if err != nil {
		return nil, nil // A session or a free slot enqueues this key.
	}
	defer release()
	if session.ID() != permit.cluster.Status.ID {
		return nil, nil // It is another cluster than the one that was accepted. Its status is about to change.
	}
	owner := apply.Owner{Hub: r.HubName, Namespace: target.Namespace, Sync: target.Spec.SyncName}
	d, err := r.deliveries.of(target, session, owner, permit.user)
	if err != nil {
		return nil, err
	}
	content := target.Spec.Content
	if !permit.allowsWrites() {
		content = deliver.LastContent(target)
	}
	order, obstacle := r.order(ctx, target, content, d)
	switch {
	case order == nil && !permit.allowsWrites():
		return blocked(target, permit.suspension)
	case order == nil:
		return blocked(target, obstacle)
	}
	// The probe ends the passes of a cluster that has gone silent.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session.Context(), cancel)()
	if !permit.allowsWrites() {
		return new(deliver.Observe(ctx, d.applier, *order, permit.suspension)), nil
	}
	if target.Spec.Remove == "" && d.content.Source != nil {
		order.Rendering = r.rendering(target, permit.cluster, d.content.Source.Recipe)
	}
	return r.pass(ctx, *order, d), nil
}

// rendering gives a render for one cluster what it needs of the hub.
func (r *reconciler) rendering(target *v1alpha1.SyncTarget, cluster *v1alpha1.SpokeCluster, recipe *render.Recipe) charts.Request {
	sync, content := types.NamespacedName{Namespace: target.Namespace, Name: target.Spec.SyncName}, target.Spec.Content
	return charts.Request{
		KubeVersion: cluster.Status.KubernetesVersion,
		Secrets: func(ctx context.Context) (answers.Secrets, string, error) {
			return r.contents.secrets(ctx, sync.Namespace, content.Settings, recipe)
		},
		Decrypt: func(ctx context.Context, objects []*unstructured.Unstructured) error {
			return r.contents.withKeys(ctx, sync.Namespace, content.Settings, func(keys *sops.Keys) error {
				_, err := sops.Decrypt(ctx, objects, keys)
				return err
			})
		},
		Replay: func(ctx context.Context, given answers.Cluster, lookup render.Lookup) (render.Result, error) {
			of := renders.Replay{Sync: sync, Bundle: content.Bundle, Cluster: cluster.Name, Recipe: recipe}
			return r.Renders.Replay(ctx, of, given, lookup)
		},
		Turn: func() (func(), bool) { return r.turns.take(sync, client.ObjectKeyFromObject(target)) },
	}
}

func blocked(target *v1alpha1.SyncTarget, obstacle deliver.Obstacle) (*deliver.Report, error) {
	if obstacle.Reason == "" {
		return nil, obstacle.Err
	}
	return new(deliver.Blocked(target, obstacle)), nil
}

// order gathers from the hub all that a delivery needs, or returns nil and says why it cannot.
func (r *reconciler) order(
	ctx context.Context, target *v1alpha1.SyncTarget, content v1alpha1.Content, d *delivery,
) (*deliver.Order, deliver.Obstacle) {
	// A removal needs no content, and so no keys.
	if target.Spec.Remove == "" {
		var obstacle deliver.Obstacle
		if d.content, obstacle = r.contents.get(ctx, target.Namespace, content); d.content == nil {
			return nil, obstacle
		}
	}
	hub, err := r.identity.Hub(ctx)
	if err != nil {
		return nil, unreadable(v1alpha1.ReasonInventoryFailed, err)
	}
	return &deliver.Order{
		Target: target, Content: d.content, Hub: hub, HubNamespace: r.Namespace, Installer: d.installer,
		Using:      func(set *apply.Set) { r.Reducer.Use(d.cluster, d.owner, set) },
		Withdrawn:  func() bool { return r.admission.withdrawn(ctx, target) },
		Superseded: func() bool { return r.admission.superseded(ctx, target) },
	}, deliver.Obstacle{}
}

func (r *reconciler) pass(ctx context.Context, order deliver.Order, d *delivery) *deliver.Report {
	began := time.Now()
	report := deliver.Deliver(ctx, d.applier, order)
	if report.Postponed {
		return nil // Its turn enqueues this key.
	}
	if report.Pass != nil {
		d.observe(ctx, order.Target, *report.Pass, began)
		return &report
	}
	observeFailure(ctx, order.Target, report.Failure, began)
	if d.session.Context().Err() != nil {
		return nil // The probe has the cause.
	}
	if report.Obstacle.Reason == v1alpha1.ReasonUnreachable {
		r.Pool.Probe(order.Target.Spec.ClusterName)
	}
	return &report
}
