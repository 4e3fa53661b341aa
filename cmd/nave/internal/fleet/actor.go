package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

const (
	approvalLifetime = 24 * time.Hour
	// MaxReason is the limit of an Intervention's reason, in characters.
	MaxReason = 256
)

// An Actor carries out a person's decisions in the client's namespace, and signs them with that person's name.
type Actor struct {
	Hub *hub.Client
	// Warn, if set, lets an action go ahead whose author the hub refuses to record, and is told so.
	Warn func(string)
}

// Create creates an Intervention as it is, but for its author.
func (a Actor) Create(ctx context.Context, intervention *v1alpha1.Intervention) (err error) {
	if intervention.Spec.Author, err = a.Hub.User(ctx); err != nil {
		return err
	}
	return a.Hub.Create(ctx, intervention)
}

// Intervene creates an Intervention for a Sync or, without one, for all.
func (a Actor) Intervene(ctx context.Context, sync string, spec v1alpha1.InterventionSpec) (*v1alpha1.Intervention, error) {
	prefix := strings.ToLower(string(spec.Action)) + "-"
	if sync != "" {
		spec.SyncRef, prefix = &v1alpha1.LocalRef{Name: sync}, prefix+sync+"-"
	}
	intervention := &v1alpha1.Intervention{Spec: spec, ObjectMeta: metav1.ObjectMeta{Namespace: a.Hub.Namespace, GenerateName: prefix}}
	return intervention, a.Create(ctx, intervention)
}

// ApproveHolds lifts holds, on one cluster if the scope has one. A cluster that was not shown may have a hold with the same ID.
func (a Actor) ApproveHolds(ctx context.Context, scope Scope, holds []Hold) (*v1alpha1.Intervention, error) {
	ids := describe(holds, func(hold *Hold) string { return hold.ID })
	slices.Sort(ids)
	return a.Intervene(ctx, scope.Sync, v1alpha1.InterventionSpec{
		Action: v1alpha1.ActionApprove, Holds: slices.Compact(ids), ClusterName: scope.Cluster,
		Until: new(metav1.NewTime(time.Now().Add(approvalLifetime)).Rfc3339Copy()),
	})
}

// Clear lets a release past gates.
func (a Actor) Clear(ctx context.Context, sync string, c Clearance) (*v1alpha1.Intervention, error) {
	return a.Intervene(ctx, sync, v1alpha1.InterventionSpec{
		Action: v1alpha1.ActionApprove, ClusterName: c.Cluster, Release: c.Release.Name, Wave: c.Wave, Now: c.Now,
	})
}

// Suspend pauses a scope, until it is resumed if duration is zero. It replaces an earlier pause of that scope without a gap.
func (a Actor) Suspend(ctx context.Context, scope Scope, reason string, duration time.Duration) (Suspension, error) {
	intervention := &v1alpha1.Intervention{
		ObjectMeta: metav1.ObjectMeta{Namespace: scope.Namespace, Name: scope.SuspensionName()},
		Spec:       v1alpha1.InterventionSpec{Action: v1alpha1.ActionSuspend, ClusterName: scope.Cluster, Reason: reason},
	}
	if scope.Sync != "" {
		intervention.Spec.SyncRef = &v1alpha1.LocalRef{Name: scope.Sync}
	}
	if duration > 0 {
		intervention.Spec.Until = new(metav1.NewTime(time.Now().Add(duration)))
	}
	if err := a.Create(ctx, intervention); !apierrors.IsAlreadyExists(err) {
		return NewSuspension(intervention), err
	}
	var existing v1alpha1.Intervention
	if err := a.Hub.Get(ctx, intervention.Name, &existing); err != nil {
		return Suspension{}, err
	}
	existing.Spec = intervention.Spec
	return NewSuspension(intervention), a.Hub.Update(ctx, &existing)
}

