package divide

import (
	"encoding/json"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/internal/memo"
)

// A Part is one run of kustomize. The zero Part changes no file, and so is the whole build.
type Part struct {
	build Build
	// listed has the indexes at which each kustomization lists each file.
	listed map[listing][]int
	// files has what is left of each manifest in the part, and nil for each kustomization in it.
	files map[string][]byte
}

type listing struct{ kustomization, resource string }

func listingsOf(b Build) map[listing][]int {
	listed := map[listing][]int{}
	for file, k := range b.Kustomizations {
		for i, child := range k.ResourceFiles {
			listed[listing{file, child}] = append(listed[listing{file, child}], i)
		}
	}
	return listed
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
	return p.narrow(file, whole.Resources)
}

// narrow returns a kustomization that lists only what the part has, each by its entry in spellings.
func (p Part) narrow(file string, spellings []string) ([]byte, error) {
	var indexes []int
	for child := range p.files {
		indexes = append(indexes, p.listed[listing{file, child}]...)
	}
	slices.Sort(indexes)
	k := p.build.Kustomizations[file].Kustomization
	k.MetaData = &types.ObjectMeta{Name: "nave"} // An empty kustomization is an error.
	k.Resources = nil
	for _, i := range indexes {
		k.Resources = append(k.Resources, spellings[i])
	}
	return json.Marshal(k)
}

// Hash adds the part's manifests and kustomizations. With the files that those read, they decide its objects.
func (p Part) Hash(h memo.Hasher) (err error) {
	for _, file := range slices.Sorted(maps.Keys(p.files)) {
		text := p.files[file]
		if k, ok := p.build.Kustomizations[file]; ok {
			if text, err = p.narrow(file, k.ResourceFiles); err != nil {
				return err
			}
			for _, component := range k.ComponentFiles {
				text = append(append(text, 0), component...)
			}
		}
		h.Add([]byte(file), text)
	}
	return nil
}
