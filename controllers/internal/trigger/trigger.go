// Package trigger lets code outside a controller enqueue its keys.
package trigger

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Trigger is a source for one controller. The zero Trigger is ready for use.
type Trigger struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[reconcile.Request]]
}

// Start implements source.Source.
func (t *Trigger) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	t.queue.Store(&queue)
	return nil
}

// Fire enqueues key, and never blocks. Before the controller has started it
// does nothing, since a controller starts by reconciling every object.
func (t *Trigger) Fire(key types.NamespacedName) { t.FireAfter(key, 0) }

// FireAfter is Fire after a delay, unless the key is due sooner.
func (t *Trigger) FireAfter(key types.NamespacedName, delay time.Duration) {
	if queue := t.queue.Load(); queue != nil {
		(*queue).AddAfter(reconcile.Request{NamespacedName: key}, delay)
	}
}
