// Package truth draws histories for a hub that manages itself, and rolls one Sync out to a canary and
// then to production. Each commit may change that Sync's spec, its manifest or both.
package truth

import "pgregory.net/rapid"

// Spokes counts the clusters. The first is the canary.
const Spokes = 2

// An Op is what a step does.
type Op string

// Ops.
const (
	Push Op = "push"
	// PauseSpoke and PauseParent last until the next Rest. The parent delivers the Sync to the hub.
	PauseSpoke  Op = "pause a spoke"
	PauseParent Op = "pause the parent"
	// Restart kills the controller, and starts it again.
	Restart Op = "restart"
	// Rest ends the pauses, and waits for the outcome.
	Rest Op = "rest"
)

// A Step is one thing that happens.
type Step struct {
	Op    Op
	Spoke int
	// NewSpec and NewManifest say which half a push changes.
	NewSpec, NewManifest bool
	// Invalid adds a manifest that every cluster refuses, and Typo keeps the parent from being rendered.
	Invalid, Typo bool
	// Unhealthy has an object that is applied, and never becomes healthy.
	Unhealthy bool
}

// A History ends in a Rest.
type History []Step

// Len counts the steps.
func (h History) Len() int { return len(h) }

// Draw draws a History.
func Draw(t *rapid.T) History {
	ops := rapid.SampledFrom([]Op{Push, Push, Push, Rest, Push, Push, PauseSpoke, PauseParent, Rest, Push, Push, Restart})
	seldom := rapid.SampledFrom([]bool{false, false, true, false, false})
	step := rapid.Custom(func(t *rapid.T) Step {
		s := Step{Op: ops.Draw(t, "op"), Spoke: rapid.IntRange(0, Spokes-1).Draw(t, "spoke")}
		if s.Op == Push {
			s.NewSpec, s.NewManifest = !seldom.Draw(t, "same spec"), !seldom.Draw(t, "same manifest")
			s.Invalid, s.Typo = seldom.Draw(t, "invalid"), seldom.Draw(t, "typo")
			s.Unhealthy = !s.Invalid && seldom.Draw(t, "unhealthy")
		}
		return s
	})
	return append(rapid.SliceOfN(step, 10, 60).Draw(t, "steps"), Step{Op: Rest})
}
