package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/passes"
	"github.com/nave-gitops/nave/controllers/internal/requeue"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/link"
	"github.com/nave-gitops/nave/source/bundle"
)

const (
	// maxDownloads is how many Bundles are fetched at a time.
	maxDownloads = 4
	// firstWord is how long an agent that has started waits for the hub before it repairs on its own.
	firstWord = 10 * time.Second
)

type reconciler struct {
	*contact
	passes    *passes.Runner
	downloads limiter.Limiter[limiter.All]
	// deliveries maps a target's key to its *delivery.
	deliveries sync.Map
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	key := req.NamespacedName
	e, ok := r.inbox.take(key)
	if !ok {
		r.passes.End(key)
		r.deliveries.Delete(key)
		return ctrl.Result{}, newRecordStore(r.core, key, nil).delete(ctx)
	}
	d := r.deliveryOf(key, e.stored)

	if e.order != nil || e.suspension != nil {
		d.listensUntil = time.Time{}
	} else if time.Now().Before(d.listensUntil) {
		return requeue.At(d.listensUntil), nil
	}
	outcome := r.work(ctx, key, d, e)
	switch {
	case ctx.Err() != nil:
		return ctrl.Result{}, nil //nolint:nilerr // The agent is stopping.
	case outcome.Err != nil:
		return ctrl.Result{}, outcome.Err
	}
	return requeue.At(outcome.Next), nil
}

// work makes one pass, and leaves its news for the hub.
func (r *reconciler) work(ctx context.Context, key types.NamespacedName, d *delivery, e entry) (outcome passes.Outcome) {
	d.rebase(r.clock.Offset())
	report := agentproto.Report{Key: agentproto.Key(key)}
	if e.order == nil {
		// The hub hears only of passes that it has ordered, since any other may have left a deletion undone.
		outcome, d.sent = r.keepUp(ctx, key, d, cmp.Or(e.suspension, d.suspension())), nil
	} else {
		d.follow(e.order)
		outcome = r.carryOut(ctx, d, e.order, e.suspension)
		if news := d.news(outcome.Status); news != nil {
			report.Epoch, report.Status = d.epoch, new(shifted(*news, d.offset))
		}
	}
	if ctx.Err() != nil {
		return outcome
	}
	if outcome.Status != nil {
		d.status = *outcome.Status
	}
	metrics.CountDrift(cmp.Or(d.begun, &record{Order: &order{}}).Order.Target.Spec.ClusterName, outcome.Activity.Drifted, outcome.Activity.Repaired)
	if report.Activity = outcome.Activity; report.Status != nil || !report.Activity.IsZero() {
		r.outbox.put(report)
	}
	return outcome
}

func (r *reconciler) deliveryOf(key types.NamespacedName, stored *record) *delivery {
	if known, ok := r.deliveries.Load(key); ok {
		return known.(*delivery)
	}
	d := &delivery{store: newRecordStore(r.core, key, stored), begun: stored, listensUntil: time.Now().Add(firstWord)}
	r.deliveries.Store(key, d)
	return d
}

// carryOut works on an order that the hub stands behind. If that cannot be begun, it keeps up the one before.
func (r *reconciler) carryOut(ctx context.Context, d *delivery, o *order, suspension *agentproto.Suspension) passes.Outcome {
	if suspension != nil {
		return r.observe(ctx, d, o, suspension)
	}
	if session := r.cluster.pool.Session(o.Target.Spec.ClusterName); session == nil || session.ID() != o.ClusterID {
		return passes.Outcome{} // A session wakes the target.
	}
	obstacle := r.begin(ctx, d, o)
	if obstacle.Reason == "" {
		return r.passes.Run(ctx, r.job(d, o))
	}
	key := client.ObjectKeyFromObject(&o.Target)
	if e, _ := r.inbox.get(key); !e.is(o) {
		return passes.Outcome{} // Its Bundle is refused because another order has come.
	}
	d.heed(o)
	kept := r.keepUp(ctx, key, d, nil)
	outcome := passes.Blocked(d.target(o), obstacle)
	if obstacle.Reason == v1alpha1.ReasonOutsideWindow {
		outcome.Status.Lapsed = o.Target.Spec.NotAfter
	}
	outcome.Activity, outcome.Next, outcome.Err = kept.Activity, due.Earliest(outcome.Next, kept.Next), cmp.Or(outcome.Err, kept.Err)
	return outcome
}

