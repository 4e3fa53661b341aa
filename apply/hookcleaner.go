package apply

import (
	"cmp"
	"context"
	"slices"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/dependents"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/inventory"
)

// A hookCleaner carries out the delete policies of the hooks that a release has started, once their event is over.
type hookCleaner struct {
	hookRunner
	release *releaseRun
}

// cleanUp leaves among the started hooks only one that has just failed, unless it sets the release's oldHook.
func (c hookCleaner) cleanUp(ctx context.Context) error {
	run := c.release
	var due []*item
	for _, started := range run.Started {
		it, goes := c.judge(ctx, started)
		switch {
		case it.state == failed:
			run.oldHook = cmp.Or(run.oldHook, it)
		case it.live.running && it.live.uid == started.UID && started.Outcome != inventory.Failed:
			it.wait("is a hook of an earlier release, and is left to finish; to end that, delete it")
			run.oldHook, run.migrating = it, started.Before
		case goes:
			due = append(due, it)
		}
	}
	if run.oldHook != nil {
		return nil
	}
	if err := c.delete(ctx, due); err != nil || run.oldHook != nil {
		return err
	}
	run.Started = slices.DeleteFunc(run.Started, func(h inventory.Hook) bool {
		return run.Failure == "" || h.Outcome != inventory.Failed || h.DeleteOnFailure
	})
	return nil
}

// judge looks at a hook, and reports whether it is to go. One that another operation has overtaken
// before it got to run goes whatever its policy, or it might still start.
func (c hookCleaner) judge(ctx context.Context, started inventory.Hook) (_ *item, goes bool) {
	it := staleItem(started.ObjectRef, started.Entry, c.memory.retries)
	if !started.Runs && !started.DeleteOnSuccess {
		return it, false
	}
	c.release.touched = append(c.release.touched, it)
	if len(c.watches.subscribe(ctx, served(ctx, c.actor, []*item{it}, c.started), v1alpha1.ReasonPruneFailed)) == 0 {
		return it, false
	}
	state, ours := it.live.health.State, it.live.uid == started.UID && c.mark.isOn(it.live)
	switch last := it.watch.LastSeen(it.ref.Namespace, it.ref.Name); {
	case !started.Runs, started.Outcome == inventory.Complete:
		state = health.Healthy
	case started.Outcome == inventory.Failed:
		state = health.Failed
	case !ours && last.uid == started.UID:
		state = last.ended
	}
	if state == health.Healthy && started.Installs && c.release.Operation.Kind == hook.Install &&
		c.release.runOf(hook.PostInstall) != started.Run {
		c.release.Installed = true
	}
	goes = state == health.Healthy && started.DeleteOnSuccess || state == health.Failed && started.DeleteOnFailure ||
		state == health.Progressing
	return it, goes && ours && c.all.twinOf(it) == nil
}

// delete spares what package deletion guards, such as a claim.
func (c hookCleaner) delete(ctx context.Context, due []*item) error {
	if len(due) == 0 {
		return nil
	}
	change := c.newDeletion(deletion.Recreate)
	for _, it := range due {
		o := it.describe()
		o.Keep, o.Confirm = it.live.byHand().Keep, ""
		change.Objects = append(change.Objects, o)
	}
	change.Approved = ""
	if err := new(survey).fill(ctx, c.cluster, &change, dependents.ToDecide); err != nil {
		due[0].reject(reasonedError{v1alpha1.ReasonPruneFailed, err})
		c.release.oldHook = due[0]
		return nil //nolint:nilerr // It is that hook's failure, and the pass goes on.
	}
	var going []*item
	for i, verdict := range deletion.Decide(change).Verdicts {
		if verdict.Action == deletion.Delete {
			going = append(going, due[i])
		}
	}
	// Once a hook has gone, only the inventory knows that it has run.
	if err := c.inventory.fence(ctx, c.all); err != nil {
		return err
	}
	r := remover{actor: c.actor}
	r.each(ctx, going, r.delete)
	for _, it := range going {
		if it.listed && !it.live.terminating {
			c.release.oldHook = it
		}
	}
	return nil
}
