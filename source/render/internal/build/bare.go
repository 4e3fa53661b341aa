package build

import (
	"encoding/json"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/nave-gitops/nave/source/render/internal/chart"
)

// instructsKustomize reports whether an object has an annotation that kustomize may heed or remove.
func instructsKustomize(o chart.Object) bool {
	for key := range o.GetAnnotations() {
		if strings.Contains(key, "config.kubernetes.io/") || strings.Contains(key, "config.k8s.io/") {
			return true
		}
	}
	return false
}

// A chartDraft is an object of a chart that kustomize does not get.
type chartDraft struct{ chart.Object }

func (d chartDraft) MarshalJSON() ([]byte, error) { return json.Marshal(d.Object.Object) }

func (d chartDraft) GetApiVersion() string { return d.GetAPIVersion() } //nolint:revive // Kustomize spells it so.

func (d chartDraft) CurId() resid.ResId { //nolint:revive // As above.
	group, version := resid.ParseGroupVersion(d.GetAPIVersion())
	return resid.NewResIdWithNamespace(resid.NewGvk(group, version, d.GetKind()), d.GetName(), d.GetNamespace())
}

// buildBare returns what kustomize would make of a release that it has nothing to do with.
func buildBare(p project, r release) (objects, error) {
	drafts := make([]chartDraft, len(r.bare))
	for i, o := range r.bare {
		chart.Annotate(o.Unstructured, releaseAnnotation, r.Key)
		drafts[i] = chartDraft{o}
	}
	all, err := encodeAll(p, drafts)
	if err != nil {
		return nil, err
	}
	for i, o := range r.bare {
		all[i].decoded = o.Object
	}
	all.sort()
	return all, nil
}
