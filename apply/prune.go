package apply

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// A pruner carries out what package deletion decides for the objects that the inventory lists and the order does not want.
type pruner struct {
	*actor
	watches   watches
	inventory *transaction
	survey    *survey
	hooks     hookRunner
}

// pruned is what is left of a prune.
type pruned struct {
	hold *v1alpha1.Hold
	// next is when a prune that waits for health is held, or zero.
	next time.Time
}

// prune takes the stale objects that exist and are ours.
func (p pruner) prune(ctx context.Context, stale []*item, all items) (pruned, error) {
	if len(stale) == 0 {
		p.inventory.advance(all)
		return pruned{}, p.execute(ctx, nil, all)
	}
	// These marks are from manifests that the cluster never got, so only the inventory can remember them.
	kept := scopeless(p.order.Spec.Keep)
	for _, it := range stale {
		if kept.Has(it.ref) {
			it.entry.Prune = manifest.PruneKeep
		}
	}
	change := p.deletionOf(stale, all.wanted, p.inventory.header)
	for _, run := range all.runs {
		if d := &change.Delivery; run.current != nil && d.Unhealthy == "" {
			d.Unhealthy, d.Overdue = run.current.ref.String(), d.Overdue || run.Failure != ""
		}
	}
	if hook := all.migration(); hook != nil {
		change.Deferred = cmp.Or(change.Deferred, "the hook "+hook.ref.String()+" has finished")
	}
	decision, err := p.survey.decide(ctx, p.actor, change)
	if err != nil {
		for _, it := range stale {
			it.reject(reasonedError{v1alpha1.ReasonPruneFailed, err})
		}
		return pruned{}, nil
	}
	byAction := map[deletion.Action][]*item{}
	for i, verdict := range decision.Verdicts {
		stale[i].accept(verdict, p.started)
		byAction[verdict.Action] = append(byAction[verdict.Action], stale[i])
	}
	p.inventory.advance(all)

	if p.order.Spec.Remove != "" {
		all.beginUninstall(change, decision)
	}
	result := pruned{hold: decision.Hold}
	if len(byAction[deletion.Wait]) > 0 && p.order.HealthDeadline.After(p.started) {
		result.next = p.order.HealthDeadline
	}
	return result, p.execute(ctx, byAction, all)
}

func (p pruner) execute(ctx context.Context, byAction map[deletion.Action][]*item, all items) error {
	toOffer, toOrphan, toDelete := byAction[deletion.Offer], byAction[deletion.Orphan], byAction[deletion.Delete]
	writes := len(toOrphan) > 0 ||
		slices.ContainsFunc(toDelete, func(it *item) bool { return !it.live.terminating }) ||
		slices.ContainsFunc(toOffer, func(it *item) bool { return it.live.owner != p.mark.offered() })
	if writes {
		if err := p.inventory.fence(ctx, all); err != nil {
			return err
		}
	}
	r := remover{p.actor, all.stale}
	r.each(ctx, toOffer, r.offer)
	r.orphanAll(ctx, toOrphan)
	if p.order.Spec.Remove == "" {
		r.deleteInOrder(ctx, toDelete)
	} else if err := p.hooks.deleteBetweenHooks(ctx, r, toDelete); err != nil {
		return err
	}
	if slices.ContainsFunc(toDelete, func(it *item) bool { return it.did == deleted }) {
		*p.survey = survey{} // What has just gone must not be shown with a hold.
	}
	return nil
}

// accept enters a verdict in the inventory.
func (it *item) accept(v deletion.Verdict, now time.Time) {
	if !it.entry.Cleared && now.Sub(it.entry.AdoptedAt) >= deletion.AdoptionGuard {
		it.entry.AdoptedAt = time.Time{} // A time that is left would guard the object for as long as it is held.
	}
	it.note = v.Cause
	it.entry.Cleared, it.entry.Approved = v.Cleared, v.Approved
	it.removal.decided = v.Action == deletion.Orphan || v.Action == deletion.Offer || v.Approved
	switch v.Action {
	case deletion.Delete:
		it.entry.Digest, it.entry.Cleared = "", true
		// Its successor may be what lifted this guard, and the next pass will not know of that.
		it.entry.AdoptedAt = time.Time{}
	case deletion.Offer:
		it.entry.Digest = "" // Should it return to Git, it is to be applied, not taken for drift.
	case deletion.Wait:
		it.wait(v.Cause)
	case deletion.Hold:
		it.state = settled
	default:
	}
}

// previewEmptying returns what would go if the cluster were emptied with an approval. It writes nothing.
func (p pruner) previewEmptying(ctx context.Context, stale, wanted []*item) (*v1alpha1.Hold, error) {
	own := slices.Clone(stale)
	for _, it := range wanted {
		if it.watch == nil && it.listed && it.mapping != nil {
			p.watches.subscribe(ctx, []*item{it}, v1alpha1.ReasonApplyFailed) // It waited, so nothing has looked at it.
		}
		if it.listed && p.mark.owns(it.live) {
			own = append(own, it)
		}
	}
	sortItems(own)
	emptying := p.deletionOf(own, nil, p.inventory.header)
	emptying.Approved, emptying.Deferred = "", ""
	decision, err := p.survey.decide(ctx, p.actor, emptying)
	for _, it := range stale {
		it.wait("is not pruned while the emptying of the cluster is in question")
	}
	return decision.Hold, err
}
