package apply

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/inventory"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

const (
	keepMark    = v1alpha1.PruneAnnotation + ": " + manifest.PruneKeep
	confirmMark = "a mark in its last manifest that asks for confirmation"
)

// deletionOf describes, for package deletion, the removal of objects that the order does not want.
// Last is the inventory's header, which tells of the content that was last delivered whole.
func (p policy) deletionOf(unwanted, wanted []*item, last inventory.Header) deletion.Change {
	spec := p.order.Spec
	change := p.newDeletion(deletion.Prune)
	switch {
	case spec.Remove == v1alpha1.DeletionOrphan:
		change.Purpose = deletion.Leave
	case spec.Empties():
		change.Purpose = deletion.Empty
	default:
		change.Delivery = p.delivery(unwanted, wanted, last)
	}
	change.HoldCause, change.Deferred = spec.HoldPrune, spec.DeferPrune
	change.Staying = staying(wanted, unwanted)
	leaving := cmp.Or(spec.Leaving, &v1alpha1.Leaving{})
	change.Disposable = leaving.Disposable
	if spec.Empties() && spec.Remove == "" {
		change.HoldCause = cmp.Or(leaving.Cause, "the Sync is about to be deleted")
	}
	// A Sync is deleted once, but a cluster can leave it again and again.
	deleted := leaving.SyncDeleted || spec.Preview != ""
	if deleted {
		change.Occasion = append(change.Occasion, string(p.order.UID))
	} else if spec.Empties() {
		change.Occasion = append(change.Occasion, leaving.Since.UTC().String())
	}

	moving, kept := scopeless(spec.Handover), scopeless(spec.Keep)
	skipped := map[ref]string{}
	for _, m := range p.order.Set.skipped {
		skipped[m.Ref(true)], skipped[m.Ref(false)] = m.Skipped, m.Skipped
	}
	// The deletion of a Sync waits for no other.
	waits := !spec.Empties() || change.Purpose == deletion.Empty && !deleted
	lastKept := max(spec.RevertsAfter, v1alpha1.ReleaseNumber(spec.Release))
	for _, it := range unwanted {
		o := it.describe()
		o.Keep = cmp.Or(o.Keep, skipped[it.ref])
		if kept.Has(it.ref) {
			o.Keep = cmp.Or(o.Keep, keepMark+", or another tool's mark, in its last manifest")
		}
		o.Moves, o.Waits = moving.Has(it.ref), waits
		o.Reverted = spec.RollingBack && !it.entry.Adopted && it.entry.Release > lastKept
		change.Objects = append(change.Objects, o)
	}
	return change
}

// recreationOf describes, for package deletion, the removal of objects that are to be created anew.
func (p policy) recreationOf(held []*item) deletion.Change {
	change := p.newDeletion(deletion.Recreate)
	for _, it := range held {
		o := it.describe()
		o.Keep, o.Confirm = cmp.Or(o.Keep, it.manifest.Marks.Keep), cmp.Or(o.Confirm, it.manifest.Marks.Confirm)
		o.Allow, o.Reselects = it.manifest.Prune == manifest.PruneAllow, it.removal.reselects
		if it.manifest.Hook {
			// A chart's marks say what becomes of a hook's last run, and not that it must never run again.
			o.Keep, o.Confirm = it.live.byHand().Keep, ""
		}
		change.Objects, change.Occasion = append(change.Objects, o), append(change.Occasion, it.manifest.Digest)
	}
	return change
}

func (p policy) newDeletion(purpose deletion.Purpose) deletion.Change {
	return deletion.Change{
		Purpose: purpose, Now: p.started, Settings: p.order.Spec.Content.Prune,
		Approved: p.order.Spec.Approved, Occasion: []string{p.clusterID, string(p.mark)},
	}
}

func (o *threeWay) describe() deletion.Object {
	live, entry := o.live.description(), o.entry
	d := deletion.Object{
		Ref: o.ref, UID: o.live.uid, Traits: live.Traits, Shapes: entry.Shapes,
		Keep: live.marks.Keep, Confirm: live.marks.Confirm, Allow: entry.Prune == manifest.PruneAllow,
		Terminating: o.live.terminating, Adopted: entry.Adopted, AdoptedAt: o.adoptedAt(), BackedUp: entry.BackedUp,
		Added: entry.Added, Cleared: entry.Cleared, Approved: entry.Approved,
	}
	switch entry.Prune {
	case manifest.PruneKeep:
		d.Keep = cmp.Or(d.Keep, keepMark)
	case manifest.PruneConfirm:
		d.Confirm = cmp.Or(d.Confirm, confirmMark)
	}
	return d
}

// delivery compares the wanted objects with those that were last delivered whole.
func (p policy) delivery(stale, wanted []*item, last inventory.Header) deletion.Delivery {
	spec := p.order.Spec
	d := deletion.Delivery{
		Objects: last.Whole, Workloads: last.Workloads,
		Empty: len(wanted) == 0, LostKustomization: last.Kustomized && spec.Content.Plain,
	}
	// Before anything has been delivered whole, what was there before this change is the measure.
	earlier := slices.DeleteFunc(slices.Concat(wanted, stale), (*item).added)
	d.Objects, d.Workloads = cmp.Or(d.Objects, len(earlier)), cmp.Or(d.Workloads, countWorkloads(earlier))

	sameOrigin := spec.Origin != "" && spec.Origin == last.Origin
	for _, it := range wanted {
		if sameOrigin && it.added() {
			d.Added = append(d.Added, deletion.Object{
				Ref: it.ref, Traits: it.manifest.Traits, Shapes: it.manifest.Shapes,
			})
		}
		switch {
		// What has moved to another Sync since is not missing, and must not keep a bad release in place.
		case it.state == failed && spec.RollingBack && it.retry.reason == v1alpha1.ReasonConflict:
		case it.state == failed:
			d.Failed = cmp.Or(d.Failed, it.ref.String())
		case it.state == pending:
			d.Unhealthy = cmp.Or(d.Unhealthy, it.ref.String())
		case it.entry.Updated && it.live.exists() && it.health().State == health.Failed:
			d.Unhealthy, d.Overdue = it.ref.String(), true
		case it.entry.Updated && it.live.exists() && !it.ready():
			d.Unhealthy = cmp.Or(d.Unhealthy, it.ref.String())
		}
	}
	deadline := p.order.HealthDeadline
	d.Overdue = d.Overdue || !deadline.IsZero() && !p.started.Before(deadline)
	return d
}

func countWorkloads(items []*item) (n int) {
	for _, it := range items {
		traits := it.live.description().Traits
		if it.manifest != nil {
			traits = it.manifest.Traits
		}
		if traits.Workload() {
			n++
		}
	}
	return n
}

// staying lists the inventories, and what this Sync keeps on the cluster besides the objects in question.
func staying(wanted, inQuestion []*item) []ref {
	kept, asked := []ref{{Kind: "Secret", Namespace: inventory.Namespace}}, sets.New(inQuestion...)
	for _, it := range wanted {
		if !asked.Has(it) {
			kept = append(kept, it.ref)
		}
	}
	return kept
}

// scopeless returns a set of the planner's references, which does not know which kinds are cluster-scoped.
func scopeless(refs []ref) sets.Set[ref] {
	set := sets.New(refs...)
	for _, r := range refs {
		r.Namespace = ""
		set.Insert(r)
	}
	return set
}
