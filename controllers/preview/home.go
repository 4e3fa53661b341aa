package preview

import (
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/controllers/preview/internal/declared"
)

// maxDepth bounds the Syncs that deliver Syncs that deliver Syncs.
const maxDepth = 10

// homeDelivery plays what a hub that manages itself does to its own Syncs and SpokeClusters.
type homeDelivery struct {
	planner    planner
	forecaster forecaster
}

// settle plans a commit again and again, until the Syncs and SpokeClusters that it changes stand. It names the
// objects that the hub has delivered to itself. Origins, which may be nil, are those of the Syncs before the change.
func (h homeDelivery) settle(
	ctx context.Context, f *fleet, commit Commit, origins map[key]string,
) (plans, sets.Set[string], error) {
	done := homeChanges{steps: sets.New[string](), objects: sets.New[string](), refused: map[key]status.Verdict{}}
	for range maxDepth {
		plans, err := h.planner.planAll(ctx, f, commit, origins)
		if err != nil {
			return nil, nil, err
		}
		before := done.steps.Len()
		if home := plan.Home(f.clusters); home != nil {
			outcomes, err := h.forecaster.forecast(ctx, f, plans, home)
			if err != nil {
				return nil, nil, err
			}
			done.carryOut(f, outcomes)
		}
		if done.steps.Len() > before {
			continue
		}
		for name, refusal := range done.refused {
			if p := plans[name]; p != nil {
				p.refusal = refusal
			}
		}
		return plans, done.objects, nil
	}
	return nil, nil, fmt.Errorf("the Syncs that deliver to the hub still change one another after %d rounds", maxDepth)
}

// homeChanges are those to Nave's kinds on the hub that have been carried out.
type homeChanges struct {
	steps, objects sets.Set[string]
	// refused says, by Sync, why the hub would not take one of its objects.
	refused map[key]status.Verdict
}

// carryOut makes the changes that are not done yet.
func (c homeChanges) carryOut(f *fleet, outcomes outcomes) {
	for _, name := range sorted(outcomes) {
		o := outcomes[name]
		for _, step := range o.Steps {
			id := fmt.Sprint(step, o.Wanted[step.Object].Digest())
			if step.Object.Group != v1alpha1.GroupVersion.Group || c.steps.Has(id) {
				continue
			}
			c.steps.Insert(id)
			if err := c.carryOutStep(f, step, o.Had[step.Object], o.Wanted[step.Object]); err != nil {
				c.refused[name] = status.False(v1alpha1.ReasonInvalidManifest, err.Error())
			}
		}
	}
}

func (c homeChanges) carryOutStep(f *fleet, step apply.Step, had, wanted apply.Object) error {
	switch {
	case step.Action == apply.Delete && !step.Held:
		if obj, err := declared.Admit(had.Content()); err == nil && obj != nil {
			f.remove(obj)
		}
		return nil
	case step.Action != apply.Create && step.Action != apply.Update:
		return nil
	}
	obj, err := declared.Admit(wanted.Content())
	if obj == nil {
		return err
	}
	// What others have set on the object stays, as the labels of a cluster may.
	if live := f.get(obj); live != nil {
		merged, err := applyTo(live, had.Content(), wanted.Content())
		if err != nil {
			return err
		}
		if obj, err = declared.Admit(merged); err != nil {
			return err
		}
	}
	f.put(obj)
	c.objects.Insert(describe(obj))
	return nil
}

// applyTo returns live with the differences between two manifests, of which had may be nil.
func applyTo(live client.Object, had, wanted map[string]any) (merged map[string]any, err error) {
	encode := func(v any) []byte {
		data, _ := json.Marshal(v) // They are API objects.
		return data
	}
	patch := encode(wanted)
	if had != nil {
		if patch, err = jsonpatch.CreateMergePatch(encode(had), patch); err != nil {
			return nil, err
		}
	}
	data, err := jsonpatch.MergePatch(encode(live), patch)
	if err != nil {
		return nil, err
	}
	if err := utiljson.Unmarshal(data, &merged); err != nil {
		return nil, err
	}
	merged["apiVersion"], merged["kind"] = wanted["apiVersion"], wanted["kind"]
	return merged, nil
}
