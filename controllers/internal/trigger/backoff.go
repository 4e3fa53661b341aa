package trigger

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// outageRetry is the pause between retries while the hub is down.
	outageRetry = 2 * time.Second
	// outageWindow is the time in which a failed request to the hub is taken for the cause of a failure.
	outageWindow = time.Second
)

// A Manager is that of a replica, which knows whether its API server is down.
type Manager interface {
	manager.Manager
	// NewController begins a controller with a name in lower case, a Backoff and one of the replica's [Queues].
	NewController(name string, workers int) *builder.Builder
	// Backoff returns a new [NewBackoff], for one controller.
	Backoff() workqueue.TypedRateLimiter[reconcile.Request]
}

// NewBackoff paces the retries of a key whose reconciliation fails. The default
// grows to a quarter of an hour, long after the cause may have been mended.
func NewBackoff(hubDownWithin func(time.Duration) bool) workqueue.TypedRateLimiter[reconcile.Request] {
	const first, longest = 50 * time.Millisecond, 25 * time.Second
	return backoff{workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](first, longest), hubDownWithin}
}

type backoff struct {
	workqueue.TypedRateLimiter[reconcile.Request]
	hubDownWithin func(time.Duration) bool
}

// When adds jitter, so that the keys that one outage failed do not all come back at once.
func (b backoff) When(req reconcile.Request) time.Duration {
	if b.hubDownWithin(outageWindow) {
		// The key is not at fault, and a long pause would go on after the hub is back.
		return wait.Jitter(outageRetry, 0.5)
	}
	return wait.Jitter(b.TypedRateLimiter.When(req), 0.2)
}

// Finishing lets a reconciliation that is under way when its controller stops
// go on until work ends.
func Finishing(work context.Context, next reconcile.Reconciler) reconcile.Func {
	return func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if ctx.Err() != nil {
			return reconcile.Result{}, nil // The next leader begins with every key.
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(work, cancel)()
		return next.Reconcile(ctx, req)
	}
}
