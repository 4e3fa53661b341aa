package view

import (
	"fmt"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

const (
	// foldAbove is the number of clusters up to which each has its own row.
	foldAbove = 10
	// maxRows bounds the rows of each state, so that an outage cannot crowd out a hold.
	maxRows = 10
)

// clusterRow is a row whose first cell is a cluster's name.
type clusterRow struct {
	row
	state reasons.State
}

// clusterTable keeps a table short however large the fleet: clusters that say
// the same share a row, and those with nothing to say become a count.
func (p *Printer) clusterTable(header []string, rows []clusterRow) {
	if len(rows) <= foldAbove {
		p.table(header, collect(rows, func(r clusterRow) row { return r.row }))
		return
	}
	var shown []row
	var hidden []clusterRow
	perState := map[reasons.State]int{}
	for _, group := range groupBy(rows, func(r clusterRow) string { return fmt.Sprint(r.cells[1:], r.notes) }) {
		first := group[0]
		if perState[first.state] == maxRows || first.state == reasons.Ready && len(first.notes) == 0 {
			hidden = append(hidden, group...)
			continue
		}
		if len(group) > 1 {
			names := collect(group, func(r clusterRow) string { return r.cells[0].text })
			first.cells[0] = cell(count(len(group), "cluster"))
			first.notes = append([]string{fleet.Some(names, 5)}, first.notes...)
		}
		shown = append(shown, first.row)
		perState[first.state]++
	}
	for _, group := range groupBy(hidden, func(r clusterRow) string { return string(r.state) }) {
		name := count(len(group), "cluster")
		if perState[group[0].state] > 0 {
			name = fmt.Sprintf("%d more", len(group))
		}
		shown = append(shown, row{cells: []span{cell(name), stateCell(group[0].state)}})
	}
	p.table(header, shown)
	p.line(span{"See one cluster with --cluster NAME, or all with -o json.", faint})
}

func count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
