// Package requeue combines the times at which a reconciler must come back. The zero time is never.
package requeue

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Earliest returns the first of some times.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// At returns the result that brings a key back at the first of some times, or at once if that has passed.
func At(times ...time.Time) reconcile.Result {
	first := Earliest(times...)
	if first.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(time.Until(first), time.Millisecond)}
}
