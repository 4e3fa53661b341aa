package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

var actionEvents = map[v1alpha1.Action]v1alpha1.HistoryEvent{
	v1alpha1.ActionApprove: v1alpha1.EventApproved, v1alpha1.ActionReconcile: v1alpha1.EventReconciled,
	v1alpha1.ActionSuspend: v1alpha1.EventSuspended, v1alpha1.ActionResume: v1alpha1.EventResumed,
	v1alpha1.ActionRollback: v1alpha1.EventRolledBack, v1alpha1.ActionRetry: v1alpha1.EventRetried,
}

// RollbackName names the Intervention of an automatic rollback.
func RollbackName(spec v1alpha1.InterventionSpec) string {
	return fmt.Sprintf("rollback-%s-%.8s", spec.From, digest.Of(spec.Failed))
}

// Recorded returns the Interventions of a Sync that have done their work once its history is stored.
func Recorded(w Snapshot) []v1alpha1.Intervention {
	return slices.DeleteFunc(slices.Clone(w.Interventions), func(iv v1alpha1.Intervention) bool {
		return !iv.Spec.Action.OnlyRecords() || iv.Spec.SyncRef == nil || !concerns(&iv, w.Sync, w.Now)
	})
}

// DigestInHistory returns the digest by which a Sync's history names an Intervention.
func DigestInHistory(iv v1alpha1.Intervention) string {
	return digest.Of([]string{string(iv.UID), digest.Of(iv.Spec)})[:12]
}

// decided returns the entries for the Interventions that a history lacks, the oldest first.
func (j Journal) decided(h entries) (found entries) {
	byAge := slices.SortedStableFunc(slices.Values(j.Interventions), func(a, b v1alpha1.Intervention) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	for _, iv := range byAge {
		dropped := len(h) >= v1alpha1.MaxHistory && !iv.CreationTimestamp.After(h[len(h)-v1alpha1.MaxHistory].Time.Time)
		if actionEvents[iv.Spec.Action] == "" || dropped || !j.touches(iv) {
			continue
		}
		e := j.entryFor(iv)
		known := slices.ContainsFunc(h, func(other v1alpha1.HistoryEntry) bool { return other.Intervention == e.Intervention })
		// Clusters that fail while they catch up are rolled back one by one, and that is one piece of news.
		repeats := e.Automatic && iv.Spec.ClusterName != "" &&
			slices.ContainsFunc(slices.Concat(h, found).since(v1alpha1.EventRetried), func(other v1alpha1.HistoryEntry) bool {
				return other.Automatic && other.Release == e.Release
			})
		if !known && !repeats {
			found = append(found, e)
		}
	}
	return found
}

// touches reports whether an Intervention names this Sync, or else holds on one of its clusters.
func (j Journal) touches(iv v1alpha1.Intervention) bool {
	if !concerns(&iv, j.Sync, j.Now) {
		return false
	}
	return iv.Spec.SyncRef != nil || slices.ContainsFunc(j.Steps, func(step Step) bool {
		cluster := j.Clusters[step.Cluster]
		return cluster != nil && includes(&iv, cluster)
	})
}

func (j Journal) entryFor(iv v1alpha1.Intervention) v1alpha1.HistoryEntry {
	spec := iv.Spec
	e := v1alpha1.HistoryEntry{
		Event: actionEvents[spec.Action], By: status.Text(spec.Author), Wave: spec.Wave, Release: v1alpha1.ReleaseNumber(spec.Release),
	}
	var details []string
	if spec.ClusterName != "" {
		e = withClusters(e, []string{status.Clip(spec.ClusterName, 63)})
	} else if spec.ClusterSelector != nil {
		details = append(details, "on the clusters with "+metav1.FormatLabelSelector(spec.ClusterSelector))
	}
	switch {
	case spec.Action == v1alpha1.ActionRollback:
		from := cmp.Or(j.history().named(spec.From), j.Release, &release{})
		e.Release, e.Commit = from.Number, commitOf(from)
		e.Automatic = j.Self != "" && spec.Author == j.Self && iv.Name == RollbackName(spec)
		if spec.Release != "" {
			details = append(details, fmt.Sprint("to release ", v1alpha1.ReleaseNumber(spec.Release)))
		}
	case len(spec.Holds) > 0:
		details = append(details, "the deletions of hold "+status.AndMore(spec.Holds[0], len(spec.Holds)))
	case spec.Now:
		details = append(details, "skipping the gates")
	case spec.Action == v1alpha1.ActionSuspend && spec.Until != nil:
		details = append(details, "until "+clock(spec.Until.Time))
	}
	if failed := slices.Sorted(maps.Keys(spec.Failed)); e.Automatic && len(failed) > 0 {
		e = withClusters(e, failed)
		if cluster := j.Clusters[failed[0]]; cluster != nil {
			e.Wave = j.historyOf(cluster).wave(j.Sync.Spec.Rollout)
		}
	}
	if spec.Reason != "" {
		details = append(details, spec.Reason)
	}
	if iv.Generation <= 1 {
		e.Happened = j.happened(iv.CreationTimestamp.Time)
	}
	spec.From = "" // The controller may set it later.
	e.Message, e.Intervention = strings.Join(details, "; "), DigestInHistory(iv)
	return e
}
