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

// A problemFinder finds what a person must hear of, once for a release however many clusters it concerns.
type problemFinder struct {
	journal Journal
	history entries
	status  *v1alpha1.SyncStatus
	members []member
}

func (p problemFinder) underWay() bool {
	return slices.ContainsFunc(p.members, func(m member) bool {
		return m.Selected && (m.ready.Reason == v1alpha1.ReasonProgressing || m.ready.Reason == v1alpha1.ReasonChecking)
	})
}

// A failure is an entry that is recorded once it has stood for a time.
type failure struct {
	v1alpha1.HistoryEntry
	patience time.Duration
	// halts says that it has stopped the rollout at its wave, which tolerates that many failed clusters.
	halts     bool
	tolerated int
}

// repeats reports whether an earlier entry has told of the failure. One that a wave tolerated has not told of a halt.
func (f failure) repeats(other v1alpha1.HistoryEntry) bool {
	if other.Event != f.Event || other.Release != f.Release {
		return false
	} else if f.halts {
		return other.Wave == f.Wave && (other.ClusterCount >= f.ClusterCount || int(other.ClusterCount) > f.tolerated)
	}
	// Commits to other folders go on while a render fails.
	return other.Commit == f.Commit || other.Message == status.Clip(f.Message, maxEntryMessage)
}

// failures returns the entries that are due. If others are not yet, it says since when they stand, and when they are.
func (p problemFinder) failures() (found entries, since *metav1.Time, due time.Time) {
	j, told := p.journal, p.history.since(v1alpha1.EventRecovered, v1alpha1.EventRetried)
	since = p.status.FailingSince
	if since == nil || j.Before.Release != p.status.Release || j.Before.Clusters.RolledBack < p.status.Clusters.RolledBack {
		since = new(metav1.NewTime(j.Now).Rfc3339Copy())
	}
	for _, f := range p.standing() {
		switch from := since.Add(f.patience); {
		case slices.ContainsFunc(told, f.repeats):
		case from.After(j.Now):
			due = j.sooner(due, from)
		default:
			found = append(found, f.HistoryEntry)
		}
	}
	if due.IsZero() {
		since = nil
	}
	return found, since, due
}

// standing returns a failure for each release that has one, so that a cluster which is long broken hides no other.
func (p problemFinder) standing() (all []failure) {
	j, ready := p.journal, status.Get(p.status.CommonStatus, v1alpha1.ConditionReady)
	failed := slices.DeleteFunc(slices.Clone(p.members), func(m member) bool { return !m.Selected || !m.ready.IsFalse() || !isFailure(m.ready) })
	if ready.IsFalse() && isFailure(ready) && !slices.ContainsFunc(failed, func(m member) bool { return m.ready.Reason == ready.Reason }) {
		e := v1alpha1.HistoryEntry{Event: v1alpha1.EventFailed, Reason: ready.Reason, Message: ready.Message, Commit: j.fetched()}
		all = append(all, failure{HistoryEntry: e, patience: gatherFor})
	}
	halt, halted := p.halt(failed)
	if halted {
		all = append(all, halt)
	}
	// The clusters for which the commit gives no objects are under no release's name.
	byRelease := map[string][]member{}
	for _, m := range failed {
		switch {
		case m.Spec == nil || m.Failure.IsFalse():
			byRelease[""] = append(byRelease[""], m)
		case !halted || m.Decision.Wave != halt.Wave && m.Spec.Release != p.status.Release:
			byRelease[m.Spec.Release] = append(byRelease[m.Spec.Release], m)
		}
	}
	for _, release := range slices.Sorted(maps.Keys(byRelease)) {
		all = append(all, p.failureOn(byRelease[release], release))
	}
	return all
}

