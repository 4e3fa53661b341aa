package controllers

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"sigs.k8s.io/controller-runtime/pkg/builder"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/lease"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/outage"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// stopTimeout is the time to stop once the work has finished or been abandoned.
const stopTimeout = 5 * time.Second

var kinds = runtime.NewSchemeBuilder(corev1.AddToScheme, coordinationv1.AddToScheme, authenticationv1.AddToScheme, v1alpha1.AddToScheme)

// replica is the manager of this process. Its clients write only while it leads.
type replica struct {
	ctrl.Manager
	// hub is not guarded. For an agent, it is the spoke.
	hub      *rest.Config
	lease    *lease.Client
	election election
	outages  outage.Monitor
	queues   trigger.Queues
}

type election interface {
	metrics.Election
	Guard(http.RoundTripper) http.RoundTripper
}

// unopposed is the election of a replica that works whether or not it has the Lease.
type unopposed struct{}

func (unopposed) Held() bool                                     { return true }
func (unopposed) Transitions() int                               { return 0 }
func (unopposed) Guard(next http.RoundTripper) http.RoundTripper { return next }

// newReplica calls onRestored if the hub goes back in time.
func newReplica(hub *rest.Config, opts Options, role role, onRestored func(error)) (_ *replica, err error) {
	r := &replica{hub: rest.CopyConfig(hub)}
	r.hub.QPS, r.hub.UserAgent = -1, "nave" // The hub's priority and fairness paces us.
	options := ctrl.Options{
		Scheme:                  runtime.NewScheme(),
		Cache:                   role.cache,
		HealthProbeBindAddress:  opts.ProbeAddress,
		PprofBindAddress:        opts.PprofAddress,
		GracefulShutdownTimeout: new(opts.ShutdownTimeout + stopTimeout),
		// A standby fills its caches and queues, and so takes over without a list.
		Controller: config.Controller{EnableWarmup: new(true)},
	}
	options.Cache.NewInformer = r.outages.NewInformer
	if err := kinds.AddToScheme(options.Scheme); err != nil {
		return nil, err
	}
	if options.Metrics, err = r.metricsOptions(opts); err != nil {
		return nil, err
	}
	observed := rest.CopyConfig(r.hub)
	observed.Wrap(r.outages.Observe)
	r.lease, err = lease.NewClient(observed, opts.Namespace, role.lease, opts.LeaseDuration, onRestored)
	if err != nil {
		return nil, err
	}
	r.election = r.elect(&options, opts, role.lease)
	metrics.Describe(opts.Version, opts.Shard, r.election)

	guarded := rest.CopyConfig(observed)
	guarded.Wrap(metrics.CountHubResponses)
	guarded.Wrap(r.election.Guard)
	if r.Manager, err = ctrl.NewManager(guarded, options); err != nil {
		return nil, err
	}
	return r, errors.Join(r.AddHealthzCheck("ping", healthz.Ping), r.AddReadyzCheck("cache", r.synced))
}

// NewController implements [trigger.Manager].
func (r *replica) NewController(name string, workers int) *builder.Builder {
	return ctrl.NewControllerManagedBy(r).Named(name).WithOptions(r.queues.Options(name, workers, r.Backoff()))
}

// Backoff implements [trigger.Manager].
func (r *replica) Backoff() workqueue.TypedRateLimiter[reconcile.Request] {
	return trigger.NewBackoff(r.outages.DownWithin)
}

// unguardedClient writes even on a standby, and has no cache.
func (r *replica) unguardedClient() (client.Client, error) {
	counted := rest.CopyConfig(r.hub)
	counted.Wrap(metrics.CountHubResponses)
	return client.New(counted, client.Options{Scheme: r.GetScheme(), Mapper: r.GetRESTMapper()})
}

func (r *replica) synced(request *http.Request) error {
	if !r.GetCache().WaitForCacheSync(request.Context()) {
		return errors.New("the cache has not synced")
	}
	return nil
}

// elect sets up the election. A shard always works under its Lease; without an
// election it takes that at once, as its last holder.
func (r *replica) elect(options *ctrl.Options, opts Options, leaseName string) election {
	identity := lease.Unelected
	if opts.LeaderElect {
		host, _ := os.Hostname() // It only helps a person to find the leader.
		identity = host + "_" + string(uuid.NewUUID())
	} else if opts.Shard == "" {
		return unopposed{}
	}
	lock := lease.New(r.lease, identity)
	options.LeaderElection = true
	options.LeaderElectionID = leaseName
	options.LeaderElectionReleaseOnCancel = true
	options.LeaderElectionResourceLockInterface = lock
	options.LeaseDuration = &opts.LeaseDuration
	options.RenewDeadline = new(lock.RenewDeadline())
	options.RetryPeriod = new(lease.RetryPeriod)
	return lock
}

func (r *replica) metricsOptions(opts Options) (metricsserver.Options, error) {
	options := metricsserver.Options{
		BindAddress: opts.MetricsAddress, SecureServing: opts.SecureMetrics, CertDir: opts.MetricsCertDir,
	}
	if dir := opts.MetricsCertDir; dir != "" {
		// The server would make a certificate of its own, and say nothing.
		if _, err := tls.LoadX509KeyPair(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey)); err != nil {
			return options, fmt.Errorf("--metrics-cert-dir: %w", err)
		}
	}
	if opts.SecureMetrics {
		// Reviews are POSTs, which a standby has to make too.
		options.FilterProvider = func(*rest.Config, *http.Client) (metricsserver.Filter, error) {
			unguarded, err := rest.HTTPClientFor(r.hub)
			if err != nil {
				return nil, err
			}
			return filters.WithAuthenticationAndAuthorization(r.hub, unguarded)
		}
	}
	return options, nil
}

func cacheOptions(opts Options) cache.Options {
	byObject := map[client.Object]cache.ByObject{
		&corev1.Secret{}:        {Transform: keepIdentity},
		&coordinationv1.Lease{}: {Namespaces: map[string]cache.Config{opts.Namespace: {}}},
		&v1alpha1.Inquiry{}:     {Namespaces: map[string]cache.Config{opts.Namespace: {}}},
		&corev1.ConfigMap{}: {
			Namespaces: map[string]cache.Config{opts.Namespace: {}},
			Field:      fields.OneTermEqualSelector(metav1.ObjectNameField, v1alpha1.IdentityConfigMap),
		},
	}
	if opts.Shard != "" {
		byObject[&v1alpha1.SyncTarget{}] = cache.ByObject{
			Label: labels.SelectorFromSet(labels.Set{v1alpha1.ShardLabel: opts.Shard}),
		}
	}
	return cache.Options{DefaultTransform: cache.TransformStripManagedFields(), ByObject: byObject}
}

// keepIdentity strips a Secret's metadata, as kubectl copies its data into an annotation.
func keepIdentity(obj any) (any, error) {
	if secret, ok := obj.(*metav1.PartialObjectMetadata); ok {
		secret.ObjectMeta = metav1.ObjectMeta{
			Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID, ResourceVersion: secret.ResourceVersion,
		}
	}
	return obj, nil
}
