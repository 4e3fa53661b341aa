package apply

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// An inventoryCache holds an owner's inventory between passes.
type inventoryCache struct {
	cluster Cluster
	store   *inventory.Store
	// stored is the inventory as it was last read or written.
	stored inventory.Inventory
	// checked is when the cluster was last known to have it so. It is read again if that is zero.
	checked time.Time
}

// refresh reads the inventory if that is due. If it has been deleted, the one in memory stands, and is written again.
func (c *inventoryCache) refresh(ctx context.Context, p policy) error {
	if time.Since(c.checked) < p.order.maxAge() {
		return nil
	}
	// One list tells all Syncs of a cluster that nothing has happened. If it fails, reading says why.
	if !c.checked.IsZero() && !p.order.Now {
		versions, listed, err := c.cluster.SecretVersions(ctx, inventory.Namespace, inventory.Kind.Selector(), p.order.maxAge())
		if err == nil && c.store.IsCurrent(versions) {
			c.checked = listed
			return nil
		}
	}
	began := time.Now()
	stored, err := c.store.Load(ctx)
	switch {
	case err != nil:
		return err
	case c.deleted() && c.stored.Hub == p.order.Hub.ID:
	case stored.Cluster != p.clusterID:
		c.stored = inventory.Inventory{} // Copied from another cluster, it says nothing about this one.
	default:
		c.stored = stored
	}
	c.checked = began
	return nil
}

// deleted reports whether only this process still has the inventory.
func (c *inventoryCache) deleted() bool {
	return !c.store.Exists() && len(c.stored.Entries)+len(c.stored.Releases) > 0
}

// A transaction is what one pass does to the inventory.
type transaction struct {
	*inventoryCache
	order *Order
	// header is the one to be written.
	header inventory.Header
	// fenced says that the inventory was found unchanged during this pass.
	fenced bool
}

// begin fails with an OtherHubError if the inventory is not this hub's to write.
func (c *inventoryCache) begin(ctx context.Context, p policy) (*transaction, error) {
	if err := c.refresh(ctx, p); err != nil {
		return nil, err
	}
	header, err := p.order.Hub.claim(c.stored.Header)
	header.Owner, header.Cluster, header.Tenant = string(p.mark), p.clusterID, p.tenant
	header.Content = p.order.Set.digest
	if p.order.Confirmed {
		header.Target, header.Generation = p.order.UID, p.order.Generation
	}
	return &transaction{inventoryCache: c, order: p.order, header: header}, err
}

// needsConfirmation reports whether an order may come from a backup. One that does not follow the last
// may only keep the cluster as it is: it may lack the holds and handovers that protect the stale objects.
func needsConfirmation(order *Order, last inventory.Header, stale int) bool {
	sameTarget := last.Target == order.UID
	switch {
	case order.Confirmed, last.Target == "", sameTarget && last.Generation < order.Spec.ObjectsGeneration:
		return false
	case last.Content != order.Set.digest:
		return true
	}
	return stale > 0 && (!sameTarget || last.Generation > order.Generation)
}

// writeAhead enters an object before its apply, so that a crash leaves no orphan.
func (t *transaction) writeAhead(it *item, now time.Time) {
	if !it.listed {
		it.listed, it.entry.Added = true, true
		// What fills a new cluster may be far older than the release that it comes with.
		if t.header.Whole > 0 {
			it.entry.Release = v1alpha1.ReleaseNumber(t.order.Spec.Release)
		}
		if it.live.owner == "" {
			it.entry.AdoptedAt = now.UTC().Truncate(time.Second)
		}
	}
	it.entry.Digest, it.entry.Updated = "", true
	it.entry.Version = it.manifest.GVK.Version
	if it.manifest.Prune == manifest.PruneKeep {
		it.entry.Prune = manifest.PruneKeep
	}
}

// advance makes the wanted content the measure of later prunes, once its own has been decided.
func (t *transaction) advance(all items) {
	// One that cannot be reached may stay so for weeks, and the measure must not age with it.
	undecided := func(it *item) bool {
		return it.listed && !it.removal.decided && !it.entry.Cleared && it.state != failed
	}
	if t.order.Spec.Remove != "" || slices.ContainsFunc(all.stale, undecided) {
		return
	}
	for _, it := range all.wanted {
		it.entry.Added, it.entry.Updated = false, false
	}
	if slices.ContainsFunc(all.wanted, func(it *item) bool { return !it.delivered() }) {
		return
	}
	t.header.Whole, t.header.Workloads = len(all.wanted), countWorkloads(all.wanted)
	t.header.Origin, t.header.Kustomized = t.order.Spec.Origin, !t.order.Spec.Content.Plain
	// Should an offered or unreachable object come to be pruned, it is counted beside that content.
	for _, it := range all.stale {
		it.entry.Added = it.entry.Added || !it.entry.Cleared
	}
}

// fence comes before any write to an object. It saves the inventory or checks
// it, and so fails if another deliverer has taken over.
func (t *transaction) fence(ctx context.Context, all items) error {
	if err := t.save(ctx, all); err != nil || t.fenced {
		return err
	}
	t.fenced = true
	return t.store.Check(ctx)
}

// save writes the inventory if it has changed. A new order for the same content
// is no change, so a rebuilt hub writes nothing.
func (t *transaction) save(ctx context.Context, all items) error {
	next := inventory.Inventory{Header: t.header, Entries: make(map[ref]inventory.Entry, len(all.wanted))}
	for _, it := range all.list() {
		if it.listed {
			next.Entries[it.ref] = it.entry
		}
	}
	next.Releases = all.releases(t.order.Spec.Remove != "")
	if len(next.Entries)+len(next.Releases) == 0 && (t.order.Spec.Remove != "" || !t.store.Exists()) {
		t.stored = inventory.Inventory{}
		return t.store.Delete(ctx)
	}
	if t.store.Exists() && next.Header == t.stored.Header && maps.Equal(next.Entries, t.stored.Entries) &&
		reflect.DeepEqual(next.Releases, t.stored.Releases) {
		return nil
	}
	next.Target, next.Generation = t.order.UID, t.order.Generation
	if err := t.store.Save(ctx, next); err != nil {
		return err
	}
	t.stored, t.header = next, next.Header
	t.fenced = true
	return nil
}
