package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Template is the part of a Sync that decides what a cluster receives. Each
// SyncRelease keeps a copy.
// +kubebuilder:validation:XValidation:rule="!has(self.createNamespace) || !self.createNamespace || has(self.targetNamespace) || has(self.defaultNamespace)",message="createNamespace needs targetNamespace or defaultNamespace"
// +kubebuilder:validation:XValidation:rule="!has(self.targetNamespace) || !has(self.defaultNamespace)",message="set targetNamespace or defaultNamespace, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.helm) || !has(self.helm.chart) || has(self.helm.chart.url) && has(self.helm.chart.name) && has(self.helm.chart.version)",message="helm.chart needs url, name and version"
type Template struct {
	// Path is a folder with a kustomization, a Helm chart or plain manifests,
	// relative to the repository's root. It may hold variables.
	// +kubebuilder:default="."
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Path string `json:"path,omitempty"`
	// TargetNamespace overrides the namespace of every object, as kustomize
	// does. It may hold variables. Without it, an object that names no
	// namespace goes to "default".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	TargetNamespace string `json:"targetNamespace,omitempty"`
	// DefaultNamespace is for the objects that name no namespace, and leaves the others as they are. For a chart it
	// is the release's, as targetNamespace is. It may hold variables.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	DefaultNamespace string `json:"defaultNamespace,omitempty"`
	// CreateNamespace creates targetNamespace or defaultNamespace where it is missing. Nave neither
	// owns nor deletes that Namespace, unless the Sync is disposable.
	// +optional
	CreateNamespace bool `json:"createNamespace,omitempty"`
	// Disposable lets the Sync's deletion remove, unasked, all that it has created: claims too, and the Namespace
	// of createNamespace. What it has adopted stays, as does a keep. The Syncs of pull requests have it.
	// +optional
	Disposable bool `json:"disposable,omitempty"`
	// Exclude holds globs of files to leave out of a folder of plain manifests.
	//
	// A glob without a slash matches that name at any depth, as `*.values.yaml` does. One with a slash is relative to
	// the path, as in `ci/**` or `./notes.yaml`. It is an error beside a kustomization or a chart.
	// +optional
	Exclude []string `json:"exclude,omitempty"`

	Customization `json:",inline"`

	// Overrides adapt the Sync to some clusters. Every match applies, in order.
	//
	// An override's `path` replaces the Sync's, its `vars` and `images` replace those of the same name, and its
	// `components` and `patches` come last. In `helm`, values are merged key by key, where a list replaces a list and null removes a
	// default; `valuesFiles`, `valuesFrom` and `apiVersions` are appended; any other field replaces the earlier one.
	//
	// Clusters with the same path, namespace, patches, images and `helm` share one render. If that fails, they keep
	// what they have and the others go on.
	// +kubebuilder:validation:MaxItems=1000
	// +optional
	Overrides []Override `json:"overrides,omitempty"`

	Settings `json:",inline"`
}

// Customization changes manifests on their way to a cluster.
type Customization struct {
	// Vars are the values of ${vars.KEY}. They are not secret.
	//
	// `${cluster.name}`, `${cluster.labels.KEY}` and `${cluster.vars.KEY}` come from the SpokeCluster.
	// `${vars.KEY:-text}` has a default for an unset variable. `${vars.KEY|int}` and `${vars.KEY|bool}` convert a
	// whole value, and `$${vars.KEY}` is the text itself. Anything else that starts with `${cluster.`, `${vars.` or
	// `${var.` is refused, and all other `$` text is left alone.
	//
	// In `path`, `targetNamespace`, `helm`, values files and kustomize's generators, variables are resolved before
	// rendering, so that a hash covers them. Elsewhere they are resolved afterwards, inside string values, so `007`
	// stays a string and a PEM block keeps its lines. Map keys, a Secret's base64 `data`, encrypted values, the
	// literals of generator plugins and Nave's own kinds are left alone. An image whose tag is a variable matches no
	// entry of `images`.
	// +optional
	Vars map[string]string `json:"vars,omitempty"`
	// Components are folders with a kustomize Component, relative to the path. They are applied as if the
	// kustomization there listed them last, and also to a chart or to plain manifests. They may hold variables.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=1024
	// +optional
	Components []string `json:"components,omitempty"`
	// Patches are applied as a kustomization's are.
	// +optional
	Patches []Patch `json:"patches,omitempty"`
	// Images are replaced as a kustomization's are.
	// +optional
	Images []Image `json:"images,omitempty"`
	// Helm configures the chart at the path, or names one in a chart repository.
	// +optional
	Helm *Helm `json:"helm,omitempty"`
}

// Override adapts a Sync to the clusters that it selects. Its variables and
// images replace those of the same name, and its patches come after the Sync's.
// Its helm is merged into the Sync's: values key by key, and lists of files and
// API versions by appending.
type Override struct {
	// ClusterSelector selects among the Sync's clusters.
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`
	// Path replaces the Sync's path.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Path string `json:"path,omitempty"`

	Customization `json:",inline"`
}

// Patch is a strategic merge patch or a JSON patch.
type Patch struct {
	// Patch is the patch, as YAML or JSON.
	// +kubebuilder:validation:MinLength=1
	Patch string `json:"patch"`
	// Target selects the objects to patch. A JSON patch needs it.
	// +optional
	Target *Selector `json:"target,omitempty"`
}

// Selector selects rendered objects, as the target of a kustomize patch does.
// An empty field matches everything.
type Selector struct {
	// Group is a regular expression for the API group.
	// +optional
	Group string `json:"group,omitempty"`
	// Version is a regular expression for the API version.
	// +optional
	Version string `json:"version,omitempty"`
	// Kind is a regular expression for the kind.
	// +optional
	Kind string `json:"kind,omitempty"`
	// Name is a regular expression for the name.
	// +optional
	Name string `json:"name,omitempty"`
	// Namespace is a regular expression for the namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// LabelSelector is a selector in kubectl's syntax.
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`
	// AnnotationSelector is a selector of the same syntax, for annotations.
	// +optional
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// Image replaces a container image.
// +kubebuilder:validation:XValidation:rule="has(self.newName) || has(self.newTag) || has(self.digest)",message="set newName, newTag or digest"
type Image struct {
	// Name is the image to replace, without a tag.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// NewName replaces the name.
	// +optional
	NewName string `json:"newName,omitempty"`
	// NewTag replaces the tag.
	// +optional
	NewTag string `json:"newTag,omitempty"`
	// Digest replaces the tag by a digest.
	// +optional
	Digest string `json:"digest,omitempty"`
}
