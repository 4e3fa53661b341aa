// Package tracing follows a commit from its fetch to each cluster. The halves of
// Nave meet only in API objects, so a trace travels in an annotation. Without
// Export nothing is recorded, and no annotation is written.
package tracing

import (
	"context"
	"time"

	"github.com/go-logr/logr"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Annotation holds a Parent.
const Annotation = "nave.dev/traceparent"

// The attributes of spans.
const (
	Source   attribute.Key = "nave.source"
	Sync     attribute.Key = "nave.sync"
	Cluster  attribute.Key = "nave.cluster"
	Revision attribute.Key = "nave.revision"
	Path     attribute.Key = "nave.path"
	Applied  attribute.Key = "nave.applied"
	Deleted  attribute.Key = "nave.deleted"
)

const header = "traceparent"

// Parent names a span in the W3C's form. The empty Parent names none.
type Parent = string

// Current returns the span of ctx.
func Current(ctx context.Context) Parent {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[header]
}

// Under returns a context whose spans have that parent.
func Under(ctx context.Context, parent Parent) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{header: parent})
}

// Logger returns that of ctx, which names the trace of a parent if that has one.
func Logger(ctx context.Context, parent Parent) logr.Logger {
	if span := trace.SpanContextFromContext(Under(ctx, parent)); span.IsValid() {
		return log.FromContext(ctx, "traceID", span.TraceID().String())
	}
	return log.FromContext(ctx)
}

// Span begins a span. It may lie in the past, for work that shows only at its end
// whether it is worth one. The logger of the new context names the trace.
func Span(
	ctx context.Context, name string, began time.Time, attributes ...attribute.KeyValue,
) (_ context.Context, end func(error)) {
	outer := trace.SpanFromContext(ctx)
	ctx, span := otel.Tracer("nave").Start(ctx, name, trace.WithTimestamp(began), trace.WithAttributes(attributes...))
	if span.IsRecording() && !outer.IsRecording() {
		ctx = log.IntoContext(ctx, log.FromContext(ctx, "traceID", span.SpanContext().TraceID().String()))
	}
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, err.Error())
		}
		span.End()
	}
}
