package planner

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/patch"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/shard"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/controllers/plan"
)

const parallelWrites = 16

// A targetWriter makes a Sync's SyncTargets what a plan says.
type targetWriter struct {
	records *records
	events  publish.Recorder
}

// write leaves the results in the steps. One write that fails does not stop the others. Targets
// that need no other change are confirmed if their cluster is among confirms, or passed the reconcile request.
func (w targetWriter) write(
	ctx context.Context, s snapshot, steps []plan.Step, confirms sets.Set[string], request string,
) error {
	errs := make([]error, len(steps))
	var writes errgroup.Group
	writes.SetLimit(parallelWrites)
	for i := range steps {
		if write := w.writeFor(&steps[i], confirms, request); write != nil {
			writes.Go(func() error { errs[i] = write(ctx, s, &steps[i]); return nil })
		}
	}
	_ = writes.Wait() // The errors are in errs.
	return errors.Join(errs...)
}

type targetWrite func(context.Context, snapshot, *plan.Step) error

// writeFor returns nil for a step that needs none.
func (w targetWriter) writeFor(step *plan.Step, confirms sets.Set[string], request string) targetWrite {
	annotate := func(key, value string) targetWrite {
		return func(ctx context.Context, s snapshot, step *plan.Step) error {
			return w.annotate(ctx, s, step, key, value)
		}
	}
	switch {
	case step.Spec == nil && step.Target == nil:
		return w.writePlaceholder
	case step.Spec == nil:
		return w.deleteTarget
	case step.Target == nil:
		return w.giveFirstContent
	case !equality.Semantic.DeepEqual(step.Spec, &step.Target.Spec):
		return w.updateTarget
	case confirms.Has(step.Cluster):
		return annotate(v1alpha1.ConfirmedAnnotation, step.Target.Confirmation())
	case confirmationUsed(step.Target):
		return annotate(v1alpha1.ConfirmedAnnotation, "")
	case request != "":
		return annotate(v1alpha1.ReconcileAnnotation, request)
	}
	return nil
}

// writePlaceholder records the decision for a selected cluster that has no content yet, or deletes that of another.
func (w targetWriter) writePlaceholder(ctx context.Context, s snapshot, step *plan.Step) error {
	write := &plan.Step{Cluster: step.Cluster, Target: step.Placeholder}
	if !step.Selected {
		return w.deleteTarget(ctx, s, write)
	}
	write.Spec = &v1alpha1.SyncTargetSpec{SyncName: s.Sync.Name, ClusterName: step.Cluster, Decision: step.Decision}
	switch {
	case write.Target == nil && step.Decision.Reason == v1alpha1.ReasonProgressing:
		// The first fetch or probe is under way, so its content is a moment away.
	case write.Target == nil:
		return w.createTarget(ctx, s, write)
	case !equality.Semantic.DeepEqual(*write.Spec, write.Target.Spec):
		return w.updateTarget(ctx, s, write)
	}
	return nil
}

func (w targetWriter) giveFirstContent(ctx context.Context, s snapshot, step *plan.Step) error {
	if step.Placeholder == nil {
		return w.createTarget(ctx, s, step)
	}
	write := &plan.Step{Cluster: step.Cluster, Target: step.Placeholder, Spec: step.Spec}
	if err := w.updateTarget(ctx, s, write); err != nil {
		return err
	}
	step.Target = write.Target
	return nil
}

func (w targetWriter) createTarget(ctx context.Context, s snapshot, step *plan.Step) error {
	target := &v1alpha1.SyncTarget{Spec: *step.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: s.Sync.Namespace, Name: plan.TargetName(s.Sync.Name, step.Cluster),
		Labels: map[string]string{v1alpha1.SyncLabel: s.Sync.Name, v1alpha1.ClusterLabel: step.Cluster},
	}}
	if name := shard.Of(s.Clusters[step.Cluster]); name != "" {
		target.Labels[v1alpha1.ShardLabel] = string(name)
	}
	if parent := releaseTrace(s); parent != "" {
		target.Annotations = map[string]string{tracing.Annotation: parent}
	}
	if err := w.records.create(ctx, target); err != nil {
		return fmt.Errorf("creating SyncTarget %s: %w", target.Name, err)
	}
	w.records.targets.Created(s.Key(), target)
	step.Target = target
	return nil
}

func (w targetWriter) updateTarget(ctx context.Context, s snapshot, step *plan.Step) error {
	was, is := step.Target.Spec, step.Spec
	if is.Content.Bundle != was.Content.Bundle || !maps.Equal(is.Content.Vars, was.Content.Vars) ||
		is.Content.SecretValues != was.Content.SecretValues || is.Remove != was.Remove {
		is.ObjectsGeneration = step.Target.Generation + 1
	}
	change := patch.For(step.Target).IfGeneration().Set("/spec", step.Spec)
	if parent := releaseTrace(s); step.ChangesObjects() && parent != step.Target.Annotations[tracing.Annotation] {
		change.Annotate(tracing.Annotation, parent)
	}
	target := &v1alpha1.SyncTarget{
		ObjectMeta: metav1.ObjectMeta{Namespace: step.Target.Namespace, Name: step.Target.Name},
	}
	err := w.records.hub.Patch(ctx, target, change)
	if patch.Outdated(err) {
		return errStale
	}
	if err != nil {
		return stale(fmt.Errorf("updating SyncTarget %s: %w", target.Name, err))
	}
	if leaving := is.Leaving; leaving != nil && !s.Sync.Leaves() && was.Leaving == nil && is.Remove == "" {
		next := fmt.Sprintf("deletionPolicy %s applies after unselect.grace", s.DeletionPolicy())
		if leaving.Hold != "" {
			next = "its objects stay until you run: " + status.ApproveCommand(target)
		}
		w.events.WarningAbout(s.Sync, clusterRef(step), "ClusterUnselected", step.Cluster+" has left the selector; "+next)
	}
	w.records.targets.Updated(s.Key(), target)
	step.Target = target
	return nil
}

func (w targetWriter) deleteTarget(ctx context.Context, s snapshot, step *plan.Step) error {
	err := w.records.hub.Delete(ctx, step.Target, client.Preconditions{ResourceVersion: &step.Target.ResourceVersion})
	if err == nil && step.Abandoned != "" {
		w.events.WarningAbout(s.Sync, clusterRef(step), "Abandoned", fmt.Sprintf("the objects on %s are left as they are: %s", step.Cluster, step.Abandoned))
	}
	return stale(client.IgnoreNotFound(err))
}

func clusterRef(step *plan.Step) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Kind: "SpokeCluster", Name: step.Cluster}
}

// annotate sets an annotation, or removes it if value is empty.
func (w targetWriter) annotate(ctx context.Context, s snapshot, step *plan.Step, key, value string) error {
	if step.Target.Annotations[key] == value {
		return nil
	}
	target := step.Target.DeepCopy()
	metav1.SetMetaDataAnnotation(&target.ObjectMeta, key, value)
	if value == "" {
		delete(target.Annotations, key)
	}
	if err := w.records.hub.Patch(ctx, target, client.MergeFrom(step.Target)); err != nil {
		return stale(err)
	}
	w.records.targets.Updated(s.Key(), target)
	step.Target = target
	return nil
}

// releaseTrace returns the span that made the newest release.
func releaseTrace(s snapshot) tracing.Parent {
	if s.Release == nil {
		return ""
	}
	return s.newest().Annotations[tracing.Annotation]
}
