package divide

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/manifest"
)

// internalDomain begins the annotations by which kustomize renames objects and remembers their earlier names.
const internalDomain = konfig.ConfigAnnoDomain

// divisible reports whether only generators, prefixes and suffixes rename objects, and nothing copies between them.
func divisible(kustomizations map[string]Kustomization) bool {
	for _, k := range kustomizations {
		text, err := json.Marshal(k.Kustomization)
		if err != nil || bytes.Contains(text, []byte(internalDomain)) {
			return false
		}
		// A component would also rename the objects beside it.
		if k.Kind == types.ComponentKind && k.renames() {
			return false
		}
		if !hasOnlyPerObjectFields(k.Kustomization) || slices.ContainsFunc(k.PatchDocuments, renamesOrCopies) {
			return false
		}
	}
	return true
}

// hasOnlyPerObjectFields lists the fields that are safe, so that one which kustomize gains is not.
//
//nolint:staticcheck // Repositories still use the deprecated fields.
func hasOnlyPerObjectFields(k types.Kustomization) bool {
	safe := types.Kustomization{
		TypeMeta: k.TypeMeta, MetaData: k.MetaData, Resources: k.Resources, Components: k.Components,
		Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix, Images: k.Images, Replicas: k.Replicas,
		Labels: k.Labels, CommonLabels: k.CommonLabels, CommonAnnotations: k.CommonAnnotations,
		Patches: k.Patches, PatchesJson6902: k.PatchesJson6902, PatchesStrategicMerge: k.PatchesStrategicMerge,
		ConfigMapGenerator: k.ConfigMapGenerator, SecretGenerator: k.SecretGenerator,
		GeneratorOptions: k.GeneratorOptions,
	}
	hasFields := func(l types.Label) bool { return len(l.FieldSpecs) > 0 }
	hasOptions := func(p types.Patch) bool { return p.Options != nil }
	return reflect.DeepEqual(k, safe) && !slices.ContainsFunc(k.Labels, hasFields) &&
		!slices.ContainsFunc(slices.Concat(k.Patches, k.PatchesJson6902), hasOptions)
}

func renamesOrCopies(patch *yaml.Node) bool {
	if usesInternalAnnotation(patch) {
		return true
	}
	return hasOperation(patch, func(field string, copies bool) bool {
		return copies || slices.Contains([]string{"", "kind", "metadata", "metadata/name"}, field)
	})
}

// moves reports whether a patch may give an object another namespace.
func moves(patch *yaml.Node) bool {
	return hasOperation(patch, func(field string, _ bool) bool { return field == "metadata/namespace" })
}

// hasOperation is false for a strategic merge patch.
func hasOperation(patch *yaml.Node, matches func(field string, copies bool) bool) bool {
	return patch.Kind == yaml.SequenceNode && slices.ContainsFunc(patch.Content, func(operation *yaml.Node) bool {
		// The JSON patch library ignores what comes before the first slash.
		_, field, _ := strings.Cut(manifest.Text(operation, "path"), "/")
		return matches(field, manifest.Field(operation, "from") != nil)
	})
}

func usesInternalAnnotation(document *yaml.Node) bool {
	for n := range manifest.Walk(document) {
		if strings.Contains(n.Value, internalDomain) {
			return true
		}
	}
	return false
}

// hasSpecialRules is true for a Namespace of another group, which kustomize sorts in its own way,
// and for a Node, whose reference to a ConfigMap depends on objects that it does not name.
func hasSpecialRules(o manifest.Object) bool {
	return o.Kind == "Namespace" && o.APIVersion != "v1" || o.Kind == "Node" && o.APIVersion == "v1"
}
