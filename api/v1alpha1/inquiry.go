package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Inquiry carries a question of `nave diff --live` to a cluster that only the controller or an agent can reach, and
// its answer back. It counts only in Nave's own namespace, and lasts a few seconds. Whoever may create one can
// read, through a chart's lookups, all that Nave can on any such cluster.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Inquiry struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="an Inquiry is immutable"
	Spec InquirySpec `json:"spec"`
	// +optional
	Status InquiryStatus `json:"status,omitzero"`
}

// InquirySpec holds a question, or a further part of a question or of an answer.
type InquirySpec struct {
	// ClusterName names the SpokeCluster to ask. A further part has none.
	// +optional
	ClusterName string `json:"clusterName,omitempty"`

	Payload `json:",inline"`
}

// InquiryStatus holds the answer, which only the asker can decrypt.
type InquiryStatus struct {
	Payload `json:",inline"`

	// Failure says why there is no answer.
	// +optional
	Failure string `json:"failure,omitempty"`
}

// Payload is data that may be too large for one object.
type Payload struct {
	// Data is its first part, in base64.
	// ---
	// Not "format: byte", which CEL decodes as URL-safe base64 and so cannot compare.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	// +optional
	Data []byte `json:"data,omitempty"`

	// Rest names the Inquiries that hold the further parts.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Rest []string `json:"rest,omitempty"`
}

// InquiryList is a list of Inquiries.
// +kubebuilder:object:root=true
type InquiryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Inquiry `json:"items"`
}
