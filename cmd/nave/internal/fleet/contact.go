package fleet

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Contact says since when a cluster has been connected or silent.
type Contact struct {
	Connected bool        `json:"connected"`
	Since     metav1.Time `json:"since"`
	// AgentVersion is set for a cluster with an agent.
	AgentVersion string `json:"agentVersion,omitempty"`
}

// contactOf returns nil if that is not known, as for a cluster that was never reached or that refuses its credentials.
func contactOf(cluster *v1alpha1.SpokeCluster) *Contact {
	ready := meta.FindStatusCondition(cluster.Status.Conditions, v1alpha1.ConditionReady)
	switch agent := cluster.Status.Agent; {
	case ready == nil || ready.Reason == v1alpha1.ReasonShardNotRunning:
		return nil
	case agent != nil:
		return &Contact{agent.Connected, agent.Since, agent.Version}
	case ready.Status == metav1.ConditionTrue || ready.Reason == v1alpha1.ReasonUnreachable:
		return &Contact{Connected: ready.Status == metav1.ConditionTrue, Since: ready.LastTransitionTime}
	}
	return nil
}

// State is "connected" or "silent".
func (c Contact) State() string {
	if c.Connected {
		return "connected"
	}
	return "silent"
}
