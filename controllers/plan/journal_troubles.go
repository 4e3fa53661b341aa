package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const (
	// gatherFor is how long an entry waits for the other clusters to report, for a retry to succeed, or for a rollback.
	gatherFor = 30 * time.Second
	// confirmFor is how long it waits otherwise. A workload may report the failure of its last version for a moment.
	confirmFor = 3 * time.Second
)

// troubles finds what a person must hear of, once for a release however many clusters it concerns.
type troubles struct {
	journal Journal
	history entries
	status  *v1alpha1.SyncStatus
	members []member
}

func (t troubles) underWay() bool {
	return slices.ContainsFunc(t.members, func(m member) bool {
		return m.Selected && (m.ready.Reason == v1alpha1.ReasonProgressing || m.ready.Reason == v1alpha1.ReasonChecking)
	})
}

// failure returns the entry for a failure that is due. One that is not yet is given since when it stands, and when it is due.
func (t troubles) failure() (_ entries, since *metav1.Time, due time.Time) {
	e, patience := t.describeFailure()
	known := slices.ContainsFunc(t.history.since(v1alpha1.EventRecovered, v1alpha1.EventRetried), func(other v1alpha1.HistoryEntry) bool {
		// Commits to other folders go on while a render fails.
		return other.Event == e.Event && other.Release == e.Release && (other.Commit == e.Commit || other.Message == status.Clip(e.Message, maxEntryMessage))
	})
	if e.Event == "" || known {
		return nil, nil, time.Time{}
	}
	since = t.status.FailingSince
	if before := t.journal.Before; since == nil || before.Release != t.status.Release || before.Clusters.RolledBack < t.status.Clusters.RolledBack {
		since = new(metav1.NewTime(t.journal.Now).Rfc3339Copy())
	}
	if due = since.Add(patience); due.After(t.journal.Now) {
		return nil, since, due
	}
	return entries{e}, nil, time.Time{}
}

// describeFailure returns the zero entry if nothing has failed, and else how long it must stand.
func (t troubles) describeFailure() (e v1alpha1.HistoryEntry, patience time.Duration) {
	j, ready := t.journal, status.Get(t.status.CommonStatus, v1alpha1.ConditionReady)
	failed := slices.DeleteFunc(slices.Clone(t.members), func(m member) bool { return !m.Selected || !m.ready.IsFalse() || !isFailure(m.ready) })
	e = v1alpha1.HistoryEntry{
		Event: v1alpha1.EventFailed, Reason: ready.Reason, Message: ready.Message,
		Commit: v1alpha1.HistoryCommit{Revision: j.Commit.Revision, Subject: j.Commit.Subject, Author: j.Commit.Author},
	}
	i := slices.IndexFunc(failed, func(m member) bool { return m.ready.Reason == ready.Reason })
	switch wave := t.waveIn(v1alpha1.WaveFailed); {
	case i >= 0:
	case ready.IsFalse() && isFailure(ready):
		return e, gatherFor
	case wave != nil && j.Release != nil:
		e.Reason, e.Message, e.Wave = v1alpha1.ReasonRolloutHalted, wave.Message, wave.Name
		e.Release, e.Commit = j.Release.Number, commitOf(j.Release)
		return e, gatherFor
	default:
		return v1alpha1.HistoryEntry{}, 0
	}
	first := failed[i]
	e = withClusters(e, clusterNames(slices.Concat(failed[i:], failed[:i])))
	e.Message, e.Wave, patience = first.ready.Message, first.Decision.Wave, confirmFor
	rollout := j.Sync.Spec.Rollout
	switch final := reasons.Of(ready.Reason).Final; {
	case first.Failure.IsFalse() && final:
		return e, 0
	case !final, t.underWay(), t.status.Clusters.RolledBack > 0, rollout != nil && rollout.OnFailure == v1alpha1.FailureRollback:
		patience = gatherFor
	}
	if first.Spec != nil && !first.Failure.IsFalse() {
		e.Release, e.Commit = v1alpha1.ReleaseNumber(first.Spec.Release), commitOf(j.named(first.Spec.Release))
	}
	return e, patience
}

func isFailure(v status.Verdict) bool {
	state := reasons.Of(v.Reason).State
	return state == reasons.Failed || state == reasons.Stalled
}

func (t troubles) waveIn(state v1alpha1.WaveState) *v1alpha1.WaveStatus {
	waves := cmp.Or(t.status.Rollout, &v1alpha1.RolloutStatus{}).Waves
	if i := slices.IndexFunc(waves, func(w v1alpha1.WaveStatus) bool { return w.State == state }); i >= 0 {
		return &waves[i]
	}
	return nil
}

func clusterNames(members []member) (names []string) {
	for _, m := range members {
		names = append(names, m.Cluster)
	}
	return names
}

// waits returns the entries for what has begun to wait for a person, and when more may be due.
func (t troubles) waits() (found entries, due time.Time) {
	j := t.journal
	waiting := v1alpha1.HistoryEntry{Event: v1alpha1.EventWaiting, Commit: commitOf(j.Release), Release: cmp.Or(j.Release, &release{}).Number}
	add := func(e v1alpha1.HistoryEntry, began, from time.Time) {
		if known := t.history.since(v1alpha1.EventRetried).find(e); known != nil && !known.Time.Time.Before(began) {
			return
		}
		if due = j.sooner(due, from); !from.After(j.Now) {
			found = append(found, e)
		}
	}
	groups := map[string][]member{}
	for _, m := range t.members {
		if why := awaitsPerson(m); why.Reason != "" {
			groups[why.Reason] = append(groups[why.Reason], m)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(groups)) {
		group, e := groups[reason], waiting
		e.Reason, e.Message = reason, awaitsPerson(group[0]).Message
		var from time.Time
		held := meta.FindStatusCondition(t.status.Conditions, v1alpha1.ConditionHeld)
		if !group[0].held.IsTrue() {
			e.Wave = group[0].Decision.Wave
		} else if held != nil && t.underWay() {
			from = held.LastTransitionTime.Add(gatherFor)
		}
		add(withClusters(e, clusterNames(group)), lastDeparture(group), from)
	}
	if wave := t.waveIn(v1alpha1.WaveUnverified); wave != nil {
		e := withClusters(waiting, wave.SkippedClusters)
		e.Reason, e.Wave, e.Message, e.ClusterCount = v1alpha1.ReasonRolloutHalted, wave.Name, "the wave "+wave.Name+" "+wave.Message, wave.Skipped
		add(e, time.Time{}, j.ReleasedAt.Add(gatherFor))
	}
	return found, due
}

// awaitsPerson says what a cluster needs of a person, if anything. A prune that is held while an apply fails is part of that failure.
func awaitsPerson(m member) status.Verdict {
	switch {
	case m.held.IsTrue() && (!m.Selected || !m.failed() || m.ready.IsTrue()):
		return m.held
	case m.ready.Reason == v1alpha1.ReasonAwaitingApproval, m.ready.Reason == v1alpha1.ReasonCheckUnavailable:
		return m.ready
	}
	return status.Verdict{}
}

// lastDeparture returns when the last of some clusters began to leave. That needs no new release to be news.
func lastDeparture(members []member) (last time.Time) {
	for _, m := range members {
		if m.Spec != nil && m.Spec.Leaving != nil && m.Spec.Leaving.Since.After(last) {
			last = m.Spec.Leaving.Since.Truncate(time.Second)
		}
	}
	return last
}
