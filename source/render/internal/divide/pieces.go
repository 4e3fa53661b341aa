package divide

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/source/render/manifest"
)

// A piece is what a part has whole or not at all: a kustomization, or a document of a manifest.
type piece struct {
	file string
	text []byte // nil for a kustomization
	// names are those of the objects that it declares or generates.
	names []string
	// mentions are the values in it that may refer to an object.
	mentions []string
	// requires are the files of the kustomizations that it cannot be built without.
	requires []string
	// hasNamespace and hasList are true if it declares a Namespace, or a list of objects.
	hasNamespace, hasList bool
}

func (p piece) size() int { return max(1, len(p.names)) }

// piecesOf returns the pieces of a build, each folder's together. It is not ok if a manifest forbids dividing.
func piecesOf(b Build) (all []piece, ok bool) {
	parents, generated := map[string][]string{}, sets.New[string]()
	for file, k := range b.Kustomizations {
		generated.Insert(k.generatedNames()...)
		for _, child := range slices.Concat(k.ResourceFiles, k.ComponentFiles) {
			parents[child] = append(parents[child], file)
		}
	}
	for _, file := range sets.List(sets.KeySet(b.Kustomizations).Union(sets.KeySet(b.Manifests))) {
		if k, ok := b.Kustomizations[file]; ok {
			requires := slices.Concat(parents[file], k.ComponentFiles)
			all = append(all, piece{file: file, names: k.generatedNames(), mentions: k.mentions(), requires: requires})
			continue
		}
		texts := manifest.Split(b.Manifests[file])
		pieces, ok := readPieces(texts, generated, b.FileBytes)
		if len(texts) > 1 && slices.ContainsFunc(pieces, func(p piece) bool { return p.hasList }) {
			// Kustomize reads a list otherwise when it is alone in its file, so this file stays whole.
			pieces, ok = readPieces([][]byte{b.Manifests[file]}, generated, b.FileBytes)
		}
		if !ok {
			return nil, false
		}
		for _, p := range pieces {
			p.file, p.requires = file, parents[file]
			all = append(all, p)
		}
	}
	// A name may collide with that of a generated object, once that has its hash suffix.
	for i, p := range all {
		for _, name := range p.names {
			if stem := name[:max(0, strings.LastIndex(name, "-"))]; generated.Has(stem) {
				all[i].mentions = append(all[i].mentions, stem)
			}
		}
	}
	return all, true
}

func (k Kustomization) generatedNames() (names []string) {
	for _, g := range k.ConfigMapGenerator {
		names = append(names, g.Name)
	}
	for _, g := range k.SecretGenerator {
		names = append(names, g.Name)
	}
	return names
}

// mentions returns what a kustomization may target, or write into a reference.
func (k Kustomization) mentions() []string {
	mentions := slices.Collect(maps.Values(k.CommonAnnotations))
	for _, r := range k.Replicas {
		mentions = append(mentions, r.Name)
	}
	for _, patch := range k.PatchDocuments {
		for n := range manifest.Walk(patch) {
			mentions = append(mentions, n.Value)
		}
	}
	return mentions
}

// readPieces makes a piece of each text. Generated holds the names of all generated objects.
func readPieces(texts [][]byte, generated sets.Set[string], fileBytes int64) (pieces []piece, ok bool) {
	for _, text := range texts {
		file, err := manifest.Parse(text, fileBytes)
		if err != nil || slices.ContainsFunc(file.Documents, usesInternalAnnotation) {
			return nil, false
		}
		objects, err := file.Objects()
		if err != nil || slices.ContainsFunc(objects, hasSpecialRules) {
			return nil, false
		}
		p := piece{text: text, mentions: mentionsIn(file, generated)}
		for _, o := range objects {
			p.names = append(p.names, o.Name)
			p.hasNamespace = p.hasNamespace || o.Kind == "Namespace"
		}
		p.hasList = len(file.Documents) > 0 && manifest.Field(file.Documents[0], "items") != nil
		pieces = append(pieces, p)
	}
	return pieces, true
}

// mentionsIn returns the values that kustomize may take for a reference and change. Any value may refer to a
// generated object. Other objects keep their names, so only a mapping with a name changes: it gains a namespace.
func mentionsIn(file manifest.File, generated sets.Set[string]) (mentions []string) {
	for _, document := range file.Documents {
		for n := range manifest.Walk(document) {
			if name := manifest.Text(n, "name"); name != "" {
				mentions = append(mentions, name)
			} else if generated.Has(n.Value) {
				mentions = append(mentions, n.Value)
			}
		}
	}
	return mentions
}
