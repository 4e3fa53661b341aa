package publish

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// Recorder writes Events.
type Recorder struct {
	events.EventRecorder
}

// Normal records good news.
func (r Recorder) Normal(regarding runtime.Object, reason, note string) {
	r.Eventf(regarding, nil, corev1.EventTypeNormal, reason, "Reconcile", "%s", status.Text(note))
}

// Warning records bad news.
func (r Recorder) Warning(regarding runtime.Object, reason, note string) {
	r.Eventf(regarding, nil, corev1.EventTypeWarning, reason, "Reconcile", "%s", status.Text(note))
}

// NormalAbout records good news about one of many things. Events that differ
// only in their note are merged, so the thing is named as related.
func (r Recorder) NormalAbout(regarding runtime.Object, about v1alpha1.ObjectRef, reason, note string) {
	r.Eventf(regarding, related(about), corev1.EventTypeNormal, reason, "Reconcile", "%s", status.Text(note))
}

// WarningAbout is NormalAbout for bad news.
func (r Recorder) WarningAbout(regarding runtime.Object, about v1alpha1.ObjectRef, reason, note string) {
	r.Eventf(regarding, related(about), corev1.EventTypeWarning, reason, "Reconcile", "%s", status.Text(note))
}

func related(ref v1alpha1.ObjectRef) *corev1.ObjectReference {
	ref = status.Ref(ref)
	return &corev1.ObjectReference{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

// Ready records that the Ready condition has a new reason, unless that is mere progress.
func (r Recorder) Ready(ctx context.Context, regarding runtime.Object, before, after v1alpha1.CommonStatus) {
	was, is := status.Get(before, v1alpha1.ConditionReady), status.Get(after, v1alpha1.ConditionReady)
	if is.Reason == was.Reason || is.Reason == v1alpha1.ReasonProgressing || is.Reason == v1alpha1.ReasonChecking {
		return
	}
	log.FromContext(ctx).Info("Ready changed", "status", is.Status, "reason", is.Reason, "message", is.Message)
	switch is.Reason {
	case v1alpha1.ReasonSucceeded, v1alpha1.ReasonSuspended, v1alpha1.ReasonRemoving:
		r.Normal(regarding, is.Reason, is.Message)
	default:
		r.Warning(regarding, is.Reason, is.Message)
	}
}
