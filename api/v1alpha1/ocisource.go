package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OCISource is an artifact in a registry that holds manifests, as `flux push artifact` and `oras push` publish it.
// All Syncs that name it share one download.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=nave
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.spec.url`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Revision,type=string,JSONPath=`.status.revision`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type OCISource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec OCISourceSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SourceStatus `json:"status,omitzero"`
}

// OCISourceSpec says what to pull.
// +kubebuilder:validation:XValidation:rule="!has(self.secretRef) || !has(self.cloudIdentity)",message="set secretRef or cloudIdentity, not both"
type OCISourceSpec struct {
	// URL is the repository, as in oci://registry.example.com/fleet. The tag goes in ref.
	//
	// Every layer that is an archive is unpacked, and one with a title is otherwise a file of that name. So
	// `oras push URL apps` gives a folder `apps`, and `flux push artifact --path apps` gives that folder's content.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule=`self.matches('^oci://[^\\s/@]+/[a-z0-9._/-]+$')`,message="must have the form oci://host/path, in lower case and without a user, a tag or a digest"
	URL string `json:"url"`
	// Ref is what to follow. Without it, that is the tag latest.
	// +optional
	Ref *OCIRef `json:"ref,omitempty"`
	// Interval is the time between polls. Nave downloads the layers only when the digest has changed.
	// +kubebuilder:default="1m"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s"
	// +optional
	Interval metav1.Duration `json:"interval,omitzero"`
	// SecretRef names a Secret with .dockerconfigjson, username and password, or bearerToken. It may also
	// hold ca.crt, tls.crt and tls.key, or plainHTTP: "true" for a registry without TLS.
	// +optional
	SecretRef *LocalRef `json:"secretRef,omitempty"`
	// CloudIdentity logs in as the controller: aws for ECR, gcp for Artifact Registry or azure for ACR. It works
	// only in Nave's own namespace, and only for that cloud's own hosts.
	// +optional
	CloudIdentity Cloud `json:"cloudIdentity,omitempty"`
	// Verify delivers only what cosign has signed. The last artifact that verified stays in force.
	// +optional
	Verify *CosignVerification `json:"verify,omitempty"`
	// Suspend stops polling. What was delivered keeps being enforced.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// OCIRef selects an artifact.
// +kubebuilder:validation:XValidation:rule="[has(self.tag), has(self.semver), has(self.digest)].filter(x, x).size() == 1",message="set exactly one of tag, semver and digest"
type OCIRef struct {
	// Tag follows a tag, also when it moves.
	// +kubebuilder:validation:Pattern=`^\w[\w.-]{0,127}$`
	// +optional
	Tag string `json:"tag,omitempty"`
	// SemVer follows the highest tag in a range, such as 1.x.
	// +kubebuilder:validation:MinLength=1
	// +optional
	SemVer string `json:"semver,omitempty"`
	// Digest pins a manifest.
	// +kubebuilder:validation:Pattern=`^sha256:[0-9a-f]{64}$`
	// +optional
	Digest string `json:"digest,omitempty"`
}

// Cloud is one whose registry takes the controller's identity.
// +kubebuilder:validation:Enum=aws;gcp;azure
type Cloud string

// Clouds.
const (
	CloudAWS   Cloud = "aws"
	CloudGCP   Cloud = "gcp"
	CloudAzure Cloud = "azure"
)

// CosignVerification says whose signatures count.
type CosignVerification struct {
	// SecretRef names a Secret whose values are public keys in PEM, such as cosign.pub.
	//
	// A signature by any of them will do, in the form of cosign 2 or 3. It must be in the artifact's own repository.
	// No transparency log is asked, and an attestation does not count. A signature covers the digest and not the
	// tag, so whoever can push can point a tag at any artifact that a trusted key has signed.
	SecretRef LocalRef `json:"secretRef"`
}

// OCISourceList is a list of OCISources.
// +kubebuilder:object:root=true
type OCISourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OCISource `json:"items"`
}
