package deliver

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// describe writes a report into the target's status.
func describe(target *v1alpha1.SyncTarget, r Report) {
	s := &target.Status
	s.ObservedGeneration, s.LastHandledReconcileAt = target.Generation, target.Annotations[v1alpha1.ReconcileAnnotation]
	var synced, healthy, drifted status.Verdict
	s.OtherHub = r.Obstacle.otherHub
	// The planner may know of the objects of a deferred prune only from this list.
	if r.Obstacle.stale != nil || target.Spec.DeferPrune == "" {
		s.Stale = r.Obstacle.stale
	}
	if r.Pass == nil && target.Spec.HasContent() {
		interruptHealth(target, r.Obstacle.Verdict, time.Now())
		if s.Hold != nil && (s.OtherHub != "" || (s.Hold.Scope == v1alpha1.HoldEmptying) != target.Spec.Empties()) {
			s.Hold = nil // It speaks of a deletion that is no longer in question.
		}
	}
	switch {
	case r.Pass != nil:
		healthRecord(target) // It takes over what was unhealthy, which the next line replaces.
		record(target, *r.Pass)
		synced, drifted = syncedBy(target, *r.Pass), driftedBy(target, *r.Pass)
		healthy = judgeHealth(target, *r.Pass, synced, time.Now())
	case r.Obstacle.Reason == v1alpha1.ReasonSuspended && Delivered(target):
		// The last verdicts stay, unless the cluster has been looked at.
		synced = status.Get(s.CommonStatus, v1alpha1.ConditionSynced)
		healthy = status.Get(s.CommonStatus, v1alpha1.ConditionHealthy)
		drifted = status.Unknown(r.Obstacle.Reason, r.Obstacle.Message)
		// The record is left alone: what is done to a suspended cluster counts against no release.
		if o := r.Observed; o != nil && len(o.Failures) == 0 {
			s.Unhealthy = listed(slices.Concat(o.Failed, o.Progressing))
			if now := healthyBy(*o); now.Reason != v1alpha1.ReasonProgressing || s.Health.FailedSince == nil {
				healthy = now // Otherwise it has timed out, and is still not healthy.
			}
		}
	default:
		unknown := status.Unknown(r.Obstacle.Reason, r.Obstacle.Message)
		synced, healthy, drifted = r.Obstacle.Verdict, unknown, unknown
	}
	// Objects that could not be read may have drifted too.
	if o := r.Observed; o != nil && (len(o.Drift) > 0 || len(o.Failures) == 0) {
		recordDrift(s, *o)
		drifted = driftedBy(target, *o)
	}

	delivered := status.UnlessDrifted(status.Delivered(synced, healthy), drifted, &target.Spec)
	ready := status.Ready(delivered, target.Spec.Decision)
	status.Set(&s.CommonStatus, v1alpha1.ConditionSynced, synced)
	status.Set(&s.CommonStatus, v1alpha1.ConditionHealthy, healthy)
	status.Set(&s.CommonStatus, v1alpha1.ConditionDrifted, drifted)
	status.Set(&s.CommonStatus, v1alpha1.ConditionHeld, heldBy(target, r.Obstacle.Verdict))
	status.SetReady(&s.CommonStatus, ready, reasons.Of(ready.Reason).Final)
}

// Delivered reports whether the last pass delivered the content that the target has now.
func Delivered(target *v1alpha1.SyncTarget) bool {
	return target.Spec.Remove == "" && target.Status.Content == digest.Of(target.Spec.Content) &&
		status.Get(target.Status.CommonStatus, v1alpha1.ConditionSynced).Reason == v1alpha1.ReasonSucceeded
}

// LastContent returns the content of the last pass, if the target's history still has it, and else that of its order.
func LastContent(target *v1alpha1.SyncTarget) v1alpha1.Content {
	for _, past := range target.Spec.Decision.History {
		if past.Objects == nil {
			continue
		}
		content := v1alpha1.Content{Objects: *past.Objects, Settings: target.Spec.Content.Settings}
		if digest.Of(content) == target.Status.Content {
			return content
		}
	}
	return target.Spec.Content
}

