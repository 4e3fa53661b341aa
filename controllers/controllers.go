// Package controllers runs Nave on a hub.
//
// Two halves meet only in API objects. Planning (GitSource, Sync) needs Git and
// never a spoke; delivery (SpokeCluster, SyncTarget) needs a spoke and knows no
// commits.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/commitstatus"
	"github.com/nave-gitops/nave/controllers/internal/extension"
	"github.com/nave-gitops/nave/controllers/internal/gitsource"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/internal/lease"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/planner"
	"github.com/nave-gitops/nave/controllers/internal/receiver"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/secretvalues"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/spokecluster"
	"github.com/nave-gitops/nave/controllers/internal/synctarget"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
	"github.com/nave-gitops/nave/source/remote"
	"github.com/nave-gitops/nave/source/render"
)

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// workersPerCluster is how many Syncs are delivered to one cluster at a time.
const workersPerCluster = 8

// Options configure Run. The flags of `nave run` describe them, and have the defaults.
type Options struct {
	Namespace, HubName, Shard, Version string

	LeaderElect                    bool
	LeaseDuration, ShutdownTimeout time.Duration

	MetricsAddress, ProbeAddress, PprofAddress string
	SecureMetrics                              bool
	MetricsCertDir                             string
	OTLPEndpoint, OTLPProtocol                 string

	// WebhookAddress is "0" or empty for none.
	WebhookAddress string
	WebhookBytes   int64

	Kubeconfigs   clusters.KubeconfigPolicy
	ProbeInterval time.Duration
	ClusterQPS    float32

	Fetch             git.Limits
	FetchTimeout      time.Duration
	Render            render.Limits
	TenantBundleBytes int64
	// RemoteHosts are those that a repository may name for bases, files, charts and submodules.
	RemoteHosts egress.Hosts

	// Extension counts only if it has a URL.
	Extension extension.Options
}

// ExtensionPolicy says what a hook does when its call fails.
type ExtensionPolicy = extension.Policy

// Run runs every controller against the hub, until ctx ends and the work under
// way has finished, the Lease is lost, or the hub is restored from a backup.
// A program may call it once, after render.RunIfChild.
func Run(ctx context.Context, hub *rest.Config, opts Options) error {
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(opts.ShutdownTimeout, abandon) })()

	if opts.OTLPEndpoint != "" {
		stop, err := tracing.Export(ctx, opts.OTLPEndpoint, opts.OTLPProtocol, opts.Version)
		if err != nil {
			return err
		}
		defer stop()
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r, err := newReplica(hub, opts, func(restored error) {
		stop(restored)
		abandon() // The work under way rests on objects that the hub no longer has.
	})
	if err != nil {
		return explain(err)
	}
	common := shared{
		bundles: bundles.NewStore(r), renders: renders.NewRunner(opts.Render, opts.Namespace),
		values: secretvalues.NewStore(r.GetCache(), r.GetAPIReader()),
	}
	if opts.Shard == "" {
		if err := setupPlanning(work, r, opts, common); err != nil {
			return explain(err)
		}
	}
	if err := setupDelivery(work, r, opts, common); err != nil {
		return explain(err)
	}
	if err := setupWebhooks(work, r, opts); err != nil {
		return explain(err)
	}
	if err := setupWatchdog(r, opts); err != nil {
		return err
	}
	err = r.Start(ctx)
	if cause := context.Cause(ctx); errors.Is(cause, lease.ErrRestored) {
		return cause
	}
	return err
}

// shared is what planning and delivery both use.
type shared struct {
	bundles *bundles.Store
	renders *renders.Runner
	values  *secretvalues.Store
}

func explain(err error) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("the hub lacks Nave's CRDs; install them with `nave install`: %w", err)
	}
	return err
}

