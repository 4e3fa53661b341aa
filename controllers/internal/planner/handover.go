package planner

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/plan"
)

const (
	// maxHandover keeps a SyncTarget well under the size limit of an object.
	maxHandover = 5000
	// offerRecheck is for an heir that loses interest by way of another source or its own removal.
	offerRecheck = 10 * time.Second
	// fewObjects are quicker to compare than a thousand Syncs are to list.
	fewObjects = 500
)

// handOver protects the objects that move to another Sync. For each target that
// may prune, it works out what the namespace's other Syncs want on that cluster,
// at the same commit, before the target gets its order.
func (n *round) handOver(ctx context.Context, steps []plan.Step) error {
	siblings := sync.OnceValues(func() (*siblings, error) { return n.siblings(ctx) })
	objects := 0
	for _, step := range steps {
		if !mayPrune(step) {
			continue
		}
		// Most orders retire nothing, which spares a small Sync the list of all others.
		if objects += int(step.Target.Status.Objects); objects <= fewObjects && n.retiresNothing(ctx, step) {
			step.Spec.Handover, step.Spec.HoldPrune = nil, ""
		} else if err := n.handOverTo(ctx, step, siblings); err != nil {
			return fmt.Errorf("finding what moves to other Syncs: %w", err)
		}
		if step.Target.Status.Offered > 0 {
			n.due(n.Now.Add(offerRecheck))
		}
	}
	return nil
}

// mayPrune reports whether a target can have something to delete, which includes
// what it offers to a Sync that may stop wanting it. A new one that finds
// something on its cluster asks for confirmation first.
func mayPrune(step plan.Step) bool {
	return step.Spec != nil && step.Target != nil && (!settled(step) || step.Target.Status.Offered > 0)
}

// settled reports whether a target has all of the step's content, and nothing else but offers.
func settled(step plan.Step) bool {
	return plan.Condition(step.Target, v1alpha1.ConditionSynced).IsTrue() &&
		step.Spec.Remove == "" && equality.Semantic.DeepEqual(step.Spec.Content, step.Target.Spec.Content)
}

func (n *round) handOverTo(ctx context.Context, step plan.Step, findSiblings func() (*siblings, error)) error {
	spec, cluster := step.Spec, n.Clusters[step.Cluster]
	siblings, err := findSiblings()
	if err != nil {
		return err
	}
	if !siblings.mayWant(ctx, cluster) {
		spec.Handover, spec.HoldPrune = nil, ""
		return nil
	}
	own, retired, known, err := n.retired(ctx, step)
	if err != nil {
		return err
	}
	if known && len(retired) == 0 {
		spec.Handover, spec.HoldPrune = nil, ""
		return nil
	}

	wanted, doubt, err := siblings.wanted(ctx, cluster, step.Waiting.Reason == v1alpha1.ReasonRolledBack)
	if err != nil {
		return err
	}
	if doubt != "" {
		if settled(step) {
			return nil
		}
		wanted.Insert(spec.Handover...) // What was known before still stands.
	}
	if n.Sync.DeletionTimestamp != nil {
		doubt = "" // A teardown waits neither for Git nor for a render.
	}
	if !known {
		retired = retired.Union(wanted.Difference(own))
	}
	if spec.Handover, spec.HoldPrune = plan.Handover(retired, wanted), doubt; len(spec.Handover) > maxHandover {
		spec.Handover, spec.HoldPrune = spec.Handover[:maxHandover], "more objects may move to other Syncs than can be listed"
	}
	return nil
}

func (n *round) retiresNothing(ctx context.Context, step plan.Step) bool {
	_, retired, known, err := n.retired(ctx, step)
	return err == nil && known && len(retired) == 0
}

// retired returns what a step wants on its cluster, and what else this Sync may have put there.
func (n *round) retired(ctx context.Context, step plan.Step) (own, retired plan.Refs, known bool, err error) {
	if own = (plan.Refs{}); step.Spec.Remove == "" {
		if _, err := n.addContent(ctx, own, step.Spec.Content); err != nil {
			return nil, nil, false, err
		}
	}
	retired, known, err = n.delivered(ctx, step)
	return own, retired.Difference(own), known, err
}

// delivered returns all that this Sync may have put on a cluster, and whether
// its history is known well enough to say so.
func (n *round) delivered(ctx context.Context, step plan.Step) (_ plan.Refs, known bool, _ error) {
	refs, synced := plan.Refs{}, plan.Condition(step.Target, v1alpha1.ConditionSynced).IsTrue()
	if !synced || step.Target.Status.Offered > 0 {
		refs.Insert(step.Target.Spec.Handover...)
	}
	known, err := n.addContent(ctx, refs, step.Target.Spec.Content)
	// Once a target is Synced, nothing earlier is left of it but its offers.
	if err != nil || synced {
		return refs, known, err
	}
	if hold := step.Target.Status.Hold; hold != nil {
		for _, ref := range hold.Objects {
			ref.Namespace = cmp.Or(ref.Namespace, "default")
			refs.Insert(ref)
		}
		known = known && int(hold.Count) == len(hold.Objects)
	}
	for i := range n.releases {
		if content, err := plan.ContentFor(&n.releases[i].Spec, n.Clusters[step.Cluster]); err == nil {
			if _, err := n.addContent(ctx, refs, content); err != nil {
				return nil, false, err
			}
		}
	}
	// A doubt stands until it is resolved, even if no release shows what it was about.
	return refs, known && !unconfirmed(step) && step.Target.Spec.HoldPrune == "", nil
}

// addContent adds the objects of some content, and reports whether it could.
func (n *round) addContent(ctx context.Context, refs plan.Refs, content v1alpha1.Content) (found bool, _ error) {
	key := types.NamespacedName{Namespace: n.key.Namespace, Name: content.Bundle}
	index, ok := n.indexes.Get(key)
	if !ok {
		objects, err := n.Bundles.Read(ctx, key.Namespace, key.Name)
		if apierrors.IsNotFound(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		index = plan.RefsOf(objects)
		n.indexes.Add(key, index)
	}
	return plan.Resolve(refs, index.([]v1alpha1.ObjectRef), content.Vars) == nil, nil
}
