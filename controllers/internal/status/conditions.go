// Package status builds conditions and their messages, in the same way for every kind. It makes no request.
package status

import (
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// maxText keeps a message within the 1,024 bytes that an Event's note may have.
const maxText = 1000

// Verdict is a condition without its type and stamps. Its message must hold no
// clock or attempt count, since each difference costs a write.
type Verdict struct {
	Status          metav1.ConditionStatus
	Reason, Message string
}

// True returns a Verdict that holds.
func True(reason, message string) Verdict { return Verdict{metav1.ConditionTrue, reason, message} }

// False returns a Verdict that does not hold.
func False(reason, message string) Verdict { return Verdict{metav1.ConditionFalse, reason, message} }

// Unknown returns a Verdict that cannot be given.
func Unknown(reason, message string) Verdict {
	return Verdict{metav1.ConditionUnknown, reason, message}
}

// IsTrue reports whether v holds.
func (v Verdict) IsTrue() bool { return v.Status == metav1.ConditionTrue }

// IsFalse reports whether v is known not to hold.
func (v Verdict) IsFalse() bool { return v.Status == metav1.ConditionFalse }

// Get returns a condition's Verdict, or the zero Verdict.
func Get(s v1alpha1.CommonStatus, conditionType string) Verdict {
	c := meta.FindStatusCondition(s.Conditions, conditionType)
	if c == nil {
		return Verdict{}
	}
	return Verdict{c.Status, c.Reason, c.Message}
}

// Set sets a condition, for the generation that s has observed.
func Set(s *v1alpha1.CommonStatus, conditionType string, v Verdict) {
	meta.SetStatusCondition(&s.Conditions, metav1.Condition{
		Type: conditionType, Status: v.Status, Reason: v.Reason, Message: Text(v.Message), ObservedGeneration: s.ObservedGeneration,
	})
}

// SetReady sets Ready, and with it the two conditions that kstatus reads, which
// exist only while they are true.
func SetReady(s *v1alpha1.CommonStatus, ready Verdict, stalled bool) {
	Set(s, v1alpha1.ConditionReady, ready)
	setWhile := func(conditionType string, holds bool) {
		if holds {
			Set(s, conditionType, True(ready.Reason, ready.Message))
		} else {
			meta.RemoveStatusCondition(&s.Conditions, conditionType)
		}
	}
	setWhile(v1alpha1.ConditionStalled, !ready.IsTrue() && stalled)
	setWhile(v1alpha1.ConditionReconciling, !ready.IsTrue() && !stalled && ready.Reason != v1alpha1.ReasonSuspended)
}

// Text makes one short line of text that came from Git or a spoke.
func Text(s string) string { return Clip(s, maxText) }

// Clip is Text with a limit of its own, in bytes.
func Clip(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
	if len(s) > limit {
		s = strings.ToValidUTF8(s[:limit-len("…")], "") + "…"
	}
	return s
}

// Ref is Text for the parts of a reference. Some kinds allow any character in a name.
func Ref(r v1alpha1.ObjectRef) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{
		Group: Text(r.Group), Kind: Text(r.Kind), Namespace: Text(r.Namespace), Name: Text(r.Name),
	}
}

// Count returns "1 object" or "2 objects".
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// AndMore returns first, and says how many of total it stands for.
func AndMore[N int | int32](first string, total N) string {
	if total <= 1 {
		return first
	}
	return fmt.Sprintf("%s (and %d more)", first, total-1)
}

// Short abbreviates a commit hash.
func Short(revision string) string { return v1alpha1.ShortRevision(revision) }