func record(target *v1alpha1.SyncTarget, r apply.Report) {
	s := &target.Status
	s.Content, s.Objects, s.Offered, s.Hold = digest.Of(target.Spec.Content), int32(r.Objects), int32(r.Offered), r.Hold
	if s.Terminating = int32(r.Terminating); s.Hold != nil {
		makePrintable(s.Hold)
	}
	failures := make([]v1alpha1.ObjectMessage, len(r.Failures))
	for i, f := range r.Failures {
		failures[i] = f.ObjectMessage
	}
	s.Inventory, s.Stale = printableGroups(r.Inventory), nil
	for _, ref := range r.Deferred[:min(len(r.Deferred), maxStale)] {
		s.Stale = append(s.Stale, status.Ref(ref))
	}
	s.ConflictsWith = otherOwners(r.Failures)
	s.Errors, s.Unhealthy, s.Protected = listed(failures), listed(slices.Concat(r.Failed, r.Progressing)), listed(r.Protected)
	recordDrift(s, r)
}

// recordDrift lists what stands, then what was repaired, the latest first and once for each object.
func recordDrift(s *v1alpha1.SyncTargetStatus, r apply.Report) {
	earlier := s.Drift
	s.Drift = nil
	for i, drift := range slices.Concat(r.Drift, r.Repaired, earlier) {
		drift = printable(drift)
		same := func(d v1alpha1.Drift) bool { return d.Object == drift.Object }
		if len(s.Drift) == status.MaxListed || slices.ContainsFunc(s.Drift, same) ||
			i >= len(r.Drift) && !drift.Repaired {
			continue
		}
		// A restart finds standing drift again, but it is no newer for that.
		if j := slices.IndexFunc(earlier, same); j >= 0 && !drift.Repaired && !earlier[j].Repaired {
			drift.Time = earlier[j].Time
		}
		s.Drift = append(s.Drift, drift)
	}
}

// otherOwners returns the Syncs that own the failed objects, if that is all that is wrong.
func otherOwners(failures []apply.Failure) (syncs []string) {
	for _, f := range failures {
		if f.Reason != v1alpha1.ReasonConflict {
			return nil
		}
		if _, sync, _ := strings.Cut(f.Owner, "/"); len(syncs) < status.MaxListed && !slices.Contains(syncs, status.Text(sync)) {
			syncs = append(syncs, status.Text(sync))
		}
	}
	return syncs
}

func listed(all []v1alpha1.ObjectMessage) []v1alpha1.ObjectMessage {
	var first []v1alpha1.ObjectMessage
	for _, m := range all[:min(len(all), status.MaxListed)] {
		first = append(first, v1alpha1.ObjectMessage{Object: status.Ref(m.Object), Message: status.Text(m.Message)})
	}
	return first
}

func printableGroups(groups []v1alpha1.ObjectGroup) []v1alpha1.ObjectGroup {
	for i, g := range groups {
		for j, name := range g.Names {
			ref := status.Ref(v1alpha1.ObjectRef{Group: g.Group, Kind: g.Kind, Namespace: g.Namespace, Name: name})
			groups[i].Group, groups[i].Kind, groups[i].Namespace, g.Names[j] = ref.Group, ref.Kind, ref.Namespace, ref.Name
		}
	}
	return groups
}

func makePrintable(hold *v1alpha1.Hold) {
	hold.Cause = status.Text(hold.Cause)
	for i, ref := range hold.Objects {
		hold.Objects[i] = status.Ref(ref)
	}
	for i, ref := range hold.Hooks {
		hold.Hooks[i] = status.Ref(ref)
	}
	for i, m := range hold.Guarded {
		hold.Guarded[i] = v1alpha1.ObjectMessage{Object: status.Ref(m.Object), Message: status.Text(m.Message)}
	}
	for i, d := range hold.Dependents {
		hold.Dependents[i] = v1alpha1.Dependent{Object: status.Ref(d.Object), Of: status.Ref(d.Of)}
	}
}

func printable(drift v1alpha1.Drift) v1alpha1.Drift {
	drift.Object, drift.Fields = status.Ref(drift.Object), slices.Clone(drift.Fields)
	for i, f := range drift.Fields {
		drift.Fields[i] = v1alpha1.DriftedField{Path: status.Clip(f.Path, 256), Manager: status.Text(f.Manager)}
	}
	return drift
}

