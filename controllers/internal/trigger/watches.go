package trigger

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Asked passes the updates that change a spec or the reconcile annotation, and
// those that stand for a deletion and a creation that the watch missed.
var Asked = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || e.ObjectOld.GetUID() != e.ObjectNew.GetUID() ||
		Requested(e.ObjectOld) != Requested(e.ObjectNew)
}}

// Requested returns the value of an object's reconcile annotation.
func Requested(obj client.Object) string {
	return obj.GetAnnotations()[v1alpha1.ReconcileAnnotation]
}

// Listed returns a request for each object that a list of the cache holds.
func Listed(
	ctx context.Context, cache client.Reader, list client.ObjectList, opts ...client.ListOption,
) []reconcile.Request {
	var requests []reconcile.Request
	err := cache.List(ctx, list, append(opts, client.UnsafeDisableDeepCopy)...)
	if err == nil {
		err = meta.EachListItem(list, func(obj runtime.Object) error {
			requests = append(requests, reconcile.Request{
				NamespacedName: client.ObjectKeyFromObject(obj.(client.Object)),
			})
			return nil
		})
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list the objects that an event concerns")
	}
	return requests
}
