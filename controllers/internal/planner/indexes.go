package planner

import (
	"cmp"
	"context"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

// The cache finds a label only by looking at every object of the namespace, so
// without these a round would cost as much more as there are other Syncs.
const (
	sourceIndex     = "source"
	dependencyIndex = "dependency"
	syncIndex       = "sync"
	// valuesIndex has the Secrets of helm.valuesFrom, and anySecret for one whose name has a variable.
	valuesIndex, anySecret = "values", "*"
	// unsettledIndex has the targets with something to prune or to hand over, under isUnsettled.
	unsettledIndex, isUnsettled = "unsettled", "true"
)

func addIndexes(ctx context.Context, cache client.FieldIndexer) error {
	bundle := &metav1.PartialObjectMetadata{}
	bundle.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Bundle"))
	return errors.Join(
		cache.IndexField(ctx, &v1alpha1.Sync{}, sourceIndex, indexSource),
		cache.IndexField(ctx, &v1alpha1.Sync{}, dependencyIndex, indexDependencies),
		cache.IndexField(ctx, &v1alpha1.Sync{}, valuesIndex, indexValues),
		cache.IndexField(ctx, &v1alpha1.SyncTarget{}, unsettledIndex, indexUnsettled),
		cache.IndexField(ctx, &v1alpha1.SyncTarget{}, syncIndex, indexSync),
		cache.IndexField(ctx, &v1alpha1.SyncRelease{}, syncIndex, indexSync),
		cache.IndexField(ctx, bundle, syncIndex, indexSync),
	)
}

func indexSource(obj client.Object) []string {
	return []string{obj.(*v1alpha1.Sync).Spec.SourceRef.Key()}
}

func indexDependencies(obj client.Object) (keys []string) {
	for _, key := range plan.DependenciesOf(obj.(*v1alpha1.Sync)) {
		keys = append(keys, key.String())
	}
	return keys
}

func indexValues(obj client.Object) (names []string) {
	template := obj.(*v1alpha1.Sync).Spec.Template
	layers := []*v1alpha1.Helm{template.Helm}
	for _, o := range template.Overrides {
		layers = append(layers, o.Helm)
	}
	for _, helm := range layers {
		for _, ref := range cmp.Or(helm, &v1alpha1.Helm{}).ValuesFrom {
			if strings.Contains(ref.Name, "${") {
				ref.Name = anySecret
			}
			names = append(names, ref.Name)
		}
	}
	return names
}

func indexUnsettled(obj client.Object) []string {
	t := obj.(*v1alpha1.SyncTarget)
	if !t.Spec.HasContent() {
		return nil
	}
	if t.Status.Offered > 0 || t.Spec.Empties() || !plan.Condition(t, v1alpha1.ConditionSynced).IsTrue() {
		return []string{isUnsettled}
	}
	return nil
}

func indexSync(obj client.Object) []string { return []string{obj.GetLabels()[v1alpha1.SyncLabel]} }
