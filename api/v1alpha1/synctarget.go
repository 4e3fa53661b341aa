package v1alpha1

import (
	"crypto/sha256"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/digest"
)

// SyncTarget is one Sync on one cluster. Only Nave writes it. Deleting it
// leaves the cluster as it is, and Nave makes a new one.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=nave
// +kubebuilder:printcolumn:name=Sync,type=string,JSONPath=`.spec.syncName`
// +kubebuilder:printcolumn:name=Cluster,type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name=Release,type=string,JSONPath=`.spec.release`,priority=1
// +kubebuilder:printcolumn:name=Wave,type=string,JSONPath=`.spec.decision.wave`,priority=1
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type SyncTarget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SyncTargetSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SyncTargetStatus `json:"status,omitzero"`
}

// SyncTargetSpec is the planner's order for one cluster. It names no commit,
// so a commit that does not concern the cluster leaves it alone.
type SyncTargetSpec struct {
	// SyncName names the Sync.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	SyncName string `json:"syncName"`
	// ClusterName names the SpokeCluster.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	ClusterName string `json:"clusterName"`
	// Decision says what the cluster should come to, and why it has not.
	// +optional
	Decision Decision `json:"decision,omitzero"`
	// Content is what the cluster is to have now. It is absent until the cluster is given any.
	// +optional
	Content Content `json:"content,omitzero"`
	// Release names the SyncRelease with which the content's objects first came.
	// +optional
	Release string `json:"release,omitempty"`
	// Origin is a digest of the source, path and target namespace of those objects.
	// While it stays the same, a new object can count as the successor of an old one.
	// +optional
	Origin string `json:"origin,omitempty"`
	// LastHealthy is what the cluster had before, when it was last healthy. A
	// rollback returns to it.
	// +optional
	LastHealthy *PastContent `json:"lastHealthy,omitempty"`
	// Soak asks the deliverer to confirm, at its end, that the objects have stayed healthy.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration, and not negative"
	// +optional
	Soak metav1.Duration `json:"soak,omitzero"`
	// NotAfter is when an agent's order lapses, unless the agent has begun it: at the end of the window in which
	// it was given, or once a later release has come while the agent is away. It then passes the gates anew.
	// ---
	// The date-time format admits more than Go parses, and one such object would stop the cache.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	// +optional
	NotAfter *metav1.Time `json:"notAfter,omitempty"`

	// RollingBack has the content applied once, even if the cluster is suspended.
	// +optional
	RollingBack bool `json:"rollingBack,omitempty"`
	// RevertsAfter counts while RollingBack is set. What releases with a higher number
	// created is deleted without regard to health or prune.maxPercent.
	// +optional
	RevertsAfter int64 `json:"revertsAfter,omitempty"`
	// HeldBack is the number of the newest release that a rollback has held back from an agent's
	// cluster. The cluster does not catch up with that one or an earlier one.
	// +optional
	HeldBack int64 `json:"heldBack,omitempty"`
	// ObjectsGeneration is the generation in which the wanted objects last changed.
	// Unlike metadata.generation, a pause or an approval does not raise it.
	// +optional
	ObjectsGeneration int64 `json:"objectsGeneration,omitempty"`
	// Handover lists objects that this Sync no longer wants and another Sync
	// does. They are left to it, never deleted.
	// +optional
	Handover []ObjectRef `json:"handover,omitempty"`
	// Keep lists objects that this Sync no longer wants and whose last manifest
	// was marked to be kept, in a commit that the cluster may never have had.
	// They are orphaned, never deleted.
	// +optional
	Keep []ObjectRef `json:"keep,omitempty"`
	// Skipped lists the commits that have yet to be searched for such marks. The
	// prune is deferred or held until none is left.
	// +optional
	Skipped []SkippedCommits `json:"skipped,omitempty"`
	// DeferPrune, if set, says what deletions wait for. Unlike a hold, that takes
	// a moment and needs no approval.
	// +optional
	DeferPrune string `json:"deferPrune,omitempty"`
	// HoldPrune, if set, says why deletions must wait for approval.
	// +optional
	HoldPrune string `json:"holdPrune,omitempty"`
	// Approved is the ID of a hold that a person has lifted.
	// +optional
	Approved string `json:"approved,omitempty"`
	// Suspended, if set, says why nothing may be written to the cluster.
	// +optional
	Suspended string `json:"suspended,omitempty"`
	// Leaving is set once the cluster is no longer selected, or the Sync is deleted.
	// +optional
	Leaving *Leaving `json:"leaving,omitempty"`
	// Preview names an Intervention that asks what emptying the cluster would delete.
	// The answer is status.hold, and prunes wait meanwhile.
	// +optional
	Preview string `json:"preview,omitempty"`
	// Remove is the order to delete or orphan the delivered objects.
	// +optional
	Remove DeletionPolicy `json:"remove,omitempty"`
}

