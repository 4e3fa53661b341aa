package deletion

import (
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

const (
	// AdoptionGuard is how long an object that no delivery tool had stays guarded. A
	// commit that names it by mistake is reverted within that time.
	AdoptionGuard = 7 * 24 * time.Hour

	allowMark = v1alpha1.PruneAnnotation + ": " + manifest.PruneAllow
	allowHint = " (it would go unasked if the last manifest had " + allowMark + ")"
)

// guard says why Git could not give back what goes with an object, or returns "".
func (c Change) guard(o Object, succeeded bool) string {
	kind := manifest.KindOf(o.Ref)
	allowed := o.Allow || slices.Contains(c.Settings.Allow, v1alpha1.GroupKind{Group: kind.Group, Kind: kind.Kind})
	claim, takesClaim := o.claim()
	secret, takesSecret := find(o.Dependents, Dependent.isSecret)
	switch {
	case o.Confirm != "":
		return "it has " + o.Confirm
	// kustomize renames any Namespace to the target namespace, so "allow" may have been meant for another.
	case kind == manifest.Namespace && o.Adopted:
		return "it was there before this Sync, and holds other objects"
	case o.IsContainer() && o.Unsurveyed != "":
		return "what it holds is not known: " + o.Unsurveyed
	case allowed:
		return ""
	case takesClaim:
		return "it takes " + claim.Ref.String() + " along"
	case manifest.Precious(kind):
		return "its kind holds data or other objects"
	case o.DeletesClaims:
		return "it takes its claims along"
	case o.Finalized && manifest.Custom(kind):
		return "it has a finalizer, which may delete data outside the cluster"
	// Its operator may have drawn a key or a password into it.
	case takesSecret && manifest.Custom(kind):
		return "it takes " + secret.Ref.String() + " along, which is not in Git"
	case o.ForeignValue:
		return "it has a value that is not in Git"
	// A successor does not make up for what was there before, if the adoption has overwritten that.
	case o.recentlyAdopted(c.Now) && !o.AnyHook && (!succeeded || o.BackedUp && c.Purpose == Prune):
		return "it was there before this Sync, which had adopted it less than seven days before" + o.wayOut()
	// The share of a prune does not count such objects, so that a mistake can be reverted unasked.
	case o.Adopted && o.Added && c.Purpose == Prune && !succeeded && !o.AnyHook:
		return "it was there before this Sync, which adopted it with a change that never completed" + o.wayOut()
	// Claims are owned by workloads and custom resources, in all but contrived cases.
	case o.Unsurveyed != "" && (o.Images != "" && !o.AnyHook || manifest.Custom(kind)):
		return "it may take data along: " + o.Unsurveyed
	}
	return ""
}

// wayOut says how to end the hold on an adopted object without deleting it.
func (o Object) wayOut() string {
	if o.BackedUp {
		return "; to have it back as it was, restore its backup from the cluster's nave-system"
	}
	return "; to leave it there, annotate it with " + v1alpha1.PruneAnnotation + "=" + manifest.PruneKeep
}

// recentlyAdopted stays true for an object that is held, since its owner has been told that it waits for them.
func (o Object) recentlyAdopted(now time.Time) bool {
	return now.Sub(o.AdoptedAt) < AdoptionGuard || o.Cleared && !o.AdoptedAt.IsZero()
}

func (d Dependent) isClaim() bool {
	kind := manifest.KindOf(d.Ref)
	return kind == manifest.Claim || kind == manifest.Volume
}

func (d Dependent) isSecret() bool { return manifest.KindOf(d.Ref) == manifest.Secret }

// holdsData reports whether a dependent may hold what nothing would write again.
func (d Dependent) holdsData() bool {
	kind := manifest.KindOf(d.Ref)
	return d.isClaim() || !d.Managed && (kind == manifest.Secret || manifest.Custom(kind))
}

func (o Object) claim() (Dependent, bool) { return find(o.Dependents, Dependent.isClaim) }

// keptDependent finds a dependent with a keep. Controllers copy the annotations of
// an owner to what they create, and leave them there, so only a claim's count then.
func (o Object) keptDependent() (Dependent, bool) {
	return find(o.Dependents, func(d Dependent) bool { return d.Keep != "" && (d.isClaim() || !d.Managed) })
}

func find[T any](all []T, match func(T) bool) (first T, found bool) {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i], true
	}
	return first, false
}

// IsContainer reports whether the object is a Namespace or a CRD.
func (o Object) IsContainer() bool {
	return manifest.PhaseOf(manifest.KindOf(o.Ref)) == manifest.Foundation
}

// Contains reports whether deleting the object, as a Namespace or a CRD, deletes r.
func (o Object) Contains(r ref) bool {
	if manifest.KindOf(o.Ref) == manifest.Namespace {
		return r == o.Ref || r.Namespace == o.Ref.Name
	}
	return o.Defines.Kind != "" && o.Defines == manifest.KindOf(r)
}

// orphanContainers keeps the Namespaces and CRDs that hold something which stays. No approval lifts this.
func orphanContainers(candidates cases, staying []ref) {
	for _, o := range candidates {
		if o.IsContainer() && !o.Terminating && slices.ContainsFunc(staying, o.Contains) {
			o.verdict.Action, o.verdict.Cause = Orphan, "objects that are to stay depend on it"
		}
	}
}

// noteStaying keeps a hold from announcing the loss of a Namespace's or a CRD's
// contents where an approval would only orphan it.
func (c Change) noteStaying(candidates cases) {
	for _, o := range candidates.where(func(o *objectCase) bool { return o.IsContainer() && o.guard != "" }) {
		if r, ok := find(c.Staying, o.Contains); ok && r.Name != "" {
			o.guard, o.Dependents = r.String()+" is still wanted and needs it, so an approval would only orphan it", nil
		}
	}
}

// protectContents keeps a deletion from taking along what the decision itself leaves in place.
func (c Change) protectContents(all cases) {
	left := slices.Concat(all.with(Orphan), all.with(Offer), all.with(Hold)).refs()
	orphanContainers(all.with(Delete), slices.Concat(c.Staying, left))
	waiting := all.with(Wait).refs()
	for _, o := range all.with(Delete) {
		if o.IsContainer() && !o.Terminating {
			if r, ok := find(waiting, o.Contains); ok {
				o.verdict.Action, o.verdict.Cause = Wait, "is pruned after "+r.String()
			}
		}
	}
}
