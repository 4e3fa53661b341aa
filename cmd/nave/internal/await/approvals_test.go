package await

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

func TestAStallFromBeforeAnApprovalFailsNoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sync, source := delivered()
		sync.Status.Conditions = trueConditions("Stalled")
		j := judge{goal: Goal{Revision: "bbbbbbb", Condition: "Ready"}}
		j.setSources(source)
		approve := func(name string) []v1alpha1.Intervention {
			return []v1alpha1.Intervention{{Spec: v1alpha1.InterventionSpec{
				Action: v1alpha1.ActionApprove, SyncRef: &v1alpha1.LocalRef{Name: name}, Now: true,
			}}}
		}
		want := func(when string, approved string, want Outcome) {
			t.Helper()
			j.approvals.set(approve(approved))
			if got := j.judgeSync(sync); got.Outcome != want {
				t.Errorf("%s: got %s, %q; want %s", when, got.Outcome, got, want)
			}
		}
		want("with another Sync's approval", "cart", Failed)
		want("just after the approval", "shop", Waiting)
		sync.Status.History = []v1alpha1.HistoryEntry{{Intervention: plan.DigestInHistory(approve("shop")[0])}}
		want("once the history has it", "shop", Failed)
		sync.Status.History = nil
		time.Sleep(approvalGrace)
		want("if the history never gets it", "shop", Failed)
	})
}
