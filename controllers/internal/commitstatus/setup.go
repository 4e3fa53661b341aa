package commitstatus

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// +kubebuilder:rbac:groups=nave.dev,resources=syncs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=nave.dev,resources=gitsources,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

const (
	// Few, as providers count concurrent requests against their limits.
	workers     = 8
	secretIndex = "commitStatusSecret"
	sourceIndex = "commitStatusSource"
)

// Options configure the reconciler.
type Options struct {
	// Namespace is Nave's own.
	Namespace, HubName string
}

// Setup adds the reconciler to mgr.
func Setup(ctx context.Context, mgr trigger.Manager, opts Options) error {
	events := publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")}
	r := newReconciler(opts, mgr.GetClient(), mgr.GetAPIReader(), events)
	err := errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.GitSource{}, secretIndex, func(obj client.Object) []string {
			return secretsOf(obj.(*v1alpha1.GitSource))
		}),
		mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Sync{}, sourceIndex, func(obj client.Object) []string {
			return []string{obj.(*v1alpha1.Sync).Spec.SourceRef.Key()}
		}),
	)
	if err != nil {
		return err
	}
	metrics.ExpectCommitStatuses(v1alpha1.ProviderGitHub, v1alpha1.ProviderGitLab, v1alpha1.ProviderGitea)
	share := tenancy.NewShare(r, opts.Namespace, workers)
	return mgr.NewController("commitstatus", workers).
		For(&v1alpha1.Sync{}).
		Watches(&v1alpha1.GitSource{}, handler.EnqueueRequestsFromMapFunc(r.syncsOfSource)).
		Watches(&v1alpha1.Tenant{}, handler.EnqueueRequestsFromMapFunc(r.syncsOfTenant)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.syncsOfSecret)).
		WatchesRawSource(share).
		Complete(share)
}

func (r *reconciler) syncsOfSource(ctx context.Context, source client.Object) []ctrl.Request {
	if source.(*v1alpha1.GitSource).Spec.CommitStatus == nil {
		return nil
	}
	return r.syncsNaming(ctx, client.ObjectKeyFromObject(source))
}

func (r *reconciler) syncsOfSecret(ctx context.Context, secret client.Object) (syncs []ctrl.Request) {
	using := client.MatchingFields{secretIndex: secret.GetName()}
	sources := trigger.Listed(ctx, r.hub, &v1alpha1.GitSourceList{}, client.InNamespace(secret.GetNamespace()), using)
	for _, source := range sources {
		syncs = append(syncs, r.syncsNaming(ctx, source.NamespacedName)...)
	}
	return syncs
}

func (r *reconciler) syncsOfTenant(ctx context.Context, tenant client.Object) []ctrl.Request {
	return trigger.Listed(ctx, r.hub, &v1alpha1.SyncList{}, client.InNamespace(tenant.GetName()))
}

func (r *reconciler) syncsNaming(ctx context.Context, source types.NamespacedName) []ctrl.Request {
	naming := client.MatchingFields{sourceIndex: source.Name}
	return trigger.Listed(ctx, r.hub, &v1alpha1.SyncList{}, client.InNamespace(source.Namespace), naming)
}
