package apply

import (
	"context"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/apply/internal/inventory"
)

// A steadyState is a pass that found nothing to do, with all that it depended on.
// While none of that changes, the next pass would find the same, so a drift check needs only its lists.
type steadyState struct {
	set              *Set
	header           inventory.Header
	inventoryVersion string
	healthDeadline   time.Time
	watched          map[schema.GroupVersionResource]subscription
	report           Report
}

// steadyStateOf returns nil unless a report has nothing to tell but which objects there are, and which are not healthy yet.
// It must not have the time of the next drift check yet.
func steadyStateOf(report Report, all items, tx *transaction, w watches) *steadyState {
	listing := Report{
		Objects: report.Objects, Delivered: report.Objects, Inventory: report.Inventory,
		Protected: report.Protected, Progressing: report.Progressing, Next: report.Next,
	}
	if len(all.stale) > 0 || tx.order.Spec.Empties() || !reflect.DeepEqual(report, listing) {
		return nil
	}
	s := &steadyState{
		set: tx.order.Set, header: tx.header, inventoryVersion: tx.store.Version(), healthDeadline: tx.order.HealthDeadline,
		watched: map[schema.GroupVersionResource]subscription{}, report: copyListing(report),
	}
	for resource, opened := range w.byResource {
		s.watched[resource] = *opened
	}
	return s
}

// holds verifies the watches, and reports whether nothing has changed. S may be nil.
func (s *steadyState) holds(ctx context.Context, tx *transaction, w watches) bool {
	if s == nil || s.set != tx.order.Set || s.header != tx.header || s.inventoryVersion != tx.store.Version() || s.lapsed(w.policy) {
		return false
	}
	var resources []schema.GroupVersionResource
	for resource, was := range s.watched {
		if was.err != nil || was.watch.Changes() != was.changes {
			return false
		}
		resources = append(resources, resource)
	}
	w.openAll(ctx, resources)
	for resource, was := range s.watched {
		if now := w.byResource[resource]; now.err != nil || now.watch != was.watch || now.changes != was.changes {
			return false
		}
	}
	return true
}

// lapsed reports whether time alone may have changed the outcome.
func (s *steadyState) lapsed(p policy) bool {
	return !s.report.Next.IsZero() && !p.started.Before(s.report.Next) ||
		len(s.report.Progressing) > 0 && !s.healthDeadline.Equal(p.order.HealthDeadline)
}

// copyListing lets a caller change the report that it gets.
func copyListing(r Report) Report {
	r.Inventory, r.Protected, r.Progressing = slices.Clone(r.Inventory), slices.Clone(r.Protected), slices.Clone(r.Progressing)
	for i := range r.Inventory {
		r.Inventory[i].Names = slices.Clone(r.Inventory[i].Names)
	}
	return r
}
