package synctarget

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/controllers/plan"
)

// count records the result of an attempt, unless it only found that it must wait.
func count(r deliver.Report) {
	switch {
	case r.Obstacle.Err != nil, r.Pass != nil &&
		slices.ContainsFunc(r.Pass.Failures, func(f apply.Failure) bool { return f.Outage }):
		metrics.Deliver.Count(metrics.Failure)
	case r.Pass != nil && len(r.Pass.Failures) == 0:
		metrics.Deliver.Count(metrics.Success)
	case r.Pass != nil, r.Obstacle.Reason == v1alpha1.ReasonVariableFailed, r.Obstacle.Reason == v1alpha1.ReasonInvalidSpec,
		r.Obstacle.Reason == v1alpha1.ReasonDecryptionFailed, r.Obstacle.Reason == v1alpha1.ReasonRenderFailed:
		metrics.Deliver.Count(metrics.Rejected)
	}
}

// observe counts, traces and logs what a pass did. An idle pass leaves no trace.
func (d *delivery) observe(ctx context.Context, target *v1alpha1.SyncTarget, r apply.Report, began time.Time) {
	d.countDrift(target.Spec.ClusterName, r)
	applied := len(r.Applied) + len(r.Recreated)
	changed := applied+len(r.Deleted) > 0 || target.Status.Content != digest.Of(target.Spec.Content)
	if changed {
		var end func(error)
		ctx, end = span(ctx, target, began, tracing.Applied.Int(applied), tracing.Deleted.Int(len(r.Deleted)))
		end(firstFailure(r))
	}
	if changed || len(r.Repaired) > 0 {
		log.FromContext(ctx).Info("Delivered", "sync", target.Namespace+"/"+target.Spec.SyncName, "cluster", target.Spec.ClusterName,
			"applied", applied, "deleted", len(r.Deleted), "repaired", len(r.Repaired), "failed", len(r.Failures),
			"took", time.Since(began).String())
	}
}

func span(
	ctx context.Context, target *v1alpha1.SyncTarget, began time.Time, more ...attribute.KeyValue,
) (_ context.Context, end func(error)) {
	return tracing.Span(tracing.Under(ctx, target.Annotations[tracing.Annotation]), "apply", began,
		append(more, tracing.Sync.String(target.Namespace+"/"+target.Spec.SyncName), tracing.Cluster.String(target.Spec.ClusterName))...)
}

// observeFailure traces the first pass for an order that ended before it had a report.
func observeFailure(ctx context.Context, target *v1alpha1.SyncTarget, err error, began time.Time) {
	if target.Status.ObservedGeneration != target.Generation {
		_, end := span(ctx, target, began)
		end(err)
	}
}

func firstFailure(r apply.Report) error {
	if len(r.Failures) == 0 {
		return nil
	}
	return errors.New(status.First(r.Failures[0].ObjectMessage, len(r.Failures)))
}

// countDrift counts drift once, however many passes see it stand.
func (d *delivery) countDrift(cluster string, r apply.Report) {
	found, standing := 0, plan.Refs{}
	for _, drift := range slices.Concat(r.Drift, r.Repaired) {
		if !d.drifted.Has(drift.Object) {
			found++
		}
		if !drift.Repaired {
			standing.Insert(drift.Object)
		}
	}
	d.drifted = standing
	metrics.CountDrift(cluster, found, len(r.Repaired))
}
