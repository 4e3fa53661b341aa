package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Agent has no settings.
type Agent struct{}

// AgentStatus changes only when the agent comes, goes or is upgraded.
type AgentStatus struct {
	// Connected says that the gateway hears from the agent.
	Connected bool `json:"connected"`

	// Since is when the agent connected, or when it was last heard.
	Since metav1.Time `json:"since"`

	// Version is the agent's.
	// +optional
	Version string `json:"version,omitempty"`
}

// Route is the way in which a cluster is reached.
type Route string

// Routes.
const (
	ViaKubeconfig Route = "Kubeconfig"
	ViaLocal      Route = "Local"
	ViaEndpoint   Route = "Endpoint"
	ViaAgent      Route = "Agent"
)

// Route returns the way in which the cluster is reached.
func (s SpokeClusterSpec) Route() Route {
	switch {
	case s.Agent != nil:
		return ViaAgent
	case s.Endpoint != nil:
		return ViaEndpoint
	case s.KubeconfigRef != nil:
		return ViaKubeconfig
	}
	return ViaLocal
}
