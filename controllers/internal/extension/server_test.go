package extension

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	pb "github.com/nave-gitops/nave/api/extension/v1alpha1"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/vars"
)

// server is an extension on loopback, which answers as its fields say.
type server struct {
	pb.UnimplementedExtensionServiceServer
	url  string
	stop func()

	mu      sync.Mutex
	release *pb.AfterRenderResponse
	wave    *pb.BeforeWaveResponse
	// fault, if set, runs instead.
	fault    func(context.Context) error
	calls    int
	reviewed *pb.AfterRenderRequest
}

func serve(t *testing.T, opts ...grpc.ServerOption) *server {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	g := grpc.NewServer(opts...)
	s := &server{
		url: "http://" + listener.Addr().String(), stop: g.Stop,
		release: &pb.AfterRenderResponse{Verdict: pb.AfterRenderResponse_VERDICT_ALLOW},
		wave:    &pb.BeforeWaveResponse{Verdict: pb.BeforeWaveResponse_VERDICT_ALLOW},
	}
	pb.RegisterExtensionServiceServer(g, s)
	go func() { _ = g.Serve(listener) }() // It ends with Stop.
	t.Cleanup(g.Stop)
	return s
}

// with runs f under the server's lock.
func (s *server) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *server) called(ctx context.Context) error {
	var fault func(context.Context) error
	if s.with(func() { s.calls, fault = s.calls+1, s.fault }); fault == nil {
		return nil
	}
	return fault(ctx)
}

func (s *server) AfterRender(ctx context.Context, r *pb.AfterRenderRequest) (response *pb.AfterRenderResponse, _ error) {
	s.with(func() { s.reviewed, response = r, s.release })
	return response, s.called(ctx)
}

func (s *server) BeforeWave(ctx context.Context, _ *pb.BeforeWaveRequest) (response *pb.BeforeWaveResponse, _ error) {
	s.with(func() { response = s.wave })
	return response, s.called(ctx)
}

func (s *server) wantCalls(t *testing.T, want int) {
	t.Helper()
	var got int
	if s.with(func() { got = s.calls }); got != want {
		t.Fatalf("the server has had %d calls, want %d", got, want)
	}
}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// client is a Client with a clock that the test moves.
type client struct {
	*Client
	clock time.Time
}

func (s *server) options(policy Policy) Options {
	return Options{URL: s.url, Timeout: time.Minute, AfterRender: policy, BeforeWave: policy}
}

func connect(t *testing.T, opts Options) *client {
	t.Helper()
	inner, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = inner.Close() })
	c := &client{Client: inner, clock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	inner.now = func() time.Time { return c.clock }
	return c
}

var (
	shop  = &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop", UID: "sync"}}
	first = &v1alpha1.SyncRelease{ObjectMeta: metav1.ObjectMeta{Name: "shop-1", UID: "first"}}
)

// ask does what a round of the planner does at the wave prod.
func (c *client) ask(ctx context.Context) (_ plan.Answer, waived string) {
	if a, known := c.Answers(shop, first)["prod"]; known {
		return a, ""
	}
	waived = c.BeforeWave(ctx, shop, first, plan.Question{Wave: "prod"})
	return c.Answers(shop, first)["prod"], waived
}

// propose returns a release of the manifests for one cluster.
func propose(t *testing.T, manifests ...string) Proposal {
	t.Helper()
	read := func(string) (objects []*unstructured.Unstructured, _ error) {
		for _, manifest := range manifests {
			objects = append(objects, &unstructured.Unstructured{})
			if err := yaml.Unmarshal([]byte(manifest), &objects[len(objects)-1].Object); err != nil {
				t.Fatal(err)
			}
		}
		return objects, nil
	}
	cluster := &v1alpha1.SpokeCluster{ObjectMeta: metav1.ObjectMeta{Name: "eu-1"}}
	cluster.Spec.Vars = map[string]string{"token": "hunter2", "unused": "hunter2"}
	release := &v1alpha1.SyncReleaseSpec{SyncName: "shop", Number: 1}
	release.Template.Vars = map[string]string{"tag": "v1", "password": "hunter2"}
	in, err := plan.InputFor(release.Template, cluster)
	if err != nil {
		t.Fatal(err)
	}
	objects, _ := read("")
	uses, err := vars.Uses(objects)
	if err != nil {
		t.Fatal(err)
	}
	release.Renders = []v1alpha1.Render{{Input: in.Key, Path: in.Path, Bundle: "shop-a", Variables: uses}}
	return Proposal{Sync: shop, Release: release, Commit: plan.Commit{Revision: "a"}, Clusters: []*v1alpha1.SpokeCluster{cluster}, Read: read}
}
