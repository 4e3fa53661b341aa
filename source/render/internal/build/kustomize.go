package build

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/internal/divide"
)

// managedBy is the label that the kustomize release with this library writes.
// The library would put Nave's version there, and so change objects at every upgrade.
const managedBy = "kustomize-v5.8.2"

// kustomize builds one part of a project, which may be the whole.
func kustomize(p project, part divide.Part) (objects, error) {
	files := &fileSystem{project: p, part: part, unread: slices.Clone(p.releases)}
	built, err := runKustomize(files, p.overlay.start())
	if err != nil {
		return nil, cmp.Or(files.refused, explain(p, err.Error()))
	}
	return encodeAll(p, built)
}

func runKustomize(files *fileSystem, dir string) (_ []*resource.Resource, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize gave up: %v", cause)
		}
	}()
	http.DefaultTransport = files
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	// The file system is the boundary. RootOnly would forbid ../common/app.env yet allow any base.
	options.LoadRestrictions = types.LoadRestrictionsNone
	built, err := krusty.MakeKustomizer(options).Run(files, dir)
	if err != nil {
		return nil, err
	}
	if slices.Contains(files.project.overlay.BuildMetadata, types.ManagedByLabelOption) {
		for _, r := range built.Resources() {
			labels := r.GetLabels()
			labels[konfig.ManagedbyLabelKey] = managedBy
			err = cmp.Or(err, r.SetLabels(labels))
		}
	}
	return built.Resources(), err
}
