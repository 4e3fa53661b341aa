package planner

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/controllers/plan"
)

const (
	// handoverRecheck is how often to check that the new owner still wants an object.
	// No event tells us when that Sync moves to another source or is deleted.
	handoverRecheck = 10 * time.Second
	// answerRecheck is the same while a prune waits for another Sync's first render on the cluster.
	answerRecheck = 2 * time.Second
	// fewObjects are quicker to compare than a thousand Syncs are to list.
	fewObjects = 500
)

// A handover protects the objects that move to another Sync, during one round.
type handover struct {
	own   delivered
	peers *peerSyncs
	// checked counts the objects of the targets so far.
	checked int
}

// complete enters in a step's order what the namespace's other Syncs want on its cluster, at the same commit.
// It returns when to look again, or the zero time. With errRendering, the order keeps what it said.
// It defers the prune if an object is on offer that nobody is known to want.
func (h *handover) complete(ctx context.Context, step plan.Step) (recheck time.Time, _ error) {
	spec := step.Spec
	if step.Target.Status.Offered > 0 {
		recheck = h.own.Now.Add(handoverRecheck)
	}
	if wanted, err := h.mayBeWantedByPeer(ctx, step); err != nil {
		return recheck, err
	} else if !wanted {
		spec.Handover, spec.HoldPrune = nil, ""
		return recheck, nil
	}
	own, retired, known, err := h.own.retired(ctx, step)
	if err != nil {
		return recheck, err
	}
	index, err := h.peers.index(ctx, step)
	if err != nil {
		return recheck, err
	}
	holdReason := index.HoldReason(h.own.Sync)
	if holdReason != "" {
		recheck = h.own.Now.Add(handoverRecheck)
		if settled(step) {
			return recheck, nil
		}
		index.Add(sets.New(spec.Handover...)) // What was known before still stands.
	}
	if h.own.deleting() {
		holdReason = "" // A teardown waits neither for Git nor for a render that fails.
	}
	answered := plan.OnlyOnCluster(step.Target, own, retired)
	if index.MayWantMore(retired, spec.Empties()) {
		possible := answered.Union(sets.New(step.Target.Spec.Handover...))
		// An offer counts as delivered, but this one may end in a deletion.
		if step.Target.Status.Offered > 0 && !spec.Empties() && len(index.Handover(possible)) < len(possible) {
			spec.DeferPrune, recheck = untilRendered, h.own.Now.Add(answerRecheck)
		}
		index.Add(possible)
	}
	if retired = retired.Union(answered); !known {
		retired = retired.Union(index.Wanted().Difference(own))
	}
	spec.Handover, spec.HoldPrune = index.Handover(retired), holdReason
	if len(spec.Handover) > plan.MaxListed {
		spec.Handover, spec.HoldPrune = spec.Handover[:plan.MaxListed], "more objects may move to other Syncs than can be listed"
	}
	return recheck, nil
}

// mayBeWantedByPeer tells, without a render, whether a step retires anything that another Sync could want.
func (h *handover) mayBeWantedByPeer(ctx context.Context, step plan.Step) (bool, error) {
	retiresNothing := func() (bool, error) {
		own, retired, known, err := h.own.retired(ctx, step)
		return known && len(retired)+len(plan.OnlyOnCluster(step.Target, own)) == 0, err
	}
	// Most orders retire nothing, which spares a small Sync the list of all others.
	h.checked += int(step.Target.Status.Objects)
	if h.checked <= fewObjects {
		if nothing, err := retiresNothing(); nothing && err == nil {
			return false, nil
		}
	}
	if wanted, err := h.peers.mayWant(ctx, h.own.Clusters[step.Cluster]); !wanted || err != nil {
		return false, err
	}
	nothing, err := retiresNothing()
	return !nothing, err
}
