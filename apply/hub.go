package apply

import (
	"time"

	"github.com/nave-gitops/nave/apply/internal/inventory"
)

// Hub tells a hub from others of the same name.
type Hub struct {
	// ID is its random identity.
	ID string
	// Takeovers are the identities whose place it may take, and when that was approved.
	Takeovers map[string]time.Time
	// Any is for one who only reads, whichever hub has written.
	Any bool
}

// OtherHubError means that another hub of the same name has the owner's inventory.
type OtherHubError struct {
	// ID is that hub's identity.
	ID string
}

func (e OtherHubError) Error() string {
	return "another hub, with the identity " + e.ID + ", delivers a Sync of this name to the cluster"
}

// claim returns the header of an inventory as this hub would write it. If two hubs
// have each accepted the other, the later approval wins, so they never take turns.
func (h Hub) claim(header inventory.Header) (inventory.Header, error) {
	if header.Hub != "" && header.Hub != h.ID && !h.Any {
		approved := h.Takeovers[header.Hub]
		if !approved.After(header.TakenOver) {
			return header, OtherHubError{header.Hub}
		}
		header.TakenOver = approved.UTC()
	}
	header.Hub = h.ID
	return header, nil
}
