package preview

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/plan"
)

// arbitrate gives each Sync what it must know of the others.
func (s *site) arbitrate(plans plans) {
	claims, arriving := s.claims()
	var kept []ref
	for _, c := range claims {
		if c.decide(); len(c.want) > 0 {
			kept = append(kept, c.ref)
		}
	}
	for _, o := range s.members {
		o.Arriving, o.Kept = arriving, kept
		if name := o.newNamespace(); claims[ref{Kind: "Namespace", Name: name}] == nil {
			o.NewNamespace = name
		}
	}
	s.protect(plans)
}

// claims returns the claim on each object, and the objects that are created or changed.
func (s *site) claims() (_ map[ref]*claim, arriving sets.Set[ref]) {
	claims, arriving := map[ref]*claim{}, sets.New[ref]()
	claimOn := func(r ref) *claim {
		if claims[r] == nil {
			claims[r] = &claim{ref: r}
		}
		return claims[r]
	}
	for _, o := range s.members {
		o.Conflicts = map[ref]string{}
		for r := range o.Had {
			c := claimOn(r)
			c.had = append(c.had, o)
		}
		for r, wanted := range o.Wanted {
			c := claimOn(r)
			if c.want = append(c.want, o); wanted.Digest() != o.Had[r].Digest() {
				arriving.Insert(r)
			}
		}
		if name := o.newNamespace(); name != "" {
			arriving.Insert(ref{Kind: "Namespace", Name: name})
		}
	}
	return claims, arriving
}

// newNamespace returns the Namespace that the Sync would create for the first time, if any.
func (o *outcome) newNamespace() string {
	if name := o.Spec.Content.CreateNamespace; o.ordered && o.Spec.Remove == "" && name != o.createdNamespace {
		return name
	}
	return ""
}

// protect keeps each order from pruning what the other Syncs of its namespace want, as the controller does.
func (s *site) protect(plans plans) {
	indexes, ordered := map[string]plan.Index{}, sets.New[key]()
	for _, o := range s.members {
		if _, exists := indexes[o.sync.Namespace]; !exists {
			indexes[o.sync.Namespace] = plan.NewIndex()
		}
		indexes[o.sync.Namespace].Add(sets.KeySet(o.Wanted))
		if o.ordered {
			ordered.Insert(o.sync)
		}
	}
	// A Sync that gets no order still counts with what the commit has for it.
	for _, name := range sorted(plans) {
		p := plans[name]
		index, exists := indexes[name.Namespace]
		if exists && p.unlisted != nil {
			index.AddUnlisted(p.unlisted)
			continue
		}
		if !exists || ordered.Has(name) || p.unforeseen != "" || !p.Access.Selects(p.Sync, s.cluster) {
			continue
		}
		if peer := p.on(s.cluster); !index.AddPeer(peer) {
			index.AddUnknown(peer, p.latest)
		}
	}
	for _, o := range s.members {
		if !o.ordered {
			continue
		}
		index := indexes[o.sync.Namespace]
		o.Spec.Handover = index.Handover(sets.KeySet(o.Had).Difference(sets.KeySet(o.Wanted)))
		if o.plan.Sync.DeletionTimestamp == nil {
			o.Spec.HoldPrune = cmp.Or(o.Spec.HoldPrune, index.HoldReason(o.plan.Sync))
		}
	}
}

// claim is one object of a cluster, with the Syncs that have delivered it and those that would want it.
// It stands in for the marks and inventories by which the cluster itself would settle whose it is.
type claim struct {
	ref       ref
	had, want []*outcome
}

// decide tells the Syncs whose the object would be. The first owner keeps it for as long as it wants it.
func (c *claim) decide() {
	if len(c.had) <= 1 && len(c.want) <= 1 && (len(c.had) == 0 || len(c.want) == 0 || c.had[0] == c.want[0]) {
		return
	}
	owner := c.owner()
	for _, o := range c.had {
		if o != owner && !slices.Contains(c.want, o) {
			delete(o.Had, c.ref) // It was never this Sync's to delete.
		}
	}
	if len(c.want) == 0 {
		return
	}
	newOwner, why := owner, "it belongs to Sync "
	if !slices.Contains(c.want, owner) {
		newOwner, why = c.want[0], "the first to deliver it keeps it, and it is also wanted by Sync "
		if owner != nil {
			c.handOver(owner, newOwner)
		}
	}
	for _, o := range c.want {
		switch {
		case o == newOwner:
		case c.shared(o, newOwner):
			o.Had[c.ref] = o.Wanted[c.ref]
		default:
			o.Conflicts[c.ref] = why + newOwner.sync.String()
			if !slices.Contains(c.want, owner) {
				newOwner.Conflicts[c.ref] = why + o.sync.String() // Which comes first is a race.
			}
		}
	}
}

// owner returns the Sync whose object it is, or nil.
func (c *claim) owner() *outcome {
	for _, o := range c.had {
		if !slices.ContainsFunc(c.had, func(other *outcome) bool { return other != o && lost(o.target, c.ref, other.sync) }) {
			return o
		}
	}
	if len(c.had) > 0 {
		return c.had[0]
	}
	return nil
}

// handOver moves the object. Between the namespaces of the hub it is deleted, and created anew.
func (c *claim) handOver(from, to *outcome) {
	if from.sync.Namespace != to.sync.Namespace {
		return
	}
	if _, had := to.Had[c.ref]; to.ordered && (!had || !isNamespace(c.ref)) {
		from.given.Insert(c.ref)
		to.Failing.Delete(c.ref)
		to.Had[c.ref], to.moved[c.ref] = from.Had[c.ref], from.sync
	}
}

func isNamespace(r ref) bool { return r.Group == "" && r.Kind == "Namespace" }

// shared reports whether two Syncs want the same Namespace alike.
func (c *claim) shared(a, b *outcome) bool {
	return isNamespace(c.ref) && sameObject(a.Wanted[c.ref], b.Wanted[c.ref])
}

func sameObject(a, b apply.Object) bool {
	return a.Digest() == b.Digest() || equality.Semantic.DeepEqual(a.Content(), b.Content())
}
