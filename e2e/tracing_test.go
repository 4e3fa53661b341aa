package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// spanCollector receives OTLP over gRPC and over HTTP.
type spanCollector struct {
	collectorpb.UnimplementedTraceServiceServer
	mu       sync.Mutex
	received []*tracepb.ResourceSpans
}

func (c *spanCollector) Export(_ context.Context, r *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received = append(c.received, r.GetResourceSpans()...)
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

// handler speaks one protocol only, so that a controller which uses the other delivers no span.
func (c *spanCollector) handler(protocol string) http.Handler {
	if protocol == "grpc" {
		server := grpc.NewServer()
		collectorpb.RegisterTraceServiceServer(server, c)
		return server
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", func(w http.ResponseWriter, r *http.Request) {
		var request collectorpb.ExportTraceServiceRequest
		body, err := io.ReadAll(r.Body)
		if err = errors.Join(err, proto.Unmarshal(body, &request)); err == nil {
			_, err = c.Export(r.Context(), &request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	return mux
}

// spans returns what has come from the service nave.
func (c *spanCollector) spans() (all []*tracepb.Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range c.received {
		if spanAttribute(resource.GetResource().GetAttributes(), "service.name") == "nave" {
			for _, scope := range resource.GetScopeSpans() {
				all = append(all, scope.GetSpans()...)
			}
		}
	}
	return all
}

func spanAttribute(attributes []*commonpb.KeyValue, key string) string {
	for _, a := range attributes {
		if a.GetKey() == key {
			return a.GetValue().GetStringValue()
		}
	}
	return ""
}

// serveOTLP serves on loopback without TLS, and returns the flags that send spans there.
func serveOTLP(t *testing.T, protocol string, handler http.Handler) []string {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	return []string{"--otlp-endpoint=" + server.URL, "--otlp-protocol=" + protocol}
}

// outlineTrace returns each distinct path from a root to a span, such as "fetch > plan > apply spoke-1".
func outlineTrace(trace []*tracepb.Span) (paths []string) {
	var path func(*tracepb.Span) string
	path = func(s *tracepb.Span) string {
		name := strings.TrimSpace(s.GetName() + " " + spanAttribute(s.GetAttributes(), "nave.cluster"))
		if len(s.GetParentSpanId()) == 0 {
			return name
		}
		if i := slices.IndexFunc(trace, func(p *tracepb.Span) bool { return bytes.Equal(p.GetSpanId(), s.GetParentSpanId()) }); i >= 0 {
			return path(trace[i]) + " > " + name
		}
		return "(lost) > " + name
	}
	for _, span := range trace {
		paths = append(paths, path(span))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func TestOnePushIsOneTraceAcrossShardsAndShowsNoSecret(t *testing.T) {
	for _, protocol := range []string{"grpc", "http/protobuf"} {
		t.Run(protocol, func(t *testing.T) {
			const marker = "640217953186" // It is a string or a number, depending on its quotes.
			var collector spanCollector
			flags := serveOTLP(t, protocol, collector.handler(protocol))
			f := harness.Exclusive(t)
			f.Spokes[2].Dial() // Its delivery is looked for in the shard's log.
			f.Expose(strings.TrimPrefix(flags[0], "--otlp-endpoint="))
			f.Controller.Restart(flags...)
			shard := f.NewReplica(append(flags, "--shard=far")...)
			f.Spokes[2].Label(v1alpha1.ShardLabel, "far")
			app := f.NewApp(colour("red"))
			app.WaitReady()

			// Errors are what might quote a value.
			app.Push(harness.Files{"keys.yaml": manifest.Secret("keys") + "stringData: {password: *" + marker + "}\n"})
			app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonRenderFailed))
			app.Push(harness.Files{"keys.yaml": manifest.Secret("keys") + "stringData: {password: " + marker + "}\n"})
			for _, spoke := range f.Spokes {
				app.Target(spoke).Wait(harness.Not(v1alpha1.ConditionSynced).Because("", "Secret"))
			}
			revision := app.Push(harness.Files{"keys.yaml": manifest.Secret("keys", "password", marker)})
			app.WaitReady()
			// A controller sends the rest of its spans as it stops.
			f.Controller.Stop()
			shard.Stop()

			spans := collector.spans()
			wantNoSecretInSpans(t, spans, marker)
			id := wantTraceOfPush(t, spans, app, revision)
			if !slices.ContainsFunc(logLinesWith(t, shard, app.Name), func(l logLine) bool { return l.Msg == "Delivered" && l.TraceID == id }) {
				t.Errorf("the shard logged no delivery with the traceID %s", id)
			}
		})
	}
}

func wantTraceOfPush(t *testing.T, spans []*tracepb.Span, app *harness.App, revision string) (traceID string) {
	t.Helper()
	roots := slices.DeleteFunc(slices.Clone(spans), func(s *tracepb.Span) bool {
		return len(s.GetParentSpanId()) > 0 || spanAttribute(s.GetAttributes(), "nave.revision") != revision
	})
	if len(roots) != 1 {
		t.Fatalf("%d traces begin with the commit, want 1: %v", len(roots), roots)
	}
	trace := slices.DeleteFunc(slices.Clone(spans), func(s *tracepb.Span) bool { return !bytes.Equal(s.GetTraceId(), roots[0].GetTraceId()) })
	want := []string{
		"fetch", "fetch > plan",
		"fetch > plan > apply spoke-1", "fetch > plan > apply spoke-2", "fetch > plan > apply spoke-3", "fetch > plan > render",
	}
	if diff := cmp.Diff(want, outlineTrace(trace)); diff != "" {
		t.Errorf("the trace (-want +got):\n%s", diff)
	}
	for _, span := range trace {
		key, want := "nave.sync", app.Key().String()
		switch span.GetName() {
		case "fetch":
			key, want = "nave.source", app.Source.Key().String()
		case "render":
			key, want = "nave.revision", revision
		}
		if spanAttribute(span.GetAttributes(), key) != want || span.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR {
			t.Errorf("want %s=%s and no error in: %v", key, want, span)
		}
	}
	return hex.EncodeToString(roots[0].GetTraceId())
}

func wantNoSecretInSpans(t *testing.T, spans []*tracepb.Span, value string) {
	t.Helper()
	failed := map[string]bool{}
	for _, span := range spans {
		if text := span.String(); strings.Contains(text, value) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value))) {
			t.Errorf("a Secret's value is in: %s", text)
		}
		if span.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR {
			failed[span.GetName()] = true
		}
	}
	if !failed["render"] || !failed["apply"] {
		t.Errorf("the spans that failed are %v, want a render and an apply", failed)
	}
}

func TestACollectorThatNeverAnswersHoldsUpNeitherDeliveryNorShutdown(t *testing.T) {
	harness.LocalOnly(t, "the controller inherits this process's environment")
	// Exports begin at once and hang for an hour, so whatever waits for one outlasts the test's patience.
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "10")
	t.Setenv("OTEL_BSP_EXPORT_TIMEOUT", "3600000")
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000")
	for _, protocol := range []string{"grpc", "http/protobuf"} {
		t.Run(protocol, func(t *testing.T) {
			var hanging atomic.Bool
			flags := serveOTLP(t, protocol, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				hanging.Store(true)
				<-t.Context().Done()
			}))
			f := harness.Exclusive(t)
			f.Controller.Restart(flags...)
			app, _ := readyOnOneSpoke(f, colour("red"))
			f.Eventually(func() error {
				if !hanging.Load() {
					return errors.New("no export has begun")
				}
				return nil
			})
			app.Push(colour("blue"))
			app.WaitReady()
			f.Controller.Stop()
		})
	}
}
