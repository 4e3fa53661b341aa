package divide

import (
	"k8s.io/apimachinery/pkg/util/sets"
)

// maxAffixes bounds the names that one object may have. A base with more has too many users for dividing to pay.
const maxAffixes = 32

// An affix is what some kustomizations, one above the other, put around a name.
type affix struct{ prefix, suffix string }

// A renamer knows the names that objects have on their way up to the root. A reference may use any of them.
type renamer struct {
	kustomizations map[string]Kustomization
	parents        map[string][]string
	known          map[string]sets.Set[affix]
}

// names returns all that some names may become under the kustomizations in files. It is not ok if those are too many.
func (r renamer) names(own, files []string) (all []string, ok bool) {
	affixes := r.under(files)
	for a := range affixes {
		for _, name := range own {
			all = append(all, a.prefix+name+a.suffix)
		}
	}
	return all, len(affixes) <= maxAffixes
}

func (r renamer) under(files []string) sets.Set[affix] {
	all := sets.New(affix{})
	for _, file := range files {
		if r.known[file] == nil {
			// Kustomize adds the prefix first, and remembers that name too.
			k := r.kustomizations[file]
			own := sets.New(affix{prefix: k.NamePrefix})
			for outer := range r.under(r.parents[file]) {
				own.Insert(affix{outer.prefix + k.NamePrefix, k.NameSuffix + outer.suffix})
			}
			r.known[file] = own
		}
		for a := range r.known[file] {
			if all.Insert(a); len(all) > maxAffixes {
				return all
			}
		}
	}
	return all
}
