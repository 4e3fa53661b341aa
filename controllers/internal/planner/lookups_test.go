package planner

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/controllers/plan"
)

func TestAnotherSyncsRenderWakesOnlyARoundThatWentOnWithoutIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var wakes atomic.Int32
		l, broken := newLookups(t.Context(), func(types.NamespacedName) { wakes.Add(1) }), errors.New("broken")
		round := func(takes time.Duration, err error) (plan.Result, bool) {
			return l.begin(types.NamespacedName{}).render(renderKey{}, func(context.Context) plan.Result {
				time.Sleep(takes) // On synctest's clock, as is all waiting here.
				return plan.Result{Err: err}
			})
		}
		want := func(n int32, when string) {
			t.Helper()
			time.Sleep(time.Hour)
			if got := wakes.Load(); got != n {
				t.Errorf("%s, the Sync has been woken %d times, want %d", when, got, n)
			}
		}
		if _, known := round(time.Minute, broken); known {
			t.Error("the round has waited for a slow render")
		}
		want(1, "after a slow render")
		if result, known := round(0, nil); !known || !errors.Is(result.Err, broken) {
			t.Errorf("the next round got %+v", result)
		}
		want(1, "after its result was taken")
		if result, known := round(time.Minute, nil); !known || !errors.Is(result.Err, broken) {
			t.Errorf("during another try, the round got %+v", result)
		}
		want(2, "after another slow render")
		round(0, nil)
		want(2, "after that was taken")
		if result, known := round(time.Millisecond, nil); !known || result.Err != nil {
			t.Errorf("a quick render gave %+v", result)
		}
		want(2, "after a quick render")
	})
}
