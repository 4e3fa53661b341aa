package fleet

import (
	"cmp"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// HoldKind says what a hold keeps from happening.
type HoldKind string

// Kinds of hold.
const (
	// Prune is the deletion of objects that left Git.
	Prune HoldKind = "Prune"
	// Removal is the emptying of a cluster that left the selector, or whose Sync was deleted.
	Removal HoldKind = "Removal"
	// Recreation is the replacement of objects whose immutable fields change.
	Recreation HoldKind = "Recreation"
)

// Hold is a deletion on one cluster that waits for `nave approve`.
type Hold struct {
	ID      string   `json:"id"`
	Cluster string   `json:"cluster"`
	Kind    HoldKind `json:"kind"`
	Cause   string   `json:"cause"`
	Count   int32    `json:"count"`
	// Objects are the first of them. A removal has none if its cluster could not be asked.
	Objects []v1alpha1.ObjectRef `json:"objects,omitempty"`
	// Guarded says why Git could not give some of them back.
	Guarded []v1alpha1.ObjectMessage `json:"guarded,omitempty"`
	// Dependents are the first of what the cluster would delete with them, and DependentCount counts all of that.
	Dependents     []v1alpha1.Dependent `json:"dependents,omitempty"`
	DependentCount int32                `json:"dependentCount,omitempty"`
	// Hooks are the delete hooks that a removal runs.
	Hooks []v1alpha1.ObjectRef `json:"hooks,omitempty"`
}

// Unlisted reports whether the hold is on a cluster that could not say what would go.
func (h Hold) Unlisted() bool { return h.Kind == Removal && len(h.Objects) == 0 && h.Count > 0 }

// GuardOf says why an object is guarded, if it is.
func (h Hold) GuardOf(object v1alpha1.ObjectRef) string {
	for _, guarded := range h.Guarded {
		if guarded.Object == object {
			return guarded.Message
		}
	}
	return ""
}

// HoldsOf returns what is held on a SyncTarget.
func HoldsOf(target *v1alpha1.SyncTarget) []Hold {
	leaving, hold := target.Spec.Leaving, target.PendingHold()
	switch {
	case leaving != nil && leaving.Hold != "":
		removal := EmptyingOf(target, leaving.Hold)
		removal.Cause = cmp.Or(leaving.Cause, "the cluster has left the selector")
		return []Hold{removal}
	case hold == nil, hold.ID == target.Spec.Approved:
		return nil
	}
	return []Hold{newHold(target, hold)}
}

// EmptyingOf returns what emptying a cluster would delete. If the cluster has not
// said so, the hold lists nothing, and has the ID that is given.
func EmptyingOf(target *v1alpha1.SyncTarget, unlistedID string) Hold {
	if hold := target.Status.Hold; hold != nil && hold.Scope == v1alpha1.HoldEmptying && Reported(target) {
		return newHold(target, hold)
	}
	return Hold{ID: unlistedID, Cluster: target.Spec.ClusterName, Kind: Removal, Count: target.Status.Objects}
}

// Reported reports whether a target's status speaks of its present spec.
func Reported(target *v1alpha1.SyncTarget) bool {
	return target.Status.ObservedGeneration == target.Generation
}

func newHold(target *v1alpha1.SyncTarget, hold *v1alpha1.Hold) Hold {
	kinds := map[v1alpha1.HoldScope]HoldKind{v1alpha1.HoldEmptying: Removal, v1alpha1.HoldRecreation: Recreation}
	return Hold{
		ID: hold.ID, Cluster: target.Spec.ClusterName, Kind: cmp.Or(kinds[hold.Scope], Prune), Cause: hold.Cause,
		Count: hold.Count, Objects: hold.Objects, Guarded: hold.Guarded,
		Dependents: hold.Dependents, DependentCount: hold.DependentCount, Hooks: hold.Hooks,
	}
}

// EmptyingsListed reports whether each cluster whose emptying is held has said what would go, or that it cannot.
func (s *Snapshot) EmptyingsListed() bool {
	if sync := s.Syncs[0]; sync.DeletionTimestamp != nil && sync.Status.ObservedGeneration < sync.Generation {
		return false
	}
	return !slices.ContainsFunc(s.Targets, func(t v1alpha1.SyncTarget) bool {
		return t.Spec.Leaving != nil && t.Spec.Leaving.Hold != "" && !Listed(&t)
	})
}

// Listed reports whether a target's status says what emptying its cluster would delete.
// While its prune is deferred, the list may still lose objects that are to be kept.
func Listed(target *v1alpha1.SyncTarget) bool {
	return target.Spec.DeferPrune == "" && Reported(target)
}
