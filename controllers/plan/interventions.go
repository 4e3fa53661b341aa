package plan

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// concerns reports whether an Intervention holds now, for this Sync on some cluster.
func (w Snapshot) concerns(iv v1alpha1.Intervention) bool {
	spec := iv.Spec
	return iv.DeletionTimestamp == nil && (spec.Until == nil || w.Now.Before(spec.Until.Time)) &&
		(spec.SyncRef == nil || spec.SyncRef.Name == w.Sync.Name && iv.Namespace == w.Sync.Namespace)
}

// inForce reports whether an Intervention holds now, for this Sync on a cluster.
func (w Snapshot) inForce(iv v1alpha1.Intervention, action v1alpha1.Action, cluster *v1alpha1.SpokeCluster) bool {
	spec := iv.Spec
	switch {
	case spec.Action != action, !w.concerns(iv):
		return false
	case spec.ClusterName != "" && spec.ClusterName != cluster.Name:
		return false
	case spec.ClusterSelector == nil:
		return true
	}
	// A malformed selector errs toward doing nothing to a cluster.
	if _, err := metav1.LabelSelectorAsSelector(spec.ClusterSelector); err != nil {
		return action == v1alpha1.ActionSuspend
	}
	return matches(spec.ClusterSelector, cluster)
}

func (w Snapshot) approved(cluster *v1alpha1.SpokeCluster, hold string) bool {
	return hold != "" && slices.ContainsFunc(w.Interventions, func(iv v1alpha1.Intervention) bool {
		return slices.Contains(iv.Spec.Holds, hold) && w.inForce(iv, v1alpha1.ActionApprove, cluster)
	})
}

// preview names the newest Intervention that asks what deleting the Sync would delete on a cluster.
func (w Snapshot) preview(cluster *v1alpha1.SpokeCluster) string {
	var newest v1alpha1.Intervention
	for _, iv := range w.Interventions {
		if w.inForce(iv, v1alpha1.ActionPreview, cluster) && !iv.CreationTimestamp.Before(&newest.CreationTimestamp) {
			newest = iv
		}
	}
	return newest.Name
}

// Suspension says why nothing may be written to a cluster, if so.
func (w Snapshot) Suspension(cluster *v1alpha1.SpokeCluster) string {
	switch {
	case w.Sync.Spec.Suspend:
		return "suspended by the Sync's spec.suspend"
	case cluster.Spec.Suspend:
		return "suspended by the SpokeCluster's spec.suspend"
	}
	for _, iv := range w.Interventions {
		if !w.inForce(iv, v1alpha1.ActionSuspend, cluster) {
			continue
		}
		why := "suspended"
		if iv.Spec.Until != nil {
			why += " until " + iv.Spec.Until.UTC().Format(time.RFC3339)
		}
		if iv.Spec.Reason != "" {
			why += ": " + iv.Spec.Reason
		}
		return why
	}
	return ""
}

// SuspensionEnd returns when time alone ends a cluster's Suspension, or the zero time.
func (w Snapshot) SuspensionEnd(cluster *v1alpha1.SpokeCluster) (end time.Time) {
	if w.Sync.Spec.Suspend || cluster.Spec.Suspend {
		return time.Time{}
	}
	for _, iv := range w.Interventions {
		switch until := iv.Spec.Until; {
		case !w.inForce(iv, v1alpha1.ActionSuspend, cluster):
		case until == nil:
			return time.Time{}
		case until.After(end):
			end = until.Time
		}
	}
	return end
}
