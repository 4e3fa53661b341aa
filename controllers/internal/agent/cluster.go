package agent

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/passes"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// cluster is the one that the agent runs in.
type cluster struct {
	pool    *clusters.Pool[apply.Live]
	config  *rest.Config
	version string
	// news is signalled when the heartbeat may have changed.
	news chan struct{}

	mu   sync.Mutex
	name string
	// probe is the hub's last request for one, which came at asked, and probed the last that one has followed.
	probe, probed string
	asked         time.Time
}

func newCluster(ctx context.Context, opts Options, wakes *passes.Wakes, reducer *apply.Reducer, wakeAll func()) *cluster {
	c := &cluster{config: opts.Cluster, version: opts.Version, news: make(chan struct{}, 1)}
	wake := func(string) { wakeAll() }
	c.pool = clusters.NewPool(ctx, wakes.PoolOptions(clusters.Options[apply.Live]{
		ProbeInterval: opts.ProbeInterval, QPS: opts.QPS, SessionChanged: wake, APIsChanged: wake,
		StateChanged: func(string) {
			signal(c.news)
			wakeAll() // A chart may ask for the version.
		},
	}, reducer))
	return c
}

// connect knows the cluster by the name that the hub has for it.
func (c *cluster) connect(name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if name == c.name {
		return nil
	}
	c.pool.Disconnect(c.name)
	metrics.ForgetCluster(c.name)
	config := rest.CopyConfig(c.config)
	config.Wrap(metrics.AddCluster(name).CountResponses)
	if err := c.pool.Connect(name, "", config); err != nil {
		return err
	}
	c.name = name
	return nil
}

// request has the cluster probed, unless that has been asked with the same token.
func (c *cluster) request(probe string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if probe != c.probe {
		c.probe, c.asked = probe, time.Now()
		c.pool.Probe(c.name)
	}
}

// heartbeat reports false until the first probe has ended.
func (c *cluster) heartbeat() (_ agentproto.Heartbeat, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.pool.State(c.name)
	if !state.Probed.Before(c.asked) {
		c.probed = c.probe
	}
	beat := agentproto.Heartbeat{Version: c.version, ClusterID: state.ID, KubernetesVersion: state.Version, Probed: c.probed}
	if state.Err != nil {
		beat.Problem = status.Text("cannot use its API server: " + state.Err.Error())
	}
	return beat, !state.Probed.IsZero()
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
