package apply

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/nave-gitops/nave/apply/internal/health"
)

func TestAnUnchangedStatusCountsAgainThirtySecondsAfterAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ready := func(generation int64) Live {
			return Live{uid: "one", health: health.Verdict{State: health.Healthy}, undated: health.Undated{Digest: "ready", Generation: generation}}
		}
		it, lapse := &item{threeWay: threeWay{live: ready(2)}}, time.Now().Add(30*time.Second)
		it.noteChange(ready(1))
		reportAt := func(when time.Time) (r Report) {
			time.Sleep(time.Until(when)) // The clock is fake.
			r.addHealth(it)
			return r
		}

		// No event tells of the lapse, so the report has to ask for a pass.
		if r := reportAt(lapse.Add(-time.Millisecond)); len(r.Progressing) != 1 || !r.Next.Equal(lapse) {
			t.Errorf("just before the lapse, %v is in progress and the next pass is at %s, want one object and %s", r.Progressing, r.Next, lapse)
		}
		if r := reportAt(lapse); len(r.Progressing)+len(r.Failed) > 0 || !r.Next.IsZero() {
			t.Errorf("at the lapse, the report is %+v", r)
		}
	})
}
