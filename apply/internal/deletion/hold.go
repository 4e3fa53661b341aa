package deletion

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// maxListed keeps a hold well under the size limit of its SyncTarget.
const maxListed = 100

// hold describes the held objects, unless exactly these have been approved: then it lets them go.
func (c Change) hold(scope v1alpha1.HoldScope, cause string, held cases) *v1alpha1.Hold {
	hold := &v1alpha1.Hold{ID: c.idOf(held), Scope: scope, Cause: cause, Count: int32(len(held))}
	if hold.ID == c.Approved {
		for _, o := range held {
			o.verdict.Action, o.verdict.Approved = Delete, true
		}
		return nil
	}
	guarded := held.where(func(o *objectCase) bool { return o.guard != "" })
	held = slices.Concat(guarded, held.where(func(o *objectCase) bool { return o.guard == "" }))
	for _, o := range held[:min(len(held), maxListed)] {
		hold.Objects = append(hold.Objects, o.Ref)
		if o.guard != "" {
			hold.Guarded = append(hold.Guarded, v1alpha1.ObjectMessage{Object: o.Ref, Message: o.guard})
		}
	}
	dependents := held.dependents()
	hold.DependentCount, hold.Dependents = int32(len(dependents)), dependents[:min(len(dependents), maxListed)]
	return hold
}

// idOf digests the objects and the data that goes with them. Pods and the like
// come and go, and must not void an approval.
func (c Change) idOf(held cases) string {
	parts := slices.Clone(c.Occasion)
	for _, o := range held {
		parts = append(parts, o.Ref.Group, o.Ref.String(), string(o.UID))
		for _, d := range o.Dependents {
			if d.isClaim() || o.IsContainer() && d.holdsData() {
				parts = append(parts, string(d.UID))
			}
		}
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// dependents returns all else that would go, each once, and what loses most first.
func (all cases) dependents() []v1alpha1.Dependent {
	var claims, data, others []v1alpha1.Dependent
	seen := sets.New(all.refs()...)
	for _, o := range all {
		for _, d := range o.Dependents {
			if seen.Has(d.Ref) {
				continue
			}
			seen.Insert(d.Ref)
			switch named := (v1alpha1.Dependent{Object: d.Ref, Of: o.Ref}); {
			case d.isClaim():
				claims = append(claims, named)
			case d.holdsData():
				data = append(data, named)
			default:
				others = append(others, named)
			}
		}
	}
	return slices.Concat(claims, data, others)
}

// guardCause says why the first of some guarded objects is held, and how to avoid that.
func (all cases) guardCause() string {
	first := all[0]
	cause := first.guard
	if len(all) > 1 {
		cause = first.Ref.String() + " is guarded, since " + cause
	}
	adoptedContainer := first.Adopted && first.IsContainer()
	if cmp.Or(first.Confirm, first.Unsurveyed) == "" && !adoptedContainer {
		cause += allowHint
	}
	return cause
}
