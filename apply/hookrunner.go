package apply

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// postHookPatience is how long the hooks that follow a release's objects wait for their health. Helm
// does not wait by default, so a chart's Pods may need such a hook in order to become healthy.
const postHookPatience = time.Minute

// A hookRunner runs the hooks of Helm releases: those of one release one at a time, each once for each of its events.
type hookRunner struct {
	*actor
	watches   watches
	inventory *transaction
	memory    *memory
	all       items
}

// advance takes each release as far as it can go now. In a removal, that is nowhere until it has begun to uninstall.
func (h hookRunner) advance(ctx context.Context) (err error) {
	for _, run := range h.all.runs {
		for more := run.uninstalls() == (h.order.Spec.Remove != ""); more && !run.Done; {
			if more, err = h.step(ctx, run); err != nil {
				return err
			}
		}
	}
	return nil
}

// step reports whether it has brought the release any further.
func (h hookRunner) step(ctx context.Context, run *releaseRun) (bool, error) {
	steps := run.steps()
	run.current, run.event, run.next = nil, "", time.Time{}
	if run.Finished < len(steps) {
		run.event = steps[run.Finished].event
		run.current = h.itemFor(ctx, run, steps[run.Finished])
	}
	if len(run.Started) > 0 && run.Started[0].Run != run.runOf(run.event) {
		if run.oldHook != nil {
			return h.waitForOldHook(run), nil
		}
		err := hookCleaner{h, run}.cleanUp(ctx)
		return h.waitForOldHook(run), err
	}
	switch it := run.current; {
	case it == nil:
		undelivered := func(it *item) bool { return it.manifest.Release == run.key && !it.delivered() }
		if run.Done = !slices.ContainsFunc(h.all.wanted, undelivered); run.Done {
			run.Installed = true
		}
		return false, nil
	case run.Failure != "":
		return h.followFailure(ctx, run)
	case it.state == failed:
		return false, nil
	}
	return h.run(ctx, run, run.Finished == len(steps)-1)
}

// waitForOldHook reports whether the way is clear.
func (hookRunner) waitForOldHook(run *releaseRun) bool {
	if run.oldHook != nil && run.current != nil {
		run.current.wait("waits for " + run.oldHook.ref.String())
	}
	return run.oldHook == nil
}

// itemFor returns a hook with what its watch has of it. One pass has one item for each run of a hook.
func (h hookRunner) itemFor(ctx context.Context, run *releaseRun, step hookStep) *item {
	m := step.manifest.ForRun(run.runOf(step.event), step.stage)
	if i := slices.IndexFunc(run.touched, func(it *item) bool {
		return it.manifest != nil && it.manifest.Digest == m.Digest
	}); i >= 0 {
		return run.touched[i]
	}
	mapping, err := mapper(ctx, h.cluster, time.Now())(m)
	it := wantedItem(h.order.Set, m, mapping, nil)
	it.retry, run.touched = h.memory.retries[it.ref], append(run.touched, it)
	if started := run.started(it.ref); started != nil && started.Run == run.runOf(step.event) {
		it.entry = started.Entry
	}
	switch {
	case m.Invalid != nil:
		it.reject(invalid(m.Invalid))
	case err != nil:
		it.reject(err)
	default:
		h.watches.subscribe(ctx, []*item{it}, v1alpha1.ReasonApplyFailed)
	}
	return it
}

// run starts the current hook, or follows it. Last says that the operation has no other.
func (h hookRunner) run(ctx context.Context, run *releaseRun, last bool) (finished bool, _ error) {
	it := run.current
	if it.noteOutcome(); it.entry.Outcome == "" && it.live.uid != it.entry.UID {
		it.entry.Digest = "" // It was deleted before it had ended.
	}
	if !it.changed() {
		it.settle()
	} else if err := h.start(ctx, run); err != nil || !it.delivered() {
		return false, err
	}
	applyRules(ctx, h.actor, []*item{it}, h.memory.readings)
	it.noteOutcome()
	h.record(run, last)

	switch verdict := it.health(); {
	case it.finishes() && it.entry.Outcome != inventory.Complete && verdict.State == health.Failed && !it.live.terminating:
		diagnose(ctx, h.actor, []*item{it}, nil) // Its policy may delete it, with its Pods.
		run.Failed, run.Failure = it.ref, it.diagnosed().Message
		run.started(it.ref).Outcome = inventory.Failed
		return false, h.afterFailure(ctx, run)
	case it.finishes() && it.entry.Outcome != inventory.Complete, manifest.KindOf(it.ref) == manifest.CRD && !it.ready():
		return false, nil
	}
	run.Finished++
	return true, nil
}

