package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
	"github.com/nave-gitops/nave/controllers/deliver/inspect"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/sops"
)

const spokeQPS = 100

// connection is a cluster that this process dials. It has no watches.
type connection struct {
	*clusters.Session[apply.Live]
	name    string
	pool    *clusters.Pool[apply.Live]
	renders *renders.Runner
}

// Dial returns a Cluster, which lasts no longer than ctx.
func Dial(ctx context.Context, name string, config *rest.Config, runner *renders.Runner) (Cluster, error) {
	probed, done := context.WithCancel(ctx)
	defer done()
	pool := clusters.NewPool(ctx, clusters.Options[apply.Live]{
		ProbeInterval: time.Minute, QPS: spokeQPS, SessionChanged: func(string) {}, StateChanged: func(string) { done() },
	})
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return dryRunsOnly{next} })
	if err := pool.Connect(name, "", config); err != nil {
		return nil, err
	}
	<-probed.Done()
	c := &connection{Session: pool.Session(name), name: name, pool: pool, renders: runner}
	if c.Session == nil {
		defer c.Close()
		return nil, cmp.Or(pool.State(name).Err, ctx.Err(), clusters.ErrOffline)
	}
	return c, nil
}

func (c *connection) Close() { c.pool.Disconnect(c.name) }

// Watch implements apply.Cluster.
func (*connection) Watch(context.Context, schema.GroupVersionResource) (apply.Watch, error) {
	return nil, errors.ErrUnsupported
}

// Retain implements apply.Cluster.
func (*connection) Retain([]schema.GroupVersionResource) {}

func (c *connection) Ask(ctx context.Context, q Question) (Answer, error) {
	switch {
	case q.Scopes:
		return c.scopes(ctx)
	case q.Render != nil:
		return c.render(ctx, *q.Render)
	case q.DryRun != nil:
		return c.dryRun(ctx, *q.DryRun)
	case q.Inspect != nil:
		return c.inspect(ctx, *q.Inspect)
	}
	return Answer{}, errors.New("the cluster's agent or controller is too old for the question; upgrade it")
}

func (c *connection) scopes(ctx context.Context) (Answer, error) {
	kinds, err := c.DeletableKinds(ctx, time.Time{})
	namespaced := map[string]bool{}
	for _, kind := range kinds {
		namespaced[kind.GroupVersionKind.GroupKind().String()] = kind.Scope.Name() == meta.RESTScopeNameNamespace
	}
	return Answer{Namespaced: namespaced}, err
}

func (c *connection) dryRun(ctx context.Context, q DryRun) (Answer, error) {
	applier, err := apply.New(c, q.Owner, q.User)
	if err != nil {
		return Answer{}, err
	}
	forecast, err := applier.DryRun(ctx, q.Prospect)
	if errors.Is(err, apply.ErrNoInventory) {
		err = fmt.Errorf("%w; is --hub-name=%s the controller's?", err, q.Owner.Hub)
	}
	return Answer{Forecast: forecast}, err
}

// actingFor returns what works on the cluster as a Sync.
func (c *connection) actingFor(s Subject) (*apply.Applier, *charts.Installer, error) {
	applier, err := apply.New(c, s.Owner, s.User)
	if err != nil {
		return nil, nil, err
	}
	installer, err := charts.NewInstaller(c, applier, s.Owner, s.User)
	return applier, installer, err
}

func (c *connection) inspect(ctx context.Context, q Inspect) (Answer, error) {
	applier, installer, err := c.actingFor(q.Subject)
	if err != nil {
		return Answer{}, err
	}
	inspector, err := inspect.New(c, applier, installer, q.User)
	if err != nil {
		return Answer{}, err
	}
	inspected, err := inspector.Answer(ctx, q.Question)
	return Answer{Inspected: inspected}, err
}

// render has no secret values, and must not show those that the cluster keeps.
func (c *connection) render(ctx context.Context, q Render) (Answer, error) {
	if q.Stored.Recipe == nil {
		return Answer{}, errors.New("there is nothing to render")
	}
	_, installer, err := c.actingFor(q.Subject)
	if err != nil {
		return Answer{}, err
	}
	installer.Portable = true
	order := apply.Order{Spec: q.Spec, Hub: apply.Hub{Any: true}}
	kept, err := installer.Kept(ctx, order)
	if err != nil || kept != nil && (len(kept.Confidential) > 0 || kept.Unmarked) {
		return Answer{}, err
	}
	rendered, err := installer.Render(ctx, c.request(q, order))
	if failed, ok := errors.AsType[*charts.FailedError](err); ok {
		return Answer{}, &FailureError{failed.Reason, err.Error()}
	} else if err != nil || rendered.Unmarked {
		return Answer{}, err
	}
	return Answer{Wanted: rendered.Set, Kept: cmp.Or(kept, &charts.Rendered{}).Set}, nil
}

func (c *connection) request(q Render, order apply.Order) charts.Request {
	sync := types.NamespacedName{Namespace: q.Owner.Namespace, Name: q.Owner.Sync}
	of := renders.Replay{Sync: sync, Bundle: q.Spec.Content.Bundle, Cluster: c.name, Recipe: q.Stored.Recipe}
	return charts.Request{
		Order: order, Source: charts.NewSource(q.Stored, q.Spec.Content.Vars), KubeVersion: c.pool.State(c.name).Version,
		Secrets: func(context.Context) (answers.Secrets, string, error) { return answers.Secrets{}, "", nil },
		Decrypt: func(_ context.Context, objects []*unstructured.Unstructured) error {
			for _, obj := range objects {
				sops.Mask(obj)
			}
			return nil
		},
		Replay: func(ctx context.Context, given answers.Cluster, lookup render.Lookup) (render.Result, error) {
			return c.renders.Replay(ctx, of, given, lookup)
		},
	}
}

// dryRunsOnly is the last line of defence: the credentials may write anything.
type dryRunsOnly struct{ next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (d dryRunsOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	// A deletion with a body takes its options from there.
	dry := r.URL.Query().Get("dryRun") == metav1.DryRunAll &&
		(r.Method != http.MethodDelete || r.Body == nil || r.Body == http.NoBody)
	if r.Method != http.MethodGet && !dry {
		return nil, errors.New("a preview makes no write but a dry run")
	}
	return d.next.RoundTrip(r)
}
