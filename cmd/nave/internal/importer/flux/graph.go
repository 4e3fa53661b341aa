package flux

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// maxDependencies is the limit of a Sync's dependsOn.
const maxDependencies = 20

// A graph turns Flux's tree, in which Kustomizations apply other units, into dependencies between Syncs.
type graph struct {
	all      []*unit
	units    map[importer.Ref]*unit
	children map[importer.Ref][]*unit
}

func newGraph(all []*unit) graph {
	g := graph{all, map[importer.Ref]*unit{}, map[importer.Ref][]*unit{}}
	for _, u := range all {
		if g.units[u.Ref] = u; u.parent != u.Ref {
			g.children[u.parent] = append(g.children[u.parent], u)
		}
	}
	return g
}

// ancestors returns those of a unit, from its parent up.
func (g graph) ancestors(u *unit) (all []*unit) {
	for p := g.units[u.parent]; p != nil && p != u && !slices.Contains(all, p); p = g.units[p.parent] {
		all = append(all, p)
	}
	return all
}

func (g graph) parentsFirst() []*unit {
	return slices.SortedStableFunc(slices.Values(g.all), func(a, b *unit) int { return cmp.Compare(len(g.ancestors(a)), len(g.ancestors(b))) })
}

// dependencies returns the Syncs that stand for what Flux has applied, or seen ready, before it applies a unit.
func (g graph) dependencies(u *unit, home string) (all []v1alpha1.Dependency) {
	w := walk{graph: g, of: u, seen: sets.New(u), above: sets.New(g.ancestors(u)...)}
	w.before(u)
	for _, d := range w.found {
		switch d.namespace {
		case u.namespace:
			all = append(all, v1alpha1.Dependency{Name: d.sync.Name})
		case home:
			all = append(all, v1alpha1.Dependency{Name: d.sync.Name, Namespace: home})
		default:
			u.Lose("dependsOn", importer.Minor("a Sync cannot wait for a tenant's, so it does not wait for "+d.String()))
		}
	}
	if len(all) > maxDependencies {
		u.Lose("dependsOn", importer.Minor("a Sync waits for 20 others at most, so only the first are listed"))
	}
	return all[:min(len(all), maxDependencies)]
}

// A walk finds the dependencies of one unit.
type walk struct {
	graph
	of          *unit
	seen, above sets.Set[*unit]
	found       []*unit
}

// before finds what comes before a unit.
func (w *walk) before(u *unit) {
	for _, ref := range u.dependsOn {
		if d := w.units[ref]; d != nil {
			w.ready(d)
		} else if u == w.of {
			u.Lose("dependsOn", importer.Minor(ref.String()+" was not found, so the Sync does not wait for it"))
		}
	}
	if p := w.units[u.parent]; p != nil && !w.seen.Has(p) {
		w.seen.Insert(p)
		// A Sync waits for health, and the parent's workloads may need this unit.
		if p.delivers() && !p.holds.workloads {
			w.found = append(w.found, p)
		} else {
			w.before(p)
		}
	}
}

// ready finds what must be ready for a unit to be.
func (w *walk) ready(u *unit) {
	if w.seen.Has(u) {
		return
	}
	w.seen.Insert(u)
	if u.delivers() {
		w.found = append(w.found, u)
	} else {
		w.before(u)
	}
	if u.waits && !w.above.Has(u) {
		for _, child := range w.children[u.Ref] {
			w.ready(child)
		}
	}
}

// delivers reports whether a unit has a Sync that will become ready. What stays with Flux is there already.
func (u *unit) delivers() bool { return u.sync != nil && u.Transferable() }
