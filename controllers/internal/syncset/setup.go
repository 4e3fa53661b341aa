package syncset

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

const (
	workers = 8
	// pace gathers the events of a set's many Syncs.
	pace = 100 * time.Millisecond
)

// Options configure the reconciler.
type Options struct {
	// Namespace is Nave's own.
	Namespace  string
	Sources    *sources.Store
	Expansions *Expansions
}

// Setup adds the reconciler to mgr.
func Setup(mgr trigger.Manager, opts Options) error {
	hub, api := mgr.GetClient(), mgr.GetAPIReader()
	events := publish.Recorder{EventRecorder: mgr.GetEventRecorder("nave")}
	r := &reconciler{
		Options: opts, hub: hub, events: events, writer: writer{hub: hub, api: api, events: events},
		sets:  publish.NewWriter(hub, func(s *v1alpha1.SyncSet) v1alpha1.SyncSetStatus { return s.Status }),
		pulls: &pullLister{hub: hub, api: api, namespace: opts.Namespace},
	}
	later := &trigger.Trigger{}
	wakeAll := func(ctx context.Context, namespace string) {
		for _, req := range trigger.Listed(ctx, mgr.GetCache(), &v1alpha1.SyncSetList{}, client.InNamespace(namespace)) {
			later.FireAfter(req.NamespacedName, pace)
		}
	}
	// Another's Sync concerns a set too, since it may have a name that the set wants.
	ofNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		if set := obj.GetLabels()[v1alpha1.SetLabel]; set != "" {
			later.FireAfter(types.NamespacedName{Namespace: obj.GetNamespace(), Name: set}, pace)
		}
		wakeAll(ctx, obj.GetNamespace())
		return nil
	})
	opts.Sources.OnChange(func(source sources.Key) {
		var all v1alpha1.SyncSetList
		// It fails only while the cache stops.
		_ = mgr.GetCache().List(context.Background(), &all, client.InNamespace(source.Namespace), client.UnsafeDisableDeepCopy)
		for i := range all.Items {
			if set := &all.Items[i]; set.Spec.SourceRef().Is(source.Ref) {
				later.Fire(client.ObjectKeyFromObject(set))
			}
		}
	})
	share := tenancy.NewShare(r, opts.Namespace, workers)
	return mgr.NewController("syncset", workers).
		For(&v1alpha1.SyncSet{}, builder.WithPredicates(trigger.Asked)).
		Watches(&v1alpha1.Sync{}, ofNamespace, builder.WithPredicates(memberChanged)).
		Watches(&v1alpha1.GitSource{}, ofNamespace, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(later).
		WatchesRawSource(share).
		Complete(share)
}

// memberChanged leaves out the status of a Sync, unless that is on its way out.
var memberChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.Sync), e.ObjectNew.(*v1alpha1.Sync)
	return before.Generation != after.Generation || before.Leaves() || after.Leaves() || !maps.Equal(before.Labels, after.Labels) ||
		before.Annotations[v1alpha1.SpecAnnotation] != after.Annotations[v1alpha1.SpecAnnotation] ||
		before.Annotations[v1alpha1.PruneAnnotation] != after.Annotations[v1alpha1.PruneAnnotation]
}}
