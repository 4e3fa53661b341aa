package ui

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// A place is one Sync on one cluster.
type place struct {
	fleet.Scope
	sync *syncReport
}

// ofCell gives a screen the Sync and the cluster that its path names.
func ofCell(show func(*survey, place, request) page) screen {
	return ofSync(func(s *survey, sync *syncReport, r request) page {
		name := r.PathValue("cluster")
		cell := sync.cells[name]
		if cell == nil {
			return notFound(fmt.Sprintf("%s reports nothing of a cluster named %s.", sync.Scope(), name))
		}
		return show(s, place{cell.Scope, sync}, r)
	})
}

// narrow returns the snapshot of the place alone.
func (p place) narrow() *fleet.Snapshot {
	narrow := *p.sync.snapshot
	narrow.Clusters, narrow.Targets = slices.Clone(narrow.Clusters), slices.Clone(narrow.Targets) // Narrow works in place.
	narrow.Narrow(p.Cluster)
	return &narrow
}

// cellDetail is the page of one Sync on one cluster.
type cellDetail struct {
	Cell        *fleet.Target
	Cluster     *cluster
	Actions     []button
	Tasks       []task
	Suspensions []fleet.Suspension
	Command     string
	// Rollback is the last one that may have concerned the cluster, or nil.
	Rollback *fleet.Event
}

func cellScreen(s *survey, at place, _ request) page {
	narrow := at.narrow()
	report := narrow.Report()
	d := cellDetail{
		Cell: at.sync.cells[at.Cluster], Cluster: s.clusters[at.Cluster], Actions: buttons(narrow, report), Tasks: s.shell.tasks(narrow, report),
		Suspensions: report.Suspensions, Command: s.shell.command("status", at.Scope),
	}
	if len(narrow.Targets) > 0 {
		d.Rollback = lastRollback(fleet.EventsOf(&narrow.Syncs[0]), at.Cluster, narrow.Targets[0].Spec.Decision.Wave)
	}
	return page{status: http.StatusOK, Title: at.Sync + " on " + at.Cluster, template: "cell", content: d}
}

// lastRollback leaves out those of a release that is known to have reached only other waves.
func lastRollback(events []fleet.Event, cluster, wave string) (last *fleet.Event) {
	reached := map[int64][]string{}
	for _, e := range events {
		if e.Event == v1alpha1.EventWaveStarted {
			reached[e.Release] = append(reached[e.Release], e.Wave)
		}
		inScope := e.Automatic || len(e.Clusters) == 0 || e.Clusters[0] == cluster
		if e.Event == v1alpha1.EventRolledBack && inScope && (reached[e.Release] == nil || slices.Contains(reached[e.Release], wave)) {
			last = &e
		}
	}
	return last
}
