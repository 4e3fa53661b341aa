package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Event is an entry of a Sync's history, with its commit.
type Event struct {
	Time    metav1.Time           `json:"time"`
	Event   v1alpha1.HistoryEvent `json:"event"`
	Release int64                 `json:"release,omitempty"`
	v1alpha1.HistoryCommit
	Wave string `json:"wave,omitempty"`
	// Clusters are the first of ClusterCount.
	Clusters     []string `json:"clusters,omitempty"`
	ClusterCount int32    `json:"clusterCount,omitempty"`
	Reason       string   `json:"reason,omitempty"`
	Message      string   `json:"message,omitempty"`
	// By is the user who has decided it, and Automatic says that this is Nave.
	By        string `json:"by,omitempty"`
	Automatic bool   `json:"automatic,omitempty"`

	decided bool
}

// EventsOf returns a Sync's history, the oldest first.
func EventsOf(sync *v1alpha1.Sync) []Event {
	all := []Event{}
	for _, e := range sync.Status.History {
		all = append(all, Event{
			Time: e.When(), Event: e.Event, Release: e.Release, HistoryCommit: sync.Status.CommitOf(e), Wave: e.Wave,
			Clusters: e.Clusters, ClusterCount: e.ClusterCount, Reason: e.Reason, Message: e.Message,
			By: e.By, Automatic: e.Automatic, decided: e.Intervention != "",
		})
	}
	slices.SortStableFunc(all, func(a, b Event) int { return a.Time.Compare(b.Time.Time) })
	return all
}

// Who names the user behind a decision, or the author of a released commit.
func (e Event) Who() string {
	switch {
	case e.Automatic:
		return "Nave"
	case e.decided:
		return cmp.Or(e.By, "(not recorded)")
	case e.Event == v1alpha1.EventReleased:
		return e.Author
	}
	return ""
}

// Details says what the other fields do not.
func (e Event) Details() string {
	if e.Event == v1alpha1.EventReleased {
		return e.Subject
	}
	where := strings.Join(e.Clusters[:min(len(e.Clusters), 3)], ", ")
	switch more := int(e.ClusterCount) - min(len(e.Clusters), 3); {
	case e.Automatic:
		where = "" // Its message names the first.
	case where != "" && more > 0:
		where += fmt.Sprintf(" and %d more", more)
	case more == 1:
		where = "1 cluster"
	case more > 1:
		where = fmt.Sprintf("%d clusters", more)
	}
	switch {
	case where == "":
		return e.Message
	case e.Message == "":
		return "on " + where
	}
	return "on " + where + ": " + e.Message
}
