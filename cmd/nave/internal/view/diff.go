package view

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/controllers/preview"
)

const (
	// maxVariants is how many ways of changing one object are spelt out. With
	// ${cluster.name} there are as many as clusters.
	maxVariants = 4
	maxNames    = 6
)

// actions says how each action is told. Its order is that of a Report.
var actions = []action{
	{apply.Fail, "!", "would fail", "to fail", red},
	{apply.Conflict, "!", "in conflict", "in conflict", red},
	{apply.Delete, "-", "deleted", "to delete", red},
	{apply.Replace, "~", "replaced", "to replace", yellow},
	{apply.Release, "=", "left on the cluster", "to leave behind", yellow},
	{preview.Move, ">", "moved", "to move", yellow},
	{apply.Update, "~", "", "to update", yellow},
	{apply.Adopt, "+", "adopted", "to adopt", green},
	{apply.Create, "+", "created", "to create", green},
}

type action struct {
	apply.Action
	sign, done, planned string
	style               style
}

func actionOf(c preview.Change) action {
	return actions[slices.IndexFunc(actions, func(a action) bool { return a.Action == c.Action })]
}

// Diff prints a preview.
func (p *Printer) Diff(r *preview.Report) {
	for _, sync := range r.Syncs {
		p.line(span{"Sync " + sync.Namespace + "/" + sync.Name, bold}, span{text: " (" + origin(sync) + "): " + tally(sync)})
		if sync.Unforeseen != "" {
			p.line(span{"? Not previewed: " + sync.Unforeseen, yellow})
		}
		for _, problem := range sync.Problems {
			p.line()
			p.line(span{"! " + on(problem.Clusters) + problem.Reason + ": " + problem.Message, red})
			p.names(problem.Clusters)
		}
		for _, change := range fold(sync.Changes) {
			p.line()
			p.change(change)
		}
		if len(sync.Holds)+len(sync.Waits)+len(sync.Waves)+len(sync.DependsOn) > 0 {
			p.line()
		}
		p.course(sync)
		p.line()
	}
	p.line(span{verdict(r), bold})
}

func (p *Printer) names(clusters []string) {
	if len(clusters) > 0 {
		p.line(span{"    on " + fleet.Some(clusters, maxNames), faint})
	}
}

func (p *Printer) change(c preview.Change) {
	a := actionOf(c)
	p.line(span{a.sign + " " + on(c.Clusters) + c.Object.String(), a.style}, span{text: ", " + effect(c, func(s string) string { return s })})
	p.names(c.Clusters)
	for line := range strings.Lines(c.Diff) {
		p.line(span{text: "    "}, span{strings.TrimSuffix(line, "\n"), map[byte]style{'+': green, '-': red, '@': faint}[line[0]]})
	}
}

// course prints how the changes would get to the clusters.
func (p *Printer) course(sync preview.Sync) {
	for _, hold := range sync.Holds {
		p.line(span{"Held on " + count(len(hold.Clusters), "cluster"), yellow}, span{text: ": " + hold.Message})
		p.names(hold.Clusters)
	}
	if len(sync.Holds) > 0 {
		p.Linef("    after the merge, to go ahead: %s", approveCommand(sync))
	}
	for _, wait := range sync.Waits {
		p.line(span{"Waits", yellow}, span{text: ": " + on(wait.Clusters) + wait.Message})
		p.names(wait.Clusters)
	}
	if len(sync.DependsOn) > 0 {
		p.Linef("On each cluster, after Sync %s.", strings.Join(sync.DependsOn, " and "))
	}
	if len(sync.Waves) > 0 {
		p.table([]string{"WAVE", "CHANGES", "CLUSTERS", "GATES"}, collect(sync.Waves, func(w preview.Wave) row {
			return row{cells: []span{
				cell(w.Name), cell(fmt.Sprintf("%d/%d", len(w.Clusters), w.Total)), cell(fleet.Some(w.Clusters, 3)), cell(strings.Join(gates(w), ", ")),
			}}
		}))
	}
}

func approveCommand(sync preview.Sync) string {
	return "nave approve " + sync.Name + " -n " + sync.Namespace
}

func on(clusters []string) string {
	if len(clusters) == 0 {
		return ""
	}
	return count(len(clusters), "cluster") + ": "
}