// HasContent reports whether the cluster has been given any. Until then the spec holds only a decision.
func (s *SyncTargetSpec) HasContent() bool { return s.Content.Bundle != "" }

// Behind reports whether the newest release has other objects for the cluster than those that it has been given.
func (s *SyncTargetSpec) Behind() bool {
	wanted := s.Decision.Wanted()
	return wanted != nil && wanted.ID() != s.Content.ID()
}

// HasObjectsOf reports whether a release gives the cluster the objects that it has been given. Several may.
func (s *SyncTargetSpec) HasObjectsOf(release int64) bool {
	objects := s.Decision.ObjectsIn(release)
	return objects != nil && objects.ID() == s.Content.ID()
}

// Empties reports whether the cluster is being emptied, or would be with an approval.
func (s *SyncTargetSpec) Empties() bool {
	return s.Remove != "" || s.Preview != "" || s.Leaving != nil && s.Leaving.Hold != ""
}

// DeletionHold returns the spec.leaving.hold that the target has once its Sync is
// deleted. It is known before, so that one approval can precede the deletion.
func (t *SyncTarget) DeletionHold() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(t.UID)))
}

// Confirmation returns the value of ConfirmedAnnotation that confirms the target as it is.
func (t *SyncTarget) Confirmation() string { return fmt.Sprintf("%s/%d", t.UID, t.Generation) }

// SkippedCommits are commits that a cluster never had, and that may hold the
// last manifests of objects that are to be deleted there.
type SkippedCommits struct {
	// Revision is the newest of them. The others are its first parents.
	Revision string `json:"revision"`
	// After, if set, is the commit at which the search ends.
	// +optional
	After string `json:"after,omitempty"`
	// Unseen says that Nave has rendered no commit between the two. Otherwise only
	// those count as skipped that it takes to find the objects.
	// +optional
	Unseen bool `json:"unseen,omitempty"`
	// Release is the number of the SyncRelease whose template they are rendered with.
	// +optional
	Release int64 `json:"release,omitempty"`
	// Objects are the objects to look for.
	Objects []ObjectRef `json:"objects"`
	// Failure says why the last search did not come to an end.
	// +optional
	Failure string `json:"failure,omitempty"`
}

// Content is everything that decides what a cluster holds for one Sync.
type Content struct {
	Objects  `json:",inline"`
	Settings `json:",inline"`
}

// Objects is the part of the content that decides which objects a cluster has.
// Waves, approvals, soak and rollbacks concern this part.
type Objects struct {
	// Bundle names a Bundle in this namespace.
	// +kubebuilder:validation:MinLength=1
	Bundle string `json:"bundle"`
	// Vars holds the values of the variables that the Bundle uses, by full name.
	// +optional
	Vars map[string]string `json:"vars,omitempty"`
	// SecretValues is a keyed digest of what helm.valuesFrom gave when these objects were released.
	// +optional
	SecretValues string `json:"secretValues,omitempty"`

	// CreateNamespace names a Namespace to create if it is missing.
	// +optional
	CreateNamespace string `json:"createNamespace,omitempty"`
	// Plain says that the Bundle was rendered without a kustomization.
	// +optional
	Plain bool `json:"plain,omitempty"`
}

