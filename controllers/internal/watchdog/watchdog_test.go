package watchdog

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// key is how long its reconciliation takes.
type key = time.Duration

// startController runs a real controller, since the watchdog depends on the names of its metrics.
// Each key is reconciled once, or over and over if again is set.
func startController(t *testing.T, again bool, keys ...time.Duration) {
	t.Helper()
	c, err := controller.NewTypedUnmanaged("sync", controller.TypedOptions[time.Duration]{
		SkipNameValidation: new(true), MaxConcurrentReconciles: 2,
		Reconciler: reconcile.TypedFunc[key](func(ctx context.Context, takes key) (reconcile.Result, error) {
			select {
			case <-ctx.Done():
			case <-time.After(takes):
			}
			if again {
				return reconcile.Result{RequeueAfter: time.Millisecond}, nil
			}
			return reconcile.Result{}, nil
		}),
	})
	if err != nil {
		t.Fatal(err)
	}
	err = c.Watch(source.TypedFunc[key](func(_ context.Context, queue workqueue.TypedRateLimitingInterface[key]) error {
		for _, key := range keys {
			queue.Add(key)
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		if err := c.Start(t.Context()); err != nil {
			t.Error(err)
		}
	}()
}

func TestOnlyAReconcilerThatFinishesNothingIsStuck(t *testing.T) {
	const hangs = 10*time.Minute + time.Second
	for name, c := range map[string]struct {
		keys  []time.Duration
		again bool
		want  []string
	}{
		"idle":                   {keys: []time.Duration{time.Second}},
		"always busy":            {keys: []time.Duration{4 * time.Minute}, again: true},
		"one slow key of two":    {keys: []time.Duration{hangs, 10 * time.Second}, again: true},
		"stuck, and then let go": {keys: []time.Duration{hangs}, want: []string{"sync at 6m0s", " at 11m0s"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				startController(t, c.again, c.keys...)
				var got []string
				began := time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
				defer cancel()
				err := Watchdog{
					Metrics: metrics.Registry,
					Limit:   func(string) time.Duration { return 5 * time.Minute },
					Report: func(s Stuck) error {
						got = append(got, s.Reconciler+" at "+time.Since(began).String())
						return nil
					},
				}.Start(ctx)
				if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
					t.Error(err, diff)
				}
			})
		})
	}
}
