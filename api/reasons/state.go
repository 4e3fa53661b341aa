package reasons

import "slices"

// State is an object's conditions in one word.
type State string

// States.
const (
	Stalled     State = "Stalled"
	Failed      State = "Failed"
	Unreachable State = "Unreachable"
	RolledBack  State = "RolledBack"
	Held        State = "Held"
	Drifted     State = "Drifted"
	Pending     State = "Pending"
	Progressing State = "Progressing"
	Leaving     State = "Leaving"
	Suspended   State = "Suspended"
	Waiting     State = "Waiting"
	Ready       State = "Ready"
)

var byUrgency = []State{
	Stalled, Failed, Unreachable, RolledBack, Held, Drifted, Pending, Progressing, Leaving, Suspended, Waiting, Ready,
}

// States returns all states, the most urgent first.
func States() []State { return slices.Clone(byUrgency) }

// Compare is negative if s is more urgent than other.
func (s State) Compare(other State) int {
	return slices.Index(byUrgency, s) - slices.Index(byUrgency, other)
}
