package mistakes

// Kind is a kind of mistake.
type Kind string

// Kinds of mistake.
const (
	WrongPath       Kind = "wrong path"
	WrongNamespace  Kind = "wrong namespace"
	WrongSelector   Kind = "wrong selector"
	WrongBranch     Kind = "wrong branch"
	WrongKubeconfig Kind = "wrong kubeconfig"
	DroppedLines    Kind = "dropped lines"
	Revert          Kind = "revert"
	DeletedSync     Kind = "deleted Sync"
	SecondHub       Kind = "second hub"
)

// Kinds lists every Kind.
var Kinds = []Kind{
	WrongPath, WrongNamespace, WrongSelector, WrongBranch, WrongKubeconfig, DroppedLines, Revert, DeletedSync, SecondHub,
}

// Op is what a step does.
type Op int

// Each makes one part of the fleet as the step's State has it.
const (
	Push            Op = iota // Commit the folders.
	EditSync                  // Set the path, namespace and selector of App.
	EditSource                // Set the branch.
	StoreKubeconfig           // Write the Secret of Spoke.
	DeleteSync                // Delete the Sync of App, as kubectl does.
	RestoreSync               // Take the way back: orphan its objects, and apply it again.
	CopySync                  // Create the Sync of App on the second hub.
	DeleteCopy                // Delete it there, as kubectl does.
)

// Kill says when the controller is killed during a step. It starts again before the step ends.
type Kill string

// Moments for a kill.
const (
	Never   Kill = ""
	Before  Kill = "just before"
	Planned Kill = "once it has planned"
)

// Step is one thing that a user does.
type Step struct {
	Op         Op
	App, Spoke int
	// Mistake is set if the step is one.
	Mistake Kind
	// Hasty says that the next step mends the mistake while Nave is still delivering it. The two count as one.
	Hasty bool
	Kill  Kill
	// Ordinary says that the step is a sound commit to a fleet without mistakes, so nothing may be held.
	Ordinary bool
	// Text describes the step.
	Text string
	// State is how things stand after it.
	State State
}

// History is a run. It ends with every mistake mended.
type History struct {
	// First is the first commit, which lacks some items. Start is the second, which has all.
	First, Start State
	Steps        []Step
}

// Len returns the number of steps.
func (h History) Len() int { return len(h.Steps) }