// ID names the objects. Approvals, soak and rollbacks bind to it.
func (o Objects) ID() string { return digest.Of(o) }

// PastContent is content that a cluster has had.
type PastContent struct {
	// Release names the SyncRelease that it came with, which may be gone.
	// +optional
	Release string `json:"release,omitempty"`
	// Objects are what it held.
	Objects `json:",inline"`
}

// Leaving describes a cluster that a Sync no longer selects, or whose Sync is deleted.
type Leaving struct {
	// Since is when the cluster left the selector.
	// ---
	// The date-time format admits more than Go parses, and one such object would stop the cache.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	Since metav1.Time `json:"since"`
	// SyncDeleted says that it is the Sync that goes.
	// +optional
	SyncDeleted bool `json:"syncDeleted,omitempty"`
	// Disposable says that all which the Sync has created goes, guarded or not.
	// +optional
	Disposable bool `json:"disposable,omitempty"`
	// SkipHooks says that the delete hooks of charts do not run.
	// +optional
	SkipHooks bool `json:"skipHooks,omitempty"`
	// Hold, if set, is the ID of the hold that keeps the cluster from being emptied.
	// Approving this ID orphans guarded objects; approving that of status.hold,
	// which lists them, deletes them too.
	// +optional
	Hold string `json:"hold,omitempty"`
	// Cause says why it is held.
	// +optional
	Cause string `json:"cause,omitempty"`
}

// SyncTargetStatus says how one cluster stands. Its lists are capped.
type SyncTargetStatus struct {
	CommonStatus `json:",inline"`
	// Content is a digest of the content that the last pass worked on.
	// +optional
	Content string `json:"content,omitempty"`
	// Health is how the content's objects have fared on the cluster.
	// +optional
	Health *HealthRecord `json:"health,omitempty"`
	// Objects counts the objects of the content.
	// +optional
	Objects int32 `json:"objects,omitempty"`
	// Inventory lists the first 2,000 of those objects, by their health. Those that are not healthy come first.
	// +listType=atomic
	// +optional
	Inventory []ObjectGroup `json:"inventory,omitempty"`

	// Offered counts the objects that wait for another Sync to take them.
	// +optional
	Offered int32 `json:"offered,omitempty"`
	// Terminating counts the objects whose deletion waits for a finalizer.
	// +optional
	Terminating int32 `json:"terminating,omitempty"`
	// Errors are the first objects that could not be applied or pruned.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Errors []ObjectMessage `json:"errors,omitempty"`
	// ConflictsWith names the first Syncs, as NAMESPACE/NAME, that own wanted objects.
	// It is set only if nothing else has failed.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	ConflictsWith []string `json:"conflictsWith,omitempty"`
	// Unhealthy are the first objects that are not healthy.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Unhealthy []ObjectMessage `json:"unhealthy,omitempty"`
	// Protected are the first objects that a mark keeps Nave from writing, or on
	// which somebody has set a mark without Git.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Protected []ObjectMessage `json:"protected,omitempty"`
	// Drift is the drift that stands, then the latest that was repaired.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Drift []Drift `json:"drift,omitempty"`
	// Hold is the deletion that waits for a person.
	// +optional
	Hold *Hold `json:"hold,omitempty"`
	// Stale lists the first objects that the order would prune, while it awaits confirmation or its prune is deferred.
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Stale []ObjectRef `json:"stale,omitempty"`
	// Lapsed is the spec.notAfter of the last order that has lapsed.
	// +optional
	Lapsed *metav1.Time `json:"lapsed,omitempty"`

	// OtherHub is the identity of the hub that has this Sync's inventory on the
	// cluster, if that is not this hub.
	// +optional
	OtherHub string `json:"otherHub,omitempty"`
}

