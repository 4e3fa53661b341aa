package view

import (
	"strconv"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

var eventStyles = map[v1alpha1.HistoryEvent]style{
	v1alpha1.EventFailed: red, v1alpha1.EventRolledBack: red, v1alpha1.EventWaiting: yellow, v1alpha1.EventSuspended: yellow,
	v1alpha1.EventDelivered: green, v1alpha1.EventRecovered: green,
}

// History prints a table of events.
func (p *Printer) History(events []fleet.Event) {
	p.table([]string{"TIME (UTC)", "RELEASE", "REVISION", "EVENT", "WAVE", "BY", "DETAILS"}, collect(events, func(e fleet.Event) row {
		release := ""
		if e.Release > 0 {
			release = strconv.FormatInt(e.Release, 10)
		}
		return row{cells: []span{
			cell(e.Time.UTC().Format("2006-01-02 15:04:05")), cell(release), cell(fleet.Short(e.Revision)),
			{string(e.Event), eventStyles[e.Event]}, cell(e.Wave), cell(e.Who()), {text: e.Details()},
		}}
	}))
}
