package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// Status prints a report on a scope.
func (p *Printer) Status(scope fleet.Scope, r fleet.Report) {
	if r.Controller.Down() {
		p.line(span{"Nothing is reconciling: " + r.Controller.Message + ".", red})
		p.line(span{"What follows is the last that it reported, and may no longer be true.", red})
		p.line()
	}
	switch {
	case scope.Sync != "":
		p.syncDetail(scope, r)
	case scope.Cluster != "":
		p.clusterDetail(scope, r)
	default:
		p.overview(scope, r)
	}
	p.list("ROLLED BACK", collect(r.Rollbacks, p.Rollback))
	p.list("APPROVED", collect(r.Approvals, p.approval))
	p.list("SUSPENDED", collect(r.Suspensions, p.Suspension))
	p.list(nextHeader, nextSteps(r))
	if len(r.Forbidden) > 0 {
		p.line()
		p.line(span{"Left out, since you may not read them: " + strings.Join(r.Forbidden, "s, ") + "s.", faint})
	}
	if r.Controller.State == fleet.ControllerUnknown {
		p.line()
		p.line(span{"It is not known whether the controller runs: " + r.Controller.Message + ".", faint})
	}
}

const nextHeader = "NEXT"

// nextSteps says what to do about each reason in a report, for the first object that has it.
func nextSteps(r fleet.Report) (lines []string) {
	verdicts := slices.Concat(
		collect(r.Syncs, func(s fleet.Sync) fleet.Verdict { return s.Verdict }),
		collect(r.Targets, func(t fleet.Target) fleet.Verdict { return t.Verdict }),
	)
	for _, ofKind := range [][]fleet.Verdict{
		collect(r.Sources, func(s fleet.Source) fleet.Verdict { return s.Verdict }),
		collect(r.Sets, func(s fleet.Set) fleet.Verdict { return s.Verdict }),
		collect(r.Clusters, func(c fleet.Cluster) fleet.Verdict { return c.Verdict }),
		verdicts,
	} {
		advised := slices.DeleteFunc(ofKind, func(v fleet.Verdict) bool { return v.Next == "" })
		for _, alike := range groupBy(advised, func(v fleet.Verdict) string { return v.Reason }) {
			if line := alike[0].Reason + ": " + alike[0].Next; !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// list prints the first lines under a title, unless there are none.
func (p *Printer) list(title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	p.line()
	p.line(span{title, bold})
	for _, line := range lines[:min(len(lines), maxRows)] {
		p.Linef("%s", line)
	}
	if more := len(lines) - maxRows; more > 0 {
		p.Linef("and %d more", more)
	}
}

func (p *Printer) overview(scope fleet.Scope, r fleet.Report) {
	where := "in namespace " + scope.Namespace
	if scope.Namespace == "" {
		where = "in any namespace"
	}
	if len(r.Sources) > 0 {
		p.table([]string{"SOURCE", "STATE", "REVISION", "URL"}, collect(r.Sources, func(s fleet.Source) row {
			return row{
				cells: []span{nameCell(scope, s.Namespace, s.Name), stateCell(s.State), cell(fleet.Short(s.Revision)), cell(s.URL)},
				notes: append(cause(s.Verdict), p.credentialNotes(s.Expiry, nil)...),
			}
		}))
		p.line()
	} else if r.Sources != nil {
		p.Linef("No sources %s.", where)
		p.line()
	}
	if len(r.Clusters) > 0 {
		p.clusters(r.Clusters)
		p.line()
	} else if r.Clusters != nil {
		p.Linef("No clusters. Add one with `nave join`.")
		p.line()
	}
	if len(r.Sets) > 0 {
		p.table([]string{"SET", "STATE", "REVISION", "SYNCS"}, collect(r.Sets, func(s fleet.Set) row { return setRow(scope, s) }))
		p.line()
	}
	if len(r.Syncs) == 0 {
		p.Linef("No Syncs %s.", where)
		return
	}
	header := []string{"SYNC", "STATE", "REVISION", "CLUSTERS"}
	inWaves := slices.ContainsFunc(r.Syncs, func(s fleet.Sync) bool { return len(s.Waves) > 0 })
	if inWaves {
		header = slices.Insert(header, 3, "ROLLOUT")
	}
	p.table(header, collect(r.Syncs, func(s fleet.Sync) row {
		cells := []span{nameCell(scope, s.Namespace, s.Name), stateCell(s.State), cell(fleet.Short(s.Revision))}
		if inWaves {
			cells = append(cells, rolloutCell(s.Waves))
		}
		return row{cells: append(cells, cell(counts(s.Clusters))), notes: syncNotes(s)}
	}))
}

func setRow(scope fleet.Scope, s fleet.Set) row {
	notes := cause(s.Verdict)
	if notes == nil && s.Message != count(int(s.Syncs), "Sync") && s.Message != "" {
		notes = []string{s.Message}
	}
	if len(s.Problems) > 1 {
		notes = append(notes, s.Problems[1:]...)
	}
	return row{
		cells: []span{nameCell(scope, s.Namespace, s.Name), stateCell(s.State), cell(fleet.Short(s.Revision)), cell(fmt.Sprint(s.Syncs))},
		notes: notes,
	}
}

func (p *Printer) clusters(clusters []fleet.Cluster) {
	p.clusterTable([]string{"CLUSTER", "STATE", "VERSION", "REACHED"}, collect(clusters, func(c fleet.Cluster) clusterRow {
		reached := strings.ToLower(string(c.Via))
		// In a long table, times would keep clusters that say the same from sharing a row.
		if c.Contact != nil && len(clusters) <= foldAbove {
			reached += ", " + c.Contact.State() + " for " + duration.HumanDuration(max(0, p.now().Sub(c.Contact.Since.Time)))
		}
		return clusterRow{state: c.State, row: row{
			cells: []span{cell(c.Name), stateCell(c.State), cell(c.KubernetesVersion), cell(reached)},
			notes: append(cause(c.Verdict), p.credentialNotes(c.Expiry, c.Renewal)...),
		}}
	}))
}

func syncNotes(s fleet.Sync) []string {
	notes := cause(s.Verdict)
	for _, group := range groupBy(s.Problems, func(p v1alpha1.ClusterProblem) string { return p.Reason + p.Message }) {
		if !strings.Contains(s.Message, group[0].Message) {
			names := collect(group, func(p v1alpha1.ClusterProblem) string { return p.Cluster })
			notes = append(notes, fmt.Sprintf("%s: %s: %s", fleet.Some(names, 3), group[0].Reason, group[0].Message))
		}
	}
	if source := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionSourceReady); source != nil &&
		source.Status == metav1.ConditionFalse && !strings.Contains(s.Message, source.Message) {
		notes = append(notes, fmt.Sprintf("%s is not ready: %s", v1alpha1.SourceRef{Kind: s.SourceKind, Name: s.Source}, source.Message))
	}
	if s.Clusters.Held > 0 && !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, "nave approve") }) {
		notes = append(notes, fmt.Sprintf("to review what is held: nave approve %s -n %s", s.Name, s.Namespace))
	}
	return notes
}

