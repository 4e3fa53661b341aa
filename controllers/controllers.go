// Package controllers runs Nave on a hub.
//
// Two halves meet only in API objects. Planning (sources, SyncSet, Sync) needs Git and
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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/clusters/identity"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/clusterimport"
	"github.com/nave-gitops/nave/controllers/internal/commitstatus"
	"github.com/nave-gitops/nave/controllers/internal/extension"
	"github.com/nave-gitops/nave/controllers/internal/inquiry"
	"github.com/nave-gitops/nave/controllers/internal/inspection"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/internal/lease"
	"github.com/nave-gitops/nave/controllers/internal/mailbox"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/notifier"
	"github.com/nave-gitops/nave/controllers/internal/passes"
	"github.com/nave-gitops/nave/controllers/internal/planner"
	"github.com/nave-gitops/nave/controllers/internal/receiver"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/secretvalues"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/spokecluster"
	"github.com/nave-gitops/nave/controllers/internal/syncset"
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

// +kubebuilder:rbac:groups="",resources=serviceaccounts/token,verbs=create,resourceNames=nave,namespace=nave-system
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create

// account is the controller's ServiceAccount.
const account = "nave"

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
	Gateway        GatewayOptions
	// ConsoleURL is where the links in messages lead, if anywhere.
	ConsoleURL string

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
	return explain(run(ctx, hub, opts, role{shard.Name(opts.Shard).Lease(), cacheOptions(opts), setupHub}))
}

// A role is what a replica does.
type role struct {
	lease string
	cache cache.Options
	// setup adds the work, which lasts as long as its context.
	setup func(context.Context, *replica, Options) error
}

// run gives the work that is under way when ctx ends some time to finish.
func run(ctx context.Context, config *rest.Config, opts Options, role role) error {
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
	r, err := newReplica(config, opts, role, func(restored error) {
		stop(restored)
		abandon() // The work under way rests on objects that the hub no longer has.
	})
	if err != nil {
		return err
	}
	if err := role.setup(work, r, opts); err != nil {
		return err
	}
	err = r.Start(ctx)
	if cause := context.Cause(ctx); errors.Is(cause, lease.ErrRestored) {
		return cause
	}
	return err
}

func setupHub(ctx context.Context, r *replica, opts Options) error {
	if !opts.LeaderElect && opts.Shard == "" {
		if err := r.Add(lease.NewHeartbeat(r.lease)); err != nil {
			return err
		}
	}
	common := &shared{
		bundles: bundles.NewStore(r), renders: renders.NewRunner(opts.Render, opts.Namespace),
		values: secretvalues.NewStore(r.GetCache(), r.GetAPIReader()),
	}
	if opts.Shard == "" {
		common.renders.KeepWarm()
		if err := setupPlanning(ctx, r, opts, common); err != nil {
			return err
		}
	}
	agents, err := setupDelivery(ctx, r, opts, common)
	if err != nil {
		return err
	}
	return errors.Join(setupGateway(ctx, r, opts, agents, common.bundles), setupWebhooks(ctx, r, opts), setupWatchdog(r, opts))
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

func setupPlanning(ctx context.Context, mgr *replica, opts Options, common *shared) error {
	store, expansions := sources.NewStore(), syncset.NewExpansions()
	if err := sources.Setup(ctx, mgr, sources.Options{
		Namespace: opts.Namespace, Store: store, Limits: opts.Fetch, Timeout: opts.FetchTimeout, RemoteHosts: opts.RemoteHosts,
	}); err != nil {
		return err
	}
	if err := errors.Join(
		syncset.Setup(mgr, syncset.Options{Namespace: opts.Namespace, Sources: store, Expansions: expansions}),
		intervention.Setup(mgr), clusterimport.Setup(mgr), shard.SetupMonitor(mgr, opts.Namespace), mgr.Add(metrics.Fleet(mgr.GetCache())),
	); err != nil {
		return err
	}
	if err := errors.Join(
		commitstatus.Setup(ctx, mgr, commitstatus.Options{Namespace: opts.Namespace, HubName: opts.HubName}),
		notifier.Setup(ctx, mgr, notifier.Options{Namespace: opts.Namespace, HubName: opts.HubName, ConsoleURL: opts.ConsoleURL}),
	); err != nil {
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
		Namespace: opts.Namespace, HubName: opts.HubName, Sources: store, Expansions: expansions, Bundles: common.bundles, Extension: hooks,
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

// setupDelivery returns the mailboxes that a gateway serves.
func setupDelivery(ctx context.Context, mgr *replica, opts Options, common *shared) (*mailbox.Set, error) {
	probed, wakes, reducer := &trigger.Trigger{}, &passes.Wakes{}, &apply.Reducer{}
	targetsOn := func(cluster string) (targets []types.NamespacedName) {
		for _, req := range synctarget.On(ctx, mgr.GetCache(), cluster) {
			targets = append(targets, req.NamespacedName)
		}
		return targets
	}
	wakeCluster := func(cluster string) {
		for _, target := range targetsOn(cluster) {
			wakes.Fire(target)
		}
	}
	stateChanged := func(cluster string) { probed.Fire(types.NamespacedName{Name: cluster}) }
	pool := clusters.NewPool(ctx, wakes.PoolOptions(clusters.Options[apply.Live]{
		ProbeInterval: opts.ProbeInterval, QPS: opts.ClusterQPS, StateChanged: stateChanged, SessionChanged: wakeCluster, APIsChanged: wakeCluster,
	}, reducer))
	agents := mailbox.NewSet(mailbox.Options{Targets: targetsOn, Reported: wakes.Fire, PresenceChanged: stateChanged})
	self := identity.Hub{Client: mgr.GetClient(), Account: types.NamespacedName{Namespace: opts.Namespace, Name: account}}
	endpoint := func(e v1alpha1.Endpoint) (*rest.Config, error) { return identity.Config(e, self) }
	name := shard.Name(opts.Shard)
	reach := inquiry.Reach{Agents: agents, Renders: common.renders, Config: func(ctx context.Context, spec v1alpha1.SpokeClusterSpec) (*rest.Config, error) {
		if spec.Endpoint != nil {
			return endpoint(*spec.Endpoint)
		}
		return spokecluster.Config(ctx, mgr.GetAPIReader(), opts.Kubeconfigs, mgr.hub, spec)
	}}
	return agents, errors.Join(
		spokecluster.Setup(ctx, mgr, spokecluster.Options{
			Pool: pool, Policy: opts.Kubeconfigs, Shard: name, Local: mgr.hub, Guard: mgr.election.Guard, Probed: probed,
			Endpoint: endpoint, Agents: agents, Gateway: opts.Gateway.Enabled(),
		}),
		synctarget.Setup(ctx, mgr, synctarget.Options{
			Namespace: opts.Namespace, HubName: opts.HubName, Shard: name, Passes: passes.NewRunner(pool, reducer, wakes, common.renders),
			Wakes: wakes, Agents: agents, Bundles: common.bundles, Values: common.values,
		}),
		inquiry.Setup(mgr, inquiry.Options{Shard: name, Reach: reach}),
		inspection.Setup(mgr, inspection.Options{Namespace: opts.Namespace, HubName: opts.HubName, Shard: name, Reach: reach, Bundles: common.bundles}),
	)
}
