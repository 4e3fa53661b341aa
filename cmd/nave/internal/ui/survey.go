package ui

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// recentDrift is how long a repair stays on the fleet's page.
const recentDrift = 24 * time.Hour

// survey is a snapshot, described once for all pages. They must not modify it.
type survey struct {
	// Report holds what concerns no single Sync.
	fleet.Report
	namespace string
	shell     shell
	columns   []*column
	// clusters also has those that only a Sync tells of. They have no state.
	clusters map[string]*cluster
	// repairs are the recent ones, the newest first.
	repairs []repair
}

// A column is a Sync at a glance. A large fleet has too many cells to describe them all at each change.
type column struct {
	fleet.Sync
	glances []glance
	// mayWait says that something may wait for a person.
	mayWait bool
	detail  func() *syncReport
}

type glance struct {
	cluster *cluster
	state   reasons.State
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

// A repair is drift that Nave has undone.
type repair struct {
	fleet.Scope
	*v1alpha1.Drift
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
		s.columns = append(s.columns, s.newColumn(part))
		s.repairs = append(s.repairs, repairsIn(part)...)
	}
	slices.SortStableFunc(s.repairs, func(a, b repair) int { return b.Time.Compare(a.Time.Time) })
	return s
}

func (s *survey) newColumn(part fleet.Part) *column {
	c := &column{Sync: fleet.NewSync(part.Sync, s.Suspensions), mayWait: part.MayWait(), glances: make([]glance, 0, len(part.Targets))}
	c.detail = sync.OnceValue(func() *syncReport { return newSyncReport(part.Snapshot(), s.shell) })
	for name, state := range part.States() {
		if s.clusters[name] == nil {
			s.clusters[name] = &cluster{Cluster: fleet.Cluster{Name: name}}
		}
		c.glances = append(c.glances, glance{s.clusters[name], state})
	}
	return c
}

func newSyncReport(snapshot *fleet.Snapshot, sh shell) *syncReport {
	report := snapshot.Report()
	r := &syncReport{Sync: report.Syncs[0], Report: report, snapshot: snapshot, cells: map[string]*fleet.Target{}, tasks: sh.tasks(snapshot, report)}
	for i, t := range report.Targets {
		r.cells[t.Cluster] = &report.Targets[i]
	}
	return r
}

func repairsIn(part fleet.Part) (all []repair) {
	for _, t := range part.Targets {
		for i, drift := range t.Status.Drift {
			if isRecentRepair(drift) {
				all = append(all, repair{fleet.Scope{Namespace: t.Namespace, Sync: t.Spec.SyncName, Cluster: t.Spec.ClusterName}, &t.Status.Drift[i]})
			}
		}
	}
	return all
}

func isRecentRepair(drift v1alpha1.Drift) bool {
	return drift.Repaired && time.Since(drift.Time.Time) < recentDrift
}

func (s *survey) sync(namespace, name string) *syncReport {
	if i := slices.IndexFunc(s.columns, func(c *column) bool { return c.Namespace == namespace && c.Name == name }); i >= 0 {
		return s.columns[i].detail()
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
