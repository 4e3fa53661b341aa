// Package synctarget reconciles SyncTargets: it gathers from the hub what an order needs,
// has it carried out here or by the cluster's agent, and writes the report. It needs
// no Git, so repair goes on while Git is down.
package synctarget

import (
	"context"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/identity"
	"github.com/nave-gitops/nave/controllers/internal/passes"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/requeue"
	"github.com/nave-gitops/nave/controllers/internal/shard"
)

// +kubebuilder:rbac:groups=nave.dev,resources=synctargets,verbs=get;list;watch
// +kubebuilder:rbac:groups=nave.dev,resources=synctargets/status,verbs=patch

type reconciler struct {
	Options
	admission   admission
	reports     *reports
	events      publish.Recorder
	contents    *contents
	identity    *identity.Source
	dispatcher  *dispatcher
	driftEvents driftEvents
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	before, err := r.reports.get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if before == nil || shard.Of(before) != r.Shard {
		r.Passes.End(req.NamespacedName)
		r.Agents.Forget(req.NamespacedName)
		r.driftEvents.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}

	outcome := r.deliver(ctx, before)
	if outcome.Status == nil || ctx.Err() != nil {
		return ctrl.Result{}, outcome.Err
	}
	observe(ctx, before, outcome.Activity)
	target := *before
	target.Status = *outcome.Status
	drift, next := r.driftEvents.admit(req.NamespacedName, driftEventsOf(before, &target, outcome.Activity.Repairs), time.Now())
	announce := func() { announce(ctx, r.events, before, &target, drift, outcome.Activity.Events) }
	if err := errors.Join(outcome.Err, r.reports.write(ctx, before, &target, announce)); err != nil {
		return ctrl.Result{}, err
	}
	return requeue.At(outcome.Next, next), nil
}

// deliver has a pass made, if the target may have one.
func (r *reconciler) deliver(ctx context.Context, target *v1alpha1.SyncTarget) passes.Outcome {
	key := client.ObjectKeyFromObject(target)
	permit, obstacle := r.admission.admit(ctx, target)
	switch {
	case permit == nil:
		r.Passes.End(key)
		if obstacle.Err == nil {
			r.Agents.Refuse(target)
		}
		return passes.Blocked(target, obstacle)
	case permit.cluster.Spec.Agent != nil:
		r.Passes.End(key)
		return r.dispatcher.dispatch(ctx, target, permit)
	}
	r.Agents.Forget(key)
	if obstacle := permit.obstacle(target); obstacle.Reason != "" {
		r.Passes.End(key)
		return passes.Blocked(target, obstacle)
	}
	return r.Passes.Run(ctx, passes.Job{
		Target: target, User: permit.user, Suspension: permit.suspension,
		ClusterID: permit.cluster.Status.ID, KubeVersion: permit.cluster.Status.KubernetesVersion,
		HubName: r.HubName, HubNamespace: r.Namespace,
		Source:     source{r.contents, r.identity, target.Namespace, target.Spec.Content.Settings},
		Withdrawn:  func() bool { return r.admission.withdrawn(ctx, target) },
		Superseded: func() bool { return r.admission.superseded(ctx, target) },
	})
}
