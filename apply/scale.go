package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/dependents"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// A scaleGuard keeps a StatefulSet from deleting claims unasked when it is scaled down.
type scaleGuard struct{ *actor }

// judge asks the rule before an apply that makes a StatefulSet delete claims.
// It sets the item's hold if that needs a person.
func (g scaleGuard) judge(ctx context.Context, it *item) error {
	if !it.live.exists() || !it.manifest.ScalingDeletesClaims && !it.live.description().ScalingDeletesClaims {
		return nil
	}
	live, err := g.client.get(ctx, it.address())
	if err != nil || live == nil {
		return err
	}
	// The dry run has the count that results, whoever else sets or ignores it.
	next, err := g.send(ctx, it, live, dryRun)
	if err != nil {
		next, err = it.object(g.mark) // The real apply may still find a way.
	}
	if err != nil {
		return err
	}
	before, after := asStatefulSet(live), asStatefulSet(next)
	if !manifest.TraitsOf(next).ScalingDeletesClaims || ordinalsOf(after).covers(ordinalsOf(before)) {
		return nil
	}
	claims, err := dependents.Claims(ctx, g.cluster, it.ref.Namespace)
	if err != nil {
		return fmt.Errorf("looking for the claims that scaling down would delete: %w", err)
	}
	change := g.newDeletion(deletion.ScaleDown)
	change.HoldCause = it.ref.String() + " is scaled down, and its whenScaled is Delete"
	for _, claim := range claims {
		if n, ok := ordinalOfClaim(before, claim.Ref.Name); ok && ordinalsOf(before).has(n) && !ordinalsOf(after).has(n) {
			allowed := it.manifest.Prune == manifest.PruneAllow
			change.Objects = append(change.Objects, deletion.Object{
				Ref: claim.Ref, UID: claim.UID, Keep: claim.Keep, Allow: allowed,
			})
		}
	}
	decision := deletion.Decide(change)
	if i := slices.IndexFunc(decision.Verdicts, func(v deletion.Verdict) bool { return v.Action == deletion.Orphan }); i >= 0 {
		return fmt.Errorf("not scaled down, since that would delete %s, and %s",
			change.Objects[i].Ref, decision.Verdicts[i].Cause)
	}
	it.removal.scaleDown = decision.Hold
	return nil
}

// heldScaleDown returns the hold on the first scale-down that has one, or nil. Each has an approval of its own.
func heldScaleDown(wanted []*item) (hold *v1alpha1.Hold) {
	for _, it := range wanted {
		hold = cmp.Or(hold, it.removal.scaleDown)
	}
	return hold
}

func asStatefulSet(obj *unstructured.Unstructured) *appsv1.StatefulSet {
	var set appsv1.StatefulSet
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &set) // The server refuses what does not convert.
	return &set
}

// ordinals are the numbers of a StatefulSet's Pods, from start and below end.
type ordinals struct{ start, end int64 }

func ordinalsOf(set *appsv1.StatefulSet) ordinals {
	start := int64(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	return ordinals{start, start + int64(ptr.Deref(set.Spec.Replicas, 1))}
}

func (o ordinals) has(n int64) bool { return o.start <= n && n < o.end }

func (o ordinals) covers(other ordinals) bool {
	return other.start == other.end || o.has(other.start) && o.has(other.end-1)
}

// ordinalOfClaim returns the number of the Pod for which a StatefulSet has made a claim.
func ordinalOfClaim(set *appsv1.StatefulSet, claim string) (n int64, ok bool) {
	for _, template := range set.Spec.VolumeClaimTemplates {
		suffix, found := strings.CutPrefix(claim, template.Name+"-"+set.Name+"-")
		if n, err := strconv.ParseInt(suffix, 10, 64); found && err == nil {
			return n, true
		}
	}
	return 0, false
}
