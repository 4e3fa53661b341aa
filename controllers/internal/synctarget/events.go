package synctarget

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// announce records Events for what an attempt did. An idle pass records none, and report is nil if no pass was made.
func announce(
	ctx context.Context, events publish.Recorder,
	before, target *v1alpha1.SyncTarget, report *apply.Report, drift []driftEvent,
) {
	// The Sync announces success, and what the planner has decided, once for the fleet.
	ready := status.Get(target.Status.CommonStatus, v1alpha1.ConditionReady)
	if !ready.IsTrue() && ready.Reason != target.Spec.Decision.Reason {
		events.Ready(ctx, target, before.Status.CommonStatus, target.Status.CommonStatus)
	}
	for _, e := range drift {
		events.WarningAbout(target, e.object, e.reason, e.note)
	}
	if report == nil {
		return
	}
	on := " on " + target.Spec.ClusterName
	for _, did := range []struct {
		reason, verb string
		objects      []v1alpha1.ObjectRef
	}{
		{"Applied", "applied ", report.Applied},
		{"Recreated", "replaced ", report.Recreated},
		{"Pruned", "deleted ", report.Deleted},
	} {
		if len(did.objects) > 0 {
			events.Normal(target, did.reason, did.verb+status.AndMore(did.objects[0].String(), len(did.objects))+on)
		}
	}
	for i, m := range report.Released {
		// One Event for each cause, rather than for each of a thousand objects.
		sameCause := func(other v1alpha1.ObjectMessage) bool { return other.Message == m.Message }
		if slices.IndexFunc(report.Released, sameCause) == i {
			alike := len(report.Released) - len(slices.DeleteFunc(slices.Clone(report.Released), sameCause))
			events.NormalAbout(target, m.Object, "Released", "left "+status.AndMore(m.Object.String(), alike)+on+": "+m.Message)
		}
	}
	announceAdoptions(events, target, report.Adopted)
	for i, backup := range report.Backups[:min(len(report.Backups), status.MaxListed)] {
		note := fmt.Sprintf("saved %s%s in %s, since Git replaces %s",
			backup.Object, on, backup.Secret, status.AndMore(backup.Fields[0], len(backup.Fields)))
		if i == status.MaxListed-1 && len(report.Backups) > status.MaxListed {
			note += "; " + status.Count(len(report.Backups)-status.MaxListed, "other object") + " likewise"
		}
		events.WarningAbout(target, backup.Object, "BackedUp", note)
	}
	if report.InventoryRestored {
		events.Warning(target, "InventoryLost", "the inventory"+on+" was missing, and has been written again")
	}
	if report.InventoryLost {
		events.Warning(target, "InventoryLost", "the inventory"+on+" was missing; the wanted objects are adopted anew, and no others will be pruned")
	}
}

// announceAdoptions records one Event for the tool that had the objects, and one for each that has changed, up to a limit.
func announceAdoptions(events publish.Recorder, target *v1alpha1.SyncTarget, all []apply.Adoption) {
	on := " on " + target.Spec.ClusterName
	if taken := slices.DeleteFunc(slices.Clone(all), func(a apply.Adoption) bool { return a.Tool == "" }); len(taken) > 0 {
		events.Warning(target, "Adopted", "took "+status.AndMore(taken[0].Object.String(), len(taken))+on+" from "+taken[0].Tool+
			"; retire that tool without an uninstall, which may still delete them")
	}
	changed := slices.DeleteFunc(slices.Clone(all), func(a apply.Adoption) bool { return len(a.Fields) == 0 })
	for i, a := range changed[:min(len(changed), status.MaxListed)] {
		note := "took " + a.Object.String() + on + ", and changed " + strings.Join(a.Fields, ", ")
		if i == status.MaxListed-1 && len(changed) > status.MaxListed {
			note = status.Count(len(changed)-status.MaxListed, "other object") + " changed too; " + note
		}
		events.NormalAbout(target, a.Object, "Adopted", note)
	}
}
