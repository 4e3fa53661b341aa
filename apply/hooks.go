package apply

import "github.com/nave-gitops/nave/apply/internal/health"

// hookUnderWay returns the first hook that has yet to finish, or nil. One that has failed does not
// count, nor does one that has not got to run within health.timeout.
func (p policy) hookUnderWay(wanted []*item) *item {
	var first *item
	for _, it := range wanted {
		unfinished := it.manifest.Hook && (it.changed() || it.live.exists() && it.live.health.State != health.Healthy)
		if unfinished && (first == nil || it.manifest.Stage < first.manifest.Stage) {
			first = it
		}
	}
	switch {
	case first == nil, first.live.running:
		return first
	case first.state == failed, !first.changed() && first.live.health.State == health.Failed:
		return nil
	case p.started.Before(p.order.HealthDeadline):
		return first
	}
	return nil
}

// yieldsTo reports whether an object's drift may be the work of a hook, which may be nil, such as
// a worker that is scaled down for a migration. A missing object is created, since the hook may need it.
func (p policy) yieldsTo(hook, it *item) bool {
	return hook != nil && hook.manifest.Stage < it.manifest.Stage && it.manifest.Staged &&
		it.live.exists() && p.repairsDrift(it)
}
