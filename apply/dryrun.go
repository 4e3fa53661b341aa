package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/dependents"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// ErrNoInventory means that a cluster has no record of what the owner has delivered to it.
var ErrNoInventory = errors.New("the cluster has no inventory for this Sync and hub")

// DryRun is Diff with the cluster's word: it reads the objects that change, and sends each write as a dry run.
// On a suspended cluster it reads all, since their drift has not been repaired. It uses no watch.
// An error means that the cluster could not be asked.
func (a *Applier) DryRun(ctx context.Context, prospect Prospect) (Forecast, error) {
	stored, err := a.inventory.store.Load(ctx)
	if err != nil {
		return Forecast{}, err
	}
	if !a.inventory.store.Exists() && len(prospect.Whole.Objects) > 0 {
		return Forecast{}, ErrNoInventory
	}
	act := a.actorFor(prospect.order())
	if prospect.NewNamespace != "" {
		// One who may not read Namespaces does not learn whether it exists.
		if ns, _ := act.client.get(ctx, namespaceAt(prospect.NewNamespace)); ns != nil {
			prospect.NewNamespace = ""
		}
	}
	all := prospect.items(act.mark)
	steps := prospect.steps(act.diff(all.wanted))
	for _, it := range all.wanted {
		it.entry, it.listed = stored.Entries[it.ref]
		if steps[it] == nil && prospect.Spec.Suspended != "" && act.repairsDrift(it) && it.entry.UID != "" {
			steps[it] = &Step{Object: it.ref}
		}
	}
	live := newDryRunner(act, prospect).tryAll(ctx, steps)

	if all.stale, err = readStale(ctx, act, all.stale, stored); err != nil {
		return Forecast{}, err
	}
	prune := prospect.deletion(act.policy, all, stored.Header)
	if err := new(survey).fill(ctx, a.cluster, &prune, dependents.ToDecide); err != nil {
		return Forecast{}, err
	}
	recreation, err := recreator{act}.hold(ctx, all.wanted, &survey{})
	if err != nil {
		return Forecast{}, err
	}
	decision := deletion.Decide(prune)
	decision.Hold = cmp.Or(decision.Hold, heldScaleDown(all.wanted), recreation)
	forecast := prospect.forecast(steps, all.stale, decision)
	forecast.Live = live
	tryDeletions(ctx, act.client, all.stale, forecast.Steps)
	return forecast, ctx.Err()
}

// readStale returns the stale objects that exist and are ours.
func readStale(ctx context.Context, a *actor, stale []*item, stored inventory.Inventory) ([]*item, error) {
	errs := make(chan error, len(stale))
	inParallel(stale, func(it *item) {
		it.observe(nil)
		var err error
		if it.mapping, err = a.cluster.Mapping(ctx, manifest.KindOf(it.ref).WithVersion(""), a.started); err == nil {
			_, err = a.read(ctx, it)
		}
		if err != nil && !meta.IsNoMatchError(err) {
			errs <- errors.New(it.ref.String() + ": " + it.explain(err))
		}
		if entry, listed := stored.Entries[it.ref]; listed {
			it.entry = entry
		}
	})
	close(errs)
	return slices.DeleteFunc(stale, func(it *item) bool { return !a.mark.owns(it.live) }), <-errs
}

// tryDeletions fails the steps whose deletion the cluster would refuse.
func tryDeletions(ctx context.Context, c client, stale []*item, steps []Step) {
	deletions := map[ref]*Step{}
	for i, step := range steps {
		if step.Action == Delete && !step.Held {
			deletions[step.Object] = &steps[i]
		}
	}
	going := slices.DeleteFunc(slices.Clone(stale), func(it *item) bool { return deletions[it.ref] == nil })
	inParallel(going, func(it *item) {
		// With a body, the server would take its options from there, and delete for real.
		if _, _, err := send(ctx, it.address().object(c.rest.Delete()), nil, dryRun); err != nil && !absent(err) {
			deletions[it.ref].Action, deletions[it.ref].Note = Fail, "cannot be deleted: "+it.explain(err)
		}
	})
}
