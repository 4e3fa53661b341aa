package importer

import (
	"fmt"
	"slices"
	"strings"
)

type level int

const (
	dropped level = iota
	suspended
	differs
	needed
)

var headings = map[level]string{
	dropped:   "Not carried over",
	suspended: "Written with suspend: true, until you have made up for this",
	differs:   "Carried over with a difference",
	needed:    "Secrets that the hub needs",
}

// A note never holds a value of a Secret or of a chart.
type note struct {
	level       level
	field, text string
}

// A Step is one of a handover, or of the way back.
type Step struct {
	Text     string
	Commands []string
}

// A Report is what the user must know of an import.
type Report struct {
	// Release makes the old tool stop, and Forget removes it once Nave has taken over. Back returns to it.
	Release, Forget, Back []Step

	notes []note
	// subjects are those of each note. Many objects lose the same field, which is then said once.
	subjects map[note][]string
}

func (r *Report) add(n note, subject string) {
	if r.subjects == nil {
		r.subjects = map[note][]string{}
	}
	if r.subjects[n] == nil {
		r.notes = append(r.notes, n)
	}
	if !slices.Contains(r.subjects[n], subject) {
		r.subjects[n] = append(r.subjects[n], subject)
	}
}

// Notes returns the lines that name what was lost.
func (r *Report) Notes() (lines []string) {
	for level := dropped; level <= needed; level++ {
		heading := []string{"", headings[level] + ":"}
		for _, n := range r.notes {
			if n.level != level {
				continue
			}
			lines = append(append(lines, heading...), "  "+strings.TrimPrefix(n.field+": "+n.text, ": "))
			for _, subject := range r.subjects[n] {
				lines = append(lines, "      "+subject)
			}
			heading = nil
		}
	}
	return lines
}

// Handover returns the lines that give the order of the handover, and the way back.
func (r *Report) Handover(o *Output) []string {
	prepare := Step{Text: "Join each cluster, and create the Secrets on the hub. Keep a SpokeCluster that you have, and add the label to it."}
	for _, cluster := range o.clusters {
		how := "--spoke-context CONTEXT"
		if cluster.Spec.Local {
			how = "--local"
		}
		prepare.Commands = append(prepare.Commands, fmt.Sprintf("nave join %s %s --label %s=%[1]s", cluster.Name, how, clusterLabel))
	}
	check := Step{Text: "Run this import with --check, until it shows no change that you do not want."}
	apply := Step{"Apply the output to the hub, and wait for each Sync that is not suspended.", []string{"kubectl apply --server-side -f FILE", "nave wait"}}
	orphan := Step{
		"Delete the Syncs and keep their objects. For those of a SyncSet, first delete that with kubectl, which holds them.",
		[]string{"nave delete SYNC --orphan"},
	}
	return slices.Concat(
		numbered("The handover", slices.Concat([]Step{prepare, check}, r.Release, []Step{apply}, r.Forget)),
		numbered("The way back", append([]Step{orphan}, r.Back...)),
	)
}

func numbered(heading string, steps []Step) []string {
	lines := []string{"", heading + ":"}
	for i, step := range steps {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, step.Text))
		for _, command := range step.Commands {
			lines = append(lines, "       "+command)
		}
	}
	return lines
}
