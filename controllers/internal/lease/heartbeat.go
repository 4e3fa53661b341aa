package lease

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Unelected is the holder identity of every replica that runs without an election.
const Unelected = "unelected"

const (
	heartbeatInterval = 5 * time.Second
	// abandonedAfter is how long an elected holder must have been silent to lose its Lease to a heartbeat.
	abandonedAfter = 15 * time.Second
	releaseTimeout = 2 * time.Second
)

// Heartbeat renews the Lease for a replica that runs without an election, so that `nave status`
// can see it run. The Lease entitles it to nothing, so a failure to renew stops nothing.
type Heartbeat struct {
	client *Client
	// written is the Lease as we last stored it, or nil. It saves a read before each renewal.
	written *coordinationv1.Lease
	// otherVersion is the Lease as an elected holder last left it, which we first saw at otherSeen.
	otherVersion string
	otherSeen    time.Time
}

// NewHeartbeat returns a Heartbeat on the client's Lease.
func NewHeartbeat(client *Client) *Heartbeat { return &Heartbeat{client: client} }

// Start implements manager.Runnable. It releases the Lease when ctx ends.
func (h *Heartbeat) Start(ctx context.Context) error {
	for failing := false; ; {
		pause := min(heartbeatInterval, h.client.duration/3)
		err := h.write(ctx, Unelected)
		if err != nil {
			pause = time.Second // A hub that returns may have been restored, and this is how we learn of it.
		}
		if err != nil && !failing && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot renew the Lease, so nave status will say that nothing is reconciling")
		}
		failing = err != nil

		select {
		case <-time.After(pause):
		case <-ctx.Done():
			h.release(context.WithoutCancel(ctx))
			return nil
		}
	}
}

func (h *Heartbeat) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	_ = h.write(ctx, "") // A Lease that is not released runs out.
}

func (h *Heartbeat) write(ctx context.Context, holder string) error {
	spec := coordinationv1.LeaseSpec{
		HolderIdentity:       &holder,
		RenewTime:            new(metav1.NowMicro()),
		LeaseDurationSeconds: new(int32(h.client.duration.Seconds())),
	}
	if h.written != nil {
		if err := h.update(ctx, h.written, spec); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
	}
	lease, err := h.client.Get(ctx, h.client.lease.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && holder != "" {
		_, err = h.client.Create(ctx, &coordinationv1.Lease{ObjectMeta: h.client.lease, Spec: spec}, metav1.CreateOptions{})
		return err
	}
	if err != nil || h.heldByLeader(lease) {
		return err
	}
	return h.update(ctx, lease, spec)
}

func (h *Heartbeat) update(ctx context.Context, lease *coordinationv1.Lease, spec coordinationv1.LeaseSpec) (err error) {
	spec.LeaseTransitions = lease.Spec.LeaseTransitions
	lease.Spec = spec
	if h.written, err = h.client.Update(ctx, lease, metav1.UpdateOptions{}); err != nil {
		h.written = nil
	}
	return err
}

// heldByLeader reports whether an elected replica renews the Lease. It would exit if it lost it.
func (h *Heartbeat) heldByLeader(lease *coordinationv1.Lease) bool {
	if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder == "" || holder == Unelected {
		return false
	}
	if lease.ResourceVersion != h.otherVersion {
		h.otherVersion, h.otherSeen = lease.ResourceVersion, time.Now()
	}
	return time.Since(h.otherSeen) < abandonedAfter
}
