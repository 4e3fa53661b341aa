package apply

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/deletion"
	"github.com/nave-gitops/nave/apply/internal/dependents"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// A recreator deletes objects and creates them anew, as far as package deletion allows.
type recreator struct{ *actor }

// recreate replaces an object whose immutable field has changed, if its manifest asks for that.
func (r recreator) recreate(ctx context.Context, it *item, cause error) (*unstructured.Unstructured, error) {
	if err := it.irreplaceable(cause); err != nil {
		return nil, err
	}
	return r.recreateIfAllowed(ctx, it, cause)
}

// irreplaceable returns cause, unless the object may be recreated.
func (o *threeWay) irreplaceable(cause error) error {
	switch {
	case manifest.Precious(manifest.KindOf(o.ref)):
		return cause
	case !o.manifest.Recreate:
		return fmt.Errorf("%w (annotate the manifest with %s: \"true\" to replace the object)",
			cause, v1alpha1.RecreateAnnotation)
	}
	return nil
}

// recreateIfAllowed returns nil while the recreation is held, or the old object lingers.
func (r recreator) recreateIfAllowed(ctx context.Context, it *item, cause error) (*unstructured.Unstructured, error) {
	verdict, err := r.judge(ctx, it, cause)
	if err != nil {
		return nil, err
	}
	it.removal.heldRecreation = verdict.Action == deletion.Hold
	if it.removal.heldRecreation {
		it.wait("is replaced only with an approval")
		return nil, nil
	}
	return r.replace(ctx, it, verdict)
}

// judge reads the object, and asks whether it may go and could be created again.
func (r recreator) judge(ctx context.Context, it *item, cause error) (deletion.Verdict, error) {
	live, err := r.read(ctx, it)
	if err != nil {
		return deletion.Verdict{}, err
	}
	next, err := r.checkReplacement(ctx, it, live)
	if err != nil {
		return deletion.Verdict{}, err
	}
	if live == nil {
		return deletion.Verdict{Action: deletion.Delete}, nil
	}
	it.removal.reselects = !selectsPodsOf(next, live)
	change := r.recreationOf([]*item{it})
	change.Approved = "" // An approval is for all that are held together.
	if err := new(survey).fill(ctx, r.cluster, &change, dependents.ToDecide); err != nil {
		return deletion.Verdict{}, err
	}
	verdict := deletion.Decide(change).Verdicts[0]
	if verdict.Action == deletion.Orphan {
		return verdict, fmt.Errorf("%w (not replaced, since %s)", cause, verdict.Cause)
	}
	return verdict, nil
}

// selectsPodsOf reports whether a workload would adopt the Pods of another.
func selectsPodsOf(next, live *unstructured.Unstructured) bool {
	selector, ok := podSelector(next)
	podLabels, _, _ := unstructured.NestedStringMap(live.Object, "spec", "template", "metadata", "labels")
	return ok && selector.Matches(labels.Set(podLabels))
}

// hold gathers the recreations that need a person into one hold, and carries them out once that is approved.
func (r recreator) hold(ctx context.Context, wanted []*item, known *survey) (*v1alpha1.Hold, error) {
	held := slices.DeleteFunc(slices.Clone(wanted), func(it *item) bool { return !it.removal.heldRecreation })
	if len(held) == 0 {
		return nil, nil
	}
	decision, err := known.decide(ctx, r.actor, r.recreationOf(held))
	if err != nil {
		return nil, err
	}
	for i, it := range held {
		if verdict := decision.Verdicts[i]; verdict.Action == deletion.Delete && verdict.Approved {
			unlock := r.cluster.Lock(it.ref.String())
			result, err := r.replace(ctx, it, verdict)
			unlock()
			if r.conclude(it, result, err) != nil {
				it.fail(v1alpha1.ReasonApplyFailed, err)
			}
		}
	}
	return decision.Hold, nil
}

// replace deletes an object and creates it anew. It returns nil while the old one lingers.
func (r recreator) replace(
	ctx context.Context, it *item, verdict deletion.Verdict,
) (*unstructured.Unstructured, error) {
	if it.live.exists() && !it.live.terminating {
		if r.order.withdrawn() {
			it.postponeDeletion()
			return nil, nil
		}
		propagation := metav1.DeletePropagationBackground
		if verdict.OrphanDependents {
			propagation = metav1.DeletePropagationOrphan
		}
		live, err := r.client.delete(ctx, it.address(), it.live.uid, it.version, propagation)
		if err != nil {
			return nil, err
		}
		it.observe(live)
	}
	if it.live.exists() {
		it.wait(it.live.health.Message)
		return nil, nil
	}
	it.did = recreated
	return r.send(ctx, it, nil, forReal)
}
