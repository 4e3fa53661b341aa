package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Inspection carries a question of `nave ui` about what a Sync of this namespace has on a cluster, and its answer
// back. Nave deletes it within a minute. Whoever may create one sees that Sync's manifests, Events and logs, but no
// Secret's values and no other object.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Inspection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="an Inspection is immutable"
	Spec InspectionSpec `json:"spec"`
	// +optional
	Status InspectionStatus `json:"status,omitzero"`
}

// InspectionView is what an Inspection asks for.
// +kubebuilder:validation:Enum=Tree;Object;Log;SavedLogs;Difference
type InspectionView string

// Views.
const (
	ViewTree       InspectionView = "Tree"
	ViewObject     InspectionView = "Object"
	ViewLog        InspectionView = "Log"
	ViewSavedLogs  InspectionView = "SavedLogs"
	ViewDifference InspectionView = "Difference"
)

// InspectionSpec is a question.
type InspectionSpec struct {
	// SyncName names the Sync.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	SyncName string `json:"syncName"`
	// ClusterName names one of its clusters.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	ClusterName string `json:"clusterName"`
	// View is Tree, Object, Log, SavedLogs for those from before the last rollback, or Difference.
	View InspectionView `json:"view"`
	// Object is the one to show, or the Pod whose log is.
	// +optional
	Object ObjectRef `json:"object,omitzero"`
	// Container names one of that Pod's. Without it, that is its default one.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Container string `json:"container,omitempty"`
	// Previous asks for the log of the container's last run.
	// +optional
	Previous bool `json:"previous,omitempty"`
	// From is the number of the release that a Difference starts from.
	// +optional
	From int64 `json:"from,omitempty"`
	// To is the number of the release that it leads to.
	// +optional
	To int64 `json:"to,omitempty"`
	// Recipient holds the public keys to which the answer is encrypted.
	// +kubebuilder:validation:MaxLength=256
	Recipient string `json:"recipient"`
}

// InspectionStatus holds the answer.
type InspectionStatus struct {
	// Time is when it was answered.
	// +optional
	Time *metav1.Time `json:"time,omitempty"`
	// Answer can be decrypted only by the asker.
	// +optional
	Answer []byte `json:"answer,omitempty"`
	// Failure says why there is none.
	// +optional
	Failure string `json:"failure,omitempty"`
}

// IsAnswered reports whether the controller has dealt with the question.
func (i *Inspection) IsAnswered() bool { return len(i.Status.Answer) > 0 || i.Status.Failure != "" }

// InspectionList is a list of Inspections.
// +kubebuilder:object:root=true
type InspectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Inspection `json:"items"`
}
