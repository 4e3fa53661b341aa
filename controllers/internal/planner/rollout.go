package planner

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/controllers/plan"
)

// +kubebuilder:rbac:groups=nave.dev,resources=interventions,verbs=create;patch;delete

// A rolloutWriter stores a rollout's progress and its rollbacks.
type rolloutWriter struct {
	records   *records
	extension reviewer
	events    publish.Recorder
	self      *intervention.Self
	// retried holds the reconcile requests for which the extension's answers have been dropped.
	retried *trigger.Requests
}

// record stores what a plan has settled. It comes before the targets, so
// that a restart finds the reason for whatever they say.
func (w rolloutWriter) record(ctx context.Context, s snapshot, p plan.Plan) (snapshot, error) {
	for _, iv := range p.Unpinned {
		pinned := iv.DeepCopy()
		pinned.Spec.From = plan.ReleaseName(s.Release)
		patch := client.MergeFromWithOptions(&iv, client.MergeFromWithOptimisticLock{})
		if err := w.records.hub.Patch(ctx, pinned, patch); err != nil {
			return s, stale(err)
		}
	}
	for _, spec := range p.Rollbacks {
		if err := w.orderRollback(ctx, s.Sync, spec); err != nil {
			return s, err
		}
	}
	returns := func(step plan.Step) bool {
		return step.Waiting.Reason == v1alpha1.ReasonRolledBack && step.ChangesObjects()
	}
	if slices.ContainsFunc(p.Steps, returns) {
		w.extension.forget(s.Key()) // A retry must pass the extension again.
	}
	if p.Progress == nil {
		return s, nil
	}
	return w.recordProgress(ctx, s, p.Progress)
}

// orderRollback creates an Intervention, whose event brings the round that carries it out.
func (w rolloutWriter) orderRollback(ctx context.Context, sync *v1alpha1.Sync, spec v1alpha1.InterventionSpec) (err error) {
	if spec.Author, err = w.self.Name(ctx); err != nil {
		return err
	}
	iv := &v1alpha1.Intervention{Spec: spec, ObjectMeta: metav1.ObjectMeta{Namespace: sync.Namespace, Name: plan.RollbackName(spec)}}
	if err := w.records.hub.Create(ctx, iv); err != nil {
		return stale(fmt.Errorf("creating Intervention %s: %w", iv.Name, err))
	}
	log.FromContext(ctx).Info("Rolling back", "release", spec.From, "intervention", iv.Name, "cause", spec.Reason)
	w.events.WarningAbout(sync, v1alpha1.ObjectRef{Kind: "Intervention", Namespace: iv.Namespace, Name: iv.Name},
		"RollingBack", fmt.Sprintf("taking %s back: %s", spec.From, spec.Reason))
	return nil
}

func (w rolloutWriter) recordProgress(
	ctx context.Context, s snapshot, progress *v1alpha1.ReleaseProgress,
) (snapshot, error) {
	spec := *s.Release
	spec.Progress = progress
	return w.records.updateRelease(ctx, s, spec)
}

// liftVeto has the extension asked again, once somebody has asked the Sync to act.
func (w rolloutWriter) liftVeto(ctx context.Context, s snapshot) (snapshot, error) {
	request := trigger.Requested(s.Sync)
	if request == s.Sync.Status.LastHandledReconcileAt {
		return s, nil
	}
	if _, isNew := w.retried.Since(s.Key(), request); !isNew {
		return s, nil
	}
	w.extension.forget(s.Key())
	if s.Release == nil || s.Release.Progress == nil || s.Release.Progress.Veto == nil {
		return s, nil
	}
	s, err := w.recordProgress(ctx, s, &v1alpha1.ReleaseProgress{Passed: s.Release.Progress.Passed})
	if err != nil {
		w.retried.Forget(s.Key())
	}
	return s, err
}

func (w rolloutWriter) forget(key types.NamespacedName) {
	w.retried.Forget(key)
	w.extension.forget(key)
}

// deleteInterventions deletes spent ones, unless somebody has changed them since.
func deleteInterventions(ctx context.Context, hub client.Writer, spent []v1alpha1.Intervention) error {
	for i, iv := range spent {
		err := hub.Delete(ctx, &spent[i], client.Preconditions{ResourceVersion: &iv.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return stale(err)
		}
	}
	return nil
}