func syncedBy(target *v1alpha1.SyncTarget, r apply.Report) status.Verdict {
	removing := target.Spec.Remove != ""
	switch {
	case len(r.Failures) > 0:
		// One that needs a person is named before one that may mend itself.
		invalid := func(f apply.Failure) bool { return f.Reason == v1alpha1.ReasonInvalidManifest }
		f := r.Failures[max(0, slices.IndexFunc(r.Failures, invalid))]
		return status.False(f.Reason, status.First(f.ObjectMessage, len(r.Failures)))
	case r.Hold != nil && r.Hold.Scope != v1alpha1.HoldGuarded && r.Hold.Scope != v1alpha1.HoldEmptying:
		return status.False(v1alpha1.ReasonPruneHeld, holdMessage(target))
	case len(r.Waiting) > 0 && removing:
		return status.False(v1alpha1.ReasonRemoving, status.First(r.Waiting[0], len(r.Waiting)))
	case len(r.Waiting) > 0:
		return status.False(v1alpha1.ReasonProgressing, status.First(r.Waiting[0], len(r.Waiting)))
	// A cluster whose emptying is held has all of its content.
	case r.Hold != nil && r.Hold.Count > 0 && (removing || r.Hold.Scope != v1alpha1.HoldEmptying):
		return status.False(v1alpha1.ReasonPruneHeld, holdMessage(target))
	case removing:
		return status.True(v1alpha1.ReasonRemoved, "nothing of this Sync's is left")
	// Only offers are left, and it is not known yet whether another Sync will take them.
	case len(r.Deferred) > 0 && r.Offered > 0:
		offered := v1alpha1.ObjectMessage{Object: r.Deferred[0], Message: "is moved or deleted once " + target.Spec.DeferPrune}
		return status.False(v1alpha1.ReasonProgressing, status.First(offered, len(r.Deferred)))
	}
	return status.True(v1alpha1.ReasonSucceeded, status.Count(r.Objects, "object")+" applied")
}

func healthyBy(r apply.Report) status.Verdict {
	switch {
	case len(r.Failed) > 0:
		return status.False(v1alpha1.ReasonUnhealthy, status.First(r.Failed[0], len(r.Failed)))
	case len(r.Progressing) > 0:
		return status.False(v1alpha1.ReasonProgressing, status.First(r.Progressing[0], len(r.Progressing)))
	case r.Delivered < r.Objects:
		return status.False(v1alpha1.ReasonProgressing, status.Count(r.Objects-r.Delivered, "object")+" not applied yet")
	}
	return status.True(v1alpha1.ReasonSucceeded, status.Count(r.Objects, "object")+" healthy")
}

func driftedBy(target *v1alpha1.SyncTarget, r apply.Report) status.Verdict {
	switch {
	case r.Fighting:
		drift := status.AndMore(status.DriftText(r.Drift[0]), len(r.Drift))
		return status.True(v1alpha1.ReasonFight, "another writer keeps undoing repairs, so they are slowed down: "+drift)
	case len(r.Drift) > 0:
		return status.True(v1alpha1.ReasonDriftDetected, status.AndMore(status.DriftText(r.Drift[0]), len(r.Drift)))
	case target.Spec.Content.Drift.Mode == v1alpha1.DriftDisabled:
		return status.False(v1alpha1.ReasonDriftDisabled, "drift is not looked for")
	}
	return status.False(v1alpha1.ReasonNoDrift, "")
}

func heldBy(target *v1alpha1.SyncTarget, obstacle status.Verdict) status.Verdict {
	switch leaving, hold := target.Spec.Leaving, target.PendingHold(); {
	case obstacle.Reason == v1alpha1.ReasonOtherHub:
		return status.True(obstacle.Reason, obstacle.Message)
	case leaving != nil && leaving.Hold != "":
		return status.RemovalHeld(target, &target.Spec)
	case hold == nil:
		return status.False(v1alpha1.ReasonNothingHeld, "")
	case hold.ID == target.Spec.Approved:
		return status.False(v1alpha1.ReasonApproved, "a deletion is approved, and runs on the cluster's return")
	}
	return status.True(v1alpha1.ReasonPruneHeld, holdMessage(target))
}

func holdMessage(target *v1alpha1.SyncTarget) string {
	hold, verb := target.Status.Hold, "deleting"
	if hold.Scope == v1alpha1.HoldRecreation {
		verb = "replacing"
	}
	return fmt.Sprintf("%s %s is held: %s; to go ahead, run: %s",
		verb, status.HeldObjects(hold), hold.Cause, status.ApproveCommand(target))
}
