package apply

import (
	"time"

	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// statusPatience is how long a controller has to react to a change, if its status names no generation.
const statusPatience = 30 * time.Second

func (it *item) health() health.Verdict {
	switch {
	case !it.statusDeadline().IsZero():
		return health.Verdict{
			Message: "has changed, and its status, which names no generation, is still that from before",
		}
	case it.live.exists() && it.rule != nil:
		return it.live.ruling.verdict
	case it.live.exists() && !it.scaling.until.IsZero():
		return health.Verdict{State: health.Healthy}
	case it.live.exists():
		return it.live.health
	case it.entry.Outcome == inventory.Failed:
		return health.Verdict{State: health.Failed, Message: "failed, and has been deleted"}
	case it.entry.Outcome == inventory.Running:
		return health.Verdict{
			State: health.Failed, Message: "was deleted before its outcome was seen; to run it again, run nave reconcile",
		}
	case it.collected():
		return health.Verdict{State: health.Healthy}
	}
	return health.Verdict{State: health.Failed, Message: "has been deleted"}
}

// statusDeadline returns until when the status of a changed object is taken for that of its earlier spec, or the zero time.
func (it *item) statusDeadline() time.Time {
	deadline := it.entry.ChangedAt.Add(statusPatience)
	if it.entry.StatusBefore == "" || it.entry.StatusBefore != it.live.undated.Digest || !time.Now().Before(deadline) {
		return time.Time{}
	}
	return deadline
}

// noteChange remembers the status of an object whose spec an apply has changed from what it was in before.
func (it *item) noteChange(before Live) {
	if now := it.live.undated; before.uid == it.live.uid && now.Digest != "" && now.Generation != before.undated.Generation {
		it.entry.StatusBefore, it.entry.ChangedAt = now.Digest, time.Now().UTC().Truncate(time.Second)
	}
}

// finishes reports whether the object runs to an end: it is a Job, or a hook.
func (it *item) finishes() bool { return manifest.KindOf(it.ref) == health.Job || it.manifest.Hook }

// collected reports whether an absent object has had its run, so that it is not created again.
func (it *item) collected() bool {
	return !it.live.exists() && it.finishes() && (it.entry.Outcome != "" || it.manifest.SelfDeleting)
}

// noteOutcome enters how a run has ended.
func (it *item) noteOutcome() {
	if !it.finishes() {
		return
	}
	var state health.State
	switch last := it.watch.LastSeen(it.ref.Namespace, it.ref.Name); {
	// A Job that deletes itself can end and go between two passes.
	case !it.live.exists() && last.uid == it.entry.UID && it.entry.Outcome == inventory.Running:
		state = last.ended
	case !it.live.exists(), it.live.uid != it.entry.UID:
	case it.live.terminating && it.entry.Outcome == inventory.Running:
		state = it.live.ended
	case it.rule == nil && manifest.KindOf(it.ref) == health.Job:
		state = it.live.ended // One that Git suspends is healthy, but has not run.
	case it.judged():
		state = it.health().State
	}
	switch state {
	case health.Healthy:
		it.entry.Outcome = inventory.Complete
	case health.Failed:
		it.entry.Outcome = inventory.Failed
	case health.Progressing:
	}
}

// reruns reports whether a run that has gone without success is made again: that of a hook which failed,
// or of a Job whose end was not seen. One that deletes itself would run for ever, so it waits to be asked.
func (p policy) reruns(it *item) bool {
	unsuccessful := it.manifest.Hook && it.entry.Outcome == inventory.Failed || it.entry.Outcome == inventory.Running
	return unsuccessful && !it.live.exists() && (p.order.Now || !it.manifest.SelfDeleting)
}
