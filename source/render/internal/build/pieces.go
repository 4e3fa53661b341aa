package build

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/internal/manifest"
)

// A listing is a kustomization, with the file of each of its resources and
// components. That of a folder is its kustomization.
type listing struct {
	types.Kustomization
	dir                   string
	resources, components []string
}

// listings are by file. The overlay is among them, even if it is not used.
func (b *builder) listings() map[string]listing {
	filesOf := func(dir string, refs ...string) (files []string) {
		for _, ref := range refs {
			name := path.Join(dir, ref)
			if folder := b.answers[name]; folder.Folder {
				name = b.visited[visit{dir: folder.Path}].name
			}
			files = append(files, name)
		}
		return files
	}
	overlay := listing{Kustomization: b.overlay.Kustomization, dir: overlayFolder, resources: filesOf("", b.overlay.entries...)}
	if b.overlay.base != "" {
		// A base is in every part, as a component is in every part of its parent.
		overlay.components = []string{b.visited[visit{dir: b.overlay.base}].name}
	}
	all := map[string]listing{overlayFile: overlay}
	for _, k := range b.visited {
		all[k.name] = listing{k.Kustomization, k.dir, filesOf(k.dir, k.Resources...), filesOf(k.dir, k.Components...)}
	}
	return all
}

// pieces returns those of all kustomizations and resource files, each folder's together.
func (b *builder) pieces(listings map[string]listing) (all []piece, ok bool) {
	parents, generated := map[string][]string{}, sets.New[string]()
	for file, l := range listings {
		generated.Insert(l.generated()...)
		for _, child := range slices.Concat(l.resources, l.components) {
			parents[child] = append(parents[child], file)
		}
	}
	for _, file := range sets.List(sets.KeySet(listings).Union(sets.KeySet(b.resources))) {
		if l, ok := listings[file]; ok {
			all = append(all, piece{file: file, names: l.generated(), mentions: b.mentionsOf(l), needs: slices.Concat(parents[file], l.components)})
			continue
		}
		pieces, ok := b.cut(piece{file: file, text: b.files[file], needs: parents[file]}, generated)
		if !ok {
			return nil, false
		}
		all = append(all, pieces...)
	}
	return all, true
}

func (l listing) generated() (names []string) {
	for _, g := range l.ConfigMapGenerator {
		names = append(names, g.Name)
	}
	for _, g := range l.SecretGenerator {
		names = append(names, g.Name)
	}
	return names
}

// mentionsOf returns what a kustomization may aim at, or write into a reference.
func (b *builder) mentionsOf(l listing) []string {
	mentions := slices.Collect(maps.Values(l.CommonAnnotations))
	for _, r := range l.Replicas {
		mentions = append(mentions, r.Name)
	}
	for _, patch := range b.patchDocuments[l.dir] {
		for n := range manifest.Walk(patch) {
			mentions = append(mentions, n.Value)
		}
	}
	return mentions
}

// cut parts a file where kustomize does. A file with a list stays whole, since
// kustomize reads a list otherwise when it is alone.
func (b *builder) cut(whole piece, generated sets.Set[string]) (pieces []piece, ok bool) {
	hasList := false
	for rest := whole.text; len(rest) > 0; {
		end := len(rest)
		if i := bytes.Index(rest, []byte("\n---")); i >= 0 {
			end = i + 1
		}
		p := piece{file: whole.file, text: rest[:end], needs: whole.needs}
		file, err := manifest.Parse(p.text, b.job.FileBytes)
		if err != nil || !p.read(file, generated) {
			return nil, false
		}
		pieces, rest = append(pieces, p), rest[end:]
		hasList = hasList || len(file.Documents) > 0 && manifest.Field(file.Documents[0], "items") != nil
		whole.names, whole.mentions = append(whole.names, p.names...), append(whole.mentions, p.mentions...)
		whole.hasNamespace = whole.hasNamespace || p.hasNamespace
	}
	if hasList {
		return []piece{whole}, true
	}
	return pieces, true
}

// read notes a document's names. Any value may refer to a generated object. Of
// a reference to another, kustomize changes only a mapping that has a name.
func (p *piece) read(file manifest.File, generated sets.Set[string]) (ok bool) {
	objects, err := file.Objects()
	for _, o := range objects {
		// Kustomize has rules of its own for where the one goes, and for what the other refers to.
		if o.Kind == "Namespace" && o.APIVersion != "v1" || o.Kind == "Node" && o.APIVersion == "v1" {
			return false
		}
		// It may collide with a generated object, once that has its hash.
		if stem := o.Name[:max(0, strings.LastIndex(o.Name, "-"))]; generated.Has(stem) {
			p.mentions = append(p.mentions, stem)
		}
		p.names, p.hasNamespace = append(p.names, o.Name), p.hasNamespace || o.Kind == "Namespace"
	}
	for _, document := range file.Documents {
		for n := range manifest.Walk(document) {
			if name := manifest.Text(n, "name"); name != "" {
				p.mentions = append(p.mentions, name)
			} else if generated.Has(n.Value) {
				p.mentions = append(p.mentions, n.Value)
			}
		}
	}
	return err == nil
}
