package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// Installed is what the inventory says of the last order.
type Installed struct {
	// Render is the ID of its Set, if that was rendered at delivery.
	Render string
	// Releases are its Helm releases, by key.
	Releases map[string]HelmRelease
}

// A HelmRelease is how one stands on a cluster.
type HelmRelease struct {
	// Operation is the last that was begun.
	Operation hook.Operation
	// Installed says that an install has been completed, or that the release was adopted.
	Installed bool
}

// Installed reads the inventory, if that is due. The order needs no Set. Its errors are those of Pass.
func (a *Applier) Installed(ctx context.Context, order Order) (Installed, error) {
	order.Set = &Set{}
	tx, err := a.inventory.begin(ctx, a.actorFor(order).policy)
	if err != nil {
		return Installed{}, err
	}
	installed := Installed{Render: tx.stored.Content}
	for key, r := range tx.stored.Releases {
		installed.Releases = with(installed.Releases, key, HelmRelease{r.Operation, r.Installed})
	}
	return installed, nil
}

// Changes reports whether an order would change a Helm release on the cluster, beyond
// marking its objects as ours and bringing its CRDs up to date. It makes reads and dry runs.
func (a *Applier) Changes(ctx context.Context, order Order, release string) (bool, error) {
	order.Now = false
	act := a.actorFor(order)
	tx, err := a.inventory.begin(ctx, act.policy)
	if err != nil {
		return false, err
	}
	own := slices.DeleteFunc(locate(ctx, act, tx.stored, nil).wanted, func(it *item) bool {
		return it.manifest.Release != release || it.manifest.Phase == manifest.Foundation
	})
	_, known := tx.stored.Releases[release]
	if !known && slices.ContainsFunc(own, func(it *item) bool { return it.listed }) &&
		gainsHook(order.Set.releases[release], tx.stored) {
		return true, nil
	}
	var changes atomic.Bool
	outages := make(chan error, len(own))
	inParallel(own, func(it *item) {
		if changes.Load() {
			return
		}
		if same, err := act.leavesAsItIs(ctx, it); isOutage(err) {
			outages <- fmt.Errorf("%s: %w", it.ref, &outageError{it.explain(err), err})
		} else if !same {
			changes.Store(true)
		}
	})
	close(outages)
	if changes.Load() {
		return true, nil
	}
	return false, <-outages
}

// An outageError words a failure without quoting the object.
type outageError struct {
	message string
	cause   error
}

func (e *outageError) Error() string { return e.message }
func (e *outageError) Unwrap() error { return e.cause }

// gainsHook reports whether a release that was delivered without operations has an upgrade hook that it lacked then.
func gainsHook(r *release, stored inventory.Inventory) bool {
	return r != nil && slices.ContainsFunc(r.steps(hook.Upgrade), func(step hookStep) bool {
		_, listed := stored.Entries[refOf(step.manifest, nil, stored.Entries)]
		return !listed
	})
}

func (a *actor) leavesAsItIs(ctx context.Context, it *item) (bool, error) {
	if it.state == failed {
		return false, nil
	}
	it.watch = unwatched{}
	live, err := a.read(ctx, it)
	if err != nil || live == nil {
		return it.collected(), err
	}
	result, err := a.send(ctx, it, live, dryRun)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(it.exemptions().changedFields(live, result), func(path string) bool {
		return !strings.HasPrefix(path, ".metadata.annotations.nave.dev/")
	}), nil
}
