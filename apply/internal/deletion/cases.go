package deletion

import "slices"

// objectCase is an object while it is being decided.
type objectCase struct {
	Object
	verdict *Verdict
	// guard says why Git could not give back what goes with it, if so.
	guard string
	// succeeded says that another object takes its place.
	succeeded bool
}

type cases []*objectCase

func (all cases) where(match func(*objectCase) bool) cases {
	return slices.DeleteFunc(slices.Clone(all), func(o *objectCase) bool { return !match(o) })
}

func (all cases) with(action Action) cases {
	return all.where(func(o *objectCase) bool { return o.verdict.Action == action })
}

func (all cases) set(action Action) {
	for _, o := range all {
		o.verdict.Action = action
	}
}

func (all cases) refs() []ref {
	refs := make([]ref, len(all))
	for i, o := range all {
		refs[i] = o.Ref
	}
	return refs
}