func origin(sync preview.Sync) string {
	if sync.Source == "" {
		return "no source"
	}
	return strings.TrimSuffix(v1alpha1.SourceRef{Kind: sync.SourceKind, Name: sync.Source}.String()+", "+sync.Ref, ", ")
}

// effect says what happens to an object. Text from the repository or a cluster goes through quote.
func effect(c preview.Change, quote func(string) string) string {
	var parts []string
	done := actionOf(c).done
	if c.Held {
		done = "deletion held"
	}
	if c.Action == preview.Move {
		done += " from Sync " + quote(c.From)
	} else if c.From != "" {
		done += ", on its way from Sync " + quote(c.From)
	}
	if done != "" {
		parts = append(parts, done)
	}
	if c.Summary != "" {
		parts = append(parts, quote(c.Summary))
	}
	text := strings.Join(parts, ", ")
	if c.Note != "" {
		text = strings.TrimPrefix(text+": "+quote(c.Note), ": ")
	}
	return text
}

// fold makes one Change of the rarer ways in which an object changes, if there are many.
func fold(changes []preview.Change) (folded []preview.Change) {
	for _, variants := range groupBy(changes, func(c preview.Change) string { return fmt.Sprintf("%#v %s %t %s", c.Object, c.Action, c.Held, c.From) }) {
		if len(variants) <= maxVariants {
			folded = append(folded, variants...)
			continue
		}
		first, rest := variants[0], variants[maxVariants-1:]
		others := preview.Change{Object: first.Object, Action: first.Action, Held: first.Held, From: first.From}
		for _, variant := range rest {
			others.Clusters = append(others.Clusters, variant.Clusters...)
		}
		slices.Sort(others.Clusters)
		others.Note = fmt.Sprintf("in %d more ways; see one with --cluster, or all with -o json", len(rest))
		folded = append(append(folded, variants[:maxVariants-1]...), others)
	}
	return folded
}

// tally says "2 to update, 1 to delete, on 38 of 40 clusters".
func tally(sync preview.Sync) string {
	var parts []string
	for _, a := range actions {
		objects, held := sets.New[string](), sets.New[string]()
		for _, c := range sync.Changes {
			if c.Action == a.Action {
				if objects.Insert(c.Object.Group + c.Object.String()); c.Held {
					held.Insert(c.Object.Group + c.Object.String())
				}
			}
		}
		if held.Len() > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (%d held)", objects.Len(), a.planned, held.Len()))
		} else if objects.Len() > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", objects.Len(), a.planned))
		}
	}
	switch {
	case sync.Unforeseen != "":
		return "may change"
	case len(parts) == 0:
		return "no cluster changes"
	case sync.Changed < sync.Selected:
		return fmt.Sprintf("%s, on %d of %s", strings.Join(parts, ", "), sync.Changed, count(sync.Selected, "cluster"))
	}
	return strings.Join(parts, ", ") + ", on " + count(sync.Changed, "cluster")
}

func gates(w preview.Wave) (all []string) {
	if w.Approval {
		all = append(all, "approval")
	}
	for _, window := range w.Windows {
		all = append(all, fmt.Sprintf("window %q for %s", strings.TrimSpace(window.Schedule+" "+window.TimeZone), window.Duration.Duration))
	}
	if w.MaxConcurrent != nil && w.MaxConcurrent.String() != "100%" {
		all = append(all, w.MaxConcurrent.String()+" at a time")
	}
	if w.Soak.Duration > 0 {
		all = append(all, "soak "+w.Soak.Duration.String())
	}
	return all
}

// verdict sums a Report up in a sentence.
func verdict(r *preview.Report) string {
	clusters, syncs := sets.New[string](), 0
	for _, sync := range r.Syncs {
		for _, c := range sync.Changes {
			clusters.Insert(c.Clusters...)
		}
		if len(sync.Changes) > 0 {
			syncs++
		}
	}
	of := count(len(r.Syncs)+len(r.Unchanged), "Sync")
	text := fmt.Sprintf("This changes %d of %s, on %s", syncs, of, count(clusters.Len(), "cluster"))
	switch {
	case syncs == 0 && r.Fails():
		return "Nothing would change, and some of " + of + " would fail."
	case slices.ContainsFunc(r.Syncs, func(s preview.Sync) bool { return s.Unforeseen != "" }):
		return text + ", and more that cannot be previewed."
	case syncs == 0:
		return "No change to any cluster, in " + of + "."
	case r.Fails():
		return text + ", and fails in part."
	}
	return text + "."
}
