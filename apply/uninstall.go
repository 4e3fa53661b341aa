package apply

import (
	"context"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// beginUninstall starts the delete hooks once a removal is certain. They may destroy all that the
// release has stored, so they never run if it leaves an object behind that has no mark to be kept.
func (all items) beginUninstall(change deletion.Change, decision deletion.Decision) {
	var deletes, undecided, leaves bool
	for i, verdict := range decision.Verdicts {
		switch o := change.Objects[i]; verdict.Action {
		case deletion.Delete:
			deletes = true
		case deletion.Orphan, deletion.Offer:
			// With an approval, a Namespace or a CRD stays only for the sake of what it holds.
			leaves = leaves || o.Moves || o.Keep == "" && (!o.IsContainer() || change.Approved == "")
		default:
			undecided = true
		}
	}
	for _, run := range all.runs {
		switch {
		case run.uninstalls():
		case leaves:
			run.abandoned = true
		case deletes && !undecided:
			run.begin(hook.Operation{ID: run.Operation.ID + "-", Kind: hook.Delete, Revision: run.Operation.Revision})
		}
	}
}

// deleteBetweenHooks deletes objects after the pre-delete hooks. Namespaces go last, since the post-delete hooks run in them.
func (h hookRunner) deleteBetweenHooks(ctx context.Context, r remover, going []*item) error {
	for range 2 {
		if err := h.advance(ctx); err != nil {
			return err
		}
		var due, later []*item
		for _, it := range going {
			if hook := h.all.deleteHookBefore(it); hook != nil {
				it.wait("is deleted once the hook " + hook.ref.String() + " has finished")
				later = append(later, it)
			} else {
				due = append(due, it)
			}
		}
		r.deleteInOrder(ctx, due)
		going = later
	}
	return nil
}

// deleteHookBefore returns a hook that must finish before an object is deleted, or nil.
func (all items) deleteHookBefore(it *item) *item {
	for _, run := range all.runs {
		if run.event == hook.PreDelete || run.event == hook.PostDelete && manifest.KindOf(it.ref) == manifest.Namespace {
			return run.current
		}
	}
	return all.migration()
}

// beforeDeleteHook returns an object that must go before the hooks of an event run, or nil.
func (all items) beforeDeleteHook(event hook.Event) *item {
	for _, it := range all.stale {
		if event == hook.PostDelete && it.listed && manifest.KindOf(it.ref) != manifest.Namespace {
			return it
		}
	}
	return nil
}

// maxHeldHooks is the limit of Hold.Hooks.
const maxHeldHooks = 100

// deleteHooks returns the first hooks that an emptying would run.
func (all items) deleteHooks(order *Order) (hooks []ref) {
	for _, run := range all.runs {
		for _, step := range run.of.steps(hook.Delete) {
			if run.hasObjects() && !order.skipsDeleteHooks() && len(hooks) < maxHeldHooks {
				hooks = append(hooks, step.manifest.Ref(false))
			}
		}
	}
	return hooks
}
