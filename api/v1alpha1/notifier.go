package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReasonSendFailed is that of a Notifier whose receiver has not taken its last message.
const ReasonSendFailed = "SendFailed"

// Notifier tells a chat or a program what happens to the Syncs of its namespace. It sends one message for each
// release and transition, however many clusters that concerns.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=nave
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Pending,type=integer,JSONPath=`.status.pending`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Notifier struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NotifierSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status NotifierStatus `json:"status,omitzero"`
}

// NotifierType is the form of a Notifier's messages.
// +kubebuilder:validation:Enum=slack;teams;webhook
type NotifierType string

// Types of Notifier.
const (
	NotifySlack   NotifierType = "slack"
	NotifyTeams   NotifierType = "teams"
	NotifyWebhook NotifierType = "webhook"
)

// NotifierSpec says whom to tell what.
type NotifierSpec struct {
	// Type is slack, teams, or webhook for CloudEvents.
	Type NotifierType `json:"type"`
	// SecretRef names a Secret with the key `address`, and optionally `token`. That signs a webhook's messages, and
	// is sent as a bearer token to a chat. The Secret may also have `channel` for Slack's API, `ca.crt`, and `tls.crt`
	// with `tls.key`.
	SecretRef LocalRef `json:"secretRef"`
	// SyncSelector selects Syncs by label. Without it, all are selected.
	// +optional
	SyncSelector metav1.LabelSelector `json:"syncSelector,omitzero"`
	// AllNamespaces also selects among the Syncs of tenants. It is allowed only in Nave's own namespace.
	// +optional
	AllNamespaces bool `json:"allNamespaces,omitempty"`
	// Events are those to announce. Without any, they are Failed, RolledBack, Waiting and Recovered. The others are
	// Released, WaveStarted, WavePassed, Delivered, Approved, Suspended, Resumed, Retried and Reconciled.
	// +kubebuilder:validation:MaxItems=13
	// +listType=set
	// +optional
	Events []HistoryEvent `json:"events,omitempty"`
	// ConsoleURL is where the links in messages lead. Without it, that is the controller's `--console-url`.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^https?://[\w.:\[\]-]+(/[\w./~%-]*)?$`
	// +optional
	ConsoleURL string `json:"consoleURL,omitempty"`
}

// NotifierStatus says what has been sent. Ready is false while the receiver does not take messages.
type NotifierStatus struct {
	CommonStatus `json:",inline"`

	// Pending counts the messages that have yet to be sent.
	// +optional
	Pending int32 `json:"pending"`
	// LastSent is when the receiver last took a message.
	// +optional
	LastSent *metav1.Time `json:"lastSent,omitempty"`
	// RetryAfter is until when the receiver has asked to be left alone.
	// +optional
	RetryAfter *metav1.Time `json:"retryAfter,omitempty"`
	// Since is the time before which all events are done with.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// Sent holds the IDs of the messages about later events that the receiver has taken.
	// +listType=atomic
	// +optional
	Sent []SentMessage `json:"sent,omitempty"`
	// Test is the outcome of the last `nave notify test`.
	// +optional
	Test *NotifierTest `json:"test,omitempty"`
}

// SentMessage keeps a message from being sent again.
type SentMessage struct {
	// ID is the message's.
	ID string `json:"id"`
	// Time is its event's.
	Time metav1.Time `json:"time"`
}

// NotifierTest is the outcome of sending a sample.
type NotifierTest struct {
	// Request is the value of the annotation nave.dev/test-requested-at that asked for it.
	Request string `json:"request"`
	// Failure says why the receiver has not taken it.
	// +optional
	Failure string `json:"failure,omitempty"`
}

// NotifierList is a list of Notifiers.
// +kubebuilder:object:root=true
type NotifierList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Notifier `json:"items"`
}
