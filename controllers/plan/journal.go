package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const (
	maxEntryClusters = 10
	maxEntryMessage  = 500
	// lateAfter is how long after an event its entry says when that really happened.
	lateAfter = time.Minute
	// steadyFor is how long a release that has relapsed must be healthy until it counts as recovered again.
	steadyFor = 10 * time.Minute
)

// A Journal adds to a Sync's history what one round has found. The history is written with
// the status that it speaks of, so a crash can neither lose an entry nor repeat one.
type Journal struct {
	Snapshot
	// Before is the status that the round began with, and Steps are its decisions.
	Before v1alpha1.SyncStatus
	Steps  []Step
	Commit Commit
	// ReleasedAt is when the newest release was made.
	ReleasedAt time.Time
	// Self is the controller's user name, if an Intervention may be its own.
	Self string
}

// entries are a history, the oldest first.
type entries []v1alpha1.HistoryEntry

// Record appends to the history of a status that is complete otherwise. It returns when time alone adds more, or zero.
func (j Journal) Record(s *v1alpha1.SyncStatus) (next time.Time) {
	h := entries(slices.Clip(s.History))
	add := func(more ...v1alpha1.HistoryEntry) {
		for _, e := range more {
			e.Time, e.Message = metav1.NewTime(j.Now).Rfc3339Copy(), status.Clip(e.Message, maxEntryMessage)
			h = append(h, e)
		}
	}
	members := membersOf(j.Steps)
	add(j.released(h, s)...)
	add(j.decided(h)...)
	add(j.waveEvents(h, s)...)

	finder := problemFinder{j, h, s, members}
	failures, failingSince, failuresDue := finder.failures()
	waits, waitsDue := finder.waits()
	add(slices.Concat(failures, waits)...)
	add(j.delivered(h, s)...)
	recovery, recoveryDue := j.recovered(h, s)
	add(recovery...)
	s.History, s.FailingSince = h[max(0, len(h)-v1alpha1.MaxHistory):], failingSince
	return j.sooner(j.sooner(waitsDue, failuresDue), recoveryDue)
}

// since returns the entries after the last one with any of the events.
func (h entries) since(events ...v1alpha1.HistoryEvent) entries {
	for i, e := range slices.Backward(h) {
		if slices.Contains(events, e.Event) {
			return h[i+1:]
		}
	}
	return h
}

// find returns the last entry that has the event, release and wave of another, or nil.
func (h entries) find(like v1alpha1.HistoryEntry) *v1alpha1.HistoryEntry {
	for i, e := range slices.Backward(h) {
		if e.Event == like.Event && e.Release == like.Release && e.Wave == like.Wave && e.Reason == like.Reason {
			return &h[i]
		}
	}
	return nil
}

func commitOf(r *release) v1alpha1.HistoryCommit {
	if r == nil {
		return v1alpha1.HistoryCommit{}
	}
	return v1alpha1.HistoryCommit{Revision: r.Revision, Subject: r.Subject, Author: r.Author}
}

func (j Journal) fetched() v1alpha1.HistoryCommit {
	return v1alpha1.HistoryCommit{Revision: j.Commit.Revision, Subject: j.Commit.Subject, Author: j.Commit.Author}
}

// happened returns the value of an entry's field of that name.
func (j Journal) happened(at time.Time) *metav1.Time {
	if j.Now.Sub(at) < lateAfter {
		return nil
	}
	return new(metav1.NewTime(at).Rfc3339Copy())
}

func (j Journal) released(h entries, s *v1alpha1.SyncStatus) entries {
	if j.Release == nil {
		return nil
	}
	e := v1alpha1.HistoryEntry{Event: v1alpha1.EventReleased, Release: j.Release.Number}
	// A long history may have dropped the entry.
	if h.find(e) != nil || len(h) == v1alpha1.MaxHistory && j.Before.Release == s.Release {
		return nil
	}
	e.Commit, e.Happened = commitOf(j.Release), j.happened(j.ReleasedAt)
	return entries{e}
}

