package build

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/internal/divide"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// managedBy is the label that the kustomize release with this library writes.
// The library would put Nave's version there, and so change objects at every upgrade.
const managedBy = "kustomize-v5.8.2"

// kustomize builds a project in the given parts, or whole if there are none.
func kustomize(p project, parts []divide.Part) ([]*resource.Resource, error) {
	buildPart := func(part divide.Part) ([]*resource.Resource, error) {
		files := &fileSystem{project: p, part: part, unread: slices.Clone(p.releases)}
		built, err := runKustomize(files, p.overlay.start())
		if err != nil {
			return nil, cmp.Or(files.refused, explain(p, err.Error()))
		}
		return built, nil
	}
	if len(parts) == 0 {
		return buildPart(divide.Part{})
	}
	return divide.Join(parts, buildPart)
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

// split returns the parts of a large project, or nil if it has to be built whole.
func split(p project, options divide.Options) []divide.Part {
	manifests, ok := replaceableManifests(p.files)
	if !ok || len(p.releases)+len(p.remoteBases) > 0 || p.overlay.base == "" && len(p.overlay.Components) > 0 {
		return nil
	}
	patches := map[string][]*yaml.Node{}
	for _, patch := range p.patches {
		patches[patch.dir] = append(patches[patch.dir], patch.documents...)
	}
	filesOf := func(dir string, refs ...string) (files []string) {
		for _, ref := range refs {
			name := path.Join(dir, ref)
			if folder := p.repo.answers[name]; folder.Folder {
				name = kustomizationName(folder)
			}
			files = append(files, name)
		}
		return files
	}

	// The overlay is the root even if kustomize does not read it.
	root := divide.Kustomization{
		Kustomization:  p.overlay.Kustomization,
		ResourceFiles:  filesOf("", p.overlay.entries...),
		PatchDocuments: patches[overlayFolder],
	}
	if p.overlay.base != "" {
		root.ComponentFiles = []string{p.kustomizations[0].name} // Like a component, the base is in every part.
	}
	all := map[string]divide.Kustomization{overlayFile: root}
	for _, k := range p.kustomizations {
		all[k.name] = divide.Kustomization{
			Kustomization:  k.Kustomization,
			ResourceFiles:  filesOf(k.dir, k.Resources...),
			ComponentFiles: filesOf(k.dir, k.Components...),
			PatchDocuments: patches[k.dir],
		}
	}
	return divide.Split(divide.Build{
		Root: overlayFile, Kustomizations: all, Manifests: manifests,
		Objects: len(p.declarations), FileBytes: p.repo.fileBytes,
	}, options)
}

// replaceableManifests returns the manifests by name. It is not ok if a part could not replace each
// manifest and kustomization: if one is remote, or is also read for another purpose.
func replaceableManifests(files []file) (manifests map[string][]byte, ok bool) {
	manifests = map[string][]byte{}
	uses := map[string]fileUse{}
	for _, f := range files {
		if use, seen := uses[f.name]; seen && use != f.use {
			return nil, false
		}
		uses[f.name] = f.use
		if f.use != asManifest {
			continue
		}
		if _, remote := tree.RemoteAt(f.name); remote {
			return nil, false
		}
		manifests[f.name] = f.content
	}
	return manifests, true
}
