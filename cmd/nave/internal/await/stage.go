package await

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// hasWave reports whether a Sync's spec has the goal's wave.
func (j *judge) hasWave(sync *v1alpha1.Sync) bool {
	return slices.ContainsFunc(fleet.WaveSpecs(sync), func(w v1alpha1.Wave) bool { return w.Name == j.goal.Wave })
}

func waveNames(sync *v1alpha1.Sync) string {
	var names []string
	for _, wave := range fleet.WaveSpecs(sync) {
		names = append(names, wave.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "no rollout")
}

// superseded reports whether a commit after the goal's has made the newest release. A pipeline would go on to approve that.
func (j *judge) superseded(sync *v1alpha1.Sync) bool {
	source := j.sources[sync.Spec.SourceRef.Key()]
	if j.goal.Revision == "" || source == nil || j.wants(sync.Status.Revision) {
		return false
	}
	status := source.View().Status
	later := slices.Concat([]string{status.Revision}, status.PreviousRevisions)
	i := slices.IndexFunc(later, j.wants)
	released := sync.Status.CommitOf(v1alpha1.HistoryEntry{Release: v1alpha1.ReleaseNumber(sync.Status.Release)}).Revision
	// What cannot be told counts as later.
	return !j.wants(released) && (i < 0 || released == "" || slices.Contains(later[:i], released))
}

// judgeWave is judgeConditions for a goal that ends with a wave. What later waves do does not count, short of a rollback.
func (j *judge) judgeWave(p Progress, sync *v1alpha1.Sync, sourceNote string) Progress {
	name, waves := j.goal.Wave, fleet.WavesOf(sync)
	ready, stalled := condition(sync, v1alpha1.ConditionReady), condition(sync, v1alpha1.ConditionStalled)
	i := slices.IndexFunc(waves, func(w v1alpha1.WaveStatus) bool { return w.Name == name })
	// Unless the whole commit is in the newest release, the waves are those of an earlier one.
	current := sync.CommitReleased() && !reasons.PrecedesRelease(ready.Reason)
	switch {
	case !j.hasWave(sync) && len(j.goal.Syncs) == 0:
		return p.with(Succeeded, "it has no wave "+name)
	case !j.hasWave(sync):
		return p.with(Failed, "it has no wave "+name+"; it has "+waveNames(sync))
	case !current && stalled.Status == metav1.ConditionTrue:
		return p.with(Failed, "stalled: "+cause(stalled))
	case !current, sync.Status.Rollout == nil:
		return p.with(Waiting, cause(ready)+sourceNote)
	case j.superseded(sync):
		return p.with(Failed, fmt.Sprintf("a commit after %s has made release %d, so the wave no longer tries it",
			fleet.Short(j.goal.Revision), v1alpha1.ReleaseNumber(sync.Status.Release)))
	case i < 0 || waves[i].Total == 0:
		return p.with(Failed, "the wave "+name+" has no cluster")
	}
	p.Release, p.Waves = v1alpha1.ReleaseNumber(sync.Status.Release), waves[:i+1]
	wave := waves[i]
	tally := fmt.Sprintf("%d/%d clusters verified", wave.Verified, wave.Total)
	switch stop := stopped(sync); {
	case sync.Status.Clusters.RolledBack > 0 && stop != "", wave.State != v1alpha1.WavePassed && stop != "":
		return p.with(Failed, stop)
	case wave.State == v1alpha1.WavePassed && wave.OverBudget:
		return p.with(Failed, "the wave "+name+" "+cmp.Or(wave.Message, "has passed, but is failing now"))
	case wave.Arrived():
		return p.with(Succeeded, "the wave "+name+" has passed; "+tally+sourceNote)
	case stalled.Status == metav1.ConditionTrue && wave.State != v1alpha1.WavePassed:
		return p.with(Failed, "stalled: "+cause(stalled))
	case wave.Message != "":
		tally += "; it " + wave.Message
	}
	return p.with(Waiting, "the wave "+name+" has "+tally+sourceNote)
}
