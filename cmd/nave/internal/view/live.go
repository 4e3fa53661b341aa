package view

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

var (
	sgr = regexp.MustCompile("\x1b\\[[0-9]+m")
	// gap parts a table's cells. Its width changes with the other rows.
	gap = regexp.MustCompile(`  +`)
)

// Live shows a status that changes. It redraws a terminal, and elsewhere prints
// only what has changed.
type Live struct {
	p     *Printer
	scope fleet.Scope
	// size is nil unless the stream can be redrawn.
	size  func() (columns, rows int)
	last  *fleet.Report
	drawn string
}

// Live returns a Live for a scope.
func (p *Printer) Live(scope fleet.Scope) *Live {
	l := &Live{p: p, scope: scope}
	if IsTerminal(p.w) && os.Getenv("TERM") != "dumb" {
		l.size = func() (int, int) {
			columns, rows, _ := term.GetSize(int(p.w.(*os.File).Fd())) // An error leaves 0, for no limit.
			return columns, rows
		}
	}
	return l
}

// Show brings the output up to date.
func (l *Live) Show(r fleet.Report) {
	switch now := l.p.now(); {
	case l.size != nil:
		l.redraw(r, now)
	case l.last == nil:
		l.p.Status(l.scope, r)
	default:
		// At one time, so that an age which has only grown is no change.
		lines := changes(l.render(*l.last, now), l.render(r, now))
		if l.last.Controller.Down() && r.Controller.State == fleet.ControllerRunning {
			lines = slices.Insert(lines, 0, "The controller is reconciling again.")
		}
		if len(lines) > 0 {
			fmt.Fprintf(l.p.w, "\n--- %s\n%s\n", now.UTC().Format(time.RFC3339), strings.Join(lines, "\n"))
		}
	}
	l.last = &r
}

// Stale has the next Show redraw, since something else has written to the terminal.
func (l *Live) Stale() { l.drawn = "" }

func (l *Live) render(r fleet.Report, now time.Time) string {
	var b strings.Builder
	(&Printer{w: &b, colour: l.p.colour, now: func() time.Time { return now }}).Status(l.scope, r)
	return b.String()
}

func (l *Live) redraw(r fleet.Report, now time.Time) {
	columns, rows := l.size()
	frame, whole := fit(l.render(r, now), columns, rows)
	if !whole && l.scope.Sync != "" {
		// The conditions give way first: the rest of the view says what they do.
		r.Syncs = slices.Clone(r.Syncs)
		r.Syncs[0].Conditions = nil
		frame, _ = fit(l.render(r, now), columns, rows)
	}
	if frame != l.drawn {
		l.drawn = frame
		fmt.Fprint(l.p.w, "\x1b[H\x1b[J"+frame)
	}
}

// fit cuts a text so that it does not scroll a terminal.
func fit(text string, columns, rows int) (_ string, whole bool) {
	if columns <= 0 || rows <= 0 {
		return text, true
	}
	lines := slices.Collect(strings.Lines(text))
	room := rows - 2 // One is for the cursor, and one to say what is cut.
	for i, line := range lines {
		length := len([]rune(sgr.ReplaceAllString(line, ""))) - 1
		if room -= max(1, (length+columns-1)/columns); room < 0 {
			return strings.Join(lines[:i], "") + fmt.Sprintf("(and %s)\n", count(len(lines)-i, "more line")), false
		}
	}
	return text, true
}

// entry is a line of a view with its notes, and the header that it stands under.
type entry struct{ header, text string }

func (e entry) squeezed() entry {
	return entry{gap.ReplaceAllString(e.header, "  "), gap.ReplaceAllString(e.text, "  ")}
}

// subject is the entry with only its first cell.
func (e entry) subject() entry {
	e = e.squeezed()
	e.text, _, _ = strings.Cut(e.text, "\n")
	e.text, _, _ = strings.Cut(e.text, "  ")
	return e
}

func entries(view string) (all []entry) {
	for section := range strings.SplitSeq(strings.TrimSuffix(view, "\n"), "\n\n") {
		header, lines := "", strings.Split(section, "\n")
		if lines[0] == strings.ToUpper(lines[0]) {
			header, lines = lines[0], lines[1:]
		}
		for i, line := range lines {
			if i > 0 && strings.HasPrefix(line, " ") {
				all[len(all)-1].text += "\n" + line
			} else {
				all = append(all, entry{header, line})
			}
		}
	}
	return all
}

// changes returns the entries that are new or differ, and names those that are gone.
func changes(before, after string) (lines []string) {
	unchanged, remaining := map[entry]bool{}, map[entry]bool{}
	for _, e := range entries(before) {
		unchanged[e.squeezed()] = true
	}
	var news []entry
	for _, e := range entries(after) {
		if remaining[e.subject()] = true; !unchanged[e.squeezed()] {
			news = append(news, e)
		}
	}
	for _, e := range entries(before) {
		if e.header != "" && e.header != nextHeader && !remaining[e.subject()] {
			news = append(news, entry{e.header, "no longer listed: " + e.subject().text})
		}
	}
	for _, group := range groupBy(news, func(e entry) string { return e.squeezed().header }) {
		if group[0].header != "" {
			lines = append(lines, group[0].header)
		}
		lines = append(lines, collect(group, func(e entry) string { return e.text })...)
	}
	return lines
}
