package plan

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const (
	maxSkippedNames = 5
	maxWaveMessage  = 300
)

// wave is one wave of the newest release. Each member is in one of its lists.
type wave struct {
	v1alpha1.Wave
	members []*candidate
	// pending lack the release, and arriving have it and are not healthy yet.
	pending, arriving, soaking, verified, failed, skipped []*candidate

	// passed says that the wave has passed before, and complete that all have.
	passed, complete bool
	// veto says why the extension has failed it.
	veto string

	state   v1alpha1.WaveState
	message string
	until   time.Time

	// asks says that it waits for an answer of the extension, and rollbacks are those that its failure calls for.
	asks      bool
	rollbacks []v1alpha1.InterventionSpec
	// next is when time alone changes how a member stands, or zero.
	next time.Time
}

func waveOf(specs []v1alpha1.Wave, cluster *v1alpha1.SpokeCluster) v1alpha1.Wave {
	return specs[slices.IndexFunc(specs, func(v v1alpha1.Wave) bool { return matches(&v.ClusterSelector, cluster) })]
}

// Waves returns a rollout's waves in order, and the clusters of each.
func Waves(rollout *v1alpha1.Rollout, clusters []*v1alpha1.SpokeCluster) ([]v1alpha1.Wave, map[string][]string) {
	specs, members := rollout.AllWaves(), map[string][]string{}
	for _, cluster := range clusters {
		name := waveOf(specs, cluster).Name
		members[name] = append(members[name], cluster.Name)
	}
	return specs, members
}

// sortIntoWaves sorts the clusters by wave, and by how they stand.
func sortIntoWaves(w Snapshot, fleet []*candidate, progress *v1alpha1.ReleaseProgress) []*wave {
	specs := w.Sync.Spec.Rollout.AllWaves()
	waves, named := make([]*wave, len(specs)), map[string]*wave{}
	for i, spec := range specs {
		v := &wave{Wave: spec, complete: progress.Complete, passed: progress.Complete || slices.Contains(progress.Passed, spec.Name)}
		if veto := progress.Veto; veto != nil && veto.Wave == spec.Name {
			v.veto = veto.Message
		}
		waves[i], named[spec.Name] = v, v
	}
	for _, c := range fleet {
		v := named[c.wave]
		c.moved = c.releases.idIn(c.releases.baseline(w.Release, v.Name)) != c.id
		if c.soak = v.Soak.Duration; c.urgent {
			c.soak, v.veto = 0, ""
		}
		if c.updated() && c.health().Soaked.Duration < c.soak {
			c.Spec.Soak.Duration = c.soak // The soak may have been edited.
		}
		c.checks = checkerFor(w, v).advance(c)
		v.next = w.sooner(v.next, c.checks.due)
		list := standing(c, v, w.Now)
		v.members, *list = append(v.members, c), append(*list, c)
		if list == &v.arriving {
			v.next = w.sooner(v.next, c.fault().since) // Silence becomes a failure.
		}
	}
	return waves
}

// standing returns the list of its wave that a cluster belongs in.
func standing(c *candidate, v *wave, now time.Time) *[]*candidate {
	away, record := c.away, c.health()
	switch {
	case excused(c):
		return &v.skipped
	case c.rollback != nil && v.complete && len(c.rollback.Spec.Failed) == 0:
		return &v.skipped
	case c.rollback != nil:
		return &v.failed
	// What it has is then not what the commit means, and proves nothing.
	case c.Failure.IsFalse() && reasons.Of(c.Failure.Reason).Final && !v.complete &&
		away.Reason != v1alpha1.ReasonSuspended:
		return &v.failed
	// A failure stands when its cluster falls silent. Once the rollout is over, an
	// outage is no matter for a wave.
	case c.updated() && record.FailedSince != nil && away.Reason != v1alpha1.ReasonSuspended &&
		(!v.complete || c.failedToArrive() || c.checks.record.Failure() != nil):
		return &v.failed
	case c.updated() && !c.Failure.IsFalse() && c.soaked():
		return &v.verified
	// It keeps its slot, or a release that cuts clusters off would reach them all, one by one.
	case !v.passed && c.silence() != nil:
		if c.fault().since.After(now) {
			return &v.arriving
		}
		return &v.failed
	case away != status.Verdict{}:
		return &v.skipped
	case !c.updated() || c.Failure.IsFalse():
		return &v.pending
	case record.HealthySince != nil:
		return &v.soaking
	}
	return &v.arriving
}

// hasVerified reports whether a cluster has verified the release. One that the release
// has not changed speaks only for a wave in which it changes none.
func (v *wave) hasVerified() bool {
	moved := func(c *candidate) bool { return c.moved }
	return len(v.verified) > 0 && (slices.ContainsFunc(v.verified, moved) || !slices.ContainsFunc(v.members, moved))
}

func (v *wave) overBudget() bool {
	return v.failsWholeCheck() || len(v.failed) > v.budget()
}

func (v *wave) budget() int { return scaled(v.MaxFailures, len(v.members), 0, false) }

// scaled resolves a number or a share of total. The schema admits nothing else.
func scaled(limit *intstr.IntOrString, total, otherwise int, roundUp bool) int {
	n, err := intstr.GetScaledValueFromIntOrPercent(limit, total, roundUp)
	if err != nil {
		return otherwise
	}
	return n
}

func names(clusters []*candidate) string { return status.AndMore(clusters[0].Cluster, len(clusters)) }

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (v *wave) status() v1alpha1.WaveStatus {
	s := v1alpha1.WaveStatus{
		Name: v.Name, State: v.state, Message: status.Clip(v.message, maxWaveMessage),
		Total: int32(len(v.members)), Verified: int32(len(v.verified)), Skipped: int32(len(v.skipped)),
		OverBudget: v.overBudget(), Checks: v.checkResults(),
	}
	if !v.until.IsZero() && v.state != v1alpha1.WavePassed {
		s.Until = new(metav1.NewTime(v.until).Rfc3339Copy())
	}
	var failing []*candidate
	for _, c := range v.members {
		if c.updated() {
			s.Updated++
		}
		if c.health().FailedSince != nil || c.Failure.IsFalse() && reasons.Of(c.Failure.Reason).Final {
			failing = append(failing, c)
		}
	}
	if v.state == v1alpha1.WavePassed && len(failing) > 0 {
		s.Failing, s.Message = int32(len(failing)), "has passed, but is failing now on "+names(failing)
		s.OverBudget = s.OverBudget || sets.New(failing...).Insert(v.failed...).Delete(v.skipped...).Len() > v.budget()
	}
	for _, c := range v.failed {
		if c.rollback == nil || c.rollback.Spec.Failed[c.Cluster] != "" {
			s.Failed++
		}
	}
	for _, c := range v.skipped[:min(len(v.skipped), maxSkippedNames)] {
		s.SkippedClusters = append(s.SkippedClusters, c.Cluster)
	}
	return s
}