func (r *reconciler) begin(ctx context.Context, d *delivery, o *order) deliver.Obstacle {
	spec := o.Target.Spec
	if o.unusable.Reason != "" {
		return deliver.Obstacle{Verdict: o.unusable}
	}
	if spec.Remove != "" {
		return d.begin(ctx, o, nil)
	}
	// The status tells of an order that was begun before its record was lost.
	if spec.NotAfter != nil && !r.clock.Hub().Before(spec.NotAfter.Time) && !d.hasBegun(o) && d.status.Content != digest.Of(spec.Content) {
		return deliver.Obstacle{Verdict: status.False(v1alpha1.ReasonOutsideWindow, "the order has lapsed, since its window has closed or a later release has come")}
	}
	parts := d.parts(spec.Content.Bundle)
	if parts == nil {
		var err error
		if parts, err = r.download(ctx, o.Target.Namespace, spec.Content.Bundle, cmp.Or(d.begun, &record{}).Bundle); err != nil {
			return passes.Unreadable(v1alpha1.ReasonBundleUnavailable, fmt.Errorf("the agent cannot fetch the Bundle: %w", err))
		}
		d.fetched.name, d.fetched.parts = spec.Content.Bundle, parts
	}
	return d.begin(ctx, o, parts)
}

// download leaves out the chunks that an earlier Bundle had too.
func (r *reconciler) download(ctx context.Context, namespace, name string, earlier []v1alpha1.BundleSpec) ([]v1alpha1.BundleSpec, error) {
	release, err := r.downloads.Acquire(ctx, limiter.All{})
	if err != nil {
		return nil, err
	}
	defer release()
	return bundle.Download(earlier, func(index int) (v1alpha1.BundleSpec, error) {
		for {
			part, err := r.link.Load().Part(ctx, namespace, name, index)
			// To be told to wait is no failure worth a status.
			if refusal, ok := errors.AsType[*link.RefusalError](err); !ok || refusal.Code != http.StatusTooManyRequests || ctx.Err() != nil {
				return part, err
			}
			pause(ctx, new(pauses), err)
		}
	})
}

// job needs the delivery's supply.
func (r *reconciler) job(d *delivery, o *order) passes.Job {
	key := client.ObjectKeyFromObject(&o.Target)
	return passes.Job{
		Target: d.target(o), User: o.User, HubName: o.Hub.Name, HubNamespace: o.Hub.Namespace, Source: d.supply,
		ClusterID: o.ClusterID, KubeVersion: r.cluster.pool.State(o.Target.Spec.ClusterName).Version,
		Withdrawn: func() bool {
			e, _ := r.inbox.get(key)
			return !e.is(o)
		},
		Superseded: func() bool {
			e, _ := r.inbox.get(key)
			return e.order != nil && e.suspension == nil && e.order.Target.Generation > o.Target.Generation &&
				e.order.Target.Spec.ObjectsGeneration != o.Target.Spec.ObjectsGeneration && e.order.unusable.Reason == ""
		},
	}
}

// observe reports on a suspended order, and on the drift from what the cluster was last given.
func (r *reconciler) observe(ctx context.Context, d *delivery, o *order, s *agentproto.Suspension) passes.Outcome {
	suspension := deliver.Obstacle{Verdict: status.False(v1alpha1.ReasonSuspended, s.Message)}
	unsaved := d.note(ctx, s)
	if d.begun != nil && d.status.Content != "" && o.Target.Spec.Remove == "" {
		d.supply, _ = d.supplyFor(ctx, d.begun) // Without content, nothing is observed.
	}
	var outcome passes.Outcome
	if d.supply != nil && d.status.Content != "" && o.Target.Spec.Remove == "" {
		job := r.job(d, o)
		job.Suspension = suspension
		outcome = r.passes.Run(ctx, job)
	} else {
		r.passes.End(client.ObjectKeyFromObject(&o.Target))
		outcome = passes.Blocked(d.target(o), suspension)
	}
	outcome.Err = cmp.Or(outcome.Err, unsaved)
	return outcome
}

// keepUp repairs what was last begun, and deletes nothing.
func (r *reconciler) keepUp(ctx context.Context, key types.NamespacedName, d *delivery, s *agentproto.Suspension) passes.Outcome {
	if s != nil && !s.Until.IsZero() && !time.Now().Before(s.Until) {
		s = nil
	}
	unsaved := d.note(ctx, s)
	if s != nil {
		r.passes.Leave(key)
		return passes.Outcome{Next: s.Until, Err: unsaved}
	}
	if d.begun == nil || d.begun.Order.Target.Spec.Remove != "" {
		r.passes.Leave(key)
		return passes.Outcome{Err: unsaved}
	}
	var obstacle deliver.Obstacle
	if d.supply, obstacle = d.supplyFor(ctx, d.begun); d.supply == nil {
		r.passes.Leave(key)
		return passes.Outcome{Err: errors.New(obstacle.Message)}
	}
	job := r.job(d, d.begun.Order)
	job.Target.Spec.DeferPrune = "the hub has confirmed the order"
	job.Target.Annotations = map[string]string{v1alpha1.ReconcileAnnotation: d.status.LastHandledReconcileAt}
	job.Withdrawn = func() bool { return true }
	outcome := r.passes.Run(ctx, job)
	outcome.Err = cmp.Or(outcome.Err, unsaved)
	return outcome
}
