package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// longMessage is the length above which a message is not repeated. One cause sets
// up to six conditions.
const longMessage = 60

func (p *Printer) syncDetail(scope fleet.Scope, r fleet.Report) {
	sync := r.Syncs[0]
	p.Verdict(fleet.Scope{Namespace: sync.Namespace, Sync: sync.Name}.String(), sync.Verdict)
	if sync.Set != "" {
		p.Linef("SyncSet:   %s", sync.Set)
	}
	switch {
	case sync.Source == "":
	case len(r.Sources) > 0:
		source := r.Sources[0]
		p.Linef("Source:    %s (%s), path %s", sync.Source, source.URL, sync.Path)
		if source.State != reasons.Ready {
			p.Verdict("           "+string(source.Kind)+" "+source.Name, source.Verdict)
		}
		if source.Revision != "" && source.Revision != sync.Revision {
			p.Linef("           %s %s is at %s", source.Kind, source.Name, fleet.Short(source.Revision))
		}
	case r.Sources != nil:
		p.Linef("Source:    %s (does not exist), path %s", sync.Source, sync.Path)
	default:
		p.Linef("Source:    %s, path %s", sync.Source, sync.Path)
	}
	if sync.Source != "" {
		p.Linef("Revision:  %s", cmp.Or(sync.Revision, "none yet"))
	}
	for _, chart := range sync.Charts {
		if chart.AppVersion == "" {
			p.Linef("Chart:     %s", chart)
		} else {
			p.Linef("Chart:     %s (app %s)", chart, chart.AppVersion)
		}
	}
	p.Linef("Clusters:  %s", counts(sync.Clusters))

	if len(sync.Waves) > 0 {
		p.line()
		p.waves(sync.Waves)
	}
	if len(sync.Conditions) > 0 {
		p.line()
		p.table([]string{"CONDITION", "STATUS", "REASON", "SINCE", "MESSAGE"}, collect(sync.Conditions, func(c metav1.Condition) row {
			if len(c.Message) > longMessage && c.Message == sync.Message {
				c.Message = "as above"
			}
			return row{cells: []span{cell(c.Type), cell(string(c.Status)), cell(c.Reason), cell(p.ago(c.LastTransitionTime)), {text: c.Message}}}
		}))
	}
	if len(r.Releases) > 0 {
		p.line()
		p.Releases(current(r.Releases))
	}
	p.syncTargets(scope, sync, r.Targets)
}

func (p *Printer) syncTargets(scope fleet.Scope, sync fleet.Sync, targets []fleet.Target) {
	if len(targets) == 0 {
		if scope.Cluster != "" {
			p.line()
			p.Linef("This Sync delivers nothing to cluster %s.", scope.Cluster)
		}
		return
	}
	p.line()
	p.clusterTable([]string{"CLUSTER", "STATE", "RELEASE", "OBJECTS"}, collect(targets, func(t fleet.Target) clusterRow {
		return clusterRow{state: t.State, row: p.targetRow(cell(t.Cluster), t, scope)}
	}))
	p.inventory(targets[0])
	if unlisted := int(sync.Clusters.Total) - len(targets); scope.Cluster == "" && unlisted > 0 {
		p.Linef("Not listed: %s, of which you may read nothing, or that the controller has yet to record.", count(unlisted, "more cluster"))
	}
}

// inventory lists a target's objects, the least healthy first.
func (p *Printer) inventory(t fleet.Target) {
	var rows []row
	for _, g := range t.Inventory {
		health := span{string(g.Health), cmp.Or(healthStyles[g.Health], yellow)}
		for _, name := range g.Names {
			rows = append(rows, row{cells: []span{cell(g.Kind), cell(g.Namespace), cell(name), health}})
		}
	}
	if len(rows) == 0 {
		return
	}
	p.line()
	p.table([]string{"KIND", "NAMESPACE", "NAME", "HEALTH"}, rows)
	if unlisted := int(t.Objects) - len(rows); unlisted > 0 {
		p.Linef("and %d more", unlisted)
	}
	if t.State == reasons.Unreachable || t.Suspended != "" {
		p.line(span{"That is how they stood at the last delivery.", faint})
	}
}

var healthStyles = map[v1alpha1.ObjectHealth]style{v1alpha1.ObjectHealthy: green, v1alpha1.ObjectFailed: red}

func (p *Printer) clusterDetail(scope fleet.Scope, r fleet.Report) {
	if len(r.Clusters) > 0 {
		p.clusters(r.Clusters)
		p.line()
	}
	if len(r.Targets) == 0 {
		if scope.Namespace == "" {
			p.Linef("No Sync delivers to this cluster.")
		} else {
			p.Linef("No Sync in namespace %s delivers to this cluster.", scope.Namespace)
		}
		return
	}
	p.table([]string{"SYNC", "STATE", "RELEASE", "OBJECTS"}, collect(r.Targets, func(t fleet.Target) row {
		return p.targetRow(nameCell(scope, t.Namespace, t.Sync), t, scope)
	}))
}

func (p *Printer) targetRow(name span, t fleet.Target, scope fleet.Scope) row {
	notes := cause(t.Verdict)
	if t.State == reasons.Held && len(t.Holds) > 0 {
		notes = nil // The hold says it better.
	}
	objects := func(label string, all []v1alpha1.ObjectMessage) {
		for _, m := range all {
			notes = append(notes, fmt.Sprintf("%s: %s: %s", label, m.Object, m.Message))
		}
	}
	objects("error", t.Errors)
	objects("unhealthy", t.Unhealthy)
	objects("protected", t.Protected)
	for _, d := range t.Drift {
		notes = append(notes, p.drift(d))
	}
	for _, hold := range t.Holds {
		notes = append(notes, fmt.Sprintf("held: %s: %s", heldAction(hold), hold.Cause))
		if len(hold.Objects) > 0 {
			notes = append(notes, "      "+strings.Join(heldObjects(hold, 3), ", "))
		}
		if len(hold.Dependents) > 0 {
			notes = append(notes, "      and so: "+fleet.Some(dependentLines(hold), 3))
		}
	}
	if len(t.Holds) > 0 {
		command := "nave approve " + t.Sync + " -n " + t.Namespace
		if scope.Cluster != "" {
			command += " --cluster " + t.Cluster
		}
		notes = append(notes, "to review and approve: "+command)
	}
	if t.Suspended != "" && t.Suspended != t.Message {
		notes = append(notes, t.Suspended)
	}
	delivered := ""
	if t.Objects > 0 {
		delivered = strconv.Itoa(int(t.Objects))
	}
	return row{cells: []span{name, stateCell(t.State), releaseCell(t), cell(delivered)}, notes: notes}
}

func (p *Printer) drift(d v1alpha1.Drift) string {
	what := strings.Join(collect(d.Fields, func(f v1alpha1.DriftedField) string {
		if f.Manager == "" {
			return f.Path
		}
		return f.Path + " by " + f.Manager
	}), ", ")
	if d.Deleted {
		what = "deleted"
	}
	outcome := "not repaired"
	if d.Repaired {
		outcome = "repaired"
	}
	return fmt.Sprintf("drift: %s: %s (%s, %s)", d.Object, cmp.Or(what, "changed"), p.ago(d.Time), outcome)
}
