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
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/extension"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/requeue"
	"github.com/nave-gitops/nave/controllers/internal/secretvalues"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/syncset"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/controllers/plan"
)

// +kubebuilder:rbac:groups=nave.dev,resources=syncs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=nave.dev,resources=syncs/status,verbs=patch
// +kubebuilder:rbac:groups=nave.dev,resources=syncreleases;synctargets,verbs=get;list;watch;create;patch;delete

// errStale means that the cache was behind a write. The event for that write
// brings the Sync back.
var errStale = errors.New("the cache is behind")

// Options configure the reconciler.
type Options struct {
	// Namespace is Nave's own, and HubName is in the marks of what this hub delivers.
	Namespace, HubName string
	Sources            *sources.Store
	Expansions         *syncset.Expansions
	Renders            *renders.Cache
	Values             *secretvalues.Store
	Bundles            *bundles.Store
	// TenantBundleBytes is the quota of each tenant.
	TenantBundleBytes int64
	// Extension is nil if there is none.
	Extension *extension.Client
}

// reconciler takes a Sync through its steps. Each step has the clients that it needs,
// takes a snapshot and returns what it has found or done.
type reconciler struct {
	syncs     *publish.Writer[v1alpha1.Sync, *v1alpha1.Sync, v1alpha1.SyncStatus]
	hub       client.Client
	observer  observer
	requests  *requests
	specs     specGate
	releaser  releaser
	decider   decider
	rollouts  rolloutWriter
	prunes    pruneGuard
	targets   targetWriter
	reporter  reporter
	collector collector
}

