package passes

import (
	"context"
	"slices"
	"time"

	"github.com/nave-gitops/nave/controllers/internal/tracing"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/status"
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

// activityOf sums up and logs what a pass did. An idle pass leaves no trace.
func (d *delivery) activityOf(ctx context.Context, target *v1alpha1.SyncTarget, r apply.Report, took time.Duration) agentproto.Activity {
	a := agentproto.Activity{Events: eventsOf(r, target.Spec.ClusterName), Repairs: r.Repaired, Repaired: len(r.Repaired), Drifted: d.countDrift(r)}
	applied := len(r.Applied) + len(r.Recreated)
	logger := log.FromContext(ctx)
	if applied+len(r.Deleted) > 0 || target.Status.Content != digest.Of(target.Spec.Content) {
		logger = tracing.Logger(ctx, target.Annotations[tracing.Annotation])
		a.Span = &agentproto.Span{Took: took, Finished: true, Applied: applied, Deleted: len(r.Deleted), Failure: firstFailure(r)}
	}
	if a.Span != nil || len(r.Repaired) > 0 {
		logger.Info("Delivered", "sync", target.Namespace+"/"+target.Spec.SyncName, "cluster", target.Spec.ClusterName,
			"applied", applied, "deleted", len(r.Deleted), "repaired", len(r.Repaired), "failed", len(r.Failures), "took", took.String())
	}
	return a
}

func firstFailure(r apply.Report) string {
	if len(r.Failures) == 0 {
		return ""
	}
	return status.First(r.Failures[0].ObjectMessage, len(r.Failures))
}

// countDrift counts drift once, however many passes see it stand.
func (d *delivery) countDrift(r apply.Report) (found int) {
	standing := plan.Refs{}
	for _, drift := range slices.Concat(r.Drift, r.Repaired) {
		if !d.drifted.Has(drift.Object) {
			found++
		}
		if !drift.Repaired {
			standing.Insert(drift.Object)
		}
	}
	d.drifted = standing
	return found
}
