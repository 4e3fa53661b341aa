package fleet

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

// Verdict is a state and its cause.
type Verdict struct {
	State   reasons.State `json:"state"`
	Reason  string        `json:"reason,omitempty"`
	Message string        `json:"message,omitempty"`
	// Next says what a person can do about it.
	Next string `json:"next,omitempty"`
}

func verdictOf(reason, message string) Verdict {
	return Verdict{State: reasons.Of(reason).State, Reason: reason, Message: message}
}

// Cause joins the reason and the message.
func (v Verdict) Cause() string {
	switch {
	case v.Message == "":
		return v.Reason
	case v.Reason == "" || v.Reason == string(v.State) || v.State == reasons.Ready:
		return v.Message
	}
	return v.Reason + ": " + v.Message
}

// Judge sums up a status. One that describes an earlier generation is Pending,
// whatever its conditions say.
func Judge(generation int64, status v1alpha1.CommonStatus) Verdict {
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || status.ObservedGeneration < 1 {
		return Verdict{State: reasons.Pending, Message: "the controller has not reported on it yet"}
	}
	verdict := judgeConditions(ready, status.Conditions)
	if status.ObservedGeneration < generation {
		return Verdict{State: reasons.Pending, Message: fmt.Sprintf("the status is behind: it describes generation %d of %d, which was %s",
			status.ObservedGeneration, generation, verdict.State)}
	}
	return verdict
}

func judgeConditions(ready *metav1.Condition, conditions []metav1.Condition) Verdict {
	verdict := Verdict{State: reasons.Ready, Reason: ready.Reason, Message: ready.Message}
	if ready.Status != metav1.ConditionTrue {
		verdict.State = reasons.Of(ready.Reason).State
	}
	// Each of these conditions has the name of its state.
	for _, state := range []reasons.State{v1alpha1.ConditionStalled, v1alpha1.ConditionHeld, v1alpha1.ConditionDrifted} {
		c := meta.FindStatusCondition(conditions, string(state))
		if c != nil && c.Status == metav1.ConditionTrue && state.Compare(verdict.State) <= 0 {
			verdict = Verdict{State: state, Reason: c.Reason, Message: c.Message}
		}
	}
	// A hold and a rollback are Stalled too, which says less.
	if state := reasons.Of(verdict.Reason).State; state == reasons.Held || state == reasons.RolledBack {
		verdict.State = state
	}
	return verdict
}

// JudgeDelivery says how the content that a target has been given stands, whatever keeps newer content from it.
func JudgeDelivery(target *v1alpha1.SyncTarget) Verdict {
	if !Reported(target) {
		return Verdict{State: reasons.Pending}
	}
	delivered := plan.Delivered(target)
	if delivered.IsTrue() {
		return Verdict{State: reasons.Ready, Reason: delivered.Reason, Message: delivered.Message}
	}
	return verdictOf(delivered.Reason, delivered.Message)
}

// Final reports whether the object stays so until somebody changes something.
func (v Verdict) Final() bool { return v.State == reasons.Stalled || reasons.Of(v.Reason).Final }

// worsen replaces the verdict by a more urgent one.
func (v *Verdict) worsen(other Verdict) {
	if other.State.Compare(v.State) < 0 {
		*v = other
	}
}

// Short abbreviates a commit hash or a digest.
func Short(revision string) string {
	return v1alpha1.ShortRevision(revision)
}

// Some lists the first n names and counts the rest.
func Some(names []string, n int) string {
	if len(names) <= n {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:n], ", "), len(names)-n)
}
