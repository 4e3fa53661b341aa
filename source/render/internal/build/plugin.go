package build

import (
	"encoding/json"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/source/render/manifest"
)

// pluginFields are the fields through which built-in plugins take files or YAML text.
type pluginFields struct {
	types.KvPairSources `json:",inline"`
	Options             *types.GeneratorOptions `json:"options"`

	Path           string                      `json:"path"`
	Paths          []types.PatchStrategicMerge `json:"paths"`
	Patch          string                      `json:"patch"`
	Patches        string                      `json:"patches"`
	JSONOp         string                      `json:"jsonOp"`
	TargetFilePath string                      `json:"targetFilePath"`
	Replacements   []types.ReplacementField    `json:"replacements"`
}

// loadPlugins loads what the plugins that a file configures refer to.
func loadPlugins(repo repository, f yamlFile) (inputs, error) {
	configs, err := f.Objects()
	if err != nil {
		return inputs{}, f.wrap(err)
	}
	return loadEach(configs, func(config manifest.Object) (inputs, error) {
		refs, err := pluginReferences(config, f.line(config.Node.Line))
		if err != nil {
			return inputs{}, err
		}
		return refs.load(repo, f)
	})
}

func pluginReferences(config manifest.Object, at position) (r references, _ error) {
	if config.APIVersion != konfig.BuiltinPluginApiVersion {
		return r, at.errorf("%s is a plugin or a function, and Nave runs no outside programs; "+
			"commit the output of `kustomize build` instead", config.Kind)
	}
	in, ok := decodePlugin(config)
	if !ok {
		return r, at.errorf("a field of this %s has a value of the wrong type", config.Kind)
	}
	switch config.Kind {
	case "HelmChartInflationGenerator":
		return r, at.errorf("Nave runs no %s; move its fields to the kustomization's helmCharts", config.Kind)
	case "ConfigMapGenerator":
		r.configMaps = []generatorSources{{KvPairSources: in.KvPairSources}}
		return r, checkPluginLiterals(in, false, at)
	case "SecretGenerator":
		r.secrets = []generatorSources{{KvPairSources: in.KvPairSources}}
		return r, checkPluginLiterals(in, true, at)
	case "PatchTransformer":
		r.patches = []types.Patch{{Path: in.Path, Patch: in.Patch}}
	case "PatchJson6902Transformer":
		r.patches = []types.Patch{{Path: in.Path, Patch: in.JSONOp}}
	case "PatchStrategicMergeTransformer":
		r.patches = append(asPatches(in.Paths), types.Patch{Patch: in.Patches})
	case "ValueAddTransformer":
		r.settings = []string{in.TargetFilePath}
	case "ReplacementTransformer":
		r.settings = pathsOf(in.Replacements)
	}
	return r, nil
}

// decodePlugin goes through JSON as kustomize does, which ignores the case of keys.
// It drops the decoders' errors because they quote values.
func decodePlugin(config manifest.Object) (in pluginFields, ok bool) {
	var fields map[string]any
	if config.Node.Decode(&fields) != nil {
		return in, false
	}
	text, err := json.Marshal(fields)
	ok = err == nil && yaml.Unmarshal(text, &in) == nil
	return in, ok
}
