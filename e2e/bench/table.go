package main

import (
	"fmt"
	"strings"
	"time"
)

// A table has a row for each measure: its name, some figures, and a target.
type table struct {
	title  string
	rows   [][]string
	missed int
}

func newTable(title string, columns ...string) *table {
	return &table{title: title, rows: [][]string{append(append([]string{"Measure"}, columns...), "Target")}}
}

// show adds a measure that has no target.
func (t *table) show(measure string, figures ...string) {
	t.rows = append(t.rows, append(append([]string{measure}, figures...), ""))
}

// want gives the last measure a target.
func (t *table) want(met bool, format string, args ...any) {
	verdict := ": met"
	if !met {
		verdict = ": **missed**"
		t.missed++
	}
	row := t.rows[len(t.rows)-1]
	row[len(row)-1] = fmt.Sprintf(format, args...) + verdict
}

// skip says why the last measure is not held to its target.
func (t *table) skip(format string, args ...any) {
	row := t.rows[len(t.rows)-1]
	row[len(row)-1] = fmt.Sprintf(format, args...)
}

// wantRatio has the last measure stay within most times a base.
func (t *table) wantRatio(ratio, most float64, base string) {
	t.want(ratio <= most, "%.2f times %s, at most %g", ratio, base, most)
}

func (t *table) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s\n\n", t.title)
	for i, row := range t.rows {
		if fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | ")); i == 0 {
			fmt.Fprintf(&text, "|%s\n", strings.Repeat("---|", len(row)))
		}
	}
	return text.String()
}

func span(d time.Duration) string {
	switch {
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func mebibytes(n int64) string { return fmt.Sprintf("%d MiB", n>>20) }

func ratio[N ~int | ~int64](a, b N) float64 { return float64(a) / float64(b) }
