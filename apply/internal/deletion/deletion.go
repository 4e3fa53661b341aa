// Package deletion is the one rule for whatever Nave deletes from a cluster: in a
// prune, to recreate or scale down an object, to empty the cluster, and in a preview of those.
//
// Unasked, only what Git can give back is deleted, and only a small part at a
// time. Decide is pure: it makes no request and reads no clock.
package deletion

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

type ref = v1alpha1.ObjectRef

// Purpose is what a deletion is for.
type Purpose uint8

// Purposes.
const (
	// Prune removes what has left Git.
	Prune Purpose = iota
	// Recreate makes room for the same objects with other immutable fields.
	Recreate
	// ScaleDown makes a StatefulSet delete the claims of the replicas that it loses.
	ScaleDown
	// Empty removes all that a Sync has on the cluster, and Leave orphans it.
	Empty
	Leave
)

// Change is a deletion that Nave considers, and all that bears on it.
type Change struct {
	Purpose  Purpose
	Now      time.Time
	Settings v1alpha1.PruneSettings
	// Objects are those that would go.
	Objects []Object
	// Staying are what this Sync and others keep on the cluster. They matter only to Namespaces and CRDs.
	Staying []ref

	// HoldCause, if set, is a reason from outside the cluster to ask a person first.
	HoldCause string
	// Disposable lets an emptying that nobody is asked about delete all that the Sync has created.
	Disposable bool
	// Deferred, if set, says what must happen before it is known which objects are to stay.
	Deferred string
	// Approved is the ID of a hold that a person has lifted. Occasion goes into
	// every ID, so that an approval counts for one cluster, Sync and occasion.
	Approved string
	Occasion []string

	// Delivery is the content that takes the place of pruned objects.
	Delivery Delivery
}

// Delivery compares the wanted content with the last that was delivered whole.
type Delivery struct {
	// Objects and Workloads count what the last content had.
	Objects, Workloads int
	// Empty says that the wanted content has no object, and LostKustomization that
	// it comes from plain files while the last came from a kustomization.
	Empty, LostKustomization bool
	// Added are the objects that the last content lacked, if both have the same origin.
	Added []Object
	// Failed names an object that could not be applied.
	Failed string
	// Unhealthy names one that is not applied yet, or has changed and is not healthy.
	// Overdue says that it has failed, or that health.timeout has passed.
	Unhealthy string
	Overdue   bool
}

// Object is what is known of one object.
type Object struct {
	Ref ref
	UID types.UID
	manifest.Traits
	// Shapes are those of its last manifest.
	Shapes [2]string
	// Keep and Confirm are its marks, live or in its last manifest. Allow is in that manifest.
	Keep, Confirm string
	Allow         bool

	Terminating bool
	// Moves says that another Sync wants it, and Waits that it can stay ours until that one takes it.
	Moves, Waits bool
	// Adopted says that it was there before, and AdoptedAt since when if no delivery tool had it.
	Adopted   bool
	AdoptedAt time.Time
	// BackedUp says that its adoption overwrote values, of which a copy was made.
	BackedUp bool
	// Added says that it is no part of the last content that was delivered whole, and
	// Reverted that a release which is being rolled back has created it.
	Added, Reverted bool
	// Reselects says that the object which is to replace it would not select its Pods.
	Reselects bool
	// Cleared and Approved are from the Verdict of an earlier decision.
	Cleared, Approved bool

	// Dependents are what the cluster deletes along with it. Unsurveyed says why there may be more.
	Dependents []Dependent
	Unsurveyed string
}

// Dependent is an object that goes with its owner, its Namespace or its CRD.
type Dependent struct {
	Ref ref
	UID types.UID
	// Keep is its mark.
	Keep string
	// Managed says that it has an owner, or is a Sync's.
	Managed bool
}

// Action is what becomes of an object.
type Action uint8

// Actions.
const (
	undecided Action = iota
	Delete
	// Orphan leaves the object on the cluster. One that was to be recreated stays as it is.
	Orphan
	// Offer leaves it for another Sync to take.
	Offer
	// Wait leaves the decision to a later pass, and Hold to a person.
	Wait
	Hold
)

// Verdict is the decision for one object.
type Verdict struct {
	Action Action
	// Cause says why it is not deleted.
	Cause string
	// OrphanDependents says that the deletion must not cascade.
	OrphanDependents bool
	// Cleared says that its prune has passed as a whole, and Approved that a person has
	// allowed its deletion. Both must be remembered, since the first deletion changes the prune.
	Cleared, Approved bool
}

// Decision is the outcome of a Change.
type Decision struct {
	// Verdicts are in the order of the Change's Objects.
	Verdicts []Verdict
	// Hold is what waits for a person, if anything does.
	Hold *v1alpha1.Hold
}

