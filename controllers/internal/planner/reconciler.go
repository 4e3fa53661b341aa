// Package planner reconciles Syncs: it renders their source, records releases,
// and tells each cluster's SyncTarget what to hold. It never talks to a spoke.
package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/extension"
	"github.com/nave-gitops/nave/controllers/internal/gitsource"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/plan"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// +kubebuilder:rbac:groups=nave.dev,resources=syncs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=nave.dev,resources=syncs/status,verbs=patch
// +kubebuilder:rbac:groups=nave.dev,resources=syncreleases;synctargets,verbs=get;list;watch;create;patch;delete

// errStale means that the cache was behind a write. The event for that write
// brings the Sync back.
var errStale = errors.New("the cache is behind")

// Options configure the reconciler.
type Options struct {
	// Namespace is Nave's own.
	Namespace string
	Sources   *gitsource.Store
	Renders   *renders.Cache
	Bundles   *bundles.Store
	// TenantBundleBytes is the quota of each tenant.
	TenantBundleBytes int64
	// Extension is nil if there is none.
	Extension *extension.Client
}

type reconciler struct {
	Options
	hub      client.Client
	uncached client.Reader
	syncs    *status.Writer[v1alpha1.Sync, *v1alpha1.Sync, v1alpha1.SyncStatus]
	events   status.Recorder
	// indexes holds the references of recent Bundles.
	indexes *lru.Cache
	// requested and unconfirmed are the two reasons to wait for a fresh fetch.
	requested, unconfirmed trigger.Requests
	// retried holds the requests for which the extension's word has been dropped.
	retried     trigger.Requests
	pilots      pilots
	echoes      echoes
	stopwatches metrics.Stopwatches
	// started returns the time of the first round.
	started func() time.Time
}

// round is one reconciliation of one Sync.
type round struct {
	*reconciler
	plan.World
	key    types.NamespacedName
	source gitsource.State
	// releases are sorted, the newest last.
	releases []v1alpha1.SyncRelease
	// refused are the renders that the extension has not let into a release.
	refused []v1alpha1.Render
	// blocked says why the Sync as a whole cannot be delivered.
	blocked status.Verdict
	next    time.Time
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if patience := r.echoes.pending(req.NamespacedName); patience > 0 {
		return ctrl.Result{RequeueAfter: patience}, nil // Or sooner, with the event.
	}
	sync, err := r.syncs.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if sync == nil {
		return r.collectOrphans(ctx, req.NamespacedName)
	}
	n := &round{reconciler: r, key: req.NamespacedName}
	if err := n.observe(ctx, sync); err != nil {
		return ctrl.Result{}, err
	}
	if err := n.moveTargets(ctx); err != nil {
		return ctrl.Result{}, err
	}
	if patience := n.awaitSource(); patience > 0 {
		return ctrl.Result{RequeueAfter: patience}, nil // Or sooner, with the source's first news.
	}
	ctx, end := n.trace(ctx)
	if err = n.run(ctx); errors.Is(err, errStale) {
		end(nil)
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	end(err)
	if metrics.Plan.Ended(err); err != nil || n.next.IsZero() {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: max(time.Until(n.next), time.Millisecond)}, nil
}

// trace gives a span to the round that brings a new commit or a new spec.
func (n *round) trace(ctx context.Context) (_ context.Context, end func(error)) {
	if n.commit().Revision != n.Sync.Status.Revision {
		ctx = tracing.Under(ctx, n.source.Trace)
	} else if n.Sync.Generation == n.Sync.Status.ObservedGeneration {
		return ctx, func(error) {}
	}
	return tracing.Span(ctx, "plan", n.Now, tracing.Sync.String(n.key.String()), tracing.Revision.String(n.commit().Revision))
}

func (n *round) run(ctx context.Context) error {
	deleting := n.Sync.DeletionTimestamp != nil
	if !deleting {
		// Before any SyncTarget exists, so that nothing is delivered that a deletion would miss.
		if err := n.setFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
			return err
		}
	}
	before := n.Sync.DeepCopy()
	steps, err := n.deliver(ctx)
	if errors.Is(err, errStale) || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if err == nil && deleting && !slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Spec != nil }) {
		return n.finish(ctx)
	}
	if statusErr := n.report(ctx, before, steps, err); err != nil || statusErr != nil {
		return errors.Join(err, statusErr)
	}
	return n.collect(ctx)
}

// prepare records the Sync's newest release, and plans.
func (n *round) prepare(ctx context.Context) (plan.Plan, error) {
	if n.Sync.DeletionTimestamp == nil {
		// A selector that cannot be read must not count as one that selects nothing.
		if err := n.validate(); err != nil {
			n.blocked = status.False(v1alpha1.ReasonInvalidSpec, err.Error())
			return plan.Keep(n.World), nil
		}
		if err := n.liftVeto(ctx); err != nil {
			return plan.Plan{}, err
		}
		if err := n.release(ctx); err != nil {
			return plan.Plan{}, err
		}
	}
	if err := n.observeDependencies(ctx); err != nil {
		return plan.Plan{}, err
	}
	return n.decide(ctx)
}

// deliver brings the Sync's releases and targets up to date.
func (n *round) deliver(ctx context.Context) ([]plan.Step, error) {
	p, err := n.prepare(ctx)
	if err != nil {
		return nil, err
	}
	n.due(p.Next)
	if err := n.recordRollout(ctx, p); err != nil {
		return nil, err
	}
	if err := n.handOver(ctx, p.Steps); err != nil {
		return nil, err
	}
	n.Sync.Status.Rollout = p.Rollout
	if err := n.execute(ctx, p.Steps); err != nil {
		return p.Steps, err
	}
	return p.Steps, n.deleteInterventions(ctx, p.Spent)
}

func (n *round) validate() error {
	return cmp.Or(plan.Validate(n.Sync.Spec), n.validateDependencies(), apply.CheckHealthRules(n.Sync.Spec.Health.Rules))
}

// finish lets a Sync go whose targets have gone.
func (n *round) finish(ctx context.Context) error {
	// The cache may not have the target that was created last.
	var left v1alpha1.SyncTargetList
	if err := n.uncached.List(ctx, &left, labelled(n.key)...); client.IgnoreNotFound(err) != nil {
		return err
	}
	for _, target := range left.Items {
		if target.DeletionTimestamp == nil && genuine(&target) {
			return errStale
		}
	}
	if err := n.deleteInterventions(ctx, n.aboutReleases()); err != nil {
		return err
	}
	if _, err := n.sweep(ctx, n.key, 0); err != nil {
		return err
	}
	return client.IgnoreNotFound(n.setFinalizer(ctx, controllerutil.RemoveFinalizer))
}

func (n *round) setFinalizer(ctx context.Context, change func(client.Object, string) bool) error {
	before := n.Sync.DeepCopy()
	if !change(n.Sync, v1alpha1.Finalizer) {
		return nil
	}
	return stale(n.hub.Patch(ctx, n.Sync, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

func (n *round) due(t time.Time) {
	if !t.IsZero() && (n.next.IsZero() || t.Before(n.next)) {
		n.next = t
	}
}
