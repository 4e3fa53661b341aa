package fleet

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Decision is what a rollback and an approval share.
type Decision struct {
	Scope
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	Intervention    string                `json:"intervention"`
	Time            metav1.Time           `json:"time"`
	Author          string                `json:"author,omitempty"`
}

func newDecision(i *v1alpha1.Intervention) Decision {
	return Decision{
		Scope:           Scope{Namespace: i.Namespace, Sync: i.Spec.SyncRef.Name, Cluster: i.Spec.ClusterName},
		ClusterSelector: i.Spec.ClusterSelector, Intervention: i.Name, Time: i.CreationTimestamp, Author: i.Spec.Author,
	}
}

// Is says whether the decision has exactly this scope.
func (d Decision) Is(scope Scope) bool { return d.Scope == scope && d.ClusterSelector == nil }

// Covers says whether the decision is known to hold for the whole scope.
func (d Decision) Covers(scope Scope) bool {
	return d.Is(scope) || d.Is(Scope{Namespace: scope.Namespace, Sync: scope.Sync})
}

// Rollback is an Intervention that holds a release back.
type Rollback struct {
	Decision
	// From names the release that is held back. Without To, each cluster returns to
	// its last healthy content.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Automatic says that clusters which failed have caused it.
	Automatic bool   `json:"automatic,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// NewRollback describes an Intervention that rolls back.
func NewRollback(i *v1alpha1.Intervention) Rollback {
	return Rollback{Decision: newDecision(i), From: i.Spec.From, To: i.Spec.Release, Automatic: len(i.Spec.Failed) > 0, Reason: i.Spec.Reason}
}

// RetryCommand returns what to type to lift the rollback.
func (r Rollback) RetryCommand() string {
	command := "nave rollback " + r.Sync + " -n " + r.Namespace
	if r.Cluster != "" {
		command += " --cluster " + r.Cluster
	}
	return command + " --retry"
}

// Approval is an Intervention that lifts holds, or lets a release into waves.
type Approval struct {
	Decision
	Holds   []string     `json:"holds,omitempty"`
	Until   *metav1.Time `json:"until,omitempty"`
	Release string       `json:"release,omitempty"`
	Wave    string       `json:"wave,omitempty"`
	Now     bool         `json:"now,omitempty"`
}

func newApproval(i *v1alpha1.Intervention) Approval {
	spec := i.Spec
	return Approval{Decision: newDecision(i), Holds: spec.Holds, Until: spec.Until, Release: spec.Release, Wave: spec.Wave, Now: spec.Now}
}

// Rollbacks returns those that are in force in the scope, or a part of it.
func (s *Snapshot) Rollbacks() []Rollback {
	return describe(s.Decided(v1alpha1.ActionRollback), NewRollback)
}

// Decided returns the Interventions of one action among the snapshot's decisions.
func (s *Snapshot) Decided(action v1alpha1.Action) []v1alpha1.Intervention {
	return slices.DeleteFunc(append([]v1alpha1.Intervention{}, s.Decisions...), func(i v1alpha1.Intervention) bool {
		return i.Spec.Action != action || !s.touches(newDecision(&i))
	})
}

func (s *Snapshot) touches(d Decision) bool {
	switch {
	case s.Scope.Namespace != "" && d.Namespace != s.Scope.Namespace, s.Scope.Sync != "" && d.Sync != s.Scope.Sync:
		return false
	case s.Scope.Cluster == "":
		return true
	case d.Cluster != "":
		return d.Cluster == s.Scope.Cluster
	case d.ClusterSelector != nil && len(s.Clusters) > 0 && !selects(d.ClusterSelector, &s.Clusters[0]):
		return false
	}
	return s.Scope.Sync != "" || slices.ContainsFunc(s.Targets, func(t v1alpha1.SyncTarget) bool {
		return t.Namespace == d.Namespace && t.Spec.SyncName == d.Sync
	})
}

func selects(selector *metav1.LabelSelector, cluster *v1alpha1.SpokeCluster) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && s.Matches(labels.Set(cluster.Labels))
}