// Decide says what becomes of each object of a change.
func Decide(c Change) Decision {
	d := Decision{Verdicts: make([]Verdict, len(c.Objects))}
	var successors map[ref]bool
	if c.Purpose == Prune {
		successors = succeeded(c.Objects, c.Delivery.Added)
	}
	all := make(cases, len(c.Objects))
	for i, o := range c.Objects {
		d.Verdicts[i] = c.exemption(o)
		all[i] = &objectCase{Object: o, verdict: &d.Verdicts[i], succeeded: successors[o.Ref] || c.Purpose == Recreate}
		all[i].guard = c.guard(o, all[i].succeeded)
	}
	// A Namespace that waits is decided now too: the next pass will not know of what is orphaned in it.
	orphanContainers(slices.Concat(all.with(undecided), all.with(Wait)), all.with(Orphan).refs())

	c.noteStaying(all.with(undecided))

	var scope v1alpha1.HoldScope
	var cause string
	switch c.Purpose {
	case Prune:
		scope, cause = c.prune(all)
	case Recreate:
		scope, cause = recreate(all)
	case ScaleDown:
		scope, cause = c.scaleDown(all)
	case Empty:
		scope, cause = c.empty(all)
	case Leave:
	}
	if scope != "" {
		d.Hold = c.hold(scope, cause, all.with(Hold))
	}
	c.protectContents(all)
	return d
}

// exemption decides for an object that is not in question, whatever becomes of the others.
func (c Change) exemption(o Object) Verdict {
	v := Verdict{Action: Orphan, Cleared: o.Cleared, Approved: o.Approved}
	kept, takesKept := o.keptDependent()
	switch {
	// One who shares a Namespace takes it only once it has no mark.
	case o.Moves && o.Waits && manifest.KindOf(o.Ref) != manifest.Namespace:
		v.Action, v.Cause = Offer, "another Sync wants it"
	case o.Moves:
		v.Cause = "another Sync wants it"
	case c.Purpose == Leave:
		v.Cause = "the Sync orphans its objects"
	case o.Terminating:
		v.Action = Delete
	case o.Keep != "":
		v.Cause = "it has " + o.Keep
	case takesKept && (c.Purpose != Recreate || !o.orphansOnRecreation()):
		v.Cause = "objects that are to stay depend on it: " + kept.Ref.String() + " has " + kept.Keep
	case c.Purpose != Recreate && c.Purpose != ScaleDown && c.Settings.Disabled():
		v.Cause = "pruning is disabled"
	case c.Deferred != "" && !o.Approved:
		v.Action, v.Cause = Wait, "is deleted once "+c.Deferred
	default:
		v.Action = undecided
	}
	return v
}

// recreate holds the guarded objects, and lets the others go.
func recreate(all cases) (v1alpha1.HoldScope, string) {
	for _, o := range all.with(undecided) {
		switch {
		case o.orphansOnRecreation():
			o.verdict.Action, o.verdict.OrphanDependents = Delete, true
		case o.guard != "":
			o.verdict.Action = Hold
		default:
			o.verdict.Action = Delete
		}
	}
	if held := all.with(Hold); len(held) > 0 {
		return v1alpha1.HoldRecreation, "an immutable field changes, and " + held.guardCause()
	}
	return "", ""
}

// orphansOnRecreation reports whether the object can be recreated around its claims:
// a new StatefulSet adopts the Pods and claims of the old one.
func (o Object) orphansOnRecreation() bool {
	_, takesClaim := o.claim()
	adopts := o.Ref.Group == "apps" && o.Ref.Kind == "StatefulSet" && !o.Reselects
	return adopts && o.Confirm == "" && (o.DeletesClaims || takesClaim || o.Unsurveyed != "")
}

// scaleDown holds the claims that are guarded.
func (c Change) scaleDown(all cases) (v1alpha1.HoldScope, string) {
	all.with(undecided).where(func(o *objectCase) bool { return o.guard != "" }).set(Hold)
	all.with(undecided).set(Delete)
	if len(all.with(Hold)) > 0 {
		return v1alpha1.HoldScaleDown, c.HoldCause + allowHint
	}
	return "", ""
}

// empty shows a person all objects if one is asked, and otherwise orphans the guarded ones.
func (c Change) empty(all cases) (v1alpha1.HoldScope, string) {
	asked := c.HoldCause != "" || c.Approved != ""
	for _, o := range all.with(undecided) {
		switch {
		case o.Approved:
			o.verdict.Action = Delete
		case asked:
			o.verdict.Action = Hold
		case c.Disposable && o.Adopted:
			o.verdict.Action, o.verdict.Cause = Orphan, "it was there before this Sync"
		case c.Disposable && !o.mayHoldWhatOthersMade():
			o.verdict.Action = Delete
		case o.guard != "":
			o.verdict.Action, o.verdict.Cause = Orphan, o.guard+", so it goes only with an approval or "+allowMark
		default:
			o.verdict.Action = Delete
		}
	}
	switch {
	case c.HoldCause != "":
		return v1alpha1.HoldEmptying, c.HoldCause
	case len(all.with(Hold)) > 0:
		return v1alpha1.HoldEmptying, "what would go has changed since the approval"
	}
	return "", ""
}

// mayHoldWhatOthersMade reports a CRD with resources that nobody manages, and a container whose content is not known.
func (o Object) mayHoldWhatOthersMade() bool {
	isUnmanaged := func(d Dependent) bool { return !d.Managed }
	return o.IsContainer() && o.Unsurveyed != "" || o.Defines.Kind != "" && slices.ContainsFunc(o.Dependents, isUnmanaged)
}
