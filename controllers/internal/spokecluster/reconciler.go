// Package spokecluster connects to registered clusters, and reports what their probes find.
package spokecluster

import (
	"context"
	"crypto/x509"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/mailbox"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// +kubebuilder:rbac:groups=nave.dev,resources=spokeclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=nave.dev,resources=spokeclusters/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

const (
	// Workers mostly wait for a Secret, or for a token.
	workers = 32
	// reporters is how many statuses are written at a time. With more, the news of an
	// outage would take a busy hub from the orders for the clusters that still answer.
	reporters   = 4
	secretIndex = "secret"
	// duplicateRetry is how often a refused registration checks on the first.
	duplicateRetry = 5 * time.Second
)

// Options configure the reconciler.
type Options struct {
	Pool   *clusters.Pool[apply.Live]
	Policy clusters.KubeconfigPolicy
	Shard  shard.Name
	// Local reaches the hub, and Guard wraps the transport to every cluster.
	Local *rest.Config
	Guard transport.WrapperFunc
	// Endpoint returns what reaches a cluster with spec.endpoint.
	Endpoint func(v1alpha1.Endpoint) (*rest.Config, error)
	// Agents hears from none unless there is a Gateway.
	Agents  *mailbox.Set
	Gateway bool
	// Probed is fired with a cluster's name when its probe or its agent has news.
	Probed *trigger.Trigger
}

type reconciler struct {
	Options
	spokes   *publish.Writer[v1alpha1.SpokeCluster, *v1alpha1.SpokeCluster, v1alpha1.SpokeClusterStatus]
	writers  limiter.Limiter[limiter.All]
	secrets  client.Reader
	events   publish.Recorder
	hub      client.Client
	registry *registry
	requests trigger.Requests
}

// Setup adds the reconciler to mgr.
func Setup(ctx context.Context, mgr trigger.Manager, opts Options) error {
	registry, err := newRegistry(ctx, mgr)
	if err != nil {
		return err
	}
	statusOf := func(c *v1alpha1.SpokeCluster) v1alpha1.SpokeClusterStatus { return c.Status }
	r := &reconciler{
		Options:  opts,
		spokes:   publish.NewWriter(mgr.GetClient(), statusOf),
		writers:  limiter.Limiter[limiter.All]{Total: reporters},
		secrets:  mgr.GetAPIReader(),
		events:   publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")},
		hub:      mgr.GetClient(),
		registry: registry,
	}
	err = mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.SpokeCluster{}, secretIndex, func(obj client.Object) []string {
		switch spec := obj.(*v1alpha1.SpokeCluster).Spec; {
		case spec.KubeconfigRef == nil:
			return nil
		case spec.TokenRotation == nil:
			return []string{kubeconfigSecret(spec).String()}
		default:
			return []string{kubeconfigSecret(spec).String(), tokenSecret(spec).String()}
		}
	})
	if err != nil {
		return err
	}
	users := func(ctx context.Context, secret client.Object) []ctrl.Request {
		using := client.MatchingFields{secretIndex: client.ObjectKeyFromObject(secret).String()}
		return trigger.Listed(ctx, mgr.GetCache(), &v1alpha1.SpokeClusterList{}, using)
	}
	changed := predicate.Or[client.Object](trigger.Asked, shard.Changed, annotated)
	return mgr.NewController("spokecluster", workers).
		For(&v1alpha1.SpokeCluster{}, builder.WithPredicates(changed)).
		Watches(&v1alpha1.SpokeCluster{}, handler.EnqueueRequestsFromMapFunc(registry.duplicates),
			builder.WithPredicates(idChanged)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(users)).
		WatchesRawSource(opts.Probed).
		Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	spoke, err := r.spokes.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if spoke == nil || shard.Of(spoke) != r.Shard {
		r.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	before := spoke.DeepCopy()
	creds, ready, recheck, err := r.reach(ctx, spoke)
	if err != nil || ready == (status.Verdict{}) {
		return ctrl.Result{}, err // The probe enqueues this key when it ends.
	}
	spoke.Status.ObservedGeneration, spoke.Status.LastHandledReconcileAt = spoke.Generation, trigger.Requested(spoke)
	next, renewal := r.rotate(ctx, spoke, creds, ready)
	spoke.Status.Expiry = creds.expiry()
	status.SetReady(&spoke.Status.CommonStatus, withExpiry(ready, spoke.Status.Expiry),
		reasons.Of(ready.Reason).Severity != reasons.OutOfReach)
	setHeld(&spoke.Status.CommonStatus, ready)
	// A cluster is saved before it is reported Ready, but a failure to save it delays no report.
	if err := errors.Join(r.saveKnown(ctx, spoke), r.report(ctx, before, spoke)); err != nil {
		return ctrl.Result{}, err
	}
	if ready.Reason == v1alpha1.ReasonDuplicateCluster {
		next = duplicateRetry
	} else if !recheck.IsZero() {
		next = time.Until(recheck)
	}
	return ctrl.Result{RequeueAfter: next}, renewal
}

// reach returns the Ready condition, or the zero Verdict while news is awaited. Only a cluster that is dialled has credentials.
func (r *reconciler) reach(ctx context.Context, spoke *v1alpha1.SpokeCluster) (_ *credentials, _ status.Verdict, recheck time.Time, _ error) {
	if spoke.Spec.Agent != nil {
		ready, recheck, err := r.observeAgent(ctx, spoke)
		return nil, ready, recheck, err
	}
	r.Agents.Close(spoke.Name)
	spoke.Status.Agent = nil
	creds, ready, err := r.connect(ctx, spoke)
	if creds != nil {
		ready, err = r.check(ctx, spoke, creds.address())
	}
	return creds, ready, recheck, err
}

func (r *reconciler) forget(key types.NamespacedName) {
	r.Agents.Close(key.Name)
	r.Pool.Disconnect(key.Name)
	r.registry.forget(key.Name)
	r.requests.Forget(key)
	metrics.ForgetCluster(key.Name)
}

func (r *reconciler) report(ctx context.Context, before, spoke *v1alpha1.SpokeCluster) error {
	release, err := r.writers.Acquire(ctx, limiter.All{})
	if err != nil {
		return err
	}
	defer release()
	if err := r.spokes.Write(ctx, before, spoke); err != nil {
		return err
	}
	r.announce(ctx, before, spoke)
	return nil
}

func (r *reconciler) announce(ctx context.Context, before, spoke *v1alpha1.SpokeCluster) {
	r.events.Ready(ctx, spoke, before.Status.CommonStatus, spoke.Status.CommonStatus)
	if was, is := before.Known().ID, spoke.Status.ID; was != "" && is != "" && was != is {
		r.events.Warning(spoke, "ClusterReplaced",
			"this is another cluster than before; it is filled anew, and nothing of the old one is pruned")
	}
	renewed := status.Get(spoke.Status.CommonStatus, v1alpha1.ConditionTokenRenewed)
	if renewed.IsFalse() && !status.Get(before.Status.CommonStatus, v1alpha1.ConditionTokenRenewed).IsFalse() {
		r.events.Warning(spoke, renewed.Reason, renewed.Message)
	}
}

// check notes a connected cluster's identity. It returns the Ready condition, or
// the zero Verdict while a probe is awaited.
func (r *reconciler) check(ctx context.Context, spoke *v1alpha1.SpokeCluster, address string) (status.Verdict, error) {
	state := r.Pool.State(spoke.Name)
	if request := trigger.Requested(spoke); request != spoke.Status.LastHandledReconcileAt {
		if since, _ := r.requests.Since(client.ObjectKeyFromObject(spoke), request); state.Probed.Before(since) {
			r.Pool.Probe(spoke.Name)
			return status.Verdict{}, nil
		}
	}
	if ready := probed(state, spoke.Spec.Route()); !ready.IsTrue() {
		return ready, nil
	}
	return r.accept(ctx, spoke, v1alpha1.KnownCluster{ID: state.ID, Server: address}, state.Version)
}

// accept notes the identity of a cluster that answers, if the SpokeCluster may stand for it.
func (r *reconciler) accept(ctx context.Context, spoke *v1alpha1.SpokeCluster, found v1alpha1.KnownCluster, version string) (status.Verdict, error) {
	if !accepts(spoke, found) {
		// Delivery goes only to a cluster whose ID is in the status, and that stays.
		return clusterChanged(spoke, found), nil
	}
	holder, err := r.registry.claim(ctx, spoke, found.ID)
	if err != nil {
		return status.Verdict{}, err
	}
	if holder != spoke.Name {
		spoke.Status.ID, spoke.Status.Server = "", ""
		return status.False(v1alpha1.ReasonDuplicateCluster, "this cluster is already registered as "+holder), nil
	}
	spoke.Status.ID, spoke.Status.Server = found.ID, found.Server
	spoke.Status.KubernetesVersion = status.Text(version)
	return answers, nil
}

var answers = status.True(v1alpha1.ReasonSucceeded, "the cluster answers")

func probed(state clusters.State, via v1alpha1.Route) status.Verdict {
	_, noToken := errors.AsType[clusters.TokenError](state.Err)
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](state.Err)
	switch refused := apierrors.IsUnauthorized(state.Err) || apierrors.IsForbidden(state.Err); {
	case state.Probed.IsZero():
		return status.Verdict{}
	case noToken:
		return status.False(v1alpha1.ReasonIdentityFailed, state.Err.Error())
	case refused && via == v1alpha1.ViaEndpoint:
		return status.False(v1alpha1.ReasonIdentityFailed, "the cluster refuses the controller's identity: "+state.Err.Error())
	case refused:
		return status.False(v1alpha1.ReasonAuthFailed, "the cluster refuses the credentials: "+state.Err.Error())
	case untrusted && via == v1alpha1.ViaEndpoint:
		return status.False(v1alpha1.ReasonUnreachable, state.Err.Error()+"; put that authority in spec.endpoint.caData")
	case state.Err != nil:
		return status.False(v1alpha1.ReasonUnreachable, state.Err.Error())
	}
	return answers
}
