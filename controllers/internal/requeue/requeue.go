// Package requeue brings a reconciler back at a time. The zero time is never.
package requeue

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nave-gitops/nave/api/due"
)

// At returns the result that brings a key back at the first of some times, or at once if that has passed.
func At(times ...time.Time) reconcile.Result {
	first := due.Earliest(times...)
	if first.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(time.Until(first), time.Millisecond)}
}
