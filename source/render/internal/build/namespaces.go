package build

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// namespaces are a Job's DefaultNamespace and OwnNamespace. Kustomize has nothing like either.
type namespaces struct{ byDefault, own string }

func (n namespaces) apply(built objects) (objects, error) {
	if err := n.setDefault(built); err != nil {
		return nil, err
	}
	own := resid.NewResId(resid.NewGvk("", "v1", "Namespace"), n.own)
	isOwn := func(o object) bool { return o.id.Gvk.Equals(own.Gvk) && o.id.Name == own.Name }
	if n.own == "" || slices.ContainsFunc(built, isOwn) {
		return built, nil
	}
	data, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": n.own}})
	return slices.Insert(built, 0, object{id: own, json: data}), err
}

// setDefault takes a kind that it does not know for namespaced, as kustomize does. Delivery asks the cluster.
func (n namespaces) setDefault(built objects) (err error) {
	if n.byDefault == "" {
		return nil
	}
	clusterScoped := sets.New[resid.Gvk]()
	for _, o := range built {
		var crd struct {
			Spec struct {
				Group, Scope string
				Names        struct{ Kind string }
			}
		}
		if o.id.Kind == "CustomResourceDefinition" && json.Unmarshal(o.json, &crd) == nil && crd.Spec.Scope == "Cluster" {
			clusterScoped.Insert(resid.Gvk{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind})
		}
	}
	for i, o := range built {
		if o.id.Namespace == "" && !o.id.IsClusterScoped() && !clusterScoped.Has(resid.Gvk{Group: o.id.Group, Kind: o.id.Kind}) {
			built[i].id.Namespace, built[i].decoded = n.byDefault, nil
			if built[i].json, err = withField(o.json, n.byDefault, "metadata", "namespace"); err != nil {
				return err
			}
		}
	}
	return nil
}

// withField returns a JSON object with one more field, whose parents it must have.
func withField[T any](object []byte, value T, path ...string) (_ []byte, err error) {
	if len(path) == 0 {
		return json.Marshal(value)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		return nil, err
	}
	if fields[path[0]], err = withField(fields[path[0]], value, path[1:]...); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