func setupPlanning(ctx context.Context, mgr ctrl.Manager, opts Options, common shared) error {
	sources := gitsource.NewStore()
	if err := gitsource.Setup(ctx, mgr, gitsource.Options{
		Namespace: opts.Namespace, Store: sources, Limits: opts.Fetch, Timeout: opts.FetchTimeout, RemoteHosts: opts.RemoteHosts,
	}); err != nil {
		return err
	}
	if err := errors.Join(intervention.Setup(mgr), shard.SetupMonitor(mgr, opts.Namespace), mgr.Add(metrics.Fleet(mgr.GetCache()))); err != nil {
		return err
	}
	if err := commitstatus.Setup(ctx, mgr, commitstatus.Options{Namespace: opts.Namespace, HubName: opts.HubName}); err != nil {
		return err
	}
	var hooks *extension.Client
	if opts.Extension.URL != "" {
		var err error
		if hooks, err = extension.New(opts.Extension); err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = hooks.Close() }) // It fails only if it is closed already.
	}
	remotes := remote.NewFetcher(remote.Options{
		Hosts: opts.RemoteHosts, Limits: opts.Fetch, Timeout: opts.FetchTimeout,
	})
	allowed := func(ctx context.Context, namespace string) (egress.Policy, error) {
		return tenancy.EgressOf(ctx, mgr.GetClient(), opts.Namespace, namespace)
	}
	return planner.Setup(ctx, mgr, planner.Options{
		Namespace: opts.Namespace, HubName: opts.HubName, Sources: sources, Bundles: common.bundles, Extension: hooks,
		Renders: renders.NewCache(common.renders, remotes, mgr.GetAPIReader(), allowed), Values: common.values,
		TenantBundleBytes: opts.TenantBundleBytes,
	})
}

func setupWebhooks(ctx context.Context, mgr *replica, opts Options) error {
	if opts.WebhookAddress == "" || opts.WebhookAddress == "0" {
		return nil
	}
	hub, err := mgr.unguardedClient()
	if err != nil {
		return err
	}
	// Now, so that a replica never seems ready while it would refuse a connection.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", opts.WebhookAddress)
	if err != nil {
		return fmt.Errorf("--webhook-bind-address: %w", err)
	}
	context.AfterFunc(ctx, func() { listener.Close() }) // In case the manager never starts the receiver.
	return receiver.Setup(ctx, mgr, receiver.Options{Listener: listener, BodyBytes: opts.WebhookBytes, Hub: hub})
}

func setupDelivery(ctx context.Context, mgr *replica, opts Options, common shared) error {
	// Any hub's objects, so that a second hub sees whose they are before it writes.
	selector, err := labels.Parse(v1alpha1.HubLabel)
	if err != nil {
		return err
	}
	probed, wakes, reducer := &trigger.Trigger{}, &synctarget.Wakes{}, &apply.Reducer{}
	wakeCluster := func(cluster string) { wakes.ClusterChanged(ctx, mgr.GetCache(), cluster) }
	pool := clusters.NewPool(ctx, clusters.Options[apply.Live]{
		Selector: selector, Reduce: reducer.Reduce,
		ProbeInterval: opts.ProbeInterval, Workers: workersPerCluster, Scarce: synctarget.Workers / 2, QPS: opts.ClusterQPS,
		ObjectChanged:  wakes.ObjectChanged,
		StateChanged:   func(cluster string) { probed.Fire(types.NamespacedName{Name: cluster}) },
		SessionChanged: wakeCluster, APIsChanged: wakeCluster,
	})
	err = spokecluster.Setup(ctx, mgr, spokecluster.Options{
		Pool: pool, Policy: opts.Kubeconfigs, Shard: shard.Name(opts.Shard), Local: mgr.hub, Guard: mgr.election.Guard, Probed: probed,
	})
	if err != nil {
		return err
	}
	return synctarget.Setup(ctx, mgr, synctarget.Options{
		Namespace: opts.Namespace, HubName: opts.HubName, Shard: shard.Name(opts.Shard), Pool: pool, Reducer: reducer, Wakes: wakes,
		Bundles: common.bundles, Renders: common.renders, Values: common.values,
	})
}
