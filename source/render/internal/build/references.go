package build

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
)

// references are the fields of a kustomization or a built-in plugin that lead to other files than resources.
type references struct {
	// settings are files of one document each, such as schemas and replacements. An unset field is empty.
	settings            []string
	patches             []types.Patch
	configMaps, secrets []generatorSources
}

// load loads the references of a file.
func (r references) load(repo repository, from yamlFile) (inputs, error) {
	settings, settingsErr := loadEach(r.settings, func(ref string) (inputs, error) {
		f, found, err := loadYAML(repo, from, ref)
		return found, cmp.Or(err, f.checkSingle())
	})
	patches, patchErr := loadEach(r.patches, func(p types.Patch) (inputs, error) { return loadPatch(repo, from, p) })
	configMaps, configMapErr := loadEach(r.configMaps, generator{repo: repo, from: from}.load)
	secrets, secretErr := loadEach(r.secrets, generator{repo: repo, from: from, secret: true}.load)
	return merge(settings, patches, configMaps, secrets), cmp.Or(settingsErr, patchErr, configMapErr, secretErr)
}

// loadYAML parses the file that ref names. It returns nothing if ref is empty, or may be missing and is.
func loadYAML(repo repository, from yamlFile, ref string) (yamlFile, inputs, error) {
	if ref == "" {
		return yamlFile{}, inputs{}, nil
	}
	t, err := repo.resolveFile(from, ref)
	if err != nil || t.Missing {
		return yamlFile{}, inputs{}, err
	}
	f, err := repo.parse(t)
	return f, fileInput(f.name, f.Text, asOther), err
}

//nolint:staticcheck // Repositories still use the deprecated fields.
func (k kustomization) references() references {
	r := references{
		settings: slices.Concat(k.Crds, k.Configurations, []string{k.OpenAPI["path"]}, pathsOf(k.Replacements)),
		patches:  slices.Concat(k.Patches, k.PatchesJson6902, asPatches(k.PatchesStrategicMerge)),
	}
	for _, g := range k.ConfigMapGenerator {
		r.configMaps = append(r.configMaps, k.sourcesOf(g.GeneratorArgs))
	}
	for _, g := range k.SecretGenerator {
		r.secrets = append(r.secrets, k.sourcesOf(g.GeneratorArgs))
	}
	return r
}

func pathsOf(replacements []types.ReplacementField) (paths []string) {
	for _, r := range replacements {
		paths = append(paths, r.Path)
	}
	return paths
}

func asPatches(entries []types.PatchStrategicMerge) (patches []types.Patch) {
	for _, entry := range entries {
		if isInline(string(entry)) {
			patches = append(patches, types.Patch{Patch: string(entry)})
		} else {
			patches = append(patches, types.Patch{Path: string(entry)})
		}
	}
	return patches
}
