package inventory

import (
	"time"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Release says how far the last operation on a Helm release has come.
type Release struct {
	Operation hook.Operation `json:"operation"`
	// Installed says that an install has been completed, or that the release was adopted.
	Installed bool `json:"installed,omitempty"`
	// Done says that the operation has been completed, and Finished counts its hooks that have succeeded.
	Done     bool `json:"done,omitempty"`
	Finished int  `json:"finished,omitempty"`
	// Applied is when the objects that the next hook follows were first found applied.
	Applied time.Time `json:"applied,omitzero"`
	// Failure says why the hook Failed has failed, and Retries how often an event has begun again.
	Failed  v1alpha1.ObjectRef `json:"failed,omitzero"`
	Failure string             `json:"failure,omitempty"`
	Retries int                `json:"retries,omitempty"`
	// Started are the hooks of one event whose delete policies have yet to be carried out.
	Started []Hook `json:"started,omitempty"`
}

// Hook is a hook that has been applied. It is no entry: Helm never prunes a hook.
type Hook struct {
	v1alpha1.ObjectRef
	Entry
	// Run is the same for the hooks of one attempt at one event of one operation.
	Run string `json:"run"`
	// Runs says that it is a Job or a Pod.
	Runs            bool `json:"runs,omitempty"`
	DeleteOnSuccess bool `json:"deleteOnSuccess,omitempty"`
	DeleteOnFailure bool `json:"deleteOnFailure,omitempty"`
	// Before says that it comes before the objects of its operation.
	Before bool `json:"before,omitempty"`
	// Installs says that its success completes an install.
	Installs bool `json:"installs,omitempty"`
}
