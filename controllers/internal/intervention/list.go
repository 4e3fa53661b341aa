package intervention

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// For returns the Interventions that may concern the Syncs of a namespace, by
// name. One without a syncRef counts only in own, which is Nave's namespace.
func For(ctx context.Context, hub client.Reader, own, namespace string) ([]v1alpha1.Intervention, error) {
	var all []v1alpha1.Intervention
	for _, in := range slices.Compact([]string{namespace, own}) {
		var list v1alpha1.InterventionList
		if err := hub.List(ctx, &list, client.InNamespace(in)); err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(list.Items, func(iv v1alpha1.Intervention) bool { return iv.Spec.SyncRef == nil && in != own })...)
	}
	slices.SortFunc(all, func(a, b v1alpha1.Intervention) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
}

// AboutReleases reports whether an Intervention rolls a release back or approves one.
func AboutReleases(iv v1alpha1.Intervention) bool {
	return iv.Spec.Action == v1alpha1.ActionRollback ||
		iv.Spec.Action == v1alpha1.ActionApprove && iv.Spec.Release != ""
}
