package model

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"
)

// author writes a History, and knows which faults stand at its end.
type author struct {
	History
	State
	t *rapid.T
	// last is the object that was drawn last.
	last int

	killed          bool
	frozen, stopped [Spokes]bool
	suspensions     []Step
	// untargeted says that a SyncTarget was deleted since the last Check.
	untargeted [Syncs][Spokes]bool
}

// actions has each action as often as it should be tried. One that is
// impossible as things stand adds no step.
var actions = slices.Concat(
	times(9, (*author).move),
	times(6, (*author).add),
	times(5, (*author).change),
	times(5, (*author).remove),
	times(6, (*author).relabel),
	times(8, (*author).tamper),
	times(3, (*author).duplicate),
	times(2, (*author).swap),
	times(3, (*author).breakFolder),
	times(3, (*author).deleteTarget),
	times(3, (*author).suspend),
	times(4, (*author).kill),
	times(2, (*author).freeze),
	times(1, (*author).stop),
	times(1, (*author).imitate),
	times(10, (*author).mendOne),
	times(4, (*author).check),
)

func times(n int, action func(*author)) []func(*author) {
	return slices.Repeat([]func(*author){action}, n)
}

// Draw returns a random History. Its length averages -rapid.steps.
func Draw(t *rapid.T) History {
	a := &author{t: t}
	for object := range Objects * 2 / 3 {
		a.In[object][object%Syncs] = true
	}
	a.step(Step{Op: Push}, "push the first objects")
	for spoke := range Spokes {
		for sync := range Syncs {
			a.Selects[sync][spoke] = true
		}
		a.step(Step{Op: Relabel, Spoke: spoke}, "every Sync selects spoke-%d", spoke+1)
	}
	a.check()

	t.Repeat(map[string]func(*rapid.T){"act": func(*rapid.T) {
		for before := len(a.Steps); len(a.Steps) == before; {
			actions[Evenly(t, len(actions))](a)
		}
		a.Drawn++
	}})

	a.check()
	a.Selects = [Syncs][Spokes]bool{}
	a.step(Step{Op: DeleteSyncs}, "delete the Syncs")
	a.check()
	return a.History
}

// step adds a step that leads to the present State.
func (a *author) step(s Step, format string, args ...any) {
	for spoke := range Spokes {
		for object := range Objects {
			_, wanted := a.Owner(spoke, object)
			a.Kept[spoke][object] = a.Kept[spoke][object] && wanted
		}
	}
	s.Text, s.State = fmt.Sprintf(format, args...), a.State
	a.Steps = append(a.Steps, s)
}

func (a *author) below(n int) int { return rapid.IntRange(0, n-1).Draw(a.t, "choice") }

// Evenly draws a number below n without rapid's liking for small ones, which would starve most actions.
func Evenly(t *rapid.T, n int) (drawn int) {
	for range 10 {
		if drawn *= 2; rapid.Bool().Draw(t, "bit") {
			drawn++
		}
	}
	return drawn % n
}

// pick draws one of the numbers below n that match, if any does.
func (a *author) pick(n int, match func(int) bool) (_ int, ok bool) {
	found := where(n, match)
	if len(found) == 0 {
		return 0, false
	}
	return found[a.below(len(found))], true
}

// mends returns a function for each standing fault, which ends it.
func (a *author) mends() (all []func()) {
	if a.killed {
		all = append(all, a.start)
	}
	for spoke := range Spokes {
		if a.frozen[spoke] {
			all = append(all, func() { a.thaw(spoke) })
		}
		if a.stopped[spoke] {
			all = append(all, func() { a.restart(spoke) })
		}
	}
	for _, s := range a.suspensions {
		all = append(all, func() { a.resume(s) })
	}
	for _, sync := range where(Syncs, func(sync int) bool { return a.Broken[sync] }) {
		all = append(all, func() { a.mendFolder(sync) })
	}
	for _, object := range where(Objects, func(object int) bool { return len(a.homes(object)) > 1 }) {
		all = append(all, func() { a.deduplicate(object) })
	}
	return all
}

func (a *author) mendOne() {
	if all := a.mends(); len(all) > 0 {
		all[a.below(len(all))]()
	}
}

func (a *author) check() {
	for len(a.mends()) > 0 {
		a.mendOne()
	}
	a.step(Step{Op: Check}, "check")
	a.untargeted = [Syncs][Spokes]bool{}
	for spoke := range Spokes {
		for object := range Objects {
			_, a.Kept[spoke][object] = a.Owner(spoke, object)
		}
	}
}
