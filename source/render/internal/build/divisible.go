package build

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/internal/manifest"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

// internal begins the annotations by which kustomize renames objects, and remembers their earlier names.
const internal = "internal.config.kubernetes.io"

// divisible reports whether only generators rename objects, nothing copies
// between them, and no file that a part changes is also read for another purpose.
func (b *builder) divisible() bool {
	if len(b.releases.all) > 0 || len(b.remotes) > 0 || !treatsObjectsApart(b.overlay.Kustomization) {
		return false
	}
	for _, k := range b.visited {
		if b.reads[k.name] > 1 || bytes.Contains(k.Text, []byte(internal)) || !treatsObjectsApart(k.Kustomization) {
			return false
		}
	}
	for name, uses := range b.resources {
		if _, remote := tree.RemoteAt(name); remote || b.reads[name] > uses || bytes.Contains(b.files[name], []byte(internal)) {
			return false
		}
	}
	for _, patches := range b.patchDocuments {
		if slices.ContainsFunc(patches, renamesOrCopies) {
			return false
		}
	}
	return true
}

// treatsObjectsApart lists the fields that do, so that one which kustomize gains does not count.
//
//nolint:staticcheck // Repositories still use the deprecated fields.
func treatsObjectsApart(k types.Kustomization) bool {
	return reflect.DeepEqual(k, types.Kustomization{
		TypeMeta: k.TypeMeta, MetaData: k.MetaData, Resources: k.Resources, Components: k.Components,
		Namespace: k.Namespace, Labels: k.Labels, CommonLabels: k.CommonLabels, CommonAnnotations: k.CommonAnnotations,
		Images: k.Images, Replicas: k.Replicas,
		Patches: k.Patches, PatchesJson6902: k.PatchesJson6902, PatchesStrategicMerge: k.PatchesStrategicMerge,
		ConfigMapGenerator: k.ConfigMapGenerator, SecretGenerator: k.SecretGenerator, GeneratorOptions: k.GeneratorOptions,
	}) && !slices.ContainsFunc(k.Labels, func(l types.Label) bool { return len(l.FieldSpecs) > 0 }) &&
		!slices.ContainsFunc(slices.Concat(k.Patches, k.PatchesJson6902), func(p types.Patch) bool { return p.Options != nil })
}

func renamesOrCopies(patch *yaml.Node) bool {
	for n := range manifest.Walk(patch) {
		if strings.Contains(n.Value, internal) {
			return true
		}
	}
	return patch.Kind == yaml.SequenceNode && slices.ContainsFunc(patch.Content, func(operation *yaml.Node) bool {
		// The library ignores what comes before the first slash.
		_, field, _ := strings.Cut(manifest.Text(operation, "path"), "/")
		return manifest.Field(operation, "from") != nil || slices.Contains([]string{"", "kind", "metadata", "metadata/name"}, field)
	})
}
