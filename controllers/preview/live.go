package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/spokecluster"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const (
	spokeQPS = 100
	// reasonNotTried is the problem of a cluster that could not be asked.
	reasonNotTried = "NotTried"
)

// spoke is a cluster for dry runs. It has no watches.
type spoke struct {
	// Session is nil if err says why there is none.
	*clusters.Session[apply.Live]
	version string
	err     error
	close   func()
}

// spokes reaches clusters with the credentials that the controller uses.
type spokes struct {
	hub         client.Reader
	hubConfig   *rest.Config
	hubName     string
	kubeconfigs clusters.KubeconfigPolicy
}

func (all spokes) connect(ctx context.Context, cluster *v1alpha1.SpokeCluster) *spoke {
	probed := make(chan struct{}, 1)
	pool := clusters.NewPool(ctx, clusters.Options[apply.Live]{
		ProbeInterval: time.Minute, QPS: spokeQPS, SessionChanged: func(string) {},
		StateChanged: func(string) {
			select {
			case probed <- struct{}{}:
			default:
			}
		},
	})
	s := &spoke{close: func() { pool.Disconnect(cluster.Name) }}
	config, err := spokecluster.Config(ctx, all.hub, all.kubeconfigs, all.hubConfig, cluster.Spec)
	if err != nil {
		s.err = fmt.Errorf("reading its credentials: %w", err)
		return s
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return dryRunsOnly{next} })
	if s.err = pool.Connect(cluster.Name, "", config); s.err != nil {
		return s
	}
	select {
	case <-probed:
	case <-ctx.Done():
	}
	s.version = pool.State(cluster.Name).Version
	if s.Session = pool.Session(cluster.Name); s.Session == nil {
		s.err = cmp.Or(pool.State(cluster.Name).Err, ctx.Err(), clusters.ErrOffline)
	}
	return s
}

// Watch implements apply.Cluster.
func (*spoke) Watch(context.Context, schema.GroupVersionResource) (apply.Watch, error) {
	return nil, errors.ErrUnsupported
}

// Retain implements apply.Cluster.
func (*spoke) Retain([]schema.GroupVersionResource) {}

func (s *spoke) scopes(ctx context.Context) apply.Scopes {
	return func(gvk schema.GroupVersionKind) (namespaced, known bool) {
		if s.err != nil {
			return false, false
		}
		mapping, err := s.Mapping(ctx, gvk.GroupKind().WithVersion(""), time.Time{})
		return err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace, err == nil
	}
}

// dryRun corrects an outcome's forecast, or says why it cannot.
func (s *spoke) dryRun(ctx context.Context, o *outcome, owner apply.Owner, user string) {
	var applier *apply.Applier
	var forecast apply.Forecast
	err := s.err
	if err == nil {
		applier, err = apply.New(s, owner, user)
	}
	if err == nil {
		forecast, err = applier.DryRun(ctx, o.Prospect)
	}
	if errors.Is(err, apply.ErrNoInventory) {
		err = fmt.Errorf("%w; is --hub-name=%s the controller's?", err, owner.Hub)
	}
	if err != nil {
		o.failure = status.False(reasonNotTried, "no dry run was made: "+err.Error())
		return
	}
	o.conclude(forecast)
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
