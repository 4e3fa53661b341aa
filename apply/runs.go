package apply

import (
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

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
