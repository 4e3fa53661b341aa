package ui

import (
	"fmt"
	"net/http"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// syncDetail is the page of one Sync.
type syncDetail struct {
	Sync    *syncReport
	Newest  fleet.ReleaseRef
	Waves   []wave
	Tasks   []task
	Actions []button
	// Recent are the last events.
	Recent eventList

	Query   query
	Tallies []tally
	Pagers  []pager
	Cells   []fleet.Target
	// Unreported counts the selected clusters that have no cell.
	Unreported int
}

const recentEvents = 8

// ofSync gives a screen the Sync that its path names. One that the visitor may not see is like one that does not exist.
func ofSync(show func(*survey, *syncReport, request) page) screen {
	return func(s *survey, r request) page {
		namespace, name := r.PathValue("namespace"), r.PathValue("sync")
		if sync := s.sync(namespace, name); sync != nil {
			return show(s, sync, r)
		}
		return notFound(fmt.Sprintf("No Sync %s/%s is in view.", namespace, name))
	}
}

func syncScreen(s *survey, sync *syncReport, r request) page {
	d := syncDetail{
		Sync: sync, Newest: sync.snapshot.Newest(), Waves: wavesOf(&sync.snapshot.Syncs[0]), Tasks: sync.tasks,
		Query: s.query(r.URL), Unreported: max(0, int(sync.Clusters.Total+sync.Clusters.Leaving)-len(sync.cells)),
		Actions: buttons(sync.snapshot, sync.Report), Recent: newEventList(sync, anyEvent),
	}
	d.Recent.Events = d.Recent.Events[:min(len(d.Recent.Events), recentEvents)]
	if d.Query.Problem != "" {
		return page{status: http.StatusBadRequest, Title: sync.Name, template: "sync", content: d}
	}
	counts := map[reasons.State]int{}
	for _, cell := range sync.Report.Targets {
		if !d.Query.admitsCluster(s.clusters[cell.Cluster]) {
			continue
		}
		if counts[cell.State]++; d.Query.admitsState(cell.State) {
			d.Cells = append(d.Cells, cell)
		}
	}
	d.Tallies, d.Pagers = d.Query.tallies(counts), make([]pager, 1)
	d.Cells, d.Pagers[0] = paginate(d.Query, clusterPage, "Clusters", d.Cells, clustersPerPage)
	return page{status: http.StatusOK, Title: sync.Name, template: "sync", content: d}
}