// Resume lifts the suspensions of exactly this scope, whoever has named them.
func (a Actor) Resume(ctx context.Context, scope Scope) ([]Suspension, error) {
	list := v1alpha1.InterventionList{Items: []v1alpha1.Intervention{}}
	if err := a.Hub.List(ctx, &list); err != nil {
		return nil, err
	}
	lifting := slices.DeleteFunc(list.Items, func(i v1alpha1.Intervention) bool {
		return i.Spec.Action != v1alpha1.ActionSuspend || !NewSuspension(&i).Is(scope)
	})
	return append([]Suspension{}, describe(lifting, NewSuspension)...), a.lift(ctx, scope, v1alpha1.ActionResume, lifting)
}

// RollBack carries out a plan for a snapshot's scope. To names a release, or is empty.
// With an error it still returns the rollback, if that is in force.
func (a Actor) RollBack(ctx context.Context, s *Snapshot, planned RollbackPlan, to, reason string) (_ *Rollback, replaced []Rollback, _ error) {
	intervention, err := a.Intervene(ctx, s.Scope.Sync, v1alpha1.InterventionSpec{
		Action: v1alpha1.ActionRollback, ClusterName: s.Scope.Cluster, Release: to, Reason: reason,
		From: planned.From.Name, // Left to the controller, it could be a fix that is pushed just now.
	})
	if err != nil {
		return nil, nil, err
	}
	// Only now, so that there is no moment in which the release is free.
	rollback, replaced := new(NewRollback(intervention)), []Rollback{}
	for _, earlier := range planned.Replaces(s) {
		if err := a.Hub.Delete(ctx, &earlier); err != nil {
			return rollback, nil, fmt.Errorf("the rollback is in force, but so is the one that it should replace: %w", err)
		}
		replaced = append(replaced, NewRollback(&earlier))
	}
	return rollback, replaced, nil
}

// Retriable divides the rollbacks of a snapshot's scope into those that Retry lifts, and those that also cover other clusters.
func (s *Snapshot) Retriable() (lifted, remaining []Rollback) {
	lifted, remaining = []Rollback{}, []Rollback{}
	for _, r := range s.Rollbacks() {
		if s.Scope.Cluster == "" || r.Cluster == s.Scope.Cluster {
			lifted = append(lifted, r)
		} else {
			remaining = append(remaining, r)
		}
	}
	return lifted, remaining
}

// Retry lifts the rollbacks that Retriable names.
func (a Actor) Retry(ctx context.Context, s *Snapshot) error {
	lifted, _ := s.Retriable()
	return a.lift(ctx, s.Scope, v1alpha1.ActionRetry, slices.DeleteFunc(s.Decided(v1alpha1.ActionRollback), func(i v1alpha1.Intervention) bool {
		return !slices.ContainsFunc(lifted, func(r Rollback) bool { return r.Intervention == i.Name })
	}))
}

// lift deletes Interventions. The record comes first, so that the history has it before what follows from it.
func (a Actor) lift(ctx context.Context, scope Scope, action v1alpha1.Action, all []v1alpha1.Intervention) error {
	if len(all) == 0 {
		return nil
	}
	if err := a.Hub.Delete(ctx, &all[0], client.DryRunAll); err != nil {
		return err
	}
	if err := a.Record(ctx, scope, action); err != nil {
		return err
	}
	for i := range all {
		if err := a.Hub.Delete(ctx, &all[i]); err != nil {
			return err
		}
	}
	return nil
}

// Record tells the history who takes an action that leaves no Intervention behind.
func (a Actor) Record(ctx context.Context, scope Scope, action v1alpha1.Action) error {
	_, err := a.Intervene(ctx, scope.Sync, v1alpha1.InterventionSpec{Action: action, ClusterName: scope.Cluster})
	if a.Warn != nil && (apierrors.IsForbidden(err) || apierrors.IsInvalid(err)) {
		a.Warn("the history will not say who did this: " + err.Error())
		return nil
	}
	return err
}
