package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/bundle"
)

// Deletions says what a rollback deletes that a commit could not delete unasked. The controller lets a rollback
// through without that hold, so this is the only chance to notice a slip. Unknown names the clusters for which it cannot say.
func (r RollbackPlan) Deletions(ctx context.Context, h *hub.Client) (warnings, unknown []string) {
	const most = 10
	for _, move := range r.Distinct() {
		if deleted, cause, err := unheldDeletions(ctx, h, move); err != nil {
			unknown = append(unknown, fmt.Sprintf("What this deletes on %s is not known: %s", move.Cluster, err))
		} else if len(deleted) > 0 {
			warnings = append(warnings,
				fmt.Sprintf("On %s and the clusters like it, this deletes %s: %s", move.Cluster, Some(deleted, most), cause),
				"What the release created goes at once, unless it is guarded; anything older may be held")
		}
	}
	return warnings, unknown
}

// Distinct returns one cluster's move for each pair of Bundles between which any returns.
func (r RollbackPlan) Distinct() (moves []Move) {
	seen := map[[2]string]bool{}
	for _, move := range r.Moves {
		if bundles := [2]string{move.Before.Content.Bundle, move.After.Bundle}; move.Course == plan.Returns && !seen[bundles] {
			seen[bundles], moves = true, append(moves, move)
		}
	}
	return moves
}

// Replaces returns the earlier rollbacks that this one deletes.
func (r RollbackPlan) Replaces(s *Snapshot) []v1alpha1.Intervention {
	return slices.DeleteFunc(s.Decided(v1alpha1.ActionRollback), func(earlier v1alpha1.Intervention) bool {
		other := NewRollback(&earlier)
		return !other.Is(s.Scope) || other.Automatic || r.Partial
	})
}

// unheldDeletions returns what a move deletes only because prune.maxPercent does not count for it.
func unheldDeletions(ctx context.Context, h *hub.Client, move Move) (deleted []string, cause string, _ error) {
	content, origin := move.Before.Content, move.Before.Origin
	had, err := readObjects(ctx, h, content)
	if err != nil {
		return nil, "", err
	}
	wanted, err := readObjects(ctx, h, v1alpha1.Content{Objects: move.After, Settings: content.Settings})
	if err != nil {
		return nil, "", err
	}
	prospect := apply.Prospect{
		Spec: v1alpha1.SyncTargetSpec{Content: content, Origin: origin},
		Had:  had, Wanted: wanted, Whole: apply.Whole{Objects: had, Origin: origin},
	}
	asCommit := apply.Diff(prospect, time.Now())
	prospect.Spec.Content.Prune.MaxPercent = new(int32(100))
	for _, step := range apply.Diff(prospect, time.Now()).Steps {
		if step.Action == apply.Delete && !step.Held && !slices.Contains(asCommit.Steps, step) {
			deleted = append(deleted, step.Object.String())
		}
	}
	return deleted, asCommit.Hold, nil
}

func readObjects(ctx context.Context, h *hub.Client, content v1alpha1.Content) (apply.Objects, error) {
	stored, err := bundle.Read(content.Bundle, func(name string) (v1alpha1.BundleSpec, error) {
		var part v1alpha1.Bundle
		err := h.Get(ctx, name, &part)
		return part.Spec, err
	})
	if err != nil {
		return nil, err
	}
	set, _, err := deliver.Masked(stored.Objects, content)
	if err != nil {
		return nil, err
	}
	return set.Objects(func(schema.GroupVersionKind) (_, known bool) { return false, false }), nil
}
