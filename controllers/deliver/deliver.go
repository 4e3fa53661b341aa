// Package deliver carries out one order on one cluster, and reports how that
// cluster stands. The order is self-contained: this package knows no commits,
// reads nothing from a hub and writes nothing to one, so it can run anywhere
// that has a connection to the cluster.
package deliver

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
	"github.com/nave-gitops/nave/controllers/deliver/inspect"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const (
	// passTimeout is a backstop, since each request has a deadline of its own.
	passTimeout = 15 * time.Minute
	// observeTimeout keeps a slow cluster from delaying the news that it is suspended.
	observeTimeout = 10 * time.Second
	// maxStale is the limit of status.stale.
	maxStale = 1000
	// unwatchedRecheck is how often to look whether a fault has ended that no event tells of, such as another hub's claim.
	unwatchedRecheck = 30 * time.Second
)

// Order is all that a delivery needs.
type Order struct {
	// Target holds the order, and the status that was last reported. It is not changed.
	Target *v1alpha1.SyncTarget
	// Content holds the objects that Target names. A removal needs none.
	Content *Content
	// Installer is that of the Sync and the cluster, and Rendering has what it needs of the hub.
	Installer *charts.Installer
	Rendering charts.Request
	// Inspector is that of the Sync and the cluster too. It saves the logs of the Pods that a rollback replaces.
	Inspector *inspect.Inspector
	// Using is told of the objects that a pass is about to work on.
	Using func(*apply.Set)
	// Hub gives the order, and HubNamespace is where it runs.
	Hub          apply.Hub
	HubNamespace string
	// Withdrawn and Superseded are as in [apply.Order].
	Withdrawn, Superseded func() bool
}

// An Obstacle keeps an order from being carried out. The zero Obstacle is none.
type Obstacle struct {
	status.Verdict
	// Err, if set, calls for a retry with backoff. RetryAt is for a cause whose end no event tells of.
	Err     error
	RetryAt time.Time

	// otherHub and stale are for the fields of the status that have these names.
	otherHub  string
	stale     []v1alpha1.ObjectRef
	postponed bool
}

// Report is what became of an order.
type Report struct {
	// Status replaces that of the order's target.
	Status v1alpha1.SyncTargetStatus
	// Pass is what was done. It is nil if the Obstacle kept a pass from being made, or from ending.
	Pass *apply.Report
	// Postponed says that the order waits for its turn to be rendered, and that there is nothing else to report.
	Postponed bool
	// Observed holds the drift and the health of a cluster that is not given its order, or is nil.
	Observed *apply.Report
	Obstacle Obstacle
	// Failure is the error with which a pass ended early, if one did.
	Failure error
	// Next is when to deliver again, even if nothing has changed. The zero time is never.
	Next time.Time
}

// Deliver makes one pass with the Applier of the order's Sync and cluster.
func Deliver(ctx context.Context, applier *apply.Applier, order Order) Report {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	r := order.resolve(ctx)
	switch {
	case r.obstacle.postponed:
		return Report{Postponed: true}
	case r.order == nil:
		report := Blocked(order.Target, r.obstacle)
		report.Failure = cmp.Or(r.obstacle.Err, errors.New(r.obstacle.Message))
		return report
	case r.order.Set != nil:
		order.Using(r.order.Set)
	}
	order.saveLogs(ctx)
	pass, err := applier.Pass(ctx, *r.order)
	if err == nil && order.Target.Spec.Remove != "" && len(pass.Failures)+len(pass.Waiting) == 0 && pass.Hold == nil {
		err = errors.Join(order.Installer.Delete(ctx), order.Inspector.DeleteLogs(ctx))
	}
	r.confidential.conceal(&pass)
	report := Report{Pass: &pass, Next: pass.Next}
	switch {
	case r.obstacle.Reason != "":
		report = Report{Obstacle: r.obstacle, Failure: errors.New(r.obstacle.Message), Next: due.Earliest(pass.Next, r.obstacle.RetryAt)}
		if err == nil {
			report.Observed = &pass
		}
	case err != nil:
		obstacle := obstacleOf(err, order.HubNamespace)
		report = Report{Obstacle: obstacle, Failure: err, Next: obstacle.RetryAt}
	}
	return conclude(order.Target, report)
}

