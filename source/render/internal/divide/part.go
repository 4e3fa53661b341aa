package divide

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// A Part is one run of kustomize. The zero Part changes no file, and so is the whole build.
type Part struct {
	build Build
	// files has what is left of each manifest in the part, and nil for each kustomization in it.
	files map[string][]byte
}

// Changes reports whether kustomize must get a file from ReadFile.
func (p Part) Changes(file string) bool {
	_, isManifest := p.build.Manifests[file]
	return isManifest || len(p.build.Kustomizations[file].ResourceFiles) > 0
}

// ReadFile returns a manifest or a kustomization without the documents or resources that the part lacks.
func (p Part) ReadFile(file string) ([]byte, error) {
	whole, ok := p.build.Kustomizations[file]
	if !ok {
		return p.files[file], nil
	}
	k := whole.Kustomization
	k.MetaData = &types.ObjectMeta{Name: "nave"} // An empty kustomization is an error.
	k.Resources = nil
	for i, child := range whole.ResourceFiles {
		if _, has := p.files[child]; has {
			k.Resources = append(k.Resources, whole.Resources[i])
		}
	}
	return json.Marshal(k)
}

// Join builds each part, and returns the objects as the whole build would.
func Join(parts []Part, build func(Part) ([]*resource.Resource, error)) ([]*resource.Resource, error) {
	byID := map[resid.ResId]*resource.Resource{}
	for _, part := range parts {
		built, err := build(part)
		if err != nil {
			return nil, err
		}
		// An object that is in several parts comes out the same in each.
		for _, r := range built {
			byID[r.CurId()] = r
		}
	}
	var all []*resource.Resource
	for _, id := range slices.SortedFunc(maps.Keys(byID), legacyOrder) {
		all = append(all, byID[id])
	}
	return all, nil
}

// legacyOrder is the order of a build without sortOptions.
func legacyOrder(a, b resid.ResId) int {
	key := func(id resid.ResId) string { return cmp.Or(id.Namespace, "~X") + "|" + id.Name }
	switch {
	case a.Gvk.Equals(b.Gvk):
		return cmp.Compare(key(a), key(b))
	case a.IsLessThan(b.Gvk):
		return -1
	}
	return 1
}
