package fleet

import (
	"bytes"
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// leaseStaleAfter is four of the slowest renewals, and longer than a failover by default. It is not the
// Lease's own duration: that says how long a standby waits, and nothing is reconciled meanwhile.
const leaseStaleAfter = 20 * time.Second

// ControllerState says whether the statuses on the hub are being kept up to date.
type ControllerState string

// The states of the controller.
const (
	ControllerRunning    ControllerState = "Running"
	ControllerNotRunning ControllerState = "NotRunning"
	ControllerStuck      ControllerState = "Stuck"
	ControllerUnknown    ControllerState = "Unknown"
)

// Controller is the replica that plans, as its Lease shows it. That replica reports on the shards.
type Controller struct {
	State ControllerState `json:"state"`
	// Since is when it stopped reconciling, if it has and that is known.
	Since metav1.Time `json:"since,omitzero"`
	// Message is a clause on any state but Running.
	Message string `json:"message,omitempty"`
}

// Down reports whether the controller is known not to reconcile, so that any status may be stale.
func (c Controller) Down() bool { return c.State == ControllerNotRunning || c.State == ControllerStuck }

// Cause says why a wait for the controller goes on.
func (c Controller) Cause() string { return "nothing is reconciling: " + c.Message }

// ReadController finds out whether the controller runs.
func ReadController(ctx context.Context, h *hub.Client) (Controller, error) {
	reading, err := h.ControllerLease(ctx)
	if err != nil {
		return Controller{}, err
	}
	return newController(reading), nil
}

func newController(r hub.LeaseReading) Controller {
	name := r.Namespace + "/" + v1alpha1.ControllerLease
	switch {
	case r.Forbidden:
		return Controller{State: ControllerUnknown, Message: "you may not read the Lease " + name}
	case r.Lease == nil && !r.Installed:
		return Controller{State: ControllerUnknown, Message: "there is no Lease " + name}
	case r.Lease == nil:
		return Controller{State: ControllerNotRunning, Message: "no controller has taken the Lease " + name}
	}
	renewed := lastRenewal(r.Lease)
	if ptr.Deref(r.Lease.Spec.HolderIdentity, "") == "" {
		return downSince(ControllerNotRunning, "the controller stopped at %s", renewed)
	}
	if r.HubTime.Sub(renewed) > leaseStaleAfter {
		return downSince(ControllerNotRunning, "the controller has given no sign of life since %s", renewed)
	}
	if stuck, err := time.Parse(time.RFC3339, r.Lease.Annotations[v1alpha1.StuckAnnotation]); err == nil {
		return downSince(ControllerStuck, "the controller runs, but its work has been stuck since %s", stuck)
	}
	return Controller{State: ControllerRunning}
}

func downSince(state ControllerState, format string, since time.Time) Controller {
	since = since.UTC()
	message := fmt.Sprintf(format, since.Format(time.RFC3339))
	return Controller{State: state, Since: metav1.NewTime(since), Message: message}
}

// lastRenewal prefers the time that the API server gave the write to the one
// that the controller put in it, since their clocks may differ.
func lastRenewal(lease *coordinationv1.Lease) time.Time {
	for _, entry := range lease.ManagedFields {
		renews := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:renewTime"`))
		if renews && entry.Time != nil {
			return entry.Time.Time
		}
	}
	if lease.Spec.RenewTime != nil {
		return lease.Spec.RenewTime.Time
	}
	return lease.CreationTimestamp.Time
}
