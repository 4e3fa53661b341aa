package apply

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// A remover takes stale objects out of a Sync: it deletes them, orphans them, or offers them to another Sync.
type remover struct {
	*actor
	// stale are all of the pass's, since one may have to wait for another.
	stale []*item
}

// deleteInOrder deletes objects rank by rank. A rank waits for what may still need it.
func (r remover) deleteInOrder(ctx context.Context, going []*item) {
	objects := make([]deletion.Object, len(r.stale))
	for i, it := range r.stale {
		objects[i] = deletion.Object{Ref: it.ref, Traits: it.live.description().Traits}
	}
	ranks, byRank := deletion.Ranks(objects), map[deletion.Rank][]*item{}
	for _, it := range going {
		byRank[ranks[it.ref]] = append(byRank[ranks[it.ref]], it)
	}
	for _, rank := range slices.SortedFunc(maps.Keys(byRank), deletion.Rank.Compare) {
		earlier := slices.DeleteFunc(slices.Clone(r.stale), func(it *item) bool {
			return !it.listed || it.state == settled || ranks[it.ref].Compare(rank) >= 0
		})
		blockerOf := r.blockers(earlier)
		var due []*item
		for _, it := range byRank[rank] {
			if blocker := blockerOf(it); blocker != nil && !it.live.terminating {
				it.wait("is deleted once " + blocker.ref.String() + " has gone")
			} else {
				due = append(due, it)
			}
		}
		r.each(ctx, due, r.delete)
	}
}

// blockers returns a function that finds, among stale objects of an earlier rank
// that have yet to go, one that an object has to wait for.
func (r remover) blockers(earlier []*item) func(*item) *item {
	var broken, finalizing, latest *item
	neededBy := map[ref]*item{}
	for _, it := range earlier {
		traits := it.live.description().Traits
		for _, needed := range traits.Needs() {
			neededBy[needed] = it
		}
		switch {
		case it.state == failed:
			broken = cmp.Or(broken, it)
		// Its finalizer may need an operator. That of a claim needs only its Pods gone.
		case it.removal.outdated, it.live.terminating && manifest.PhaseOf(manifest.KindOf(it.ref)) != manifest.Configuration:
			finalizing = cmp.Or(finalizing, it)
		}
		// A claim that is terminating waits for the Pods of an earlier stage.
		if manifest.KindOf(it.ref) != manifest.Claim &&
			(latest == nil || traits.Stage > latest.live.description().Stage) {
			latest = it
		}
	}
	return func(next *item) *item {
		switch {
		// One broken API does not stop the pruning of other kinds.
		case broken != nil && (r.order.Spec.Remove != "" || next.isContainer()):
			return broken
		case latest != nil && latest.live.description().Stage > next.live.description().Stage:
			return latest
		}
		return cmp.Or(finalizing, neededBy[next.ref])
	}
}

func (r remover) delete(ctx context.Context, it *item) error {
	if !it.live.terminating {
		if r.order.withdrawn() {
			it.postponeDeletion()
			return nil
		}
		live, err := r.client.delete(ctx, it.address(), it.live.uid, it.version, metav1.DeletePropagationBackground)
		if err != nil {
			return err
		}
		it.observe(live)
		it.did = deleted
	}
	it.retry = retryState{}
	if it.live.terminating {
		it.wait(it.live.health.Message)
	} else {
		it.drop(deleted)
	}
	return nil
}

// orphanAll orphans objects. While one is listed, it keeps its Namespace or CRD
// from being deleted, so it waits for such a container that could not be orphaned.
func (r remover) orphanAll(ctx context.Context, list []*item) {
	containers := slices.DeleteFunc(slices.Clone(list), func(it *item) bool { return !it.isContainer() })
	r.each(ctx, containers, r.orphan)
	stuck := slices.DeleteFunc(slices.Clone(r.stale), func(it *item) bool {
		return it.state != failed || !it.isContainer()
	})
	r.each(ctx, slices.DeleteFunc(list, func(it *item) bool {
		i := slices.IndexFunc(stuck, func(container *item) bool { return container.describe().Contains(it.ref) })
		if i >= 0 && !it.isContainer() {
			it.wait("is released after " + stuck[i].ref.String())
		}
		return i >= 0 || it.isContainer()
	}), r.orphan)
}

// isContainer reports whether deleting the object deletes others: it is a Namespace or a CRD.
func (it *item) isContainer() bool {
	return deletion.Object{Ref: it.ref}.IsContainer()
}

// orphan takes our label and mark off an object, and leaves it as it is.
func (r remover) orphan(ctx context.Context, it *item) error {
	annotations := annotationsForNextOwner(&it.threeWay)
	annotations[v1alpha1.OwnerAnnotation] = nil
	// Only a live mark would protect it from a later deletion of its Namespace or its owner.
	if it.entry.Prune == manifest.PruneKeep && it.live.description().marks.Keep == "" {
		annotations[v1alpha1.PruneAnnotation] = manifest.PruneKeep
	}
	live, err := r.client.patchMetadata(ctx, it.address(), it.version, map[string]any{
		"labels": map[string]any{v1alpha1.HubLabel: nil}, "annotations": annotations,
	})
	if err == nil {
		it.observe(live)
		it.drop(released)
	}
	return err
}

// offer lets another Sync take an object. Only a removal waits for that.
func (r remover) offer(ctx context.Context, it *item) error {
	if it.live.owner != r.mark.offered() {
		annotations := annotationsForNextOwner(&it.threeWay)
		annotations[v1alpha1.OwnerAnnotation] = r.mark.offered()
		live, err := r.client.patchMetadata(ctx, it.address(), it.version, map[string]any{"annotations": annotations})
		if err != nil {
			return err
		}
		it.observe(live)
		it.did = released
	}
	it.settle()
	if r.order.Spec.Remove != "" {
		it.wait("is left to another Sync, which has yet to take it")
	}
	return nil
}

func (r remover) each(ctx context.Context, stale []*item, write func(context.Context, *item) error) {
	inParallel(stale, func(it *item) {
		if it.backingOff(r.started) {
			it.restoreOutcome()
			return
		}
		if err := r.whileOurs(ctx, it, func() error { return write(ctx, it) }); err != nil {
			it.fail(v1alpha1.ReasonPruneFailed, err)
		}
	})
}

// whileOurs makes a write that has a resourceVersion as its precondition. If
// the object has changed, it reads it, and tries again if it is still ours.
func (r remover) whileOurs(ctx context.Context, it *item, write func() error) (err error) {
	for range conflictAttempts {
		if err = write(); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
		before := it.live
		if _, err := r.read(ctx, it); err != nil {
			return err
		}
		if it.live.uid != before.uid || !r.mark.owns(it.live) {
			it.drop(nothing)
			return nil
		}
		if it.live.described != before.described {
			it.wait("has just changed") // The watch event for that brings a new decision.
			it.removal.outdated = true
			return nil
		}
	}
	return err
}

// drop takes an object out of the inventory.
func (it *item) drop(did deed) {
	it.listed, it.state, it.did, it.retry = false, settled, did, retryState{}
}
