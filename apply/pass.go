package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// pass is one attempt at an order: the wanted objects batch by batch, and then the stale ones.
func (a *Applier) pass(ctx context.Context, act *actor) (Report, error) {
	tx, err := a.inventory.begin(ctx, act.policy)
	if err != nil {
		return Report{}, err
	}
	watches, steady := newWatches(act), a.memory.steady
	if steady.holds(ctx, tx, watches) {
		report := copyListing(steady.report)
		report.due(watches.retain())
		return report, nil
	}
	a.memory.steady = nil
	all := locate(ctx, act, tx.stored, a.memory.retries)
	if needsConfirmation(act.order, tx.stored.Header, len(all.stale)) {
		return Report{}, unconfirmed(all.stale)
	}
	if commit := act.order.Commit; commit != nil {
		if err := commit(ctx); err != nil {
			return Report{}, err
		}
	}
	restored := tx.deleted()
	hooks := hookRunner{act, watches, tx, &a.memory, all}
	lost, err := a.applyWanted(ctx, hooks)
	if err != nil {
		return Report{}, err
	}
	left, err := a.deleteUnwanted(ctx, hooks)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return Report{}, err
	}
	if err := tx.save(ctx, all); err != nil {
		return Report{}, err
	}
	timeout := diagnose(ctx, act, slices.Concat(all.hooks(), all.wanted), a.memory.diagnoses)
	watches.subscribe(ctx, all.behindFailedHook(), v1alpha1.ReasonApplyFailed)
	looked := all.list()
	for _, run := range all.runs {
		looked = append(looked, run.touched...)
	}
	a.memory.remember(looked)

	report := reportOn(all, act.policy)
	if report.Hold = left.hold; left.hold != nil && left.hold.Scope == v1alpha1.HoldEmptying {
		report.Hold.Hooks = all.deleteHooks(act.order)
	}
	report.InventoryLost, report.InventoryRestored = lost, restored
	report.due(left.next)
	report.due(timeout)
	a.memory.steady = steadyStateOf(report, all, tx, watches)
	report.due(watches.retain())
	return report, nil
}

func unconfirmed(stale []*item) (err UnconfirmedError) {
	for _, it := range stale {
		err.Stale = append(err.Stale, it.ref)
	}
	return err
}

// applyWanted diffs and executes each batch of objects that nothing holds up, and runs the hooks in between.
// It reports whether objects bore the owner's mark although there was no inventory.
func (a *Applier) applyWanted(ctx context.Context, hooks hookRunner) (inventoryLost bool, _ error) {
	w, tx, all, executor := hooks.watches, hooks.inventory, hooks.all, newExecutor(hooks.actor)
	for w.order.Spec.Remove == "" {
		if err := hooks.advance(ctx); err != nil {
			return false, err
		}
		batch := all.nextBatch()
		if len(batch) == 0 {
			break
		}
		watched := w.subscribe(ctx, batch, v1alpha1.ReasonApplyFailed)
		for _, it := range watched {
			w.updateEntry(it)
		}
		changes := w.diff(watched)
		for _, c := range changes {
			inventoryLost = inventoryLost || c.needsRequests() && tx.stored.Target == "" && w.mark.isOn(c.live)
			if c.operation == applyManifest {
				tx.writeAhead(c.item, w.started)
			}
		}
		if slices.ContainsFunc(changes, change.needsRequests) {
			if err := tx.fence(ctx, all); err != nil {
				return false, err
			}
		}
		executor.execute(ctx, changes, all)
		applyRules(ctx, w.actor, batch, a.memory.readings)
		followScaling(batch, a.memory.scalings, w.started)
	}
	return inventoryLost, nil
}

// deleteUnwanted does what is left once all else is applied: the approved recreations, and the prune.
func (a *Applier) deleteUnwanted(ctx context.Context, hooks hookRunner) (pruned, error) {
	w, all := hooks.watches, hooks.all
	recreation, err := recreator{w.actor}.hold(ctx, all.wanted, &a.memory.recreations)
	if err != nil {
		return pruned{}, err
	}
	stale := ownStale(ctx, w, all, discoveredSince(w.started, a.memory.retries))
	p := pruner{w.actor, w, hooks.inventory, &a.memory.survey, hooks}
	if spec := w.order.Spec; spec.Empties() && spec.Remove == "" {
		hold, err := p.previewEmptying(ctx, stale, all.wanted)
		return pruned{hold: hold}, err
	}
	left, err := p.prune(ctx, stale, all)
	// A scale-down or a recreation that is held comes first: the prune waits for it.
	left.hold = cmp.Or(heldScaleDown(all.wanted), recreation, left.hold)
	return left, err
}
