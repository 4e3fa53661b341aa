package passes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// eventsOf returns the Events for what a pass did, but for its repairs. Applies have none: the
// status tells of them, and an Event would add half to the hub's writes for each cluster.
func eventsOf(report apply.Report, cluster string) (events []agentproto.Event) {
	on := " on " + cluster
	for _, did := range []struct {
		reason, verb string
		objects      []v1alpha1.ObjectRef
	}{
		{"Recreated", "replaced ", report.Recreated},
		{"Pruned", "deleted ", report.Deleted},
	} {
		if len(did.objects) > 0 {
			events = append(events, agentproto.Event{Reason: did.reason, Note: did.verb + status.AndMore(did.objects[0].String(), len(did.objects)) + on})
		}
	}
	for i, m := range report.Released {
		// One Event for each cause, rather than for each of a thousand objects.
		sameCause := func(other v1alpha1.ObjectMessage) bool { return other.Message == m.Message }
		if slices.IndexFunc(report.Released, sameCause) == i {
			alike := len(report.Released) - len(slices.DeleteFunc(slices.Clone(report.Released), sameCause))
			note := "left " + status.AndMore(m.Object.String(), alike) + on + ": " + m.Message
			events = append(events, agentproto.Event{Reason: "Released", About: m.Object, Note: note})
		}
	}
	events = slices.Concat(events, adoptionEvents(report.Adopted, on), backupEvents(report.Backups, on))
	lost := agentproto.Event{Warning: true, Reason: "InventoryLost", Note: "the inventory" + on + " was missing"}
	switch {
	case report.InventoryRestored:
		lost.Note += ", and has been written again"
	case report.InventoryLost:
		lost.Note += "; the wanted objects are adopted anew, and no others will be pruned"
	default:
		return events
	}
	return append(events, lost)
}

// adoptionEvents returns one Event for the tool that had the objects, and one for each that has changed, up to a limit.
func adoptionEvents(all []apply.Adoption, on string) (events []agentproto.Event) {
	if taken := slices.DeleteFunc(slices.Clone(all), func(a apply.Adoption) bool { return a.Tool == "" }); len(taken) > 0 {
		note := "took " + status.AndMore(taken[0].Object.String(), len(taken)) + on + " from " + taken[0].Tool +
			"; retire that tool without an uninstall, which may still delete them"
		events = append(events, agentproto.Event{Warning: true, Reason: "Adopted", Note: note})
	}
	changed := slices.DeleteFunc(slices.Clone(all), func(a apply.Adoption) bool { return len(a.Fields) == 0 })
	for i, a := range changed[:min(len(changed), status.MaxListed)] {
		note := "took " + a.Object.String() + on + ", and changed " + strings.Join(a.Fields, ", ")
		if i == status.MaxListed-1 && len(changed) > status.MaxListed {
			note = status.Count(len(changed)-status.MaxListed, "other object") + " changed too; " + note
		}
		events = append(events, agentproto.Event{Reason: "Adopted", About: a.Object, Note: note})
	}
	return events
}

func backupEvents(all []apply.Backup, on string) (events []agentproto.Event) {
	for i, backup := range all[:min(len(all), status.MaxListed)] {
		note := fmt.Sprintf("saved %s%s in %s, since Git replaces %s",
			backup.Object, on, backup.Secret, status.AndMore(backup.Fields[0], len(backup.Fields)))
		if i == status.MaxListed-1 && len(all) > status.MaxListed {
			note += "; " + status.Count(len(all)-status.MaxListed, "other object") + " likewise"
		}
		events = append(events, agentproto.Event{Warning: true, Reason: "BackedUp", About: backup.Object, Note: note})
	}
	return events
}
