// Package health judges one live object: through kstatus, with corrections for some kinds, by what a
// well-known operator reports, or by a Rule. A verdict depends on the object alone, never on the time.
package health

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// State is how an object stands. The zero State is Progressing.
type State uint8

// States.
const (
	Progressing State = iota
	Healthy
	Failed
)

// Verdict is a State and its cause. A healthy object has no message, so that
// its status updates change nothing.
type Verdict struct {
	State   State
	Message string
}

const maxMessage = 300

// Of judges obj without a rule.
func Of(obj *unstructured.Unstructured, inGit InGit) Verdict { return judge(obj, inGit).clipped() }

func (v Verdict) clipped() Verdict {
	if len(v.Message) > maxMessage {
		v.Message = strings.ToValidUTF8(v.Message[:maxMessage], "") + "…"
	}
	return v
}

func judge(obj *unstructured.Unstructured, inGit InGit) Verdict {
	kind := obj.GroupVersionKind().GroupKind()
	switch {
	case obj.GetDeletionTimestamp() != nil:
		return terminating(obj)
	case kind.Group == v1alpha1.GroupVersion.Group:
		return observed(obj)
	}
	obj, err := withNumericGeneration(obj)
	if err != nil {
		return unreadable(err)
	}
	if inGit.halts(obj) {
		return Verdict{State: Healthy}
	}
	if op, ok := operatorOf(obj); ok {
		return op.judge(obj)
	}
	if why := outdated(obj); why != "" {
		return Verdict{Progressing, why}
	}
	if special, ok := kinds[kind]; ok {
		return special(obj)
	}
	return standard(obj)
}

// standard is the verdict of kstatus, with the object's own reason.
func standard(obj *unstructured.Unstructured) Verdict {
	result, err := status.Compute(obj)
	switch {
	case err != nil:
		return unreadable(err)
	case result.Status == status.CurrentStatus:
		return Verdict{State: Healthy}
	case result.Status == status.FailedStatus:
		return Verdict{Failed, explained(result.Message, obj)}
	}
	return Verdict{Progressing, explained(result.Message, obj)}
}

func unreadable(err error) Verdict {
	return Verdict{Progressing, "its status cannot be read: " + err.Error()}
}

func terminating(obj *unstructured.Unstructured) Verdict {
	if finalizers := obj.GetFinalizers(); len(finalizers) > 0 {
		return Verdict{Progressing, "is being deleted, and waits for the finalizers " + strings.Join(finalizers, ", ")}
	}
	return Verdict{Progressing, "is being deleted"}
}

// observed judges Nave's own kinds. Their readiness does not count, or a Sync
// that delivers itself would wait for itself.
func observed(obj *unstructured.Unstructured) Verdict {
	generation, has, _ := unstructured.NestedInt64(obj.Object, "status", "observedGeneration")
	if has && generation < obj.GetGeneration() {
		return Verdict{Progressing, "has not been observed yet"}
	}
	return Verdict{State: Healthy}
}
