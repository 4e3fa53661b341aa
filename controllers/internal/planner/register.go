package planner

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// register gives a Sync the finalizer and the format annotation, and reports whether it lacked either.
func register(sync *v1alpha1.Sync) (changed bool) {
	if sync.DeletionTimestamp != nil {
		return false
	}
	isNew := controllerutil.AddFinalizer(sync, v1alpha1.Finalizer)
	if sync.Annotations[v1alpha1.FormatAnnotation] != "" {
		return isNew
	}
	// In format 1 the API server wrote this default into every Sync, where nobody had chosen it.
	if limit := sync.Spec.Unselect.MaxClusters; !isNew && limit != nil && *limit == 1 {
		sync.Spec.Unselect.MaxClusters = new(int32(0))
	}
	metav1.SetMetaDataAnnotation(&sync.ObjectMeta, v1alpha1.FormatAnnotation, v1alpha1.SyncFormat)
	return true
}

// marksChanged passes a change of the annotations that say how a Sync is deleted,
// and that say which other Sync has given it which spec.
var marksChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	marks := []string{
		v1alpha1.PruneAnnotation, v1alpha1.DeleteHooksAnnotation, v1alpha1.OwnerAnnotation, v1alpha1.SpecAnnotation,
		v1alpha1.UnlistedAnnotation,
	}
	return slices.ContainsFunc(marks, func(key string) bool {
		return e.ObjectOld.GetAnnotations()[key] != e.ObjectNew.GetAnnotations()[key]
	})
}}

// patchSync stores a change to a Sync's metadata or spec, if there is one.
func patchSync(
	ctx context.Context, hub client.Writer, sync *v1alpha1.Sync, change func(*v1alpha1.Sync) (changed bool),
) error {
	before := sync.DeepCopy()
	if !change(sync) {
		return nil
	}
	return stale(hub.Patch(ctx, sync, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
