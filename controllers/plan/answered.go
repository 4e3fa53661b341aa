package plan

import (
	"cmp"
	"maps"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// OnlyOnCluster returns the objects that a target's status lists and its Bundles lack.
// A chart gives those only with its cluster's true answers.
func OnlyOnCluster(target *v1alpha1.SyncTarget, bundled ...Refs) Refs {
	known := NewIndex()
	for _, refs := range bundled {
		known.Add(refs)
	}
	only := Refs{}
	add := func(ref v1alpha1.ObjectRef) {
		// A Namespace may be the one that createNamespace adds.
		if !known.wanted.Has(ref) && !known.anyNamespace.Has(ref) && ref.Kind != "Namespace" {
			ref.Namespace = cmp.Or(ref.Namespace, "default")
			only.Insert(ref)
		}
	}
	for _, group := range target.Status.Inventory {
		for _, name := range group.Names {
			add(v1alpha1.ObjectRef{Group: group.Group, Kind: group.Kind, Namespace: group.Namespace, Name: name})
		}
	}
	for _, ref := range target.Status.Stale {
		add(ref)
	}
	return only
}

// AddAnswered enters what a rendered peer wants with its cluster's true answers. Its target, which may be nil,
// tells that once it has worked on the same Bundle.
func (x Index) AddAnswered(p Peer, target *v1alpha1.SyncTarget) {
	bundled := Refs{}
	_ = AddRefs(bundled, p.Output.Refs, p.Input.Values) // AddPeer has the same error.
	if target == nil || target.Spec.Content.Bundle != p.Output.Render.Bundle ||
		target.Status.Content != digest.Of(target.Spec.Content) {
		maps.Copy(x.unanswered, bundled)
		x.unanswered.Insert(v1alpha1.ObjectRef{}) // It may have no other object.
		return
	}
	x.Add(OnlyOnCluster(target, bundled))
}

// MayWantMore reports whether a peer has yet to be rendered for its cluster, and so may want what no Bundle shows.
// For an emptying, which would stop short or orphan for its sake, only a peer that takes other retired objects counts.
func (x Index) MayWantMore(retired Refs, emptying bool) bool {
	if emptying {
		return len(x.unanswered.Intersection(retired)) > 0
	}
	return len(x.unanswered) > 0
}
