package ui

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/controllers/plan"
)

func proposeRollback(ctx context.Context, p *proposal) (err error) {
	s := p.snapshot
	var to fleet.ReleaseRef
	if word := p.query.Get("to"); word != "" {
		if to, err = fleet.FindRelease(s.History(), word); err != nil {
			return err
		}
	}
	planned, err := s.PlanRollback(to.Name)
	if err != nil {
		return err
	}
	p.out.RollbackPlan(s.Scope, planned)
	warnings, unknown := planned.Deletions(ctx, p.actor.Hub)
	if len(unknown) > 0 {
		warnings = append(warnings, inspectDeletions(ctx, p.actor.Hub, planned)...)
	}
	for _, earlier := range planned.Replaces(s) {
		warnings = append(warnings, "This replaces the rollback of "+p.out.Rollback(fleet.NewRollback(&earlier)))
		p.effect += earlier.Name + " "
	}
	if slices.ContainsFunc(planned.Moves, func(m fleet.Move) bool { return m.Course == plan.Unaffected }) {
		warnings = append(warnings, "Clusters that get the release before you confirm return too.")
	}
	for _, line := range append(warnings, "Only manifests are restored: no data, and no migration.") {
		p.out.Linef("%s", line)
	}
	// A rollout that goes on meanwhile must not keep a person from stopping it.
	destinations := sets.New[string]()
	for _, m := range planned.Moves {
		if m.Course == plan.Returns && len(p.Links) == 0 {
			p.compare(m.Cluster, v1alpha1.ReleaseNumber(m.Before.Release), m.Release.Number)
		}
		if m.Course == plan.Returns || m.Course == plan.Stays {
			destinations.Insert(m.Release.Name)
		}
	}
	p.effect, p.AsksReason = p.effect+fmt.Sprint(planned.From.Name, sets.List(destinations)), true
	p.commit = func(ctx context.Context, form url.Values) error {
		reason, err := reasonIn(form)
		if err == nil {
			_, _, err = p.actor.RollBack(ctx, s, planned, to.Name, reason)
		}
		return err
	}
	return nil
}

// inspectDeletions has the controller say what a rollback deletes, for those who may not read Bundles.
func inspectDeletions(ctx context.Context, h *hub.Client, planned fleet.RollbackPlan) (lines []string) {
	const mostNames = 10
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // Nothing may keep a rollback waiting for long.
	defer cancel()
	for _, m := range planned.Distinct() {
		answer, err := fleet.Inspect(ctx, h, v1alpha1.InspectionSpec{
			SyncName: m.Before.SyncName, ClusterName: m.Cluster,
			View: v1alpha1.ViewDifference, From: v1alpha1.ReleaseNumber(m.Before.Release), To: m.Release.Number,
		})
		if apierrors.IsForbidden(err) {
			err = errors.New("it takes the role nave-inspect")
		}
		if err != nil {
			return append(lines, fmt.Sprintf("What the release created goes at once, unless it is guarded. What that is on %s is not known: %s.", m.Cluster, err))
		}
		var deleted []string
		for _, change := range answer.Difference.Changes {
			if change.Action == apply.Delete {
				deleted = append(deleted, change.Object.String())
			}
		}
		if len(deleted) > 0 {
			lines = append(lines, fmt.Sprintf("On %s and the clusters like it, this prunes %s, except what is guarded.", m.Cluster, fleet.Some(deleted, mostNames)))
		}
	}
	return lines
}

func proposeRetry(_ context.Context, p *proposal) error {
	s := p.snapshot
	lifted, remaining := s.Retriable()
	for _, r := range lifted {
		p.out.Linef("Lift the rollback of %s", p.out.Rollback(r))
	}
	for _, r := range remaining {
		p.out.Linef("Still in force afterwards: the rollback of %s", p.out.Rollback(r))
	}
	if len(lifted) == 0 {
		p.out.Linef("There is no rollback of exactly %s to lift.", s.Scope)
		return nil
	}
	p.out.Linef("Then %s rolls out again, through its gates.", s.Newest())
	p.effect = digest.Of(lifted) + s.Newest().Name
	p.commit = func(ctx context.Context, _ url.Values) error { return p.actor.Retry(ctx, s) }
	return nil
}
