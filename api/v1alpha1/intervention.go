package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Intervention is a decision that is not in Git. The CLI writes it, or Nave for
// an automatic rollback. Deleting it undoes it, and Nave deletes it once it is
// spent. A hub that manages itself does not revert it.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=nave
// +kubebuilder:printcolumn:name=Action,type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name=Sync,type=string,JSONPath=`.spec.syncRef.name`
// +kubebuilder:printcolumn:name=Cluster,type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name=Release,type=string,JSONPath=`.spec.release`
// +kubebuilder:printcolumn:name=Until,type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name=Author,type=string,JSONPath=`.spec.author`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Intervention struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec InterventionSpec `json:"spec"`
}

// Action is what an Intervention does.
// +kubebuilder:validation:Enum=Suspend;Approve;Rollback;Takeover;Preview;Resume;Retry;Reconcile
type Action string

// Actions.
const (
	ActionSuspend  Action = "Suspend"
	ActionApprove  Action = "Approve"
	ActionRollback Action = "Rollback"
	ActionTakeover Action = "Takeover"
	ActionPreview  Action = "Preview"
)

// Actions that only say who has done something.
const (
	ActionResume    Action = "Resume"
	ActionRetry     Action = "Retry"
	ActionReconcile Action = "Reconcile"
)

// OnlyRecords reports whether an Intervention with this action has no effect but an entry in the history.
func (a Action) OnlyRecords() bool {
	return a == ActionResume || a == ActionRetry || a == ActionReconcile
}

// InterventionSpec says what was decided, and for which Syncs and clusters.
// +kubebuilder:validation:XValidation:rule="self.action != 'Approve' || (has(self.syncRef) && has(self.holds) != has(self.release))",message="Approve needs syncRef and holds, or a release in their place"
// +kubebuilder:validation:XValidation:rule="self.action == 'Approve' || !has(self.holds)",message="holds belongs to Approve"
// +kubebuilder:validation:XValidation:rule="self.action != 'Rollback' || has(self.syncRef)",message="Rollback needs syncRef"
// +kubebuilder:validation:XValidation:rule="self.action != 'Preview' || has(self.syncRef) && !has(self.release)",message="Preview needs syncRef, and takes no release"
// +kubebuilder:validation:XValidation:rule="self.action in ['Approve', 'Rollback'] || !has(self.release)",message="release belongs to Approve and Rollback"
// +kubebuilder:validation:XValidation:rule="!has(self.wave) && !has(self.now) || self.action == 'Approve' && has(self.release)",message="wave and now belong to Approve with a release"
// +kubebuilder:validation:XValidation:rule="!has(self.from) && !has(self.failed) || self.action == 'Rollback'",message="from and failed belong to Rollback"
// +kubebuilder:validation:XValidation:rule="(self.action == 'Takeover') == has(self.hub)",message="Takeover needs hub, which belongs to no other action"
// +kubebuilder:validation:XValidation:rule="self.action != 'Takeover' || !has(self.syncRef) && !has(self.clusterName) && !has(self.clusterSelector) && !has(self.release)",message="Takeover holds for all Syncs and clusters"
type InterventionSpec struct {
	// Action is Suspend, which stops delivery, removal and drift repair; Approve,
	// which lifts holds or lets a release into a wave; Rollback, which takes
	// a release back and holds it back; Takeover, which takes another hub's place; or
	// Preview, which has each cluster report for ten minutes what deleting the Sync would delete.
	//
	// Resume, Retry and Reconcile do nothing. They tell the history who has lifted a suspension or a rollback, or has
	// asked Nave to act.
	Action Action `json:"action"`
	// Author is the user who made it, or last changed it. The hub refuses another name than the requester's, except
	// from somebody who may impersonate that user, as a restore must.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Author string `json:"author,omitempty"`
	// SyncRef names a Sync in this namespace. Without it, the Intervention holds
	// for every Sync of the hub, and counts only in Nave's own namespace.
	// +optional
	SyncRef *LocalRef `json:"syncRef,omitempty"`
	// ClusterSelector limits the Intervention to some clusters.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	// ClusterName limits the Intervention to one cluster.
	// +optional
	ClusterName string `json:"clusterName,omitempty"`
	// Holds are the IDs of the holds to lift.
	// +kubebuilder:validation:MinItems=1
	// +optional
	Holds []string `json:"holds,omitempty"`
	// Hub is the identity of the hub whose inventories a Takeover accepts.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Hub string `json:"hub,omitempty"`
	// Release names a SyncRelease. Approve covers what it gives each cluster, and
	// no other content. Rollback returns to it; without it, each cluster returns
	// to its last healthy content.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Release string `json:"release,omitempty"`
	// Wave limits an approval to one wave.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Wave string `json:"wave,omitempty"`
	// Now also skips windows, soak, checks and the extension. The order of the waves and
	// their limits still hold.
	// +optional
	Now bool `json:"now,omitempty"`
	// From names the SyncRelease whose content a rollback holds back. If it is
	// absent or gone, Nave sets it to the newest.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	From string `json:"from,omitempty"`
	// Failed maps the clusters that caused an automatic rollback to a digest of
	// their objects. Once all of those have changed, the rollback is spent.
	// +optional
	Failed map[string]string `json:"failed,omitempty"`
	// Until is when the Intervention ends by itself.
	// ---
	// The date-time format admits more than Go parses, and one such object would stop the cache.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
	// Reason is shown in status.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Reason string `json:"reason,omitempty"`
}

// InterventionList is a list of Interventions.
// +kubebuilder:object:root=true
type InterventionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Intervention `json:"items"`
}
