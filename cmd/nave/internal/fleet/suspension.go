package fleet

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Scope is a Sync, a cluster, or a Sync on a cluster. An empty Sync or Cluster
// stands for all.
type Scope struct {
	Namespace string `json:"namespace,omitempty"`
	Sync      string `json:"sync,omitempty"`
	Cluster   string `json:"cluster,omitempty"`
}

func scopeOf(target *v1alpha1.SyncTarget) Scope {
	return Scope{Namespace: target.Namespace, Sync: target.Spec.SyncName, Cluster: target.Spec.ClusterName}
}

// String names the scope within a sentence.
func (s Scope) String() string {
	switch {
	case s.Sync == "" && s.Cluster == "":
		return "every Sync"
	case s.Sync == "":
		return "cluster " + s.Cluster
	case s.Cluster == "":
		return "Sync " + s.Namespace + "/" + s.Sync
	}
	return "Sync " + s.Namespace + "/" + s.Sync + " on cluster " + s.Cluster
}

// SuspensionName names the Intervention that suspends the scope. The digest
// tells Sync a-b from Sync a on cluster b.
func (s Scope) SuspensionName() string {
	digest := sha256.Sum256([]byte(s.Sync + "/" + s.Cluster))
	words := slices.DeleteFunc([]string{"suspend", s.Sync, s.Cluster}, func(word string) bool { return word == "" })
	return fmt.Sprintf("%s-%x", strings.Join(words, "-"), digest[:4])
}

// Suspension is a reason why Nave does not write within a scope.
type Suspension struct {
	Scope
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	// Intervention is its name. Without one, the cause is spec.suspend.
	Intervention string       `json:"intervention,omitempty"`
	Author       string       `json:"author,omitempty"`
	Reason       string       `json:"reason,omitempty"`
	Until        *metav1.Time `json:"until,omitempty"`
}

// NewSuspension describes an Intervention that suspends.
func NewSuspension(i *v1alpha1.Intervention) Suspension {
	s := Suspension{
		Scope:           Scope{Namespace: i.Namespace, Cluster: i.Spec.ClusterName},
		ClusterSelector: i.Spec.ClusterSelector, Intervention: i.Name, Author: i.Spec.Author, Reason: i.Spec.Reason, Until: i.Spec.Until,
	}
	if i.Spec.SyncRef != nil {
		s.Sync = i.Spec.SyncRef.Name
	}
	return s
}

// Is says whether the suspension has exactly this scope.
func (s Suspension) Is(scope Scope) bool {
	return s.Scope == scope && s.ClusterSelector == nil
}

// Covers says whether the suspension holds for the whole scope. A selector can
// cover a cluster only if its labels are given.
func (s Suspension) Covers(scope Scope, clusterLabels map[string]string) bool {
	if s.Sync != "" && (s.Sync != scope.Sync || s.Namespace != scope.Namespace) {
		return false
	}
	if s.Cluster != "" && s.Cluster != scope.Cluster {
		return false
	}
	if s.ClusterSelector == nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(s.ClusterSelector)
	return err == nil && (selector.Empty() || scope.Cluster != "" && selector.Matches(labels.Set(clusterLabels)))
}

// within says whether the suspension names the scope, or a part of it.
func (s Suspension) within(scope Scope) bool {
	return (scope.Sync == "" || s.Sync == scope.Sync && s.Namespace == scope.Namespace) &&
		(scope.Cluster == "" || s.Cluster == scope.Cluster)
}
