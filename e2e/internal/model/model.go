// Package model draws random histories of a fleet, and says what its spokes must
// hold after each. It imports nothing of Nave's and observes no cluster, so a
// seed always gives the same history and the same expectations.
package model

// The size of a fleet. It is small so that steps often concern the same thing.
const (
	Syncs   = 3
	Spokes  = 2
	Objects = 12
)

// State is what people have asked for. Syncs, spokes and objects are numbers.
type State struct {
	// Version is each object's content, and In says which Syncs' folders hold it.
	Version [Objects]int
	In      [Objects][Syncs]bool
	// Broken says that a Sync's folder has a syntax error besides its objects.
	Broken  [Syncs]bool
	Selects [Syncs][Spokes]bool
	// Foreign objects are somebody else's for good, under a name that Git may once have had.
	Foreign [Objects]bool
	// Kept objects have been wanted, and not deleted by hand, ever since the last Check.
	Kept [Spokes][Objects]bool
}

// Owner returns a Sync that wants an object on a spoke. At a Check there is at most one.
func (s State) Owner(spoke, object int) (sync int, wanted bool) {
	for sync := range Syncs {
		if s.In[object][sync] && s.Selects[sync][spoke] {
			return sync, true
		}
	}
	return 0, false
}

// Folder returns the objects in a Sync's folder.
func (s State) Folder(sync int) []int {
	return where(Objects, func(object int) bool { return s.In[object][sync] })
}

// homes returns the Syncs whose folders hold an object.
func (s State) homes(object int) []int {
	return where(Syncs, func(sync int) bool { return s.In[object][sync] })
}

// where returns the numbers below n that match.
func where(n int, match func(int) bool) (found []int) {
	for i := range n {
		if match(i) {
			found = append(found, i)
		}
	}
	return found
}

// Op is a kind of step.
type Op int

// The kinds of step. Only the last five wait for Nave.
const (
	Push         Op = iota // Commit the folders of State.
	Relabel                // Label Spoke as State selects it.
	Edit                   // Change a field that Git sets in Object, on Spoke.
	Extend                 // Add a field to it with kubectl.
	Unlabel                // Take Nave's label off it.
	Delete                 // Delete it.
	Imitate                // Create Object on every spoke, with the label and the mark of Sync.
	DeleteTarget           // Delete the SyncTarget of Sync on Spoke.
	Suspend                // Suspend Sync on Spoke. Either may be All.
	Resume
	Freeze // Of Spoke, as are the next three.
	Thaw
	Stop
	Restart
	Kill // Of the controller, as is the next.
	Start
	AwaitFetch  // Wait until the last commit is fetched.
	AwaitPlan   // Wait until Sync has planned it.
	AwaitPasses // Wait until every Sync has planned it, and has tried to deliver it to Spoke.
	Check       // No fault is left: the spokes must come to equal State.
	DeleteSyncs // Delete the Syncs, and wait until they have gone.
)

// All stands for every Sync or every spoke.
const All = -1

// Step is one thing that happens to a fleet.
type Step struct {
	Op                  Op
	Sync, Spoke, Object int
	// Text describes the step.
	Text string
	// State is how things stand after it.
	State State
}

// History is a run, from an empty fleet to an empty fleet.
type History struct {
	Steps []Step
	// Drawn counts the random choices of what to do next. Each is a step or a few;
	// those that set up, mend and tear down are not counted.
	Drawn int
}

// Len returns the number of steps that were drawn.
func (h History) Len() int { return h.Drawn }
