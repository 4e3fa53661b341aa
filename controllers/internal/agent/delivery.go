package agent

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/internal/passes"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A delivery is what a target keeps between passes. Only the worker that has the target's key uses it.
type delivery struct {
	store *recordStore
	// begun is nil until an order has been. Its supply is nil until a pass has needed it.
	begun  *record
	supply *supply
	// listensUntil holds repairs back after a start, since the hub may have suspended the target meanwhile.
	listensUntil time.Time
	// status goes on from the hub's in epoch. Sent is the last that was passed on since the hub has been in touch, or nil.
	status v1alpha1.SyncTargetStatus
	epoch  string
	sent   *v1alpha1.SyncTargetStatus
	// offset is that of the hub's clock from the one that status goes by.
	offset time.Duration
	// fetched is the Bundle of an order that could not be begun, so that a retry downloads nothing.
	fetched struct {
		name  string
		parts []v1alpha1.BundleSpec
	}
}

// follow takes over the hub's status, if that may not be this agent's. What was repaired while the hub was away stays on record.
func (d *delivery) follow(o *order) {
	if o.Epoch == d.epoch {
		return
	}
	repaired, inventory := d.status.Drift, d.status.Inventory
	same := d.begun != nil && d.begun.Order.Target.UID == o.Target.UID
	d.status, d.epoch, d.sent = *o.Target.Status.DeepCopy(), o.Epoch, nil
	if same && len(repaired) > 0 {
		d.status.Drift = repaired
	}
	if same {
		d.status.Inventory = inventory
	}
}

// target returns an order's, with the latest status.
func (d *delivery) target(o *order) *v1alpha1.SyncTarget {
	target := o.Target
	target.Status = d.status
	return &target
}

// hasBegun reports whether the objects of an order are those of the record.
func (d *delivery) hasBegun(o *order) bool {
	return d.begun != nil && d.begun.Order.ClusterID == o.ClusterID && d.begun.Order.Target.Spec.Content.ID() == o.Target.Spec.Content.ID()
}

// parts returns a Bundle that is at hand, or nil.
func (d *delivery) parts(bundle string) []v1alpha1.BundleSpec {
	switch {
	case d.begun != nil && d.begun.Order.Target.Spec.Content.Bundle == bundle && d.begun.Bundle != nil:
		return d.begun.Bundle
	case d.fetched.name == bundle:
		return d.fetched.parts
	}
	return nil
}

// supplyFor prepares a record's content, unless that has been done.
func (d *delivery) supplyFor(ctx context.Context, r *record) (*supply, deliver.Obstacle) {
	last := cmp.Or(d.supply, &supply{})
	if r.Order.Target.Spec.Remove == "" && last.id == contentID(r.Order) {
		return &supply{r.Order, last.content, last.id}, deliver.Obstacle{}
	}
	return newSupply(ctx, r.Order, r.Bundle, last.content)
}

// begin stores an order before anything is written for it. After a restart the agent would otherwise go back to the one before.
func (d *delivery) begin(ctx context.Context, o *order, parts []v1alpha1.BundleSpec) deliver.Obstacle {
	next := newRecord(o, parts)
	// A rollback passes a pause once, and does not end it.
	if why := o.Target.Spec.Suspended; why != "" {
		next.Suspension = cmp.Or(d.suspension(), &agentproto.Suspension{Message: why})
	}
	supply, obstacle := d.supplyFor(ctx, next)
	if supply == nil {
		if obstacle.Err != nil {
			d.fetched.name = "" // It may have been damaged on its way.
		}
		return obstacle
	}
	if err := d.store.save(ctx, next); err != nil {
		return unsaved(err)
	}
	d.begun, d.supply, d.fetched.name, d.fetched.parts = next, supply, "", nil
	return deliver.Obstacle{}
}

// heed takes from an order that cannot be begun what must hold at once: how drift is treated, and as whom.
func (d *delivery) heed(o *order) {
	if d.begun != nil {
		kept := *d.begun.Order
		kept.User, kept.Target.Spec.Content.Drift = o.User, o.Target.Spec.Content.Drift
		d.begun.Order = &kept
	}
}

// rebase keeps the times in the status true when this machine's clock has been set, which would else end a soak.
func (d *delivery) rebase(offset time.Duration) {
	if offset != d.offset {
		d.status, d.offset = shifted(d.status, d.offset-offset), offset
	}
}

// suspension returns the one that is stored, or nil.
func (d *delivery) suspension() *agentproto.Suspension { return cmp.Or(d.begun, &record{}).Suspension }

// note stores a suspension, or its end, so that it holds after a restart.
func (d *delivery) note(ctx context.Context, s *agentproto.Suspension) error {
	if d.begun == nil {
		return nil
	}
	d.begun.Suspension = s
	return d.store.save(ctx, d.begun)
}

func unsaved(err error) deliver.Obstacle {
	if clusters.Unanswered(err) {
		return deliver.Obstacle{Verdict: status.Unknown(v1alpha1.ReasonUnreachable, "a request to store the order got no answer"), Err: err}
	}
	return passes.Unreadable(v1alpha1.ReasonInventoryFailed, err)
}

// news returns a status unless it has been passed on.
func (d *delivery) news(s *v1alpha1.SyncTargetStatus) *v1alpha1.SyncTargetStatus {
	if s == nil || d.sent != nil && reflect.DeepEqual(d.sent, s) {
		return nil
	}
	d.sent = s
	return s
}
