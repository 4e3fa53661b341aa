package importer

import (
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

// A Report is what the user must know of an import.
type Report struct {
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
