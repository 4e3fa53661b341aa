package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Tenant lets the Syncs of one hub namespace, the one with the Tenant's name,
// reach some clusters as one ServiceAccount, and fetch from some hosts. Deleting
// it stops their fetches and their delivery, and leaves the clusters as they are.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=nave
// +kubebuilder:printcolumn:name=Account-Namespace,type=string,JSONPath=`.spec.serviceAccount.namespace`
// +kubebuilder:printcolumn:name=Account,type=string,JSONPath=`.spec.serviceAccount.name`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Tenant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec TenantSpec `json:"spec"`
}

// TenantSpec says where a tenant may fetch from, where it may deliver, and as whom.
type TenantSpec struct {
	// ClusterSelector selects the SpokeClusters that the tenant may reach. {} selects all.
	ClusterSelector metav1.LabelSelector `json:"clusterSelector"`
	// ServiceAccount is the account on each spoke that Nave impersonates for
	// the tenant's objects. The spoke's RBAC decides what it may do.
	ServiceAccount ServiceAccountRef `json:"serviceAccount"`
	// AllowedHosts are the only hosts that the hub connects to for the tenant: for
	// its sources, their proxies and commit statuses, and its remote inputs,
	// redirects included. Without any, nothing is fetched. Each is a name, an IP
	// address, `*.example.com` or `*`, followed by `:port` unless any port will do.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=262
	// +kubebuilder:validation:items:Pattern=`^(\*|(\*\.)?[\w-]+(\.[\w-]+)*\.?|\[[0-9A-Fa-f:.]+\])(:[1-9][0-9]{0,4})?$`
	// +listType=atomic
	// +optional
	AllowedHosts []string `json:"allowedHosts,omitempty"`
}

// ServiceAccountRef names a ServiceAccount on a spoke.
type ServiceAccountRef struct {
	// Namespace is the account's namespace.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// Name is the account's name.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$`
	Name string `json:"name"`
}

// TenantList is a list of Tenants.
// +kubebuilder:object:root=true
type TenantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Tenant `json:"items"`
}
