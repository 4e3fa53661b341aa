package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/plan"
)

const untilRendered = "the other Syncs that may want it have been rendered"

// A pruneGuard completes each order that may prune: with the objects that move to other
// Syncs, those that are marked to be kept, and what the prune must wait for.
type pruneGuard struct {
	cache        client.Reader
	sources      *sources.Store
	renders      *renders.Cache
	contents     contents
	declarations declarations
	expander     setExpander
	lookups      *lookups
}

// protect changes the specs of the steps. It returns when to look again, or the zero time.
func (g pruneGuard) protect(ctx context.Context, s snapshot, steps []plan.Step) (next time.Time, _ error) {
	lookups := g.lookups.begin(s.Key())
	own, peers := delivered{s, g.contents}, newPeerSyncs(ctx, g, s, lookups)
	check := pruneCheck{
		own:       own,
		refetcher: refetcher{s, g.cache, g.sources, peers, lookups},
		handover:  &handover{own: own, peers: peers},
		keeps:     keepFinder{own, g.renders, lookups},
	}
	for _, step := range steps {
		if step.Spec == nil || step.Target == nil {
			continue
		}
		if step.Spec.HoldPrune == keepHold(step.Spec) {
			step.Spec.HoldPrune = ""
		}
		if !mayPrune(step) {
			step.Spec.Skipped, step.Spec.DeferPrune = nil, ""
			continue
		}
		recheck, err := check.complete(ctx, step)
		if err != nil {
			return next, err
		}
		next = due.Earliest(next, recheck)
	}
	lookups.sweep()
	if !slices.ContainsFunc(steps, mayPrune) {
		g.lookups.forget(s.Key())
	}
	return next, nil
}

// pruneCheck holds the steps that one round takes for each such order.
type pruneCheck struct {
	own       delivered
	refetcher refetcher
	handover  *handover
	keeps     keepFinder
}

func (c pruneCheck) complete(ctx context.Context, step plan.Step) (recheck time.Time, _ error) {
	was, spec := &step.Target.Spec, step.Spec
	spec.DeferPrune = ""
	if spec.Remove == v1alpha1.DeletionOrphan {
		spec.Skipped = nil
		return c.handover.complete(ctx, step)
	}
	retirement, err := c.own.retirement(ctx, step)
	if err != nil {
		return recheck, fmt.Errorf("finding what leaves cluster %s: %w", step.Cluster, err)
	}
	isNew := step.ChangesObjects() || spec.Remove != was.Remove || spec.Empties() != was.Empties() || unconfirmed(step)
	prunes := spec.Empties() || ptr.Deref(spec.Content.Prune.Enabled, true)
	// This comes before the handover, which reads the commits that it brings.
	refetched, err := c.refetcher.refetch(ctx, step, isNew && prunes && len(retirement.Objects) > 0)
	if err != nil && !errors.Is(err, errRendering) {
		return recheck, fmt.Errorf("finding the sources of other Syncs: %w", err)
	}
	handoverDue, err := c.handover.complete(ctx, step)
	rendering := errors.Is(err, errRendering)
	if err != nil && !rendering {
		return recheck, fmt.Errorf("finding what moves to other Syncs: %w", err)
	}
	keepsDue, err := c.keeps.complete(ctx, step, retirement)
	if err != nil {
		return recheck, fmt.Errorf("finding what is marked to be kept: %w", err)
	}
	spec.HoldPrune = cmp.Or(spec.HoldPrune, keepHold(spec))
	switch {
	case !refetched:
		spec.DeferPrune = "the sources that may want it have been fetched"
	case rendering && !settled(step) && (isNew || !held(step)):
		spec.DeferPrune = untilRendered
	case slices.ContainsFunc(spec.Skipped, func(commits v1alpha1.SkippedCommits) bool { return commits.Failure == "" }):
		spec.DeferPrune = "the commits that the cluster skipped have been searched for a keep"
	}
	return due.Earliest(handoverDue, keepsDue), nil
}

// mayPrune reports whether a target can have something to delete, which includes
// what it offers to a Sync that may stop wanting it. A new one that finds
// something on its cluster asks for confirmation first.
func mayPrune(step plan.Step) bool {
	return step.Spec != nil && step.Target != nil && (!settled(step) || step.Target.Status.Offered > 0)
}

// settled reports whether a target has all of the step's content, and nothing else but offers.
func settled(step plan.Step) bool {
	return plan.Condition(step.Target, v1alpha1.ConditionSynced).IsTrue() &&
		!step.Spec.Empties() && equality.Semantic.DeepEqual(step.Spec.Content, step.Target.Spec.Content)
}

// held reports whether a step repeats an order whose prune waits for a person. To defer
// it would hide the hold at each commit of another Sync, so only its approval is deferred.
func held(step plan.Step) bool {
	was, hold := &step.Target.Spec, step.Target.Status.Hold
	return hold != nil && hold.ID != step.Spec.Approved && was.DeferPrune == "" &&
		equality.Semantic.DeepEqual(step.Spec.Content, was.Content)
}
