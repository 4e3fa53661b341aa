package deletion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

const defaultMaxPercent = 50

// prune decides for the objects that have left Git, and says what is held and why.
func (c Change) prune(all cases) (v1alpha1.HoldScope, string) {
	all.with(undecided).where(func(o *objectCase) bool { return o.Approved }).set(Delete)
	open := all.with(undecided)
	// One approval lifts both causes, so neither may hide the other.
	causes := slices.DeleteFunc([]string{c.wholeCause(open), c.HoldCause}, func(cause string) bool {
		return cause == ""
	})
	if len(open) > 0 && len(causes) > 0 {
		open.set(Hold)
		return v1alpha1.HoldPrune, strings.Join(causes, ", and ")
	}
	for _, o := range open {
		waits := c.Delivery.Unhealthy != "" && !o.Cleared && !o.Reverted
		o.verdict.Cleared = !waits
		switch {
		case o.guard != "":
			o.verdict.Action = Hold
		case waits:
			o.verdict.Action, o.verdict.Cause = Wait, "is pruned once "+c.Delivery.Unhealthy+" is healthy"
		default:
			o.verdict.Action = Delete
		}
	}
	held := open.with(Hold)
	if len(held) == 0 {
		return "", ""
	}
	if slices.ContainsFunc(held, func(o *objectCase) bool { return o.needsAnyOf(open) }) {
		open.set(Hold)
	}
	return v1alpha1.HoldGuarded, held.guardCause()
}

// needsAnyOf reports whether the finalizer of a custom resource may need an object
// that would go before it: its operator, or one that it is declared to follow.
func (o *objectCase) needsAnyOf(others cases) bool {
	if !o.Finalized || !manifest.Custom(manifest.KindOf(o.Ref)) {
		return false
	}
	needs := o.Needs()
	return slices.ContainsFunc(others, func(other *objectCase) bool {
		return other.verdict.Action != Hold &&
			(other.Workload() || other.Stage < o.Stage || slices.Contains(needs, other.Ref))
	})
}

// wholeCause says why a prune needs a person as a whole, if it does.
func (c Change) wholeCause(open cases) string {
	d := c.Delivery
	fresh := open.where(func(o *objectCase) bool { return !o.Cleared })
	forward := fresh.where(func(o *objectCase) bool { return !o.Reverted })
	switch {
	case len(fresh) == 0:
		return ""
	case d.Empty:
		return "the render is empty"
	case d.Failed != "":
		return d.Failed + " could not be applied"
	case len(forward) == 0:
		return ""
	case d.LostKustomization:
		return "the path no longer has a kustomization or a chart"
	}
	if cause := c.excess(forward.where(func(o *objectCase) bool { return !o.succeeded })); cause != "" {
		return cause
	}
	if d.Unhealthy != "" && d.Overdue {
		return d.Unhealthy + ", which came with the same change, has not become healthy"
	}
	return ""
}

// excess says of what the objects are more than maxPercent, if of anything.
func (c Change) excess(going cases) string {
	workloads := going.where(func(o *objectCase) bool { return o.Workload() })
	return cmp.Or(c.share(going, c.Delivery.Objects, "object"), c.share(workloads, c.Delivery.Workloads, "workload"))
}

// share measures what the last whole content loses against that content. With the
// objects that it lacks, such as those of a held change, the measure grows by as many.
func (c Change) share(going cases, whole int, noun string) string {
	limit := int(*cmp.Or(c.Settings.MaxPercent, new(int32(defaultMaxPercent))))
	added := len(going.where(func(o *objectCase) bool { return o.Added }))
	exceeds := func(n, of int) bool { return limit < 100 && n*100 > limit*of }
	if !exceeds(len(going)-added, whole) {
		whole += added
		if !exceeds(len(going), whole) {
			return ""
		}
	}
	if whole != 1 {
		noun += "s"
	}
	return fmt.Sprintf("that is more than %d%% of the %d %s last delivered", limit, whole, noun)
}
