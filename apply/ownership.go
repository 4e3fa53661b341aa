package apply

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// ownership decides whose an object is that bears another Sync's mark. It is safe for concurrent use.
type ownership struct {
	*actor

	mu sync.Mutex
	// inventories are those of other owners, by mark.
	inventories map[string]inventory.Inventory
}

func newOwnership(a *actor) *ownership {
	return &ownership{actor: a, inventories: map[string]inventory.Inventory{}}
}

// readAndCheck is check on the object as the cluster has it now. It returns that object, or nil.
func (o *ownership) readAndCheck(ctx context.Context, it *item) (_ *unstructured.Unstructured, taken bool, _ error) {
	live, err := o.read(ctx, it)
	if err != nil {
		return nil, false, err
	}
	taken, err = o.check(ctx, it)
	return live, taken, err
}

// check reports whether another Sync has an object. The first owner keeps it, so
// the result is then a conflict, or a Namespace that both share.
func (o *ownership) check(ctx context.Context, it *item) (taken bool, _ error) {
	if !o.mark.foreign(it.live) {
		return false, nil
	}
	otherOwner, err := o.otherOwner(ctx, it.live.owner)
	if err != nil {
		return false, err
	}
	// Anyone who can edit an object can mark it, so a mark alone proves nothing.
	theirs, listed := otherOwner.Entries[it.ref]
	if !listed || theirs.Shared || theirs.UID != "" && theirs.UID != it.live.uid && theirs.Digest != "" {
		return false, nil
	}
	// A tenant claims only what a request of its own has reached, and never what
	// Nave's own namespace had before: it could forge the mark to get an entry.
	oursBefore := !o.tenant && it.entry.UID == it.live.uid && !it.entry.Shared
	if otherOwner.Tenant && (theirs.UID == "" || oursBefore) {
		return false, nil
	}

	isNamespace := manifest.KindOf(it.ref) == manifest.Namespace
	// The dry run also keeps a tenant from learning who owns what it may not touch.
	if isNamespace || o.tenant {
		same, err := o.identical(ctx, it)
		if err != nil {
			return false, err
		}
		if same && isNamespace {
			it.entry = inventory.Entry{
				Version: it.manifest.GVK.Version, UID: it.live.uid, Digest: it.manifest.Digest, Shared: true,
			}
			it.settle()
			return true, nil
		}
	}
	// Whatever was ours about it no longer is.
	it.entry = inventory.Entry{Version: it.manifest.GVK.Version}
	err = fmt.Errorf("belongs to %s (only if that Sync no longer exists, delete the Secret %s/%s on the cluster)",
		describeOwner(it.live.owner), inventory.Namespace, inventory.Kind.Name(it.live.owner))
	return true, reasonedError{v1alpha1.ReasonConflict, err}
}

// identical reports whether our manifest, under the owner's mark, would change nothing.
func (o *ownership) identical(ctx context.Context, it *item) (bool, error) {
	obj, err := it.object(ownerMark(it.live.owner))
	if err != nil {
		return false, err
	}
	result, _, err := o.client.apply(ctx, it.address(), obj, dryRun)
	if err != nil {
		return false, err
	}
	return reduce(result).fingerprint == it.live.fingerprint, nil
}

// otherOwner reads another owner's inventory, once in a pass.
func (o *ownership) otherOwner(ctx context.Context, mark string) (inventory.Inventory, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	inv, ok := o.inventories[mark]
	if ok {
		return inv, nil
	}
	inv, err := inventory.NewStore(o.cluster.Core(), mark).Load(ctx)
	if err == nil {
		o.inventories[mark] = inv
	}
	return inv, err
}
