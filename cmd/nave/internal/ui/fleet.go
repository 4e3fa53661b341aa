package ui

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

const (
	clustersPerPage = 50
	syncsPerPage    = 20
	shownRepairs    = 5
)

// fleetPage has a row for each cluster, and a column for each Sync.
type fleetPage struct {
	Query   query
	Tallies []tally
	Pagers  []pager
	Columns []*syncReport
	Rows    []row

	Syncs, Clusters int
	// Namespaces says that the Syncs are in more than one.
	Namespaces bool
	Tasks      []task
	// Sources and Sets are those that are not ready.
	Sources []fleet.Source
	Sets    []fleet.Set
	// Repairs are the newest of RepairCount.
	Repairs     []repair
	RepairCount int
}

type row struct {
	Cluster *cluster
	// Cells are nil where the Sync reports nothing of the cluster.
	Cells []*fleet.Target
}

func fleetScreen(s *survey, r request) page {
	p := fleetPage{Query: s.query(r.URL), Syncs: len(s.columns), Clusters: len(s.clusters)}
	p.Repairs, p.RepairCount = s.repairs[:min(len(s.repairs), shownRepairs)], len(s.repairs)
	for _, c := range s.columns {
		if c.mayWait {
			p.Tasks = append(p.Tasks, c.detail().tasks...)
		}
		p.Namespaces = p.Namespaces || c.Namespace != s.columns[0].Namespace
	}
	p.Sources = slices.DeleteFunc(slices.Clone(s.Sources), func(source fleet.Source) bool { return source.State == reasons.Ready })
	p.Sets = slices.DeleteFunc(slices.Clone(s.Sets), func(set fleet.Set) bool { return set.State == reasons.Ready })
	if p.Query.Problem != "" {
		return page{status: http.StatusBadRequest, Title: "Fleet", template: "fleet", content: p}
	}

	syncs, clusters, counts := s.rank(p.Query)
	p.Tallies, p.Pagers = p.Query.tallies(counts), make([]pager, 2)
	clusters, p.Pagers[0] = paginate(p.Query, clusterPage, "Clusters", clusters, clustersPerPage)
	syncs, p.Pagers[1] = paginate(p.Query, syncPage, "Syncs", syncs, syncsPerPage)
	for _, c := range syncs {
		p.Columns = append(p.Columns, c.detail())
	}
	for _, c := range clusters {
		cells := make([]*fleet.Target, len(p.Columns))
		for i, sync := range p.Columns {
			cells[i] = sync.cells[c.Name]
		}
		p.Rows = append(p.Rows, row{Cluster: c, Cells: cells})
	}
	return page{status: http.StatusOK, Title: "Fleet", template: "fleet", content: p}
}

// rank returns the Syncs and clusters that pass the filters, problems first.
// Each is as urgent as the worst of its cells and its own state. The counts of
// cells ignore the filter by state, since they are how it is chosen.
func (s *survey) rank(q query) ([]*column, []*cluster, map[reasons.State]int) {
	syncs, clusters, counts, admitted := ranking[*column]{}, ranking[*cluster]{}, map[reasons.State]int{}, map[*cluster]bool{}
	for _, c := range s.clusters {
		if admitted[c] = q.admitsCluster(c); admitted[c] && q.Sync == "" && q.admitsState(c.State) {
			clusters.note(c, c.State)
		}
	}
	for _, sync := range s.columns {
		if !mentions(sync.Namespace+"/"+sync.Name, q.Sync) {
			continue
		}
		if q.Cluster+q.Labels == "" && q.admitsState(sync.State) {
			syncs.note(sync, sync.State)
		}
		for _, cell := range sync.glances {
			if !admitted[cell.cluster] {
				continue
			}
			if counts[cell.state]++; q.admitsState(cell.state) {
				syncs.note(sync, sync.State, cell.state)
				clusters.note(cell.cluster, cell.cluster.State, cell.state)
			}
		}
	}
	return syncs.sorted(func(c *column) string { return c.Namespace + "/" + c.Name }), clusters.sorted(func(c *cluster) string { return c.Name }), counts
}

// ranking holds the urgency of the worst state noted of each thing.
type ranking[T comparable] map[T]int

func (r ranking[T]) note(thing T, states ...reasons.State) {
	worst := slices.MinFunc(states, func(a, b reasons.State) int { return urgency(a) - urgency(b) })
	if before, known := r[thing]; !known || urgency(worst) < before {
		r[thing] = urgency(worst)
	}
}

func (r ranking[T]) sorted(name func(T) string) []T {
	return slices.SortedFunc(maps.Keys(r), func(a, b T) int { return cmp.Or(r[a]-r[b], cmp.Compare(name(a), name(b))) })
}
