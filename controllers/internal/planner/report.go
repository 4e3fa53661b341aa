package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/intervention"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
)

// A reporter writes a Sync's status, and its Events.
type reporter struct {
	syncs       *publish.Writer[v1alpha1.Sync, *v1alpha1.Sync, v1alpha1.SyncStatus]
	events      publish.Recorder
	stopwatches *metrics.Stopwatches
	self        *intervention.Self
}

// report takes the Sync as it was before the round. Failure is why the round could not write to the hub.
// It returns when time alone adds to the history, or the zero time.
func (r reporter) report(ctx context.Context, before *v1alpha1.Sync, o outcome, failure error) (time.Time, error) {
	sync := o.Sync.DeepCopy()
	describe(&sync.Status, o, failure)
	journal, err := r.journal(ctx, before.Status, o, failure)
	if err != nil {
		return time.Time{}, err
	}
	next := journal.Record(&sync.Status)
	if err := r.syncs.Write(ctx, before, sync); err != nil {
		return time.Time{}, err
	}
	was, is := before.Status.CommonStatus, sync.Status.CommonStatus
	r.announceWaves(sync, before.Status)
	r.stopwatches.Read(o.Key(), is)
	r.events.Ready(ctx, sync, was, is)
	for _, conditionType := range []string{v1alpha1.ConditionHeld, v1alpha1.ConditionDrifted} {
		now := status.Get(is, conditionType)
		if now.IsTrue() && now.Reason != status.Get(was, conditionType).Reason &&
			now.Reason != status.Get(is, v1alpha1.ConditionReady).Reason {
			r.events.Warning(sync, now.Reason, now.Message)
		}
	}
	return next, nil
}

func (r reporter) journal(ctx context.Context, before v1alpha1.SyncStatus, o outcome, failure error) (j plan.Journal, err error) {
	j = plan.Journal{Snapshot: o.Snapshot, Before: before, Commit: o.commit()}
	j.Now = time.Now() // A render may have taken minutes.
	// A plan whose orders were not written has reached no cluster.
	if failure == nil {
		j.Steps = o.plan.Steps
	}
	if newest := o.newest(); newest != nil {
		j.ReleasedAt = newest.CreationTimestamp.Time
	}
	if slices.ContainsFunc(o.Interventions, func(iv v1alpha1.Intervention) bool { return iv.Name == plan.RollbackName(iv.Spec) }) {
		j.Self, err = r.self.Name(ctx)
	}
	return j, err
}

func describe(s *v1alpha1.SyncStatus, o outcome, failure error) {
	s.ObservedGeneration, s.Revision, s.Released = o.Sync.Generation, o.commit().Revision, o.released
	last := s.Release
	s.Release, s.Charts, s.Unlisted = "", nil, o.Sync.Annotations[v1alpha1.UnlistedAnnotation] != ""
	if o.Release != nil {
		s.Release, s.Charts = plan.ReleaseName(o.Release), plan.ChartsOf(o.Release.Renders...)
	}
	if s.Release != last {
		s.Rollout = nil // A round that fails before it decides must not show the waves of the release before.
	}
	steps := cmp.Or(o.plan, &plan.Plan{}).Steps
	if o.request != "" &&
		!slices.ContainsFunc(steps, func(step plan.Step) bool { return outstanding(step, o.request) }) {
		s.LastHandledReconcileAt = o.request
	}
	blocked := o.Blocked
	if failure != nil {
		blocked = status.False(v1alpha1.ReasonPlanFailed, failure.Error())
	} else if o.Sync.Leaves() {
		blocked = plan.Teardown(steps)
	}
	if o.plan == nil {
		plan.Block(s, blocked) // Nothing was decided, so the last summary is the best there is.
	} else {
		s.Rollout = o.plan.Rollout
		plan.Summarize(s, steps, blocked)
	}
	if o.Sync.Spec.SourceRef.IsZero() {
		meta.RemoveStatusCondition(&s.Conditions, v1alpha1.ConditionSourceReady)
		return
	}
	known, fetching := status.Get(s.CommonStatus, v1alpha1.ConditionSourceReady), status.Unknown(v1alpha1.ReasonProgressing, "fetching")
	status.Set(&s.CommonStatus, v1alpha1.ConditionSourceReady, cmp.Or(o.source.Ready, known, fetching))
}

// announceWaves records an Event for each wave that has passed or failed.
func (r reporter) announceWaves(sync *v1alpha1.Sync, before v1alpha1.SyncStatus) {
	s := sync.Status
	if s.Rollout == nil {
		return
	}
	for i, wave := range s.Rollout.Waves {
		if before.Release == s.Release && before.Rollout != nil && i < len(before.Rollout.Waves) &&
			before.Rollout.Waves[i].State == wave.State {
			continue
		}
		about := v1alpha1.ObjectRef{Kind: "SyncRelease", Namespace: sync.Namespace, Name: s.Release + "." + wave.Name}
		switch wave.State {
		case v1alpha1.WavePassed:
			r.events.NormalAbout(sync, about, "WavePassed", fmt.Sprintf("%s has passed the wave %s", s.Release, wave.Name))
		case v1alpha1.WaveFailed:
			r.events.WarningAbout(sync, about, "WaveFailed", fmt.Sprintf("%s has failed in the wave %s: %s", s.Release, wave.Name, wave.Message))
		default:
		}
	}
}
