package hook

// A Kind is a kind of operation on a Helm release.
type Kind string

// Kinds.
const (
	Install  Kind = "install"
	Upgrade  Kind = "upgrade"
	Rollback Kind = "rollback"
	Delete   Kind = "delete"
	// Adopt takes over a release as it is, and has no hooks.
	Adopt Kind = "adopt"
)

// Pre returns the event before an operation.
func (k Kind) Pre() Event { return Event("pre-" + k) }

// Post returns the event after it.
func (k Kind) Post() Event { return Event("post-" + k) }

// An Operation is one change to a release on one cluster. Its hooks run once.
type Operation struct {
	// ID tells it from every other.
	ID       string `json:"id"`
	Kind     Kind   `json:"kind"`
	Revision int    `json:"revision"`
}
