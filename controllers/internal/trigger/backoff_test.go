package trigger

import (
	"context"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestRetriesSlowDownAndSpreadOut(t *testing.T) {
	backoff, late := NewBackoff(func(time.Duration) bool { return false }), map[time.Duration]bool{}
	if first := backoff.When(reconcile.Request{}); first > 100*time.Millisecond {
		t.Errorf("the first retry comes after %s", first)
	}
	for i := range 30 {
		if pause := backoff.When(reconcile.Request{}); i >= 10 {
			if late[pause] = true; pause < 25*time.Second || pause > 30*time.Second {
				t.Errorf("retry %d comes after %s", i, pause)
			}
		}
	}
	if len(late) < 10 {
		t.Errorf("twenty late retries have only the pauses %v", late)
	}
}

func TestAnOutageOfTheHubDoesNotSlowRetriesDown(t *testing.T) {
	down := true
	backoff := NewBackoff(func(time.Duration) bool { return down })
	for i := range 30 {
		if pause := backoff.When(reconcile.Request{}); pause < 2*time.Second || pause > 3*time.Second {
			t.Errorf("retry %d comes after %s", i, pause)
		}
	}
	down = false
	if pause := backoff.When(reconcile.Request{}); pause > 100*time.Millisecond {
		t.Errorf("the first retry after the outage comes after %s", pause)
	}
}

func TestAReconciliationOutlastsItsControllerButNotTheWork(t *testing.T) {
	work, abandon := context.WithCancel(t.Context())
	controller, stop := context.WithCancel(t.Context())
	calls := 0
	finishing := Finishing(work, reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
		calls++
		stop()
		err := ctx.Err()
		abandon()
		<-ctx.Done()
		return reconcile.Result{}, err
	}))
	for range 2 {
		if _, err := finishing(controller, reconcile.Request{}); err != nil {
			t.Error(err)
		}
	}
	if calls != 1 {
		t.Errorf("%d reconciliations began, want none after the stop", calls)
	}
}