// counts says "3/5 ready, 1 failed, 1 held".
func counts(c v1alpha1.ClusterCounts) string {
	text := fmt.Sprintf("%d/%d ready", c.Ready, c.Total)
	add := func(n int32, word string) {
		if n > 0 {
			text += fmt.Sprintf(", %d %s", n, word)
		}
	}
	add(c.Failed, "failed")
	add(c.Unreachable, "unreachable")
	add(c.RolledBack, "held back")
	add(c.Waiting, "waiting")
	add(c.Held, "held")
	add(c.Drifted, "drifted")
	add(c.Suspended, "suspended")
	add(c.Leaving, "leaving")
	return text
}

// Suspension describes a suspension, its reason and its end.
func (p *Printer) Suspension(s fleet.Suspension) string {
	text := s.String()
	if s.ClusterSelector != nil && s.ClusterSelector.Size() > 0 {
		text += " on clusters with " + metav1.FormatLabelSelector(s.ClusterSelector)
	}
	switch {
	case s.Intervention == "":
		return text + ", by its spec.suspend"
	case s.Until == nil:
		text += ", until resumed"
	default:
		text += fmt.Sprintf(", until %s (in %s)", s.Until.UTC().Format(time.RFC3339), duration.HumanDuration(s.Until.Sub(p.now()).Round(time.Second)))
	}
	if s.ClusterSelector != nil || s.Sync == "" && s.Cluster == "" {
		// No `nave resume` has this scope.
		text += ", by Intervention " + s.Namespace + "/" + s.Intervention
	}
	if s.Reason != "" {
		text += ": " + s.Reason
	}
	return text
}

// Verdict prints how one thing stands.
func (p *Printer) Verdict(subject string, v fleet.Verdict) {
	spans := []span{{text: subject + ": "}, stateCell(v.State)}
	if text := v.Cause(); text != "" {
		spans = append(spans, span{text: " (" + text + ")"})
	}
	p.line(spans...)
}

// Next prints a next step, unless it is empty.
func (p *Printer) Next(step string) {
	if step != "" {
		p.Linef("%-9s  %s", "Next", step)
	}
}

func cause(v fleet.Verdict) []string {
	if v.State == reasons.Ready || v.Cause() == "" || v.Cause() == string(v.State) {
		return nil
	}
	return []string{v.Cause()}
}

func nameCell(scope fleet.Scope, namespace, name string) span {
	if scope.Namespace == "" {
		return cell(namespace + "/" + name)
	}
	return cell(name)
}

func stateCell(state reasons.State) span {
	switch state {
	case reasons.Ready:
		return span{string(state), green}
	case reasons.Stalled, reasons.Failed, reasons.Unreachable, reasons.RolledBack:
		return span{string(state), red}
	}
	return span{string(state), yellow}
}

func (p *Printer) ago(t metav1.Time) string {
	return duration.HumanDuration(max(p.now().Sub(t.Time), 0)) + " ago"
}
