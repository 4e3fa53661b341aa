package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterImport keeps a SpokeCluster, of the same name, for each cluster that another project lists on the hub.
// It changes no SpokeCluster that it has not made. Deleting it leaves the SpokeClusters as they are.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=nave
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name must fit a label: 63 characters at most"
// +kubebuilder:printcolumn:name=From,type=string,JSONPath=`.spec.from`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterImport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterImportSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status ClusterImportStatus `json:"status,omitzero"`
}

// ImportSource is a project that lists clusters.
// +kubebuilder:validation:Enum=ClusterAPI;ClusterProfile
type ImportSource string

// Sources of imports.
const (
	FromClusterAPI     ImportSource = "ClusterAPI"
	FromClusterProfile ImportSource = "ClusterProfile"
)

// ClusterImportSpec says which clusters to register.
// +kubebuilder:validation:XValidation:rule="!has(self.accessProviders) || self.from == 'ClusterProfile'",message="accessProviders goes only with from: ClusterProfile"
type ClusterImportSpec struct {
	// From is ClusterAPI, whose clusters are reached with their Secret NAME-kubeconfig, or ClusterProfile,
	// whose clusters are reached at the address of one of their access providers.
	From ImportSource `json:"from"`

	// Namespaces are where to look. Without any, all count. Whoever may write a Cluster or a ClusterProfile's
	// status there can register a cluster, and so receives what Syncs deliver to it.
	// +listType=set
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`

	// Selector chooses by the labels of the Cluster or ClusterProfile. An empty one chooses all.
	// +optional
	Selector metav1.LabelSelector `json:"selector,omitzero"`

	// CopyLabels are the keys of the labels that a SpokeCluster gets from there.
	// +listType=set
	// +optional
	CopyLabels []string `json:"copyLabels,omitempty"`

	// Labels are set on every SpokeCluster, in place of any that are copied.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// AccessProviders says which identity goes with each name in a ClusterProfile's `status.accessProviders`: aws,
	// gcp, azure or serviceAccountToken. Without it, those four names stand for themselves, and so do eks, gke,
	// google and aks for their clouds. For aws, the ClusterProfile must have its cluster's name in EKS.
	// +optional
	AccessProviders map[string]IdentityKind `json:"accessProviders,omitempty"`

	// Grace is how long a SpokeCluster stays once its cluster is no longer listed. Its workloads stay for good.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration, and not negative"
	// +optional
	Grace *metav1.Duration `json:"grace,omitempty"`
}

// IdentityKind names a field of an Identity.
// +kubebuilder:validation:Enum=aws;gcp;azure;serviceAccountToken
type IdentityKind string

// Kinds of identity.
const (
	IdentityAWS            IdentityKind = "aws"
	IdentityGCP            IdentityKind = "gcp"
	IdentityAzure          IdentityKind = "azure"
	IdentityServiceAccount IdentityKind = "serviceAccountToken"
)

// ClusterImportStatus says what the last list gave.
type ClusterImportStatus struct {
	CommonStatus `json:",inline"`

	// Clusters counts those that are listed and registered.
	// +optional
	Clusters int32 `json:"clusters,omitempty"`

	// Vanished names the first SpokeClusters whose cluster is no longer listed, and whose grace has not ended.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Vanished []string `json:"vanished,omitempty"`

	// Problems are the first clusters that could not be registered.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Problems []ObjectMessage `json:"problems,omitempty"`
}

// ClusterImportList is a list of ClusterImports.
// +kubebuilder:object:root=true
type ClusterImportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterImport `json:"items"`
}
