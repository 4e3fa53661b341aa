package apply

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/dependents"
	"github.com/nave-gitops/nave/apply/internal/inventory"
)

// survey remembers what goes along with objects, so that a hold costs no request
// while it stands. Nothing is deleted on its word from an earlier pass.
type survey struct {
	made     time.Time
	depth    dependents.Depth
	findings map[types.UID]dependents.Finding
}

// decide asks the rule, and asks the cluster only what the answer turns on.
func (s *survey) decide(ctx context.Context, a *actor, change deletion.Change) (deletion.Decision, error) {
	if time.Since(s.made) >= a.order.maxAge() {
		*s = survey{}
	}
	known := s.recall(&change)
	decision := deletion.Decide(change)
	deletes := slices.ContainsFunc(deleting(change, decision), func(o deletion.Object) bool { return !o.Terminating })
	waits := slices.ContainsFunc(decision.Verdicts, func(v deletion.Verdict) bool { return v.Action == deletion.Wait })
	if deletes || !known && (waits || decision.Hold != nil) {
		if err := s.fill(ctx, a.cluster, &change, depthFor(decision)); err != nil {
			return deletion.Decision{}, err
		}
		decision = deletion.Decide(change)
	}
	if decision.Hold != nil && s.depth < dependents.ToShow {
		if err := s.fill(ctx, a.cluster, &change, dependents.ToShow); err != nil {
			return deletion.Decision{}, err
		}
		decision = deletion.Decide(change)
	}
	if !slices.ContainsFunc(deleting(change, decision), deletion.Object.IsContainer) {
		return decision, nil
	}
	others, err := keptByOthers(ctx, a)
	change.Staying = slices.Concat(change.Staying, others)
	return deletion.Decide(change), err
}

func depthFor(decision deletion.Decision) dependents.Depth {
	if decision.Hold != nil {
		return dependents.ToShow
	}
	return dependents.ToDecide
}

func deleting(change deletion.Change, decision deletion.Decision) (objects []deletion.Object) {
	for i, verdict := range decision.Verdicts {
		if verdict.Action == deletion.Delete {
			objects = append(objects, change.Objects[i])
		}
	}
	return objects
}

// fill asks the cluster what goes along with the objects of a change, and enters it there.
func (s *survey) fill(
	ctx context.Context, cluster dependents.Cluster, change *deletion.Change, depth dependents.Depth,
) error {
	if len(change.Objects) == 0 {
		s.depth = depth
		return nil
	}
	began := time.Now()
	findings, err := dependents.Survey(ctx, cluster, change.Objects, depth)
	if err != nil {
		return err
	}
	*s = survey{began, depth, findings}
	s.recall(change)
	return nil
}

// recall enters what is known in a change, and reports whether that covers all its objects.
func (s *survey) recall(change *deletion.Change) (complete bool) {
	complete = true
	for i := range change.Objects {
		o := &change.Objects[i]
		finding, known := s.findings[o.UID]
		o.Dependents, o.Unsurveyed = finding.Dependents, finding.Unsurveyed
		complete = complete && known
	}
	return complete
}

// keptByOthers lists what other Syncs have on the cluster.
func keptByOthers(ctx context.Context, a *actor) (kept []ref, _ error) {
	all, err := inventory.All(ctx, a.cluster.Core())
	for _, inv := range all {
		for r, entry := range inv.Entries {
			if inv.Owner != string(a.mark) && entry.UID != "" {
				kept = append(kept, r)
			}
		}
	}
	return kept, err
}
