package build

import (
	"path"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/nave-gitops/nave/source/render/internal/divide"
	"github.com/nave-gitops/nave/source/render/internal/memo"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// split returns the parts of a large project, or nil if it has to be built whole.
func split(p project, options divide.Options) []divide.Part {
	manifests, ok := replaceableManifests(p)
	if !ok || len(p.remoteBases) > 0 || p.overlay.base == "" && len(p.overlay.Components) > 0 {
		return nil
	}
	b := divide.Build{
		Root: overlayFile, Kustomizations: kustomizationsOf(p), Manifests: manifests, Annotated: sets.New[string](),
		Objects: len(p.declarations), FileBytes: p.repo.fileBytes, Memory: &p.repo.memory.documents,
	}
	for _, r := range p.releases {
		b.Annotated.Insert(r.file)
	}
	return divide.Split(b, options)
}

func kustomizationsOf(p project) map[string]divide.Kustomization {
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
		given := k.withChartsAsResources()
		all[k.name] = divide.Kustomization{
			Kustomization:  given,
			ResourceFiles:  filesOf(k.dir, given.Resources...),
			ComponentFiles: filesOf(k.dir, given.Components...),
			PatchDocuments: patches[k.dir],
		}
	}
	return all
}

// replaceableManifests returns the manifests and the releases by name. It is not ok if a part could not replace each
// of them and each kustomization: if one is remote, is also read for another purpose, or is rendered more than once.
func replaceableManifests(p project) (manifests map[string][]byte, ok bool) {
	manifests = map[string][]byte{}
	uses := map[string]fileUse{}
	for _, f := range p.files {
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
	for _, r := range p.releases {
		if _, seen := uses[r.file]; seen || r.instructs {
			return nil, false
		}
		uses[r.file], manifests[r.file] = asManifest, r.text
	}
	return manifests, true
}

// buildParts returns what the whole build would. It builds only the parts that no earlier render has had.
func buildParts(p project, parts []divide.Part) (all objects, _ error) {
	others := memo.NewHasher()
	for _, f := range p.files {
		if f.use == asOther {
			others.Add([]byte(f.name), f.content)
		}
	}
	shared, seen := others.Key(), sets.New[resid.ResId]()
	for _, part := range parts {
		h := memo.NewHasher().Add(shared[:])
		if err := part.Hash(h); err != nil {
			return nil, err
		}
		built, err := p.repo.memory.parts.Get(h.Key(), func() (objects, error) { return kustomize(p, part) })
		if err != nil {
			return nil, err
		}
		// An object that is in several parts comes out the same in each.
		for _, o := range built {
			if !seen.Has(o.id) {
				all = append(all, o)
			}
			seen.Insert(o.id)
		}
	}
	all.sort()
	return all, nil
}
