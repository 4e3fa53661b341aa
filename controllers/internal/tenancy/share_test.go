package tenancy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nave-gitops/nave/controllers/internal/trigger"
)

func TestTenantsLeaveWorkersForOthersAndAllGetTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, keys = 16, 30
		var mu sync.Mutex
		started, finish := map[string]int{}, make(chan struct{})
		share := NewShare(reconcile.Func(func(_ context.Context, req reconcile.Request) (reconcile.Result, error) {
			mu.Lock()
			started[req.Namespace]++
			mu.Unlock()
			<-finish
			return reconcile.Result{}, nil
		}), "own", workers)
		queue := workqueue.NewTypedRateLimitingQueue(trigger.NewBackoff(func(time.Duration) bool { return false }))
		defer queue.ShutDown()
		if err := share.Start(t.Context(), queue); err != nil {
			t.Fatal(err)
		}
		for range workers {
			go func() {
				for req, over := queue.Get(); !over; req, over = queue.Get() {
					_, _ = share.Reconcile(t.Context(), req) // The reconciler above cannot fail.
					queue.Done(req)
				}
			}()
		}

		namespaces := []string{"a", "b", "c", "d", "e", "f", "g", "own"}
		for _, namespace := range namespaces {
			for i := range keys {
				share.Fire(types.NamespacedName{Namespace: namespace, Name: fmt.Sprint(i)})
			}
			synctest.Wait()
			if namespace == "g" {
				// Another event for a key that waits must not get it a second slot.
				share.Fire(types.NamespacedName{Namespace: namespace, Name: "0"})
				synctest.Wait()
			}
		}
		if want := map[string]int{"a": 2, "b": 2, "c": 2, "d": 2, "e": 2, "f": 2, "own": 4}; !maps.Equal(started, want) {
			t.Errorf("the workers went to %v, want %v", started, want)
		}

		close(finish)
		synctest.Wait()
		if slices.ContainsFunc(namespaces, func(namespace string) bool { return started[namespace] != keys }) {
			t.Errorf("the keys that ran are %v, want %d of each", started, keys)
		}
	})
}
