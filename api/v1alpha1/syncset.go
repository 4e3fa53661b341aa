package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SyncSet keeps a Sync, in its own namespace, for each folder, open pull request or entry of a list.
// It changes no Sync that lacks its label.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=nave
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name must fit a label: 63 characters at most"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Syncs,type=integer,JSONPath=`.status.syncs`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type SyncSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SyncSetSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SyncSetStatus `json:"status,omitzero"`
}

// SyncSetSpec says which items there are, and what Sync each gets.
// +kubebuilder:validation:XValidation:rule="[has(self.paths), has(self.pullRequests), has(self.list)].filter(x, x).size() == 1",message="set exactly one of paths, pullRequests and list"
// +kubebuilder:validation:XValidation:rule="!has(self.pullRequests) || !has(self.template.spec.decryption)",message="the Syncs of pull requests get no SOPS keys; remove template.spec.decryption"
type SyncSetSpec struct {
	// Paths gives an item for each folder that matches a pattern.
	// +optional
	Paths *PathItems `json:"paths,omitempty"`
	// PullRequests gives an item for each open pull request from a branch of the repository itself.
	// +optional
	PullRequests *PullRequestItems `json:"pullRequests,omitempty"`
	// List gives the items, each with its variables.
	// +kubebuilder:validation:MaxItems=5000
	// +optional
	List []map[string]string `json:"list,omitzero"`
	// Template is the Sync of each item.
	//
	// `${item.KEY}` is replaced in its string values, with defaults and conversions as for other variables. A value
	// stays text: it adds no field to a patch, and is not read for further variables.
	Template SyncTemplate `json:"template"`
}

// SourceRef returns the source that the items come from, if any.
func (s *SyncSetSpec) SourceRef() SourceRef {
	switch {
	case s.Paths != nil:
		return s.Paths.SourceRef
	case s.PullRequests != nil:
		return SourceRef{Name: s.PullRequests.SourceRef.Name}
	}
	return SourceRef{}
}

// PathItems are folders of a source.
type PathItems struct {
	// SourceRef names the source.
	SourceRef SourceRef `json:"sourceRef"`
	// Pattern matches folders, as in apps/{app} or teams/{team}/*/prod. Each {KEY} gives ${item.KEY}, and the
	// whole folder is ${item.path}. Neither {KEY} nor * matches a slash or a leading dot.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Pattern string `json:"pattern"`
	// Exclude holds globs of folders to leave out. One without a slash matches that name at any depth.
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Exclude []string `json:"exclude,omitempty"`
}

// PullRequestItems are pull requests on GitHub or Gitea, or merge requests on GitLab. Each gives ${item.number},
// ${item.branch}, ${item.commit} and ${item.slug}, which is the branch as a part of a name.
type PullRequestItems struct {
	// SourceRef names the repository's GitSource. A template with the same sourceRef gets the pull
	// request's commit: its Sync has a copy of the GitSource, under its own name, that is pinned to it.
	SourceRef LocalRef `json:"sourceRef"`
	// Label leaves out the pull requests that lack it.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Label string `json:"label,omitempty"`
	// Limit is how many get a Sync. Those that have one keep it, and older ones come first.
	// +kubebuilder:default=20
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Limit int32 `json:"limit,omitempty"`
	// Interval is the time between listings.
	// +kubebuilder:default="1m"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`
	// Provider is the kind of server. Without it, the source's commitStatus says how to reach the API, or
	// else its host: github.com and gitlab.com are known, and any other is asked as a Gitea.
	// +kubebuilder:validation:Enum=github;gitlab;gitea
	// +optional
	Provider string `json:"provider,omitempty"`
	// APIURL is as in a GitSource's commitStatus.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule=`self.matches('^https?://[^\\s/@?#]+(/[^\\s?#]*)?$')`,message="must be an https:// or http:// URL without a user or a query"
	// +optional
	APIURL string `json:"apiURL,omitempty"`
	// SecretRef is as in a GitSource's commitStatus. The token must be able to read pull requests. A public
	// repository needs none.
	// +optional
	SecretRef *LocalRef `json:"secretRef,omitempty"`
}

// SyncTemplate is a Sync with variables.
type SyncTemplate struct {
	// Metadata must give each item another name.
	Metadata SyncMetadata `json:"metadata"`
	// Spec is a Sync's.
	Spec SyncSpec `json:"spec"`
}

// SyncMetadata is what a template may say of a Sync's metadata.
type SyncMetadata struct {
	// Name is the Sync's name, such as ${item.app}.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Labels are the Sync's labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are the Sync's annotations.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// SyncSetStatus says what the last listing gave. How delivery stands is in each Sync's status.
type SyncSetStatus struct {
	CommonStatus `json:",inline"`

	// Revision is that of the source in which the folders were last looked for.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Syncs counts those whose items are listed.
	// +optional
	Syncs int32 `json:"syncs"`
	// Unlisted names the first of those that are no longer listed, and still have objects on clusters.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Unlisted []string `json:"unlisted,omitempty"`
	// Problems say why the first items that lack their Sync do so.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Problems []string `json:"problems,omitempty"`
}

// SyncSetList is a list of SyncSets.
// +kubebuilder:object:root=true
type SyncSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncSet `json:"items"`
}
