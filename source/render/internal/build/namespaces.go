package build

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// namespaces are a Job's DefaultNamespace and OwnNamespace. Kustomize has nothing like either.
type namespaces struct{ byDefault, own string }

func (n namespaces) apply(built []*resource.Resource) ([]*resource.Resource, error) {
	if err := n.setDefault(built); err != nil {
		return nil, err
	}
	isOwn := func(r *resource.Resource) bool {
		return r.GetApiVersion() == "v1" && r.GetKind() == "Namespace" && r.GetName() == n.own
	}
	if n.own == "" || slices.ContainsFunc(built, isOwn) {
		return built, nil
	}
	node, err := yaml.FromMap(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": n.own}})
	if err != nil {
		return nil, err
	}
	return slices.Insert(built, 0, &resource.Resource{RNode: *node}), nil
}

// setDefault takes a kind that it does not know for namespaced, as kustomize does. Delivery asks the cluster.
func (n namespaces) setDefault(built []*resource.Resource) (err error) {
	if n.byDefault == "" {
		return nil
	}
	clusterScoped := sets.New[resid.Gvk]()
	for _, r := range built {
		if scope, _ := r.GetString("spec.scope"); scope == "Cluster" && r.GetKind() == "CustomResourceDefinition" {
			group, _ := r.GetString("spec.group")
			kind, _ := r.GetString("spec.names.kind")
			clusterScoped.Insert(resid.Gvk{Group: group, Kind: kind})
		}
	}
	for _, r := range built {
		if gvk := r.GetGvk(); r.GetNamespace() == "" && !gvk.IsClusterScoped() && !clusterScoped.Has(resid.Gvk{Group: gvk.Group, Kind: gvk.Kind}) {
			err = cmp.Or(err, r.SetNamespace(n.byDefault))
		}
	}
	return err
}
