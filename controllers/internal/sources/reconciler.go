// Package sources polls GitSources and OCISources, and keeps the last artifact of each in this process.
package sources

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
	"github.com/nave-gitops/nave/source/remote"
)

// +kubebuilder:rbac:groups=nave.dev,resources=gitsources;ocisources,verbs=get;list;watch
// +kubebuilder:rbac:groups=nave.dev,resources=gitsources/status;ocisources/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

const (
	// Workers mostly wait for the network; the Fetchers limit the downloads.
	workers           = 32
	previousRevisions = 10
	secretIndex       = "secret"
)

// Options configure the reconcilers.
type Options struct {
	// Namespace is Nave's own.
	Namespace string
	Store     *Store
	Limits    git.Limits
	Timeout   time.Duration
	// RemoteHosts are those that a submodule may be on, besides its source's own.
	RemoteHosts egress.Hosts
}

// pointer is a pointer to a kind of source.
type pointer[T any] interface {
	*T
	v1alpha1.Source
}

type reconciler[T any, S pointer[T]] struct {
	poller[S]
	// namespace is Nave's own.
	namespace string
	sources   *publish.Writer[T, S, v1alpha1.SourceStatus]
	hub       client.Reader
	events    publish.Recorder
}

// Setup adds a reconciler for each kind to mgr.
func Setup(ctx context.Context, mgr trigger.Manager, opts Options) error {
	hub, api, registries := mgr.GetClient(), mgr.GetAPIReader(), remote.Options{Limits: opts.Limits}
	return errors.Join(
		setup[v1alpha1.GitSource](ctx, mgr, opts, &v1alpha1.GitSourceList{},
			&gitKind{Options: opts, hub: hub, api: api, own: git.NewFetcher(opts.Limits), tenants: git.NewFetcher(opts.Limits)}),
		setup[v1alpha1.OCISource](ctx, mgr, opts, &v1alpha1.OCISourceList{},
			&ociKind{namespace: opts.Namespace, hub: hub, api: api, own: remote.NewFetcher(registries), tenants: remote.NewFetcher(registries)}),
	)
}

func setup[T any, S pointer[T]](ctx context.Context, mgr trigger.Manager, opts Options, list client.ObjectList, k kind[S]) error {
	r := &reconciler[T, S]{
		poller: poller[S]{k, opts.Store, opts.Timeout}, namespace: opts.Namespace, hub: mgr.GetClient(),
		sources: publish.NewWriter(mgr.GetClient(), func(s S) v1alpha1.SourceStatus { return *s.View().Status }),
		events:  publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")},
	}
	err := mgr.GetFieldIndexer().IndexField(ctx, S(new(T)), secretIndex, func(obj client.Object) (names []string) {
		for _, ref := range obj.(S).SecretRefs() {
			if ref != nil {
				names = append(names, ref.Name)
			}
		}
		return names
	})
	if err != nil {
		return err
	}
	listed := func(ctx context.Context, opts ...client.ListOption) []ctrl.Request {
		return trigger.Listed(ctx, mgr.GetCache(), list.DeepCopyObject().(client.ObjectList), opts...)
	}
	users := func(ctx context.Context, secret client.Object) []ctrl.Request {
		return listed(ctx, client.InNamespace(secret.GetNamespace()), client.MatchingFields{secretIndex: secret.GetName()})
	}
	ofTenant := func(ctx context.Context, tenant client.Object) []ctrl.Request {
		return listed(ctx, client.InNamespace(tenant.GetName()))
	}
	share := tenancy.NewShare(r, opts.Namespace, workers)
	return mgr.NewController(strings.ToLower(string(r.sourceKind())), workers).
		For(S(new(T)), builder.WithPredicates(trigger.Asked)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(users)).
		Watches(&v1alpha1.Tenant{}, handler.EnqueueRequestsFromMapFunc(ofTenant), builder.WithPredicates(trigger.Asked)).
		WatchesRawSource(opts.Store.triggers[r.sourceKind()]).
		WatchesRawSource(share).
		Complete(share)
}

func (*reconciler[T, S]) sourceKind() v1alpha1.SourceKind { return S(new(T)).View().Ref.Kind }

func (r *reconciler[T, S]) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	key := KeyOf(req.Namespace, v1alpha1.SourceRef{Kind: r.sourceKind(), Name: req.Name})
	source, err := r.sources.Get(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if source == nil {
		r.store.forget(key)
		return ctrl.Result{}, nil
	}
	allowed, err := tenancy.EgressOf(ctx, r.hub, r.namespace, req.Namespace)
	if err != nil {
		return ctrl.Result{}, err
	}
	if last := r.store.Get(key); !last.Attempted.IsZero() && allowed.Narrows(last.allowed) {
		// The artifact in memory may have come from a host that is no longer allowed.
		r.store.forget(key)
	}
	state, next := r.poll(ctx, source)
	state.allowed = allowed
	if ctx.Err() != nil {
		return ctrl.Result{}, ctx.Err()
	}
	r.store.put(key, state)
	return ctrl.Result{RequeueAfter: next}, r.report(ctx, source, state)
}

func (r *reconciler[T, S]) report(ctx context.Context, source S, state State) error {
	before := source.DeepCopyObject().(S)
	was, is := before.View().Status, source.View().Status
	count(was, state.Ready)
	is.ObservedGeneration, is.LastHandledReconcileAt = source.GetGeneration(), trigger.Requested(source)
	describe(is, state)
	if err := r.sources.Write(ctx, before, source); err != nil {
		return err
	}
	if is.Revision != was.Revision {
		r.events.Normal(source, "NewRevision", state.Ready.Message)
	} else {
		r.events.Ready(ctx, source, was.CommonStatus, is.CommonStatus)
	}
	return nil
}

func describe(s *v1alpha1.SourceStatus, state State) {
	s.Expiry = state.expiry
	status.SetReady(&s.CommonStatus, state.Ready, state.Ready.Reason == v1alpha1.ReasonInvalidSpec)
	if state.Artifact == nil || state.Artifact.Revision() == s.Revision {
		return
	}
	if s.Revision != "" {
		s.PreviousRevisions = slices.Insert(s.PreviousRevisions, 0, s.Revision)
	}
	s.Revision = state.Artifact.Revision()
	s.PreviousRevisions = slices.DeleteFunc(s.PreviousRevisions, func(r string) bool { return r == s.Revision })
	s.PreviousRevisions = s.PreviousRevisions[:min(len(s.PreviousRevisions), previousRevisions)]
}

// count blames the URL for a source that has never been fetched.
func count(was *v1alpha1.SourceStatus, ready status.Verdict) {
	switch {
	case ready.Reason == v1alpha1.ReasonSuspended:
	case ready.IsTrue():
		metrics.Fetch.Count(metrics.Success)
	case ready.Reason == v1alpha1.ReasonFetchFailed && was.Revision != "":
		metrics.Fetch.Count(metrics.Failure)
	default:
		metrics.Fetch.Count(metrics.Rejected)
	}
}
