package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/model/mistakes"
)

// The functions here tell when Nave has done all that a step will make it do, so
// that each loss is charged to the step that caused it. They only read: a request
// to reconcile would hide an event that Nave has missed.

func conditionOf(status v1alpha1.CommonStatus, kind string) metav1.Condition {
	if found := meta.FindStatusCondition(status.Conditions, kind); found != nil {
		return *found
	}
	return metav1.Condition{Type: kind, Status: metav1.ConditionUnknown}
}

// planned checks that the source has been fetched, and that every Sync has planned it.
func (r *mistakesRun) planned(state mistakes.State) error {
	revision := r.source.Revision
	if state.Branch == mistakes.Stale {
		revision = r.staleRevision
	}
	source := &v1alpha1.GitSource{}
	r.must(r.f.Hub.Client.Get(r.f.Context(), r.source.Key(), source))
	fetchable := state.Branch != mistakes.Typo
	if source.Status.ObservedGeneration != source.Generation || fetchable && source.Status.Revision != revision {
		return errors.New("the source has not been fetched")
	}
	for i, app := range r.apps {
		sync, deleted := &v1alpha1.Sync{}, state.Apps[i].Deleted
		err := r.f.Hub.Client.Get(r.f.Context(), app.Key(), sync)
		if deleted && apierrors.IsNotFound(err) {
			continue // One that has delivered nothing is not held.
		}
		r.must(err)
		sourced := conditionOf(sync.Status.CommonStatus, v1alpha1.ConditionSynced).Reason != v1alpha1.ReasonSourceNotReady
		behind := fetchable && !deleted && (sync.Status.Revision != revision || !sourced)
		if behind || sync.Status.ObservedGeneration != sync.Generation {
			return fmt.Errorf("%s has not been planned", app.Name)
		}
	}
	return nil
}

// quiet checks that neither hub has anything left to do without a person.
func (r *mistakesRun) quiet(state mistakes.State) error {
	if err := r.planned(state); err != nil {
		return err
	}
	var pending []error
	reached := map[string]bool{}
	for i, spoke := range r.f.Spokes {
		ready := conditionOf(spoke.Registration().Status.CommonStatus, v1alpha1.ConditionReady)
		right := state.Kubeconfigs[i] == mistakes.Right
		if right && ready.Status != metav1.ConditionTrue || !right && ready.Reason != "ClusterChanged" {
			pending = append(pending, fmt.Errorf("%s (right kubeconfig: %t) has %v", spoke.Name, right, ready))
		}
		reached[spoke.Name] = right
	}
	for i, app := range r.apps {
		for _, target := range app.Targets() {
			if reached[target.Spec.ClusterName] && !atRest(&target, state) {
				pending = append(pending, fmt.Errorf("%s is under way on %s", app.Name, target.Spec.ClusterName))
			}
		}
		pending = append(pending, r.secondHubQuiet(app, state.Apps[i].SecondHub))
	}
	return errors.Join(pending...)
}

func atRest(target *v1alpha1.SyncTarget, state mistakes.State) bool {
	synced := conditionOf(target.Status.CommonStatus, v1alpha1.ConditionSynced)
	switch {
	case target.Status.ObservedGeneration != target.Generation:
		return false
	// A finalizer may take for ever, and whether the deletion should have begun is known already.
	case target.Status.Terminating > 0:
		return true
	case target.Spec.Leaving != nil:
		return target.Spec.Remove == ""
	// The prune was held for the sake of another Sync, whose path has been mended since.
	case strings.Contains(target.Spec.HoldPrune, "cannot be rendered") && target.Status.Hold != nil && state.Renders():
		return false
	}
	waits := []string{v1alpha1.ReasonProgressing, v1alpha1.ReasonAwaitingConfirmation}
	return synced.Status != metav1.ConditionUnknown && !slices.Contains(waits, synced.Reason)
}

// secondHubQuiet checks that the second hub's Sync has stopped at every spoke or, unless it should exist, has gone.
func (r *mistakesRun) secondHubQuiet(app *harness.App, exists bool) error {
	if !exists {
		if r.second.Hub.Object("Sync", harness.Namespace, app.Name).Exists() {
			return fmt.Errorf("the second hub still has %s", app.Name)
		}
		return nil
	}
	var targets v1alpha1.SyncTargetList
	r.must(r.second.Hub.Client.List(r.f.Context(), &targets))
	stopped := slices.DeleteFunc(targets.Items, func(target v1alpha1.SyncTarget) bool {
		return target.Spec.SyncName != app.Name || target.Status.OtherHub == ""
	})
	if len(stopped) != mistakes.Spokes {
		return fmt.Errorf("the second hub's %s has stopped at only %d of the spokes", app.Name, len(stopped))
	}
	return nil
}
