// Package gitsource polls repositories, and keeps the last commit of each in memory.
package gitsource

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
)

// +kubebuilder:rbac:groups=nave.dev,resources=gitsources,verbs=get;list;watch
// +kubebuilder:rbac:groups=nave.dev,resources=gitsources/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

const (
	// Workers mostly wait for the network; the Fetcher limits the downloads.
	workers           = 32
	previousRevisions = 10
	secretIndex       = "secret"
)

// Options configure the reconciler.
type Options struct {
	// Namespace is Nave's own.
	Namespace string
	Store     *Store
	Limits    git.Limits
	Timeout   time.Duration
	// RemoteHosts are those that a submodule may be on, besides its source's own.
	RemoteHosts egress.Hosts
}

type reconciler struct {
	Options
	sources *publish.Writer[v1alpha1.GitSource, *v1alpha1.GitSource, v1alpha1.GitSourceStatus]
	hub     client.Reader
	secrets client.Reader
	events  publish.Recorder
	// Tenants have download slots of their own, so they cannot take those of Nave's namespace.
	own, tenants *git.Fetcher
}

// Setup adds the reconciler to mgr.
func Setup(ctx context.Context, mgr ctrl.Manager, opts Options) error {
	r := &reconciler{
		Options: opts,
		sources: publish.NewWriter(mgr.GetClient(), func(s *v1alpha1.GitSource) v1alpha1.GitSourceStatus { return s.Status }),
		hub:     mgr.GetClient(),
		secrets: mgr.GetAPIReader(),
		events:  publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")},
		own:     git.NewFetcher(opts.Limits),
		tenants: git.NewFetcher(opts.Limits),
	}
	err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.GitSource{}, secretIndex, func(obj client.Object) []string {
		return secretNames(obj.(*v1alpha1.GitSource))
	})
	if err != nil {
		return err
	}
	users := func(ctx context.Context, secret client.Object) []ctrl.Request {
		return trigger.Listed(ctx, mgr.GetCache(), &v1alpha1.GitSourceList{}, client.InNamespace(secret.GetNamespace()), client.MatchingFields{secretIndex: secret.GetName()})
	}
	ofTenant := func(ctx context.Context, tenant client.Object) []ctrl.Request {
		return trigger.Listed(ctx, mgr.GetCache(), &v1alpha1.GitSourceList{}, client.InNamespace(tenant.GetName()))
	}
	share := tenancy.NewShare(r, opts.Namespace, workers)
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.GitSource{}, builder.WithPredicates(trigger.Asked)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(users)).
		Watches(&v1alpha1.Tenant{}, handler.EnqueueRequestsFromMapFunc(ofTenant), builder.WithPredicates(trigger.Asked)).
		WatchesRawSource(&opts.Store.trigger).
		WatchesRawSource(share).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: trigger.Backoff()}).
		Complete(share)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	source, err := r.sources.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if source == nil {
		r.Store.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	allowed, err := tenancy.EgressOf(ctx, r.hub, r.Namespace, source.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	if last := r.Store.Get(req.NamespacedName); !last.Attempted.IsZero() && allowed.Narrows(last.allowed) {
		// The commit in memory may have come from a host that is no longer allowed.
		r.Store.forget(req.NamespacedName)
	}
	state := r.poll(ctx, source)
	state.allowed = allowed
	if ctx.Err() != nil {
		return ctrl.Result{}, ctx.Err()
	}
	count(source, state.Ready)
	r.Store.put(req.NamespacedName, state)

	before := source.DeepCopy()
	describe(source, state)
	if err := r.sources.Write(ctx, before, source); err != nil {
		return ctrl.Result{}, err
	}
	if source.Status.Revision != before.Status.Revision {
		r.events.Normal(source, "NewRevision", state.Ready.Message)
	} else {
		r.events.Ready(ctx, source, before.Status.CommonStatus, source.Status.CommonStatus)
	}
	return ctrl.Result{RequeueAfter: nextPoll(source, state)}, nil
}

func describe(source *v1alpha1.GitSource, state State) {
	s := &source.Status
	s.ObservedGeneration, s.LastHandledReconcileAt = source.Generation, trigger.Requested(source)
	s.Expiry = state.expiry
	status.SetReady(&s.CommonStatus, state.Ready, state.Ready.Reason == v1alpha1.ReasonInvalidSpec)
	if state.Snapshot == nil || state.Snapshot.Commit().Hash == s.Revision {
		return
	}
	if s.Revision != "" {
		s.PreviousRevisions = slices.Insert(s.PreviousRevisions, 0, s.Revision)
	}
	s.Revision = state.Snapshot.Commit().Hash
	s.PreviousRevisions = slices.DeleteFunc(s.PreviousRevisions, func(r string) bool { return r == s.Revision })
	s.PreviousRevisions = s.PreviousRevisions[:min(len(s.PreviousRevisions), previousRevisions)]
}
