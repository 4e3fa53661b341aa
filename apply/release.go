package apply

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// A release is the part of a Set that one Helm chart has rendered.
type release struct {
	operation hook.Operation
	hooks     []*manifest.Manifest
	// lowest and highest are the stages of its other objects. Its hooks come before and after those.
	lowest, highest int
}

// A hookStep is one hook at one of its events.
type hookStep struct {
	manifest *manifest.Manifest
	event    hook.Event
	stage    int
}

// steps returns the hooks of an operation, in the order of running.
func (r *release) steps(kind hook.Kind) []hookStep {
	return slices.Concat(r.stepsAt(kind.Pre(), r.lowest-1), r.stepsAt(kind.Post(), r.highest+1))
}

func (r *release) stepsAt(event hook.Event, stage int) (steps []hookStep) {
	for _, m := range r.hooks {
		switch {
		case !m.Helm.On(event):
		case m.OwnStage:
			steps = append(steps, hookStep{m, event, m.Stage})
		default:
			steps = append(steps, hookStep{m, event, stage})
		}
	}
	slices.SortStableFunc(steps, func(a, b hookStep) int {
		return cmp.Or(cmp.Compare(a.stage, b.stage), manifest.CompareHooks(a.manifest, b.manifest))
	})
	return steps
}

// A releaseRun is one release during one pass. Its inventory.Release goes into the inventory.
type releaseRun struct {
	inventory.Release
	key string
	of  *release
	// retired says that the order lacks it, and abandoned that a removal leaves objects of the Sync behind.
	retired, abandoned bool

	// current is the hook that is due, and event its event. It is nil if none is left.
	current *item
	event   hook.Event
	// oldHook is an earlier hook that still runs or cannot be deleted, and so keeps the next from starting.
	oldHook *item
	// migrating says that oldHook still runs, and came before the objects of its operation.
	migrating bool
	// touched are all hooks that the pass has looked at.
	touched []*item
	// next is when time alone lets a hook start, or zero.
	next time.Time
}

// runsOf returns the runs of an order's releases. Those of a removal begin once that has been decided.
func runsOf(order *Order, stored map[string]inventory.Release) (runs []*releaseRun) {
	for _, key := range sets.List(sets.KeySet(order.Set.releases).Union(sets.KeySet(stored))) {
		run := &releaseRun{Release: stored[key], key: key, of: order.Set.releases[key]}
		if run.Started = slices.Clone(run.Started); run.of == nil {
			// It has left the Sync, and is remembered only for the sake of the hooks that it has started.
			run.of, run.retired = &release{operation: hook.Operation{ID: "retired", Kind: hook.Adopt, Revision: run.Operation.Revision}}, true
		}
		switch wanted := run.of.operation; {
		case order.Spec.Remove != "" && (order.skipsDeleteHooks() || !run.hasObjects()):
			continue
		case order.Spec.Remove == "" && run.Operation.ID != wanted.ID:
			run.begin(wanted)
		}
		runs = append(runs, run)
	}
	return runs
}

// hasObjects reports whether the release has got past the hooks that come before its first objects.
func (r *releaseRun) hasObjects() bool {
	return r.Installed || r.Operation.ID != "" && r.Finished >= len(r.of.stepsAt(hook.PreInstall, 0))
}

// begin starts an operation. The hooks that the last one has started are still to be seen to.
func (r *releaseRun) begin(operation hook.Operation) {
	r.Release = inventory.Release{Operation: operation, Installed: operation.Kind != hook.Install, Started: r.Started}
}

func (r *releaseRun) uninstalls() bool { return r.Operation.Kind == hook.Delete }

// steps returns those of the operation. An install may have been rendered while the one before was just ending.
func (r *releaseRun) steps() []hookStep {
	if r.Operation.Kind == hook.Install && r.Installed {
		return r.of.steps(hook.Upgrade)
	}
	return r.of.steps(r.Operation.Kind)
}

// runOf names the present attempt at an event.
func (r *releaseRun) runOf(event hook.Event) string {
	return fmt.Sprint(r.Operation.ID, " ", event, " ", r.Retries)
}

// started returns the record of a hook of the present event, or nil.
func (r *releaseRun) started(hook ref) *inventory.Hook {
	if i := slices.IndexFunc(r.Started, func(h inventory.Hook) bool { return h.ObjectRef == hook }); i >= 0 {
		return &r.Started[i]
	}
	return nil
}

// retry begins the event of a failed hook again, since the delete policies may have removed what that needs.
func (r *releaseRun) retry() {
	r.Finished = slices.IndexFunc(r.steps(), func(s hookStep) bool { return s.event == r.event })
	r.Failed, r.Failure, r.Started = ref{}, "", nil
	r.Retries++
}

// hooks returns the hooks that are due.
func (all items) hooks() (due []*item) {
	for _, run := range all.runs {
		if run.current != nil {
			due = append(due, run.current)
		}
	}
	return due
}

// behindFailedHook returns the objects that the cluster has had and that now wait for a person. Their loss must still be seen.
func (all items) behindFailedHook() []*item {
	if !slices.ContainsFunc(all.runs, func(run *releaseRun) bool { return run.Failure != "" && !run.uninstalls() }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(all.wanted), func(it *item) bool {
		return it.state != pending || it.mapping == nil || it.entry.UID == "" || it.finishes()
	})
}

// migration returns a hook of an earlier operation that is still at work, or nil. Nothing may change under it.
func (all items) migration() *item {
	for _, run := range all.runs {
		if run.migrating {
			return run.oldHook
		}
	}
	return nil
}

// releases returns what the inventory is to say of them. A removal forgets those that it has no more to do for.
func (all items) releases(removing bool) (states map[string]inventory.Release) {
	emptied := !slices.ContainsFunc(all.stale, func(it *item) bool { return it.listed })
	for _, run := range all.runs {
		over := run.uninstalls() && run.Done || !run.uninstalls() && (emptied || run.abandoned)
		if removing && over || run.retired && len(run.Started) == 0 {
			continue
		}
		state := run.Release
		if state.Started = slices.Clone(state.Started); len(state.Started) == 0 {
			state.Started = nil
		}
		states = with(states, run.key, state)
	}
	return states
}

// addHooks enters in a report how a release's hooks stand. They count among no objects.
func (r *Report) addHooks(run *releaseRun) {
	for _, it := range run.touched {
		if it.did != deleted {
			r.addDeeds(it)
		}
	}
	r.due(run.next)
	if run.oldHook != nil {
		r.addState(run.oldHook)
	}
	it := run.current
	switch {
	case it == nil:
	case run.Failure != "":
		advice := "is a " + string(run.event) + " hook, and has failed; to run it again, delete it and run nave reconcile"
		if it.watch != nil && !it.live.exists() {
			advice = "is a " + string(run.event) + " hook that has failed and is gone; to run it again, run nave reconcile"
		}
		if r.Failed = append(r.Failed, it.say(run.Failure+"; it "+advice)); run.uninstalls() {
			message := advice + "; to go on without it, run nave delete --no-hooks"
			r.Failures = append(r.Failures, Failure{ObjectMessage: it.say(message), Reason: v1alpha1.ReasonPruneFailed})
		}
	case it.delivered():
		if r.addHealth(it); run.uninstalls() {
			r.Waiting = append(r.Waiting, it.say("is a "+string(run.event)+" hook, and has not finished"))
		}
	default:
		r.addState(it)
	}
}
