package plan

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

// Refs is a set of objects as the planner sees them. It asks no cluster for
// scopes, so every object has a namespace here.
type Refs = sets.Set[v1alpha1.ObjectRef]

// RefsOf lists objects, with their variables unresolved.
func RefsOf(objects []*unstructured.Unstructured) []v1alpha1.ObjectRef {
	refs := make([]v1alpha1.ObjectRef, len(objects))
	for i, obj := range objects {
		refs[i] = refOf(obj)
	}
	return refs
}

func refOf(obj *unstructured.Unstructured) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{
		Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Namespace: cmp.Or(obj.GetNamespace(), "default"), Name: obj.GetName(),
	}
}

// AddRefs adds refs to set, with the variables in their names resolved.
func AddRefs(set Refs, refs []v1alpha1.ObjectRef, values vars.Values) error {
	for _, template := range refs {
		ref, err := resolve(template, values)
		if err != nil {
			return err
		}
		set.Insert(ref)
	}
	return nil
}

func resolve(ref v1alpha1.ObjectRef, values vars.Values) (_ v1alpha1.ObjectRef, err error) {
	if ref.Namespace, err = values.Expand(ref.Namespace); err == nil {
		ref.Name, err = values.Expand(ref.Name)
	}
	return ref, err
}

func compareRefs(a, b v1alpha1.ObjectRef) int {
	return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.Group, b.Group))
}
