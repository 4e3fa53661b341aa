package preview

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// assumeDelivered makes the fleet what it would be with a commit on every cluster, and with the objects of its files.
// It names the objects that the hub then delivers to itself.
func (h homeDelivery) assumeDelivered(
	ctx context.Context, f *fleet, base Commit, objects []client.Object,
) (sets.Set[string], error) {
	for _, obj := range objects {
		f.put(obj.DeepCopyObject().(client.Object))
	}
	for name, sync := range f.syncs {
		if h.planner.concerns(f, sync) {
			delete(f.targets, name)
			delete(f.releases, name)
		}
	}
	f.interventions = slices.DeleteFunc(f.interventions, func(iv v1alpha1.Intervention) bool {
		return iv.Spec.Action != v1alpha1.ActionSuspend
	})
	plans, delivered, err := h.settle(ctx, f, base, nil)
	// What had left by the base is none of the change's doing.
	maps.DeleteFunc(f.syncs, func(_ key, sync *v1alpha1.Sync) bool { return sync.Annotations[v1alpha1.UnlistedAnnotation] != "" })
	for name, p := range plans {
		if p.refusal.IsFalse() {
			h.planner.warnings.addUnknown(name, "at the base, "+p.refusal.Message)
		}
		for _, cluster := range slices.Sorted(maps.Keys(p.orders)) {
			switch o := p.orders[cluster]; {
			case o.spec != nil:
				target := &v1alpha1.SyncTarget{
					Spec: *o.spec, Status: v1alpha1.SyncTargetStatus{Content: digest.Of(o.spec.Content)},
				}
				target.Namespace = name.Namespace
				f.put(target)
			case o.failure.IsFalse():
				h.planner.warnings.addUnknown(name, "at the base, "+o.failure.Message)
			}
		}
	}
	return delivered, err
}
