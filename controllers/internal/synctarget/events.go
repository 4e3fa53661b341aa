package synctarget

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
)

// announce records Events for a new status, and for what the passes before it did.
func announce(
	ctx context.Context, events publish.Recorder,
	before, target *v1alpha1.SyncTarget, drift []driftEvent, done []agentproto.Event,
) {
	// The Sync announces success, and what the planner has decided, once for the fleet.
	ready := status.Get(target.Status.CommonStatus, v1alpha1.ConditionReady)
	if !ready.IsTrue() && ready.Reason != target.Spec.Decision.Reason {
		events.Ready(ctx, target, before.Status.CommonStatus, target.Status.CommonStatus)
	}
	for _, e := range drift {
		events.WarningAbout(target, e.object, e.reason, e.note)
	}
	for _, e := range done {
		switch general := e.About == (v1alpha1.ObjectRef{}); {
		case general && e.Warning:
			events.Warning(target, e.Reason, e.Note)
		case general:
			events.Normal(target, e.Reason, e.Note)
		case e.Warning:
			events.WarningAbout(target, e.About, e.Reason, e.Note)
		default:
			events.NormalAbout(target, e.About, e.Reason, e.Note)
		}
	}
}

// observe counts and traces what passes did, wherever they ran.
func observe(ctx context.Context, target *v1alpha1.SyncTarget, a agentproto.Activity) {
	metrics.CountDrift(target.Spec.ClusterName, a.Drifted, a.Repaired)
	if a.Span == nil {
		return
	}
	attributes := []attribute.KeyValue{
		tracing.Sync.String(target.Namespace + "/" + target.Spec.SyncName), tracing.Cluster.String(target.Spec.ClusterName),
	}
	if a.Span.Finished {
		attributes = append(attributes, tracing.Applied.Int(a.Span.Applied), tracing.Deleted.Int(a.Span.Deleted))
	}
	var failure error
	if a.Span.Failure != "" {
		failure = errors.New(a.Span.Failure)
	}
	_, end := tracing.Span(tracing.Under(ctx, target.Annotations[tracing.Annotation]), "apply", time.Now().Add(-a.Span.Took), attributes...)
	end(failure)
}
