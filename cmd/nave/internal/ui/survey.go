package ui

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// survey is a snapshot, described once for all pages. They must not modify it.
type survey struct {
	// Report holds what concerns no single Sync.
	fleet.Report
	namespace string
	shell     shell
	syncs     []*syncReport
	// clusters also has those that only a Sync tells of. They have no state.
	clusters map[string]*cluster
}

// syncReport is what `nave status SYNC` would say.
type syncReport struct {
	fleet.Sync
	Report   fleet.Report
	snapshot *fleet.Snapshot
	cells    map[string]*fleet.Target
	tasks    []task
}

type cluster struct {
	fleet.Cluster
	labels labels.Set
}

func newSurvey(snapshot *fleet.Snapshot, sh shell) *survey {
	s := &survey{Report: snapshot.Report(), namespace: snapshot.Scope.Namespace, shell: sh, clusters: map[string]*cluster{}}
	for _, c := range s.Clusters {
		s.clusters[c.Name] = &cluster{Cluster: c}
	}
	for _, c := range snapshot.Clusters {
		s.clusters[c.Name].labels = c.Labels
	}
	for _, part := range snapshot.Split() {
		report := part.Report()
		sync := &syncReport{Sync: report.Syncs[0], Report: report, snapshot: part, cells: map[string]*fleet.Target{}, tasks: sh.tasks(part, report)}
		for i, t := range report.Targets {
			sync.cells[t.Cluster] = &report.Targets[i]
			if s.clusters[t.Cluster] == nil {
				s.clusters[t.Cluster] = &cluster{Cluster: fleet.Cluster{Name: t.Cluster}}
			}
		}
		s.syncs = append(s.syncs, sync)
	}
	return s
}

func (s *survey) sync(namespace, name string) *syncReport {
	if i := slices.IndexFunc(s.syncs, func(r *syncReport) bool { return r.Namespace == namespace && r.Name == name }); i >= 0 {
		return s.syncs[i]
	}
	return nil
}

// Scope names the Sync.
func (r *syncReport) Scope() fleet.Scope { return r.snapshot.Scope }

// Labels returns the cluster's labels as selectors, in order.
func (c *cluster) Labels() (all []string) {
	for _, key := range slices.Sorted(maps.Keys(c.labels)) {
		all = append(all, key+"="+c.labels[key])
	}
	return all
}

var states = reasons.States()

// urgency is lowest for the worst state. To have no state is as good as Ready.
func urgency(state reasons.State) int { return slices.Index(states, cmp.Or(state, reasons.Ready)) }