// halt returns the failure that has stopped the newest release at a wave, unless that is a commit without objects.
func (p problemFinder) halt(failed []member) (_ failure, halted bool) {
	j, wave := p.journal, p.waveIn(v1alpha1.WaveFailed)
	if wave == nil || j.Release == nil {
		return failure{}, false
	}
	failed = slices.DeleteFunc(slices.Clone(failed), func(m member) bool { return m.Decision.Wave != wave.Name })
	if slices.ContainsFunc(failed, func(m member) bool { return m.Failure.IsFalse() }) {
		return failure{}, false
	}
	f := failure{patience: gatherFor, HistoryEntry: v1alpha1.HistoryEntry{
		Event: v1alpha1.EventFailed, Reason: v1alpha1.ReasonRolloutHalted, Message: wave.Message,
		Wave: wave.Name, Release: j.Release.Number, Commit: commitOf(j.Release),
	}}
	if len(failed) > 0 {
		f = p.failureOn(failed, p.status.Release)
	}
	specs := j.Sync.Spec.Rollout.AllWaves()
	if i := slices.IndexFunc(specs, func(v v1alpha1.Wave) bool { return v.Name == wave.Name }); i >= 0 {
		f.tolerated = scaled(specs[i].MaxFailures, int(wave.Total), 0, false)
	}
	f.halts = true
	return f, true
}

// failureOn describes a failure by the cluster that is worst off. Without a release, it is the commit's.
func (p problemFinder) failureOn(failed []member, release string) failure {
	j := p.journal
	slices.SortStableFunc(failed, func(a, b member) int {
		return cmp.Compare(reasons.Of(a.ready.Reason).Severity, reasons.Of(b.ready.Reason).Severity)
	})
	first := failed[0]
	f := failure{patience: confirmFor, HistoryEntry: withClusters(v1alpha1.HistoryEntry{
		Event: v1alpha1.EventFailed, Reason: first.ready.Reason, Message: first.ready.Message, Wave: first.Decision.Wave, Commit: j.fetched(),
	}, clusterNames(failed))}
	if release != "" {
		f.Release, f.Commit = v1alpha1.ReleaseNumber(release), commitOf(j.history().named(release))
	}
	rollout := j.Sync.Spec.Rollout
	switch final := reasons.Of(f.Reason).Final; {
	case release == "" && final:
		f.patience = 0
	case !final, p.underWay(), p.status.Clusters.RolledBack > 0, rollout != nil && rollout.OnFailure == v1alpha1.FailureRollback:
		f.patience = gatherFor
	}
	return f
}

func isFailure(v status.Verdict) bool {
	state := reasons.Of(v.Reason).State
	return state == reasons.Failed || state == reasons.Stalled
}

func (p problemFinder) waveIn(state v1alpha1.WaveState) *v1alpha1.WaveStatus {
	waves := cmp.Or(p.status.Rollout, &v1alpha1.RolloutStatus{}).Waves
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
func (p problemFinder) waits() (found entries, due time.Time) {
	j := p.journal
	waiting := v1alpha1.HistoryEntry{Event: v1alpha1.EventWaiting, Commit: commitOf(j.Release), Release: cmp.Or(j.Release, &release{}).Number}
	add := func(e v1alpha1.HistoryEntry, began, from time.Time) {
		if known := p.history.since(v1alpha1.EventRetried).find(e); known != nil && !known.Time.Time.Before(began) {
			return
		}
		if due = j.sooner(due, from); !from.After(j.Now) {
			found = append(found, e)
		}
	}
	groups := map[string][]member{}
	for _, m := range p.members {
		if why := awaitsPerson(m); why.Reason != "" {
			groups[why.Reason] = append(groups[why.Reason], m)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(groups)) {
		group, e := groups[reason], waiting
		e.Reason, e.Message = reason, awaitsPerson(group[0]).Message
		if reason == v1alpha1.ReasonAwaitingApproval {
			e.Message = "" // It would repeat the entry, with a command that names no release.
		}
		var from time.Time
		held := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionHeld)
		if !group[0].held.IsTrue() {
			e.Wave = group[0].Decision.Wave
		} else if held != nil && p.underWay() {
			from = held.LastTransitionTime.Add(gatherFor)
		}
		add(withClusters(e, clusterNames(group)), lastDeparture(group), from)
	}
	if wave := p.waveIn(v1alpha1.WaveUnverified); wave != nil {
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
