package planner

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// records finds what Nave has written for a Sync.
type records struct {
	hub client.Reader
	of  func(sync types.NamespacedName) []client.ListOption
}

func (r *reconciler) inCache() records  { return records{r.hub, indexed} }
func (r *reconciler) onServer() records { return records{r.uncached, labelled} }

func indexed(sync types.NamespacedName) []client.ListOption {
	return []client.ListOption{client.InNamespace(sync.Namespace), client.MatchingFields{syncIndex: sync.Name}}
}

func labelled(sync types.NamespacedName) []client.ListOption {
	return []client.ListOption{client.InNamespace(sync.Namespace), client.MatchingLabels{v1alpha1.SyncLabel: sync.Name}}
}

// targets are by cluster name. They must not be changed.
func (r records) targets(ctx context.Context, sync types.NamespacedName) (map[string]*v1alpha1.SyncTarget, error) {
	var list v1alpha1.SyncTargetList
	err := r.hub.List(ctx, &list, append(r.of(sync), client.UnsafeDisableDeepCopy)...)
	targets := make(map[string]*v1alpha1.SyncTarget, len(list.Items))
	for i := range list.Items {
		if target := &list.Items[i]; genuine(target) {
			targets[target.Spec.ClusterName] = target
		}
	}
	return targets, err
}

// releases are sorted, the newest last.
func (r records) releases(ctx context.Context, sync types.NamespacedName) ([]v1alpha1.SyncRelease, error) {
	var list v1alpha1.SyncReleaseList
	err := r.hub.List(ctx, &list, r.of(sync)...)
	slices.SortFunc(list.Items, func(a, b v1alpha1.SyncRelease) int { return cmp.Compare(a.Spec.Number, b.Spec.Number) })
	return list.Items, err
}
