package chat

import (
	"fmt"
	"strings"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// EventTest is that of the sample which `nave notify test` sends.
const EventTest v1alpha1.HistoryEvent = "Test"

// A Message tells of one event. Its JSON is the data of a CloudEvent, so its names may be added to but never changed.
type Message struct {
	// ID stays the same if the message is sent again.
	ID    string                `json:"-"`
	Time  time.Time             `json:"-"`
	Event v1alpha1.HistoryEvent `json:"event"`
	// Title holds no text but Nave's own and the names of objects.
	Title string `json:"title"`

	Hub       string `json:"hub"`
	Namespace string `json:"namespace"`
	Sync      string `json:"sync,omitempty"`
	Release   int64  `json:"release,omitempty"`

	Commit       v1alpha1.HistoryCommit `json:"commit,omitzero"`
	Wave         string                 `json:"wave,omitempty"`
	Clusters     []string               `json:"clusters,omitempty"`
	ClusterCount int32                  `json:"clusterCount,omitempty"`
	Reason       string                 `json:"reason,omitempty"`
	Message      string                 `json:"message,omitempty"`
	// By is who has decided it.
	By string `json:"by,omitempty"`

	// Command is what to type next, and Link leads to the console.
	Command string `json:"command,omitempty"`
	Link    string `json:"link,omitempty"`
}

// A fact is one line of a message in a chat.
type fact struct{ label, text string }

func (m Message) facts() (all []fact) {
	clusters := strings.Join(m.Clusters, ", ")
	if more := int(m.ClusterCount) - len(m.Clusters); more > 0 && clusters != "" {
		clusters += fmt.Sprintf(" and %d more", more)
	}
	about := "Details"
	if m.Reason != "" || m.Event == v1alpha1.EventRolledBack {
		about = "Cause"
	}
	for _, f := range []fact{
		{"Commit", strings.TrimSpace(v1alpha1.ShortRevision(m.Commit.Revision) + " " + m.Commit.Subject)},
		{"Author", m.Commit.Author},
		{about, m.Message},
		{"Clusters", clusters},
		{"By", m.By},
		{"Run", m.Command},
	} {
		if f.text != "" {
			all = append(all, f)
		}
	}
	return all
}

const linkText = "Open in Nave"
