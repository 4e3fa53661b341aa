package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Sync delivers a folder of a source, or a chart, to the clusters that it selects.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=nave
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name must fit a label: 63 characters at most"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Clusters,type=integer,JSONPath=`.status.clusters.total`
// +kubebuilder:printcolumn:name=Synced,type=integer,JSONPath=`.status.clusters.synced`
// +kubebuilder:printcolumn:name=Healthy,type=integer,JSONPath=`.status.clusters.healthy`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Revision,type=string,JSONPath=`.status.revision`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Sync struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SyncSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SyncStatus `json:"status,omitzero"`
}

// SyncSpec says what goes where.
// +kubebuilder:validation:XValidation:rule="has(self.sourceRef) || has(self.helm) && has(self.helm.chart)",message="sourceRef is required, unless helm.chart names a chart"
type SyncSpec struct {
	// SourceRef names a GitSource or an OCISource in this namespace. A Sync with helm.chart needs one only for files.
	// +optional
	SourceRef SourceRef `json:"sourceRef,omitzero"`
	// ClusterSelector selects SpokeClusters by label. {} selects all.
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`

	Template `json:",inline"`

	// Credentials open the remote bases, files and charts that the render refers to.
	//
	// An address gets the longest entry that has its scheme, host and port and whole segments of its path.
	// `git@host:path` is matched as `ssh://host/path`. The Secrets are in the Sync's namespace, and the GitSource's
	// own is not used unless it is named here. Credentials follow no redirect to another server, but a registry's
	// login goes to the token service that the registry names. For a registry without TLS, set the key `plainHTTP` to
	// "true". Nave runs no credential helper.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Credentials []RemoteCredentials `json:"credentials,omitempty"`
	// DependsOn names Syncs that must be ready on a cluster before it is given
	// new content. Objects are removed in the reverse order.
	//
	// A dependency must be Synced and Healthy on that cluster with its newest content: that of the same commit, if both Syncs share
	// a source. One that was rolled back and is healthy counts, as does one that lacks only objects which move to
	// it. Drift repair and rollbacks do not wait.
	//
	// A Sync's objects stay on a cluster until those of its dependants have gone, unless it orphans them or the Syncs
	// form a cycle. For a tenant's Sync that is leaving too, it waits ten minutes at most.
	// +kubebuilder:validation:MaxItems=20
	// +optional
	DependsOn []Dependency `json:"dependsOn,omitempty"`
	// Rollout gives a release to the clusters in waves. Without it, all get it at once.
	//
	// A wave starts once all before it have passed. It passes when each of its clusters has soaked, has failed within
	// the budget or is skipped, and at least one that the release changes has soaked. So a canary that is unreachable,
	// or whose selector matches nothing, stops the rollout.
	//
	// - A cluster fails if an object fails or is invalid, `health.timeout` passes, or its content cannot be rendered.
	//   One that falls silent with the release keeps its slot, and fails after the timeout. Suspend it to go on
	//   without it.
	// - A cluster is skipped if it is suspended, or unreachable before its turn. It catches up later, through its
	//   wave's approval, window and limits.
	// - A cluster whose prune is held, or whose dependency is not ready, makes its wave wait.
	// - A new commit supersedes the rollout, from the first wave. A cluster whose objects it does not change keeps its
	//   approval and its soak.
	// - A change to `prune`, `drift` or `health` holds everywhere at once. A change to a cluster's own labels or
	//   variables passes only that cluster's wave.
	// - A cluster that joins gets the newest release if its wave is open or has passed, and else the last one that its
	//   wave passed.
	// - A restart resumes the rollout. Time without a controller counts toward a soak if the cluster is healthy before
	//   and after.
	// +optional
	Rollout *Rollout `json:"rollout,omitempty"`
	// DeletionPolicy says what happens to the delivered objects when this Sync
	// is deleted or a cluster leaves its selector. Delete waits for an approval,
	// and Orphan never does.
	// +kubebuilder:default=Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Unselect guards against a mistyped label or selector.
	// +kubebuilder:default={}
	// +optional
	Unselect Unselect `json:"unselect,omitzero"`
	// Suspend stops delivery, removal and drift repair. What is already on the
	// clusters keeps running, and new commits are still rendered.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// Leaves reports whether the Sync is being deleted, or its SyncSet no longer lists it. It then selects no cluster.
func (s *Sync) Leaves() bool {
	return s.DeletionTimestamp != nil || s.Annotations[UnlistedAnnotation] != ""
}

// Orphans reports whether a cluster that the Sync leaves keeps all its objects.
func (s *SyncSpec) Orphans() bool { return s.DeletionPolicy != DeletionDelete || s.Prune.Disabled() }

// RemoteCredentials name the Secret for the addresses under a URL.
type RemoteCredentials struct {
	// URL is a scheme, a host and optionally the start of a path, such as
	// oci://registry.example.com/charts. The longest match counts.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(https?|ssh|oci)://[^\s/]+(/\S*)?$`
	URL string `json:"url"`
	// SecretRef names a Secret with the keys that a GitSource's has, or with .dockerconfigjson.
	SecretRef LocalRef `json:"secretRef"`
}

// Dependency names a Sync.
type Dependency struct {
	// Name is the Sync's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Namespace may name Nave's own. Without it, the Sync is in this one.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// DeletionPolicy is what to do with objects that a Sync leaves.
// +kubebuilder:validation:Enum=Delete;Orphan
type DeletionPolicy string

// Deletion policies.
const (
	DeletionDelete DeletionPolicy = "Delete"
	DeletionOrphan DeletionPolicy = "Orphan"
)

// Unselect slows the removal of objects from clusters that leave a selector.
type Unselect struct {
	// Grace is how long a cluster must stay unselected before its objects go.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration, and not negative"
	// +optional
	Grace *metav1.Duration `json:"grace,omitempty"`
	// MaxClusters is how many clusters may leave within 24 hours. If more do,
	// or the selector selects nothing, their removal waits for `nave approve`.
	// ---
	// Kubernetes 1.34 does not enforce the int32 format, and one such object would stop the cache.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxClusters *int32 `json:"maxClusters,omitempty"`
}

// SyncStatus sums up the fleet. Its size does not grow with the number of
// clusters; the SyncTargets have the details.
type SyncStatus struct {
	CommonStatus `json:",inline"`
	// Revision is the commit, or the artifact, that the conditions speak of. It is empty without a source.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Released is "SOURCE@REVISION" while all that the commit renders is in a
	// release. Only then can the Sync be Ready without Git.
	// +optional
	Released string `json:"released,omitempty"`
	// Unlisted says that the conditions are those of a Sync which its SyncSet no longer lists.
	// +optional
	Unlisted bool `json:"unlisted,omitempty"`
	// Release is the newest SyncRelease.
	// +optional
	Release string `json:"release,omitempty"`
	// Charts are the first charts of that release.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Charts []ChartVersion `json:"charts,omitempty"`

	// Clusters counts the selected clusters by state.
	// +optional
	Clusters ClusterCounts `json:"clusters"`
	// Rollout says how the waves stand, if the Sync has a rollout.
	// +optional
	Rollout *RolloutStatus `json:"rollout,omitempty"`
	// Problems are the first ten clusters that need attention.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Problems []ClusterProblem `json:"problems,omitempty"`
	// Departures counts the clusters that left the selector and were emptied
	// without approval, for unselect.maxClusters.
	// +optional
	Departures *Departures `json:"departures,omitempty"`
	// FailingSince is set from a failure until the history has it, which waits for the other clusters to report.
	// +optional
	FailingSince *metav1.Time `json:"failingSince,omitempty"`
	// History holds the last 100 events, the oldest first. `nave history` shows it, and Notifiers announce from it.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	History []HistoryEntry `json:"history,omitempty"`
}

// ClusterCounts counts clusters. One cluster can be in several counts.
type ClusterCounts struct {
	// Total counts the selected clusters.
	// +optional
	Total int32 `json:"total"`
	// Ready counts those that are both synced and healthy.
	// +optional
	Ready int32 `json:"ready"`
	// Synced counts those on which the wanted content is applied and pruned.
	// +optional
	Synced int32 `json:"synced"`
	// Healthy counts those on which the wanted content is healthy.
	// +optional
	Healthy int32 `json:"healthy"`
	// Failed counts those with a render, apply or health failure.
	// +optional
	Failed int32 `json:"failed,omitempty"`
	// Drifted counts those with drift that was not repaired.
	// +optional
	Drifted int32 `json:"drifted,omitempty"`
	// Held counts clusters, selected or leaving, on which a deletion waits for a person.
	// +optional
	Held int32 `json:"held,omitempty"`
	// Unreachable counts those that do not answer.
	// +optional
	Unreachable int32 `json:"unreachable,omitempty"`
	// Suspended counts those on which delivery is paused.
	// +optional
	Suspended int32 `json:"suspended,omitempty"`
	// Waiting counts those whose new content waits for a wave or a dependency.
	// +optional
	Waiting int32 `json:"waiting,omitempty"`
	// RolledBack counts those from which a rollback holds the newest content back.
	// +optional
	RolledBack int32 `json:"rolledBack,omitempty"`
	// Leaving counts clusters that are no longer selected and still have objects.
	// +optional
	Leaving int32 `json:"leaving,omitempty"`
}

// ClusterProblem says what is wrong on one cluster.
type ClusterProblem struct {
	// Cluster is the SpokeCluster's name.
	Cluster string `json:"cluster"`
	// Reason is a condition reason.
	Reason string `json:"reason"`
	// Message names the cause.
	Message string `json:"message"`
	// Suspended says that nothing is written to the cluster, so nothing is repaired there.
	// +optional
	Suspended bool `json:"suspended,omitempty"`
}

// Departures is a count that lapses 24 hours after it last grew.
type Departures struct {
	// Count is the number of clusters.
	Count int32 `json:"count"`
	// Last is when the latest one was emptied.
	Last metav1.Time `json:"last"`
	// Pending names those that are counted while their orders may not be written yet.
	// +listType=set
	// +optional
	Pending []string `json:"pending,omitempty"`
}

// SyncList is a list of Syncs.
// +kubebuilder:object:root=true
type SyncList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Sync `json:"items"`
}

// CommitReleased reports whether the newest release holds all that the commit in the status gives.
func (s *Sync) CommitReleased() bool {
	return s.Status.Released == s.Spec.SourceRef.Key()+"@"+s.Status.Revision
}
