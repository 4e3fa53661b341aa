package notifier

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	crevent "sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

// +kubebuilder:rbac:groups=nave.dev,resources=notifiers,verbs=get;list;watch
// +kubebuilder:rbac:groups=nave.dev,resources=notifiers/status,verbs=patch

// Workers mostly wait for a receiver.
const workers = 32

// Options configure the reconciler.
type Options struct {
	// Namespace is Nave's own.
	Namespace, HubName, ConsoleURL string
}

// Setup adds the reconciler to mgr. A message that is under way is recorded for as long as ctx lasts.
func Setup(ctx context.Context, mgr trigger.Manager, opts Options) error {
	r := &reconciler{
		Options: opts, cache: mgr.GetClient(), api: mgr.GetAPIReader(),
		notifiers: publish.NewWriter(mgr.GetClient(), func(n *v1alpha1.Notifier) v1alpha1.NotifierStatus { return n.Status }),
		events:    publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")},
		pacer:     pacer{free: map[string]time.Time{}}, memories: map[types.NamespacedName]*memory{},
	}
	share := tenancy.NewShare(r, opts.Namespace, workers)
	return mgr.NewController("notifier", workers).
		For(&v1alpha1.Notifier{}, builder.WithPredicates(predicate.Or[client.Object](trigger.Asked, predicate.AnnotationChangedPredicate{}))).
		Watches(&v1alpha1.Sync{}, handler.EnqueueRequestsFromMapFunc(r.notifiersOfSync), builder.WithPredicates(historyChanged)).
		Watches(&v1alpha1.Tenant{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, tenant client.Object) []ctrl.Request {
			return r.notifiersIn(ctx, tenant.GetName())
		})).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) []ctrl.Request {
			return r.notifiersIn(ctx, secret.GetNamespace())
		})).
		WatchesRawSource(share).
		Complete(trigger.Finishing(ctx, share))
}

var historyChanged = predicate.Funcs{UpdateFunc: func(e crevent.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.Sync).Status.History, e.ObjectNew.(*v1alpha1.Sync).Status.History
	return len(before) != len(after) || len(after) > 0 && !equality.Semantic.DeepEqual(before[len(before)-1], after[len(after)-1])
}}

func (r *reconciler) notifiersIn(ctx context.Context, namespace string) []ctrl.Request {
	return trigger.Listed(ctx, r.cache, &v1alpha1.NotifierList{}, client.InNamespace(namespace))
}

func (r *reconciler) notifiersOfSync(ctx context.Context, sync client.Object) (all []ctrl.Request) {
	for _, namespace := range slices.Compact([]string{sync.GetNamespace(), r.Namespace}) {
		all = append(all, r.notifiersIn(ctx, namespace)...)
	}
	return all
}
