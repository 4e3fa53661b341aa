package v1alpha1

// Endpoint is an API server that the controller reaches with its own identity.
type Endpoint struct {
	// Server is the API server's URL.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https://[^/@?#\\\\s]+(/[^?#\\\\s]*)?$')",message="must be an https:// URL, without a user or a query"
	Server string `json:"server"`

	// CAData holds the certificates that may sign the server's, as PEM or in base64 as a kubeconfig has them.
	// Without it, the public authorities count.
	// +optional
	CAData string `json:"caData,omitempty"`

	// Identity says how the controller proves who it is. The server is sent its tokens.
	Identity Identity `json:"identity"`
}

// Identity is a source of short-lived tokens. Set exactly one field.
// +kubebuilder:validation:XValidation:rule="[has(self.aws), has(self.gcp), has(self.azure), has(self.serviceAccountToken)].filter(set, set).size() == 1",message="set exactly one of aws, gcp, azure and serviceAccountToken"
type Identity struct {
	// AWS is for EKS, with the controller's IAM role.
	// +optional
	AWS *AWSIdentity `json:"aws,omitempty"`

	// GCP is for GKE, with the controller's Google identity. Write it as `gcp: {}`.
	// +optional
	GCP *GCPIdentity `json:"gcp,omitempty"`

	// Azure is for AKS with Microsoft Entra ID, with the controller's Azure identity. Write it as `azure: {}`.
	// +optional
	Azure *AzureIdentity `json:"azure,omitempty"`

	// ServiceAccountToken is for a cluster that trusts the hub's issuer. The token is the controller's own
	// ServiceAccount's, so its subject is `system:serviceaccount:nave-system:nave`.
	// +optional
	ServiceAccountToken *ServiceAccountIdentity `json:"serviceAccountToken,omitempty"`
}

// AWSIdentity names an EKS cluster.
type AWSIdentity struct {
	// ClusterName is the cluster's name in EKS.
	// +kubebuilder:validation:Pattern=`^[0-9A-Za-z][A-Za-z0-9_-]{0,99}$`
	ClusterName string `json:"clusterName"`

	// Region is the cluster's region. Without it, the controller's counts.
	// +kubebuilder:validation:Pattern=`^[a-z]+(-[a-z]+)+-\d+$`
	// +optional
	Region string `json:"region,omitempty"`

	// RoleARN is a role to assume first, such as one in the cluster's account.
	// +kubebuilder:validation:Pattern=`^arn:aws[a-z-]*:iam::\d{12}:role/\S+$`
	// +optional
	RoleARN string `json:"roleARN,omitempty"`
}

// GCPIdentity has no settings.
type GCPIdentity struct{}

// AzureIdentity has no settings.
type AzureIdentity struct{}

// ServiceAccountIdentity says whom a token is for.
type ServiceAccountIdentity struct {
	// Audience defaults to the server's URL. Give each cluster its own, or one could use
	// its token on the others. An audience that the hub itself accepts is refused.
	// +optional
	Audience string `json:"audience,omitempty"`
}
