package plan

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// interventions are those that hold now for one Sync, on any of its clusters or on a certain one.
type interventions []*v1alpha1.Intervention

// concerns reports whether an Intervention holds at some time, for a Sync on some cluster.
func concerns(iv *v1alpha1.Intervention, sync *v1alpha1.Sync, now time.Time) bool {
	spec := &iv.Spec
	return iv.DeletionTimestamp == nil && (spec.Until == nil || now.Before(spec.Until.Time)) &&
		(spec.SyncRef == nil || spec.SyncRef.Name == sync.Name && iv.Namespace == sync.Namespace)
}

// includes reports whether a cluster is among those that an Intervention names.
func includes(iv *v1alpha1.Intervention, cluster *v1alpha1.SpokeCluster) bool {
	spec := &iv.Spec
	switch {
	case spec.ClusterName != "" && spec.ClusterName != cluster.Name:
		return false
	case spec.ClusterSelector == nil:
		return true
	}
	// A malformed selector errs toward doing nothing to a cluster.
	if _, err := metav1.LabelSelectorAsSelector(spec.ClusterSelector); err != nil {
		return spec.Action == v1alpha1.ActionSuspend
	}
	return matches(spec.ClusterSelector, cluster)
}

func fleetWide(iv *v1alpha1.Intervention) bool {
	return iv.Spec.ClusterName == "" && iv.Spec.ClusterSelector == nil
}

// with returns those that have an action.
func (all interventions) with(action v1alpha1.Action) (some interventions) {
	for _, iv := range all {
		if iv.Spec.Action == action {
			some = append(some, iv)
		}
	}
	return some
}

// approves reports whether one of them approves the hold with an ID.
func (all interventions) approves(hold string) bool {
	return hold != "" && slices.ContainsFunc(all.with(v1alpha1.ActionApprove), func(iv *v1alpha1.Intervention) bool {
		return slices.Contains(iv.Spec.Holds, hold)
	})
}

// preview names the newest that asks what deleting the Sync would delete.
func (all interventions) preview() string {
	newest := &v1alpha1.Intervention{}
	for _, iv := range all.with(v1alpha1.ActionPreview) {
		if !iv.CreationTimestamp.Before(&newest.CreationTimestamp) {
			newest = iv
		}
	}
	return newest.Name
}

// suspension says why nothing may be written to a cluster, if so, and when time alone ends that, if ever.
// All must hold on that cluster.
func (all interventions) suspension(sync *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster) (why string, end time.Time) {
	switch {
	case sync.Spec.Suspend:
		return "suspended by the Sync's spec.suspend", time.Time{}
	case cluster.Spec.Suspend:
		return "suspended by the SpokeCluster's spec.suspend", time.Time{}
	}
	return all.pause()
}

// pause words the first Suspend among them, and says when the last ends. That is zero if one never does.
func (all interventions) pause() (why string, end time.Time) {
	pauses := all.with(v1alpha1.ActionSuspend)
	if len(pauses) == 0 {
		return "", time.Time{}
	}
	first := pauses[0].Spec
	why = "suspended"
	if first.Until != nil {
		why += " until " + clock(first.Until.Time)
	}
	if first.Reason != "" {
		why += ": " + first.Reason
	}
	for _, iv := range pauses {
		switch until := iv.Spec.Until; {
		case until == nil:
			return why, time.Time{}
		case until.After(end):
			end = until.Time
		}
	}
	return why, end
}
