package v1alpha1

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReasonClusterChanged means that a SpokeCluster's credentials lead to another
// cluster than the one that it stands for. Nothing is written to that cluster.
const ReasonClusterChanged = "ClusterChanged"

// Annotations on the ServiceAccount that `nave join` makes on a spoke.
const (
	// AccountClusterAnnotation names the SpokeCluster that the account was made for.
	AccountClusterAnnotation = "nave.dev/spoke-cluster"
	// AccountHubAnnotation holds the UID of kube-system on that SpokeCluster's
	// hub. An export does not know it, so the first controller to use the account sets it.
	AccountHubAnnotation = "nave.dev/hub-cluster"
	// AccountReplacesAnnotation lists the UIDs of the accounts that an exported one
	// may replace, with commas between. A controller deletes the one that it used before.
	AccountReplacesAnnotation = "nave.dev/replaces"
)

// SpokeCluster registers a cluster. Syncs select it by its labels. Deleting it
// leaves the cluster's workloads as they are.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=nave,shortName=spoke
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name must fit a label: 63 characters at most"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Shard,type=string,JSONPath=`.metadata.labels.nave\.dev/shard`,priority=1
// +kubebuilder:printcolumn:name=Server,type=string,JSONPath=`.status.server`,priority=1
// +kubebuilder:printcolumn:name=Token-Expires,type=string,JSONPath=`.status.expiry.token`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type SpokeCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec SpokeClusterSpec `json:"spec"`
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SpokeClusterStatus `json:"status,omitzero"`
}

// SpokeClusterSpec says how to reach a cluster.
// +kubebuilder:validation:XValidation:rule="[has(self.kubeconfigRef), has(self.local) && self.local, has(self.endpoint), has(self.agent)].filter(set, set).size() == 1",message="set exactly one of kubeconfigRef, local: true, endpoint and agent"
// +kubebuilder:validation:XValidation:rule="!has(self.tokenRotation) || has(self.kubeconfigRef) && self.tokenRotation.secretName != self.kubeconfigRef.name",message="tokenRotation needs kubeconfigRef, and a Secret other than the kubeconfig's"
type SpokeClusterSpec struct {
	// KubeconfigRef names the cluster's kubeconfig, which may not name files.
	//
	// Only its current context counts. `exec` needs `--allow-exec-plugin`, `proxy-url` needs
	// `--allow-kubeconfig-proxy`, and a server without verified TLS needs `--allow-insecure-kubeconfig`.
	// `auth-provider` is refused. An allowed plugin runs as the controller, with the kubeconfig's arguments and no
	// time limit. When the Secret changes, Nave uses it at once.
	//
	// A cluster is known by the UID of its `kube-system` Namespace. Another cluster at the same address counts as a
	// rebuild: Nave fills it, and prunes nothing. Another cluster at another address is held until you accept it. If
	// two SpokeClusters lead to one cluster, the second takes over once the first is deleted.
	// +optional
	KubeconfigRef *KubeconfigRef `json:"kubeconfigRef,omitempty"`
	// Local registers the hub itself, reached with the controller's own credentials.
	// +optional
	Local bool `json:"local,omitempty"`

	// Endpoint reaches the cluster with the controller's own identity, in a cloud or on the hub. No credential is stored.
	// +optional
	Endpoint *Endpoint `json:"endpoint,omitempty"`

	// Agent says that the cluster runs `nave agent`, which dials out to the hub's gateway. The hub holds no credential
	// for it. Write it as `agent: {}`; `nave join --agent` does so, and lets the agent in.
	// +optional
	Agent *Agent `json:"agent,omitempty"`
	// Vars are the values of ${cluster.vars.KEY}. They are not secret.
	// +optional
	Vars map[string]string `json:"vars,omitempty"`
	// TokenRotation renews the kubeconfig's token, which must be a ServiceAccount's.
	//
	// The account needs `create` on its own `serviceaccounts/token`. The kubeconfig is never written, so it may come
	// from a secret store; the renewed token counts for as long as the kubeconfig holds the token that it descends
	// from. Back up both Secrets. A renewal interrupts no request.
	// +optional
	TokenRotation *TokenRotation `json:"tokenRotation,omitempty"`
	// Suspend stops delivery, removal and drift repair on this cluster.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// KubeconfigRef names a key of a Secret on the hub.
type KubeconfigRef struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Namespace is the Secret's namespace.
	// +kubebuilder:default=nave-system
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Key holds the kubeconfig.
	// +kubebuilder:default=value
	// +kubebuilder:validation:MinLength=1
	// +optional
	Key string `json:"key,omitempty"`
}

// TokenRotation has Nave ask the cluster for a new token every day, or after a
// third of the token's life if that is sooner.
type TokenRotation struct {
	// TTL is the life to ask for, and so about how long the hub may be off. The
	// cluster may grant less.
	// +kubebuilder:default="720h"
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('10m')",message="must be a duration of at least 10m"
	// +optional
	TTL metav1.Duration `json:"ttl,omitzero"`
	// SecretName names the Secret, beside the kubeconfig's, that keeps the renewed
	// token. It must exist and serve nothing else, and the controller must be
	// allowed to patch it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	SecretName string `json:"secretName"`
}

// SpokeClusterStatus says what the last probe found.
type SpokeClusterStatus struct {
	CommonStatus `json:",inline"`
	// ID is the UID of the cluster's kube-system namespace. Nave writes to no
	// cluster that has another.
	// +optional
	ID string `json:"id,omitempty"`
	// Server is the address at which that cluster last answered, "local" or "agent". A
	// cluster with another ID counts as a rebuild only at this address.
	// +optional
	Server string `json:"server,omitempty"`
	// KubernetesVersion is the version of the cluster's API server.
	// +optional
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// Agent says how the cluster's agent stands, once one has connected.
	// +optional
	Agent *AgentStatus `json:"agent,omitempty"`

	// Expiry says when the credentials in use run out.
	// +optional
	Expiry *Expiry `json:"expiry,omitempty"`
}

// KnownCluster is the cluster that a SpokeCluster stands for.
// +kubebuilder:object:generate=false
type KnownCluster struct {
	// Name is the SpokeCluster's. It keeps a copy under another name from inheriting the cluster.
	Name string `json:"name"`
	// ID and Server are those of the status.
	ID     string `json:"id"`
	Server string `json:"server"`
}

// Known returns the cluster that c stands for. Its ID is empty if there is none yet.
func (c *SpokeCluster) Known() KnownCluster {
	var saved KnownCluster
	err := json.Unmarshal([]byte(c.Annotations[KnownClusterAnnotation]), &saved)
	if c.Status.ID == "" && err == nil && saved.Name == c.Name {
		return saved
	}
	return KnownCluster{Name: c.Name, ID: c.Status.ID, Server: c.Status.Server}
}

// SpokeClusterList is a list of SpokeClusters.
// +kubebuilder:object:root=true
type SpokeClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SpokeCluster `json:"items"`
}
