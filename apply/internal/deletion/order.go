package deletion

import (
	"cmp"
	"math"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// Rank places a deletion. Lower ranks go first.
type Rank struct {
	// stage is negated, and depth counts the objects that must go one after another before this one.
	stage, kind, depth int
}

// Compare orders ranks.
func (r Rank) Compare(other Rank) int {
	return cmp.Or(cmp.Compare(r.stage, other.stage), cmp.Compare(r.kind, other.kind), cmp.Compare(r.depth, other.depth))
}

// Ranks orders deletions against the order of applying: later stages first, then
// by kind, and each object before those that it depends on.
func Ranks(objects []Object) map[v1alpha1.ObjectRef]Rank {
	byRef, neededBy := map[ref]Object{}, map[ref][]ref{}
	for _, o := range objects {
		byRef[o.Ref] = o
		for _, needed := range o.Needs() {
			neededBy[needed] = append(neededBy[needed], o.Ref)
		}
	}
	ranks := make(map[ref]Rank, len(objects))
	var rankOf func(ref) Rank
	rankOf = func(r ref) Rank {
		if rank, known := ranks[r]; known {
			return rank
		}
		rank := Rank{stage: -byRef[r].Stage, kind: manifest.DeletionRank(manifest.KindOf(r))}
		if byRef[r].IsContainer() {
			rank.stage = math.MaxInt
		}
		ranks[r] = rank // This ends a cycle, which an edit on the cluster can make.
		for _, dependant := range neededBy[r] {
			if before := rankOf(dependant); before.Compare(rank) >= 0 {
				rank = before
				rank.depth++
			}
		}
		ranks[r] = rank
		return rank
	}
	for _, o := range objects {
		rankOf(o.Ref)
	}
	return ranks
}
