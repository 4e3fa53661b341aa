package synctarget

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A target records at most driftEventLimit Events about drift in driftEventWindow, and then one that counts the rest.
const (
	driftEventLimit  = 20
	driftEventWindow = time.Minute
)

type driftEvent struct {
	object       v1alpha1.ObjectRef
	reason, note string
}

// driftEventsOf returns an Event for each repair, and for the drift that has come to stand.
func driftEventsOf(before, target *v1alpha1.SyncTarget, repairs []v1alpha1.Drift) (events []driftEvent) {
	on := " on " + target.Spec.ClusterName + ": "
	for _, drift := range repairs {
		events = append(events, driftEvent{drift.Object, "DriftRepaired", "repaired" + on + status.DriftText(drift)})
	}
	reason := status.Get(target.Status.CommonStatus, v1alpha1.ConditionDrifted).Reason
	for _, drift := range target.Status.Drift {
		stood := func(earlier v1alpha1.Drift) bool { return earlier.Object == drift.Object && !earlier.Repaired }
		if !drift.Repaired && !slices.ContainsFunc(before.Status.Drift, stood) {
			events = append(events, driftEvent{drift.Object, reason, "left" + on + status.DriftText(drift)})
		}
	}
	return events
}

// driftEvents keeps a writer that fights over many objects from flooding the hub with Events.
// The zero value is ready for use, and it is safe for concurrent use.
type driftEvents struct {
	mu      sync.Mutex
	windows map[types.NamespacedName]driftWindow
}

type driftWindow struct {
	end               time.Time
	recorded, omitted int
	// last is the latest Event that was omitted.
	last driftEvent
}

// admit returns the Events to record now, and when to call again for the sum of the others, or the zero time.
func (d *driftEvents) admit(
	target types.NamespacedName, events []driftEvent, now time.Time,
) (admitted []driftEvent, next time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	w := d.windows[target]
	if !now.Before(w.end) {
		if w.omitted > 0 {
			w.last.note = status.Count(w.omitted, "more Event") + " about drift left out in a minute; the last: " + w.last.note
			admitted = append(admitted, w.last)
		}
		w = driftWindow{end: now.Add(driftEventWindow)}
	}
	for _, event := range events {
		if w.recorded < driftEventLimit {
			w.recorded++
			admitted = append(admitted, event)
		} else {
			w.omitted++
			w.last = event
		}
	}
	if w.omitted > 0 {
		next = w.end
	}
	if d.windows == nil {
		d.windows = map[types.NamespacedName]driftWindow{}
	}
	d.windows[target] = w
	if w.recorded == 0 {
		delete(d.windows, target)
	}
	return admitted, next
}

func (d *driftEvents) forget(target types.NamespacedName) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.windows, target)
}
