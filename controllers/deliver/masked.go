package deliver

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/source/sops"
	"github.com/nave-gitops/nave/source/vars"
)

// Masked is Prepare for one who has no keys, and only shows content. The Set is portable. It also returns the objects
// that have stand-ins for encrypted values, without their namespaces. It changes the objects.
func Masked(objects []*unstructured.Unstructured, content v1alpha1.Content) (*apply.Set, sets.Set[v1alpha1.ObjectRef], error) {
	if err := vars.Values(content.Vars).Substitute(objects); err != nil {
		return nil, nil, err
	}
	masked := sets.New[v1alpha1.ObjectRef]()
	for _, obj := range objects {
		if sops.Mask(obj) {
			masked.Insert(v1alpha1.ObjectRef{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Name: obj.GetName()})
		}
	}
	set, err := apply.NewPortableSet(objects, content.Settings, nil)
	return set, masked, err
}
