package notifier

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func at(minute int) metav1.Time { return metav1.NewTime(noon.Add(time.Duration(minute) * time.Minute)) }

func syncWith(name string, history ...v1alpha1.HistoryEntry) v1alpha1.Sync {
	return v1alpha1.Sync{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, Labels: map[string]string{"app": name}},
		Status:     v1alpha1.SyncStatus{History: history},
	}
}

func titles(b backlog) (all []string) {
	for _, e := range b.pending {
		all = append(all, writer{hubName: "default"}.message(e).Title)
	}
	return all
}

func TestABacklogHoldsWhatIsNewAndWantedInOrder(t *testing.T) {
	n := &v1alpha1.Notifier{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: at(0)}}
	syncs := []v1alpha1.Sync{
		syncWith("shop",
			v1alpha1.HistoryEntry{Time: at(-1), Event: v1alpha1.EventFailed, Release: 1},
			v1alpha1.HistoryEntry{Time: at(1), Happened: new(at(-9)), Event: v1alpha1.EventRolledBack, Release: 1},
			v1alpha1.HistoryEntry{Time: at(2), Event: v1alpha1.EventReleased, Release: 2},
			v1alpha1.HistoryEntry{Time: at(30), Event: v1alpha1.EventRecovered, Release: 2, ClusterCount: 500}),
		syncWith("blog", v1alpha1.HistoryEntry{Time: at(5), Event: v1alpha1.EventFailed, Release: 7, ClusterCount: 1}),
	}
	want := func(selector labels.Selector, all ...string) backlog {
		t.Helper()
		b := backlogOf(n, selector, syncs)
		if got := titles(b); !slices.Equal(got, all) {
			t.Fatalf("got %q, want %q", got, all)
		}
		return b
	}
	const failed, recovered = "team/blog: release 7 has failed on 1 cluster", "team/shop: recovered, with release 2 on 500 clusters"
	want(labels.SelectorFromSet(labels.Set{"app": "shop"}), recovered)
	b := want(labels.Everything(), failed, recovered)

	t.Log("However long the receiver is down, nothing that waits is passed over.")
	b.advance(n, at(600).Time)
	b = want(labels.Everything(), failed, recovered)
	for _, e := range b.pending {
		n.Status.Sent = append(n.Status.Sent, v1alpha1.SentMessage{ID: e.id(), Time: e.Time})
	}
	want(labels.Everything()).advance(n, at(35).Time)
	if want(labels.Everything()); len(n.Status.Sent) != 1 {
		t.Errorf("it remembers %+v", n.Status.Sent)
	}

	t.Log("Other events bring up no old news, and an idle hub needs no further round.")
	n.Spec.Events = []v1alpha1.HistoryEvent{v1alpha1.EventReleased}
	want(labels.Everything()).advance(n, at(60).Time)
	if next := want(labels.Everything()).advance(n, at(90).Time); !next.IsZero() || len(n.Status.Sent) > 0 {
		t.Errorf("it is due at %s, and remembers %+v", next, n.Status.Sent)
	}
}