// witnessed reports whether the history has followed the newest release. After an upgrade or a restore,
// one that was complete by then must not seem to pass its waves now.
func (j Journal) witnessed(h entries) bool {
	if j.Release == nil {
		return false
	}
	e := h.find(v1alpha1.HistoryEntry{Event: v1alpha1.EventReleased, Release: j.Release.Number})
	return e != nil && (e.Happened == nil || !complete(j.Release))
}

// waveEvents says which waves the newest release has reached, and which it has passed.
func (j Journal) waveEvents(h entries, s *v1alpha1.SyncStatus) (found entries) {
	// Without steps, the waves in the status are those of an earlier round.
	if s.Rollout == nil || len(j.Steps) == 0 || !j.witnessed(h) {
		return nil
	}
	for _, wave := range s.Rollout.Waves {
		told := h
		if !j.hadPassed(s.Release, wave.Name) {
			told = h.since(v1alpha1.EventRetried) // A retry takes the release through the wave again.
		}
		started := v1alpha1.HistoryEntry{Event: v1alpha1.EventWaveStarted, Release: j.Release.Number, Wave: wave.Name}
		passed := v1alpha1.HistoryEntry{Event: v1alpha1.EventWavePassed, Release: j.Release.Number, Wave: wave.Name, ClusterCount: wave.Verified}
		if wave.State == v1alpha1.WaveRolledBack || told.find(passed) != nil {
			continue
		}
		reached := slices.ContainsFunc(j.Steps, func(step Step) bool {
			return step.Spec != nil && step.Spec.Release == s.Release && step.Decision.Wave == wave.Name
		})
		if reached && told.find(started) == nil {
			found = append(found, started)
		}
		if wave.State == v1alpha1.WavePassed {
			found = append(found, passed)
		}
	}
	return found
}

func (j Journal) hadPassed(release, wave string) bool {
	return j.Before.Release == release && j.Before.Rollout != nil && slices.ContainsFunc(j.Before.Rollout.Waves,
		func(w v1alpha1.WaveStatus) bool { return w.Name == wave && w.State == v1alpha1.WavePassed })
}

// arrived reports whether the newest release has passed every wave, and is healthy everywhere.
func (j Journal) arrived(s *v1alpha1.SyncStatus) bool {
	return j.Release != nil && complete(j.Release) && status.Get(s.CommonStatus, v1alpha1.ConditionReady).IsTrue()
}

func (j Journal) delivered(h entries, s *v1alpha1.SyncStatus) entries {
	if !j.arrived(s) || !j.witnessed(h) {
		return nil
	}
	e := v1alpha1.HistoryEntry{Event: v1alpha1.EventDelivered, Release: j.Release.Number, ClusterCount: s.Clusters.Ready}
	if h.find(e) != nil {
		return nil
	}
	return entries{e}
}

// recovered returns the entry that ends some trouble, or else when that is due.
func (j Journal) recovered(h entries, s *v1alpha1.SyncStatus) (_ entries, due time.Time) {
	hadProblem := slices.ContainsFunc(h.since(v1alpha1.EventRecovered), func(e v1alpha1.HistoryEntry) bool {
		return e.Event == v1alpha1.EventFailed || e.Event == v1alpha1.EventRolledBack
	})
	if !hadProblem || !j.arrived(s) {
		return nil, time.Time{}
	}
	e := v1alpha1.HistoryEntry{Event: v1alpha1.EventRecovered, Release: j.Release.Number, Commit: commitOf(j.Release), ClusterCount: s.Clusters.Ready}
	// A workload that keeps breaking would otherwise make two entries each time.
	relapsed := h.find(e) != nil && slices.ContainsFunc(h.since(v1alpha1.EventRecovered), func(other v1alpha1.HistoryEntry) bool {
		return other.Event == v1alpha1.EventFailed && other.Release > 0
	})
	if due = meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionReady).LastTransitionTime.Add(steadyFor); relapsed && due.After(j.Now) {
		return nil, due
	}
	return entries{e}, time.Time{}
}

func withClusters(e v1alpha1.HistoryEntry, names []string) v1alpha1.HistoryEntry {
	e.Clusters, e.ClusterCount = names[:min(len(names), maxEntryClusters)], int32(len(names))
	return e
}