func (h hookRunner) start(ctx context.Context, run *releaseRun) error {
	it := run.current
	switch blocker := h.blocker(run); {
	case it.tried:
		return nil
	case blocker != nil:
		it.wait("waits for " + blocker.ref.String())
		return nil
	case it.backingOff(h.started):
		it.restoreOutcome()
		return nil
	case run.uninstalls() && h.order.withdrawn():
		it.postponeDeletion()
		return nil
	}
	// An object of the same name is applied again, once the hook has served.
	if twin := h.all.twinOf(it); twin != nil && twin.manifest != nil && twin.state != failed {
		twin.entry.Digest, twin.tried, twin.state = "", false, pending
	}
	if it.tried = true; it.finishes() || !h.inventory.fenced {
		if err := h.inventory.fence(ctx, h.all); err != nil {
			return err
		}
	}
	newExecutor(h.actor).execute(ctx, []change{{it, applyManifest}}, h.all)
	return nil
}

// record enters the current hook among those that have been started.
func (hookRunner) record(run *releaseRun, last bool) {
	it := run.current
	if run.started(it.ref) == nil {
		run.Started = append(run.Started, inventory.Hook{ObjectRef: it.ref})
	}
	*run.started(it.ref) = inventory.Hook{
		ObjectRef: it.ref, Entry: it.entry, Run: run.runOf(run.event), Runs: it.finishes(),
		DeleteOnSuccess: it.manifest.Helm.DeleteOnSuccess, DeleteOnFailure: it.manifest.Helm.DeleteOnFailure,
		Before: it.manifest.Stage < 0, Installs: last && run.event == hook.PostInstall,
	}
}

// followFailure begins an event again once its failed hook has gone. If that goes by itself, it would run for ever, so it waits to be asked.
func (h hookRunner) followFailure(ctx context.Context, run *releaseRun) (retries bool, _ error) {
	it := run.current
	if it.tried {
		return false, nil // It has failed during this pass.
	}
	goesByItself := it.manifest.Helm.DeleteOnFailure || it.manifest.SelfDeleting
	if it.watch != nil && !it.live.exists() && (h.order.Now || !goesByItself) {
		run.retry()
		return true, nil
	}
	return false, h.afterFailure(ctx, run)
}

func (h hookRunner) afterFailure(ctx context.Context, run *releaseRun) error {
	run.current.state, run.current.tried = failed, true
	return hookCleaner{h, run}.cleanUp(ctx)
}

// blocker returns an object that the current hook has to wait for, or nil.
func (h hookRunner) blocker(run *releaseRun) *item {
	m := run.current.manifest
	if run.uninstalls() {
		return h.all.beforeDeleteHook(run.event)
	}
	follows := run.event == run.Operation.Kind.Post() || run.event == hook.PostUpgrade
	var unhealthy *item
	for _, it := range h.all.wanted {
		switch {
		case it.ready(), it.ref == run.current.ref, run.started(it.ref) != nil, m.Stage < 0 && h.all.afterHooks.Has(it.manifest):
		case !it.manifest.Staged && it.state != failed, slices.Contains(m.DependsOn, it.manifest):
			return it
		case !it.manifest.Staged, it.manifest.Stage >= m.Stage:
		case !it.delivered(), !follows, m.OwnStage:
			return it
		default:
			unhealthy = cmp.Or(unhealthy, it)
		}
	}
	if unhealthy == nil || len(run.Started) > 0 {
		return nil
	}
	run.Applied = cmp.Or(run.Applied, h.started.UTC())
	due := run.Applied.Add(min(postHookPatience, h.order.Spec.Content.Health.TimeoutOrDefault()/2))
	if !h.started.Before(due) {
		return nil
	}
	run.next = due
	return unhealthy
}

// twinOf returns the object that has a hook's name without being a hook, or nil.
func (all items) twinOf(hook *item) *item {
	for _, it := range all.list() {
		if it.ref == hook.ref && (it.manifest != nil || it.listed) {
			return it
		}
	}
	return nil
}
