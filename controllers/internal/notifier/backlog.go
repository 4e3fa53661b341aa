package notifier

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// margin is how long an entry may take from its time until it is in the cache.
const margin = 10 * time.Minute

var defaultEvents = []v1alpha1.HistoryEvent{v1alpha1.EventFailed, v1alpha1.EventRolledBack, v1alpha1.EventWaiting, v1alpha1.EventRecovered}

// A backlog is what the Syncs' histories hold that a Notifier is not done with.
type backlog struct {
	// pending is to be sent, the oldest first.
	pending []event
	// open says that there are entries after the Notifier's status.since, whether or not they are for it.
	open bool
}

func since(n *v1alpha1.Notifier) time.Time {
	if n.Status.Since != nil {
		return n.Status.Since.Time
	}
	return n.CreationTimestamp.Time
}

func backlogOf(n *v1alpha1.Notifier, selector labels.Selector, syncs []v1alpha1.Sync) (b backlog) {
	sent, wanted, from := sets.New[string](), n.Spec.Events, since(n)
	for _, m := range n.Status.Sent {
		sent.Insert(m.ID)
	}
	if len(wanted) == 0 {
		wanted = defaultEvents
	}
	for i, sync := range syncs {
		selected := selector.Matches(labels.Set(sync.Labels))
		for _, entry := range sync.Status.History {
			if entry.Time.Time.Before(from) {
				continue
			}
			b.open = true
			// After an upgrade or a restore, the history catches up with what is long past.
			old := entry.When().Time.Before(n.CreationTimestamp.Time)
			if e := (event{entry, &syncs[i]}); selected && !old && slices.Contains(wanted, entry.Event) && !sent.Has(e.id()) {
				b.pending = append(b.pending, e)
			}
		}
	}
	slices.SortStableFunc(b.pending, func(a, b event) int { return a.Time.Compare(b.Time.Time) })
	return b
}

// advance moves status.since past the entries that are done with, so that the list of sent messages stays
// short and another selector brings up no old news. It returns when to do so again, or the zero time.
func (b backlog) advance(n *v1alpha1.Notifier, now time.Time) time.Time {
	if !b.open && len(n.Status.Sent) == 0 {
		return time.Time{}
	}
	until := now.Add(-margin).Truncate(time.Second)
	if len(b.pending) > 0 && b.pending[0].Time.Time.Before(until) {
		until = b.pending[0].Time.Time
	}
	// Small steps would cost a write each.
	if until.Sub(since(n)) >= time.Minute {
		n.Status.Since = &metav1.Time{Time: until}
		n.Status.Sent = slices.DeleteFunc(n.Status.Sent, func(m v1alpha1.SentMessage) bool { return m.Time.Time.Before(until) })
	}
	return now.Add(margin)
}
