package v1alpha1

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SyncRelease is one version of a Sync. Only Nave writes it. A commit that
// changes no output makes none, and neither does a cluster that joins.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=nave
// +kubebuilder:printcolumn:name=Sync,type=string,JSONPath=`.spec.syncName`
// +kubebuilder:printcolumn:name=Revision,type=string,JSONPath=`.spec.revision`
// +kubebuilder:printcolumn:name=Subject,type=string,JSONPath=`.spec.subject`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type SyncRelease struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SyncReleaseSpec `json:"spec"`
}

// SyncReleaseSpec is enough to work out any cluster's content without Git.
type SyncReleaseSpec struct {
	// SyncName names the Sync.
	SyncName string `json:"syncName"`
	// Number counts the Sync's releases, from 1.
	// +kubebuilder:validation:Minimum=1
	Number int64 `json:"number"`
	// Revision is the commit that made this release.
	Revision string `json:"revision"`
	// Parent is that commit's first parent.
	// +optional
	Parent string `json:"parent,omitempty"`
	// Previous is the last commit known to give the release before this one. It is
	// empty if the last commit that Nave saw could not be rendered.
	// +optional
	Previous string `json:"previous,omitempty"`
	// Subject is the first line of that commit's message.
	// +optional
	Subject string `json:"subject,omitempty"`
	// Author is the name that the commit gives for its author.
	// +optional
	Author string `json:"author,omitempty"`
	// Source is a digest of the repository and branch that the commit came from.
	// +optional
	Source string `json:"source,omitempty"`
	// Template is the Sync's variables and settings at that time.
	Template Template `json:"template"`
	// Renders holds a Bundle for each render input in use.
	// +listType=map
	// +listMapKey=input
	// +optional
	Renders []Render `json:"renders,omitempty"`
	// Progress is how far its rollout has come. A release without it went to every
	// cluster at once.
	// +optional
	Progress *ReleaseProgress `json:"progress,omitempty"`
}

// Render is the Bundle that one render input gave.
type Render struct {
	// Input is a digest of the resolved path, exclude, targetNamespace, patches, images
	// and helm. In a release of the first version of Nave, @ and a version of Kubernetes may follow.
	Input string `json:"input"`
	// Path is the resolved path.
	Path string `json:"path"`
	// Bundle names the Bundle.
	Bundle string `json:"bundle"`
	// Files is a digest of the repository's files that the render read. It is set
	// only if the render also downloaded a chart.
	// +optional
	Files string `json:"files,omitempty"`
	// Plain says that the path held no kustomization.
	// +optional
	Plain bool `json:"plain,omitempty"`
	// Variables are the variables that the Bundle's objects use.
	// +optional
	Variables []Variable `json:"variables,omitempty"`
	// SecretValues is a keyed digest of what helm.valuesFrom gave.
	// +optional
	SecretValues string `json:"secretValues,omitempty"`

	// Charts are the first charts that were rendered.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Charts []ChartVersion `json:"charts,omitempty"`

	// SkippedHooks are the Helm hooks that the Bundle leaves out.
	// +optional
	SkippedHooks *SkippedHooks `json:"skippedHooks,omitempty"`
}

// SkippedHooks are Helm hooks that never run, such as tests.
type SkippedHooks struct {
	// Count is their number.
	Count int32 `json:"count"`
	// Hooks are the first of them, each with its events.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=10
	Hooks []string `json:"hooks"`
}

// Variable is one way in which manifests use a variable.
type Variable struct {
	// Name is the full name, such as cluster.labels.env.
	Name string `json:"name"`
	// Type is int or bool where the value is converted.
	// +optional
	Type string `json:"type,omitempty"`
	// Optional says that this use has a default.
	// +optional
	Optional bool `json:"optional,omitempty"`
	// UsedBy is the first object that uses it so.
	UsedBy string `json:"usedBy"`
}

// SyncReleaseList is a list of SyncReleases.
// +kubebuilder:object:root=true
type SyncReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncRelease `json:"items"`
}

// ReleaseNumber returns the number that ends the name of a SyncRelease, or 0.
func ReleaseNumber(name string) int64 {
	number, _ := strconv.ParseInt(name[strings.LastIndex(name, "-")+1:], 10, 64) // An error leaves 0.
	return number
}