// outcome is how far a round has come.
type outcome struct {
	releaseResult
	// plan is nil if nothing could be decided.
	plan *plan.Plan
	// request is the value of the reconcile annotation that the round answers, or empty.
	request string
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	sync, err := r.syncs.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if sync == nil {
		r.forget(req.NamespacedName)
		return r.collector.collectOrphans(ctx, req.NamespacedName)
	}
	s, err := r.observer.observe(ctx, sync)
	if err != nil {
		return ctrl.Result{}, err
	}
	if err := r.targets.moveToShards(ctx, s); err != nil {
		return ctrl.Result{}, err
	}
	if patience := r.observer.awaitSource(s); patience > 0 {
		return ctrl.Result{RequeueAfter: patience}, nil // Or sooner, with the source's first news.
	}
	ctx, end := trace(ctx, s)
	next, err := r.run(ctx, s)
	if errors.Is(err, errStale) {
		end(nil)
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	end(err)
	metrics.Plan.Ended(err)
	if err != nil {
		return ctrl.Result{}, err
	}
	return requeue.At(next), nil
}

// run is one round. It returns when time alone calls for the next, or the zero time.
func (r *reconciler) run(ctx context.Context, s snapshot) (next time.Time, _ error) {
	// Before any SyncTarget exists, so that nothing is delivered that a deletion would miss.
	if err := patchSync(ctx, r.hub, s.Sync, register); err != nil {
		return next, err
	}
	before := s.Sync.DeepCopy()
	o, err := r.plan(ctx, s)
	o.request = r.requests.answerable(s)
	if err == nil {
		o, err = r.order(ctx, o)
	}
	switch {
	case errors.Is(err, errStale), ctx.Err() != nil:
		return next, errors.Join(err, ctx.Err())
	case err == nil && s.deleting() &&
		!slices.ContainsFunc(o.plan.Steps, func(step plan.Step) bool { return step.Spec != nil }):
		return next, r.finalize(ctx, o.snapshot)
	}
	entriesDue, unreported := r.reporter.report(ctx, before, o, err)
	if err := errors.Join(err, unreported); err != nil {
		return next, err
	}
	// Only now, so that the history has them.
	if err := deleteInterventions(ctx, r.hub, slices.Concat(o.plan.Spent, plan.Recorded(o.Snapshot))); err != nil {
		return next, err
	}
	next, err = r.collector.collect(ctx, o.snapshot, o.refused)
	return due.Earliest(next, o.next, entriesDue), err
}

// plan records the Sync's newest release, decides for each cluster, and makes the prunes safe.
func (r *reconciler) plan(ctx context.Context, s snapshot) (o outcome, err error) {
	o.releaseResult = unchanged(s)
	var p plan.Plan
	// A selector that cannot be read must not count as one that selects nothing.
	if invalid := s.graph.Validate(s.Sync); invalid.IsFalse() && !s.Sync.Leaves() {
		o.Blocked = invalid
		p = plan.Keep(o.Snapshot)
	} else {
		if o.releaseResult, err = r.releaseCommit(ctx, s); err != nil {
			return o, err
		}
		if o.snapshot, p, err = r.decider.decide(ctx, o.snapshot); err != nil {
			return o, err
		}
	}
	r.decider.prober.Keep(s.Key(), p.Probes)
	if o.snapshot, err = r.rollouts.record(ctx, o.snapshot, p); err != nil {
		return o, err
	}
	recheck, err := r.prunes.protect(ctx, o.snapshot, p.Steps)
	if err != nil {
		return o, err
	}
	o.plan, o.next = &p, due.Earliest(o.next, p.Next, recheck)
	return o, nil
}

// releaseCommit makes a release of the source's commit, if the Sync has the spec that goes with it.
func (r *reconciler) releaseCommit(ctx context.Context, s snapshot) (releaseResult, error) {
	if s.Sync.Leaves() {
		return unchanged(s), nil
	}
	s, err := r.rollouts.liftVeto(ctx, s)
	if err != nil {
		return unchanged(s), err
	}
	jobs, failures := s.Resolve()
	s.Failures = failures
	why, recheck := r.specs.check(ctx, s)
	if !why.IsFalse() {
		return r.releaser.release(ctx, s, jobs)
	}
	// The clusters go on with the release before.
	s = s.failing(s.RecordedFailures())
	s.Blocked, s.next = cmp.Or(s.Blocked, why), due.Earliest(s.next, recheck)
	return unchanged(s), nil
}

// order writes the SyncTargets.
func (r *reconciler) order(ctx context.Context, o outcome) (outcome, error) {
	// Departures are counted before they are ordered: a count that is too high only holds the next one.
	before := o.Sync.DeepCopy()
	o.Sync.Status.Departures = plan.Departed(o.Snapshot, o.plan.Steps)
	if err := r.syncs.Write(ctx, before, o.Sync); err != nil {
		return o, err
	}
	confirms, recheck := r.requests.confirmable(o.snapshot, o.plan.Steps)
	o.next = due.Earliest(o.next, recheck)
	return o, r.targets.write(ctx, o.snapshot, o.plan.Steps, confirms, o.request)
}

// finalize lets a Sync go whose targets have gone.
func (r *reconciler) finalize(ctx context.Context, s snapshot) error {
	if err := r.collector.collectAll(ctx, s); err != nil {
		return err
	}
	unregister := func(sync *v1alpha1.Sync) bool { return controllerutil.RemoveFinalizer(sync, v1alpha1.Finalizer) }
	return client.IgnoreNotFound(patchSync(ctx, r.hub, s.Sync, unregister))
}

// forget drops all that this process knows of a Sync that is gone.
func (r *reconciler) forget(key types.NamespacedName) {
	r.observer.records.forget(key)
	r.requests.forget(key)
	r.releaser.forget(key)
	r.rollouts.forget(key)
	r.decider.prober.Keep(key, nil)
	r.prunes.lookups.forget(key)
}

// trace gives a span to the round that brings a new commit or a new spec.
func trace(ctx context.Context, s snapshot) (_ context.Context, end func(error)) {
	revision := s.commit().Revision
	if revision != s.Sync.Status.Revision {
		ctx = tracing.Under(ctx, s.source.Trace)
	} else if s.Sync.Generation == s.Sync.Status.ObservedGeneration {
		return ctx, func(error) {}
	}
	return tracing.Span(ctx, "plan", s.Now, tracing.Sync.String(s.Key().String()), tracing.Revision.String(revision))
}
