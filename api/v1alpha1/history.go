package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaxHistory is how many entries a Sync's history keeps.
const MaxHistory = 100

// HistoryEvent is something that happens to a Sync.
// +kubebuilder:validation:Enum=Released;WaveStarted;WavePassed;Delivered;Failed;RolledBack;Waiting;Recovered;Approved;Suspended;Resumed;Retried;Reconciled
type HistoryEvent string

// What Nave observes.
const (
	EventReleased    HistoryEvent = "Released"
	EventWaveStarted HistoryEvent = "WaveStarted"
	EventWavePassed  HistoryEvent = "WavePassed"
	// EventDelivered is for a release that is healthy on every cluster, and has passed every wave.
	EventDelivered HistoryEvent = "Delivered"
	EventFailed    HistoryEvent = "Failed"
	// EventWaiting is for whatever waits for a person.
	EventWaiting HistoryEvent = "Waiting"
	// EventRecovered is for a Sync that is ready again after a failure or a rollback.
	EventRecovered HistoryEvent = "Recovered"
)

// What an Intervention says.
const (
	EventApproved   HistoryEvent = "Approved"
	EventSuspended  HistoryEvent = "Suspended"
	EventResumed    HistoryEvent = "Resumed"
	EventRolledBack HistoryEvent = "RolledBack"
	EventRetried    HistoryEvent = "Retried"
	EventReconciled HistoryEvent = "Reconciled"
)

// HistoryEntry is one event. It never changes.
type HistoryEntry struct {
	// Time is when Nave recorded it.
	Time metav1.Time `json:"time"`
	// Happened is set if it happened well before that, as while the controller was down.
	// +optional
	Happened *metav1.Time `json:"happened,omitempty"`
	// Event says what happened.
	Event HistoryEvent `json:"event"`
	// Release is the number of the release that it concerns. A commit that cannot be rendered has none.
	// +optional
	Release int64 `json:"release,omitempty"`

	// Commit is left out where the entry Released of that release has it.
	// +optional
	Commit HistoryCommit `json:"commit,omitzero"`
	// Wave names the wave that it concerns.
	// +optional
	Wave string `json:"wave,omitempty"`
	// Clusters names the first of those that it concerns.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Clusters []string `json:"clusters,omitempty"`
	// ClusterCount counts them all.
	// +optional
	ClusterCount int32 `json:"clusterCount,omitempty"`
	// Reason is that of a failure, or of a wait.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message gives the cause, or says what was decided.
	// +optional
	Message string `json:"message,omitempty"`

	// By is the author of an Intervention.
	// +optional
	By string `json:"by,omitempty"`
	// Automatic says that Nave made it.
	// +optional
	Automatic bool `json:"automatic,omitempty"`
	// Intervention is a digest that tells that one from all others.
	// +optional
	Intervention string `json:"intervention,omitempty"`
}

// HistoryCommit is a commit, or an artifact.
type HistoryCommit struct {
	// Revision is its hash.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Subject is the first line of its message.
	// +optional
	Subject string `json:"subject,omitempty"`
	// Author is the name that it gives for its author. Git does not verify that.
	// +optional
	Author string `json:"author,omitempty"`
}

// When returns when it happened.
func (e HistoryEntry) When() metav1.Time {
	if e.Happened != nil {
		return *e.Happened
	}
	return e.Time
}

// CommitOf returns the commit that an entry of the Sync's history concerns, as far as that is still known.
func (s *SyncStatus) CommitOf(e HistoryEntry) HistoryCommit {
	for _, other := range s.History {
		if e.Commit == (HistoryCommit{}) && other.Event == EventReleased && other.Release == e.Release {
			return other.Commit
		}
	}
	return e.Commit
}
