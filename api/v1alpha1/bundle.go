package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Bundle is one render, or a part of a large one, named by its content. Only
// Nave writes it. It holds any Secret that Git holds in the clear,
// so grant access to it as to a Secret.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=nave
// +kubebuilder:printcolumn:name=Sync,type=string,JSONPath=`.metadata.labels.nave\.dev/sync`
// +kubebuilder:printcolumn:name=Objects,type=integer,JSONPath=`.spec.objects`
// +kubebuilder:printcolumn:name=Parts,type=integer,JSONPath=`.spec.parts`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Bundle struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a Bundle is immutable"
	Spec BundleSpec `json:"spec"`
}

// BundleSpec holds rendered objects.
type BundleSpec struct {
	// Format is the version of the encoding. In format 1, the data of all parts,
	// joined, is a gzip stream of JSON objects, one on each line. In format 2,
	// those objects lack their generated fields. In format 3 they are rendered with
	// stand-in answers, and follow a line with the files to render at delivery.
	// In format 4 the first part has no data, and the others are its chunks.
	// +kubebuilder:validation:Minimum=1
	Format int32 `json:"format"`
	// Digest is the SHA-256 of the whole render before compression, without its generated fields.
	// +kubebuilder:validation:MaxLength=64
	Digest string `json:"digest"`
	// Objects counts the objects of the whole render.
	Objects int32 `json:"objects"`
	// Parts counts the Bundles of the render. After the first, NAME, come its chunks or else NAME-1, NAME-2 and so on.
	// +kubebuilder:validation:Minimum=1
	Parts int32 `json:"parts"`
	// Chunks lists the other parts of format 4, each by the start of its digest. The Bundle SYNC-cCHUNK
	// holds a gzip stream of its own, and serves all renders of the Sync that have that text.
	// +kubebuilder:validation:MaxItems=4096
	// +kubebuilder:validation:items:MaxLength=16
	// +listType=atomic
	// +optional
	Chunks []string `json:"chunks,omitempty"`
	// Recipe says that the text of format 4 is like that of format 3, and not like that of format 1.
	// +optional
	Recipe bool `json:"recipe,omitempty"`
	// Data is this part of the compressed render, in base64.
	// ---
	// Not "format: byte", which CEL decodes as URL-safe base64 and so cannot compare.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	Data []byte `json:"data"`
	// Generated holds the fields that differ from render to render, compressed and
	// in base64. Only the first part has it, and only in format 2.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	// +optional
	Generated []byte `json:"generated,omitempty"`
}

// BundleList is a list of Bundles.
// +kubebuilder:object:root=true
type BundleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Bundle `json:"items"`
}