// HealthRecord is what soak and health.timeout are measured from. It begins anew
// with other objects.
type HealthRecord struct {
	// Objects is a digest of the objects that it speaks of.
	Objects string `json:"objects"`
	// Update says that they replaced others while this record was kept. It is
	// false for a cluster's first, and after a restore.
	// +optional
	Update bool `json:"update,omitempty"`
	// Soaked is the longest soak that has been confirmed.
	// +optional
	Soaked metav1.Duration `json:"soaked,omitzero"`
	// HealthySince is set while they are known to be applied and healthy.
	// +optional
	HealthySince *metav1.MicroTime `json:"healthySince,omitempty"`
	// LongestHealthy is the longest earlier stretch of that.
	// +optional
	LongestHealthy *metav1.Duration `json:"longestHealthy,omitempty"`
	// ProvingSince is set until they have been healthy for their soak, while they are looked at and nothing is held.
	// +optional
	ProvingSince *metav1.MicroTime `json:"provingSince,omitempty"`
	// Overdue says that they have failed by taking too long over that. Only a whole soak mends it.
	// +optional
	Overdue bool `json:"overdue,omitempty"`
	// Inherited are those that have been unhealthy since before these objects came, and did not change with them.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Inherited []ObjectRef `json:"inherited,omitempty"`
	// UnhealthySince is set while some are known not to be.
	// +optional
	UnhealthySince *metav1.MicroTime `json:"unhealthySince,omitempty"`
	// FailedSince is set while one has failed, is invalid or has timed out. It
	// stays while the cluster is not looked at.
	// +optional
	FailedSince *metav1.MicroTime `json:"failedSince,omitempty"`
	// Failure names the object that failed, and its own reason.
	// +optional
	Failure string `json:"failure,omitempty"`
}

// ObjectHealth is how a wanted object stands.
type ObjectHealth string

// The health of objects, the most urgent first.
const (
	// ObjectFailed could not be applied, or will not become healthy by itself.
	ObjectFailed ObjectHealth = "Failed"
	// ObjectProgressing is applied, and not healthy yet.
	ObjectProgressing ObjectHealth = "Progressing"
	// ObjectPending waits to be applied.
	ObjectPending ObjectHealth = "Pending"
	ObjectHealthy ObjectHealth = "Healthy"
)

// ObjectGroup lists objects of one kind, namespace and health.
type ObjectGroup struct {
	// Group is the API group, and empty for the core group.
	// +optional
	Group string `json:"group,omitempty"`

	// Kind is their kind.
	Kind string `json:"kind"`

	// Namespace is empty for a cluster-scoped kind.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Health is Healthy, Progressing, Pending or Failed.
	Health ObjectHealth `json:"health"`

	// Names are sorted.
	Names []string `json:"names"`
}

// ObjectMessage says something about one object.
type ObjectMessage struct {
	// Object is the object.
	Object ObjectRef `json:"object"`
	// Message names the cause.
	Message string `json:"message"`
}

// Drift is a change that somebody made to a delivered object. It holds paths,
// never values.
type Drift struct {
	// Object is the object that changed.
	Object ObjectRef `json:"object"`
	// Deleted says that the object was gone.
	// +optional
	Deleted bool `json:"deleted,omitempty"`
	// Fields are the first fields that differed.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Fields []DriftedField `json:"fields,omitempty"`
	// Repaired says that the change was undone.
	// +optional
	Repaired bool `json:"repaired,omitempty"`
	// Time is when Nave saw the change.
	Time metav1.Time `json:"time"`
}

// DriftedField is a field that differed from Git.
type DriftedField struct {
	// Path is the field, such as .spec.replicas.
	Path string `json:"path"`
	// Manager is the field manager that set it. Kubernetes keeps none for a
	// field that was removed.
	// +optional
	Manager string `json:"manager,omitempty"`
}

// SyncTargetList is a list of SyncTargets.
// +kubebuilder:object:root=true
type SyncTargetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncTarget `json:"items"`
}

// PendingHold returns the hold in the status if the order calls for its deletions, whether or not they are approved.
// A cluster also lists what emptying it would delete before anybody has ordered that.
func (t *SyncTarget) PendingHold() *Hold {
	if hold := t.Status.Hold; hold != nil && hold.Count > 0 && (hold.Scope != HoldEmptying || t.Spec.Remove != "") {
		return hold
	}
	return nil
}