// Observe reports on an order that is suspended, and on the drift that this leaves in place. It writes nothing.
func Observe(ctx context.Context, applier *apply.Applier, order Order, suspension Obstacle) Report {
	ctx, cancel := context.WithTimeout(ctx, observeTimeout)
	defer cancel()
	report := Report{Obstacle: suspension, Next: time.Now().Add(unwatchedRecheck)}
	r := resolution{order: new(order.forApplier()), confidential: order.content().confidential}
	if order.content().Source != nil {
		r = order.kept(ctx, *r.order)
	}
	if r.order != nil && r.order.Set != nil {
		order.Using(r.order.Set)
		if observed, err := applier.Observe(ctx, *r.order); err == nil {
			r.confidential.conceal(&observed)
			report.Observed, report.Next = &observed, observed.Next
		}
	}
	report.Next = cmp.Or(suspension.RetryAt, report.Next)
	return conclude(order.Target, report)
}

// saveLogs acts before the first pass of a rollback, which must go ahead whatever becomes of the logs.
func (o Order) saveLogs(ctx context.Context) {
	if spec := o.Target.Spec; !spec.RollingBack || spec.Remove != "" || o.Target.Status.Content == digest.Of(spec.Content) {
		return
	}
	if err := o.Inspector.SaveLogs(ctx, o.Target); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot save the logs from before a rollback")
	}
}

func (o Order) content() *Content { return cmp.Or(o.Content, &Content{}) }

func (o Order) forApplier() apply.Order {
	target := o.Target
	return apply.Order{
		Spec: target.Spec, Set: o.content().Set, UID: target.UID, Generation: target.Generation, Hub: o.Hub,
		Confirmed:      target.Annotations[v1alpha1.ConfirmedAnnotation] == target.Confirmation(),
		Now:            target.Annotations[v1alpha1.ReconcileAnnotation] != target.Status.LastHandledReconcileAt,
		HealthDeadline: healthDeadline(target, time.Now()),
		Withdrawn:      o.Withdrawn,
		Superseded:     o.Superseded,
	}
}

// Blocked reports on an order that cannot be carried out.
func Blocked(target *v1alpha1.SyncTarget, obstacle Obstacle) Report {
	return conclude(target, Report{Obstacle: obstacle, Next: obstacle.RetryAt})
}

// conclude completes a report with the status that follows from it.
func conclude(target *v1alpha1.SyncTarget, report Report) Report {
	next := *target
	next.Status = *target.Status.DeepCopy()
	describe(&next, report)
	report.Status, report.Next = next.Status, nextPass(&next, report.Next)
	return report
}

// obstacleOf explains an error of [apply.Applier.Pass].
func obstacleOf(err error, hubNamespace string) Obstacle {
	if other, ok := errors.AsType[apply.OtherHubError](err); ok {
		message := other.Error() + ", so nothing is written to it; " +
			"if this hub replaces that one, run: nave approve --takeover -n " + hubNamespace
		return Obstacle{Verdict: status.False(v1alpha1.ReasonOtherHub, message), RetryAt: time.Now().Add(unwatchedRecheck), otherHub: other.ID}
	}
	if unconfirmed, ok := errors.AsType[apply.UnconfirmedError](err); ok {
		const message = "the cluster holds other content than this SyncTarget, which may come from a backup; " +
			"waiting for a fresh fetch to confirm it"
		stale := unconfirmed.Stale[:min(len(unconfirmed.Stale), maxStale)]
		return Obstacle{Verdict: status.False(v1alpha1.ReasonAwaitingConfirmation, message), stale: stale}
	}
	if clusters.Unanswered(err) {
		return Obstacle{
			Verdict: status.Unknown(v1alpha1.ReasonUnreachable, "a request for the inventory got no answer"), Err: err,
		}
	}
	return Obstacle{Verdict: status.False(v1alpha1.ReasonInventoryFailed, err.Error()), Err: err}
}
