package deletion

import (
	"regexp"
	"slices"
)

// generatedHash is the suffix that kustomize gives to the name of a generated object.
var generatedHash = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// withoutHash is the same for all that one generator has made.
func withoutHash(r ref) ref {
	r.Name = generatedHash.ReplaceAllString(r.Name, "")
	return r
}

// likenesses are the other ways in which a new object stands for an old one of its kind
// and namespace. An empty result matches nothing.
var likenesses = []func(Object) string{
	func(o Object) string { return o.Shapes[0] },
	func(o Object) string { return o.Shapes[1] },
	func(o Object) string { return o.Images },
}

// succeeded returns the old objects that have a successor among added. Other hashes aside,
// each added object succeeds one at most, so that one new Deployment does not excuse eight.
func succeeded(old, added []Object) map[ref]bool {
	matched, taken := map[ref]bool{}, map[ref]bool{}
	generated := map[ref]ref{}
	for _, o := range added {
		generated[withoutHash(o.Ref)] = o.Ref
	}
	for _, o := range old {
		if successor, ok := generated[withoutHash(o.Ref)]; ok && !o.Cleared {
			matched[o.Ref], taken[successor] = true, true
		}
	}
	// What was never delivered whole must not use up the successor of what was.
	old = slices.Clone(old)
	slices.SortStableFunc(old, addedLast)
	for _, likeness := range likenesses {
		keyOf := func(o Object) ref {
			key := o.Ref
			key.Name = likeness(o)
			return key
		}
		free := map[ref][]ref{}
		for _, o := range added {
			if key := keyOf(o); key.Name != "" && !taken[o.Ref] {
				free[key] = append(free[key], o.Ref)
			}
		}
		for _, o := range old {
			if key := keyOf(o); len(free[key]) > 0 && !matched[o.Ref] && !o.Cleared {
				matched[o.Ref], taken[free[key][0]] = true, true
				free[key] = free[key][1:]
			}
		}
	}
	return matched
}

func addedLast(a, b Object) int {
	switch {
	case a.Added == b.Added:
		return 0
	case a.Added:
		return 1
	}
	return -1
}
