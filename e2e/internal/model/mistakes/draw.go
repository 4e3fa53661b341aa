package mistakes

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/nave-gitops/nave/e2e/internal/model"
)

// author writes a History.
type author struct {
	History
	State
	t *rapid.T
	// past holds what each app's folder has been, the first commit's first.
	past [Apps][]Folder
	// restored says that a Sync was applied anew, and may not have reached every spoke since.
	restored [Apps]bool
}

// actions has each action as often as it should be tried. One that is
// impossible as things stand adds no step.
var actions = slices.Concat(
	times(3, (*author).rename),
	times(1, (*author).renameWorkloads),
	times(2, (*author).rehash),
	times(2, (*author).removeOne),
	times(3, (*author).addOne),
	times(7, (*author).dropLines),
	times(3, (*author).revert),
	times(3, (*author).wrongPath),
	times(2, (*author).wrongNamespace),
	times(2, (*author).wrongSelector),
	times(2, (*author).wrongBranch),
	times(2, (*author).wrongKubeconfig),
	times(2, (*author).deleteSync),
	times(2, (*author).secondHub),
	times(32, (*author).mendOne),
)

func times(n int, action func(*author, int)) []func(*author, int) {
	return slices.Repeat([]func(*author, int){action}, n)
}

// Draw returns a random History. Its length averages a little more than -rapid.steps.
func Draw(t *rapid.T) History {
	a := &author{t: t}
	for app := range Apps {
		var first, whole Folder
		for i, item := range Items {
			first[i].Listed = item == Namespace || item == Web || item != Adopted && a.below(4) > 0
			whole[i].Listed = true
		}
		a.First.Apps[app] = App{Git: first, Meant: first}
		a.Apps[app], a.past[app] = App{Git: whole, Meant: whole}, []Folder{first, whole}
	}
	a.Start = a.State

	t.Repeat(map[string]func(*rapid.T){"act": func(*rapid.T) {
		for before := len(a.Steps); len(a.Steps) == before; {
			wasMended := a.Mended()
			actions[a.below(len(actions))](a, a.below(Apps))
			if wasMended && !a.Mended() {
				a.perhapsNoticeAtOnce()
			}
		}
	}})
	for !a.Mended() {
		a.mendOne(a.below(Apps))
	}
	return a.History
}

// perhapsNoticeAtOnce sometimes mends the only mistake before Nave is done with it.
func (a *author) perhapsNoticeAtOnce() {
	last := &a.Steps[len(a.Steps)-1]
	// A revert may rename workloads, and their successors would be gone before anybody had seen them.
	if last.Mistake != Revert && a.below(5) == 0 {
		last.Hasty, last.Text = true, last.Text+", and notice it at once"
		a.mendOne(last.App)
	}
}

// step adds a step that leads to the present State.
func (a *author) step(s Step, format string, args ...any) {
	s.Text, s.State = fmt.Sprintf(format, args...), a.State
	if s.Mistake != "" {
		s.Text = fmt.Sprintf("%s: %s", s.Mistake, s.Text)
	}
	if a.below(25) == 24 {
		// The way back waits for the controller to let the Sync go.
		if s.Kill = Planned; s.Op != RestoreSync && a.below(3) == 0 {
			s.Kill = Before
		}
		s.Text += fmt.Sprintf(" (kill the controller %s)", s.Kill)
	}
	if s.Op == Push {
		a.past[s.App] = append(a.past[s.App], a.Apps[s.App].Git)
	}
	if a.Mended() {
		a.restored = [Apps]bool{}
	}
	a.Steps = append(a.Steps, s)
}

func (a *author) below(n int) int { return model.Evenly(a.t, n) }

func oneOf[T any](a *author, all ...T) T { return all[a.below(len(all))] }
