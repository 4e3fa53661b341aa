package divide

import (
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/manifest"
)

// objectBytes is how much text costs as much as another object does.
const objectBytes = 16 << 10

// A piece is what a part has whole or not at all: a kustomization, or a document of a manifest.
type piece struct {
	document
	file string
	text []byte // nil for a kustomization
	// aliases are all that its objects are ever called.
	aliases []string
	// mentions are the values in it that may refer to an object.
	mentions []string
	// requires are the files of the kustomizations that it cannot be built without.
	requires []string
}

func (p piece) size() int { return max(1, len(p.names)) + len(p.text)/objectBytes }

// isLandmark holds for one piece in eight, whatever else the build has. Parts end
// at those, so that most stay the same when an object comes or goes.
func (p piece) isLandmark() bool {
	return len(p.names) > 0 && crc32.ChecksumIEEE([]byte(p.file+p.names[0]))%8 == 0
}

// piecesOf returns the pieces of a build, each folder's together. It is not ok if a manifest forbids dividing.
func piecesOf(b Build) (all []piece, ok bool) {
	r := renamer{b.Kustomizations, map[string][]string{}, map[string]sets.Set[affix]{}}
	renames := false
	for file, k := range b.Kustomizations {
		renames = renames || k.renames()
		for _, child := range slices.Concat(k.ResourceFiles, k.ComponentFiles) {
			r.parents[child] = append(r.parents[child], file)
		}
	}
	files := slices.AppendSeq(slices.Collect(maps.Keys(b.Manifests)), maps.Keys(b.Kustomizations))
	slices.Sort(files)
	all = make([]piece, 0, b.Objects+len(b.Kustomizations))
	for _, file := range slices.Compact(files) {
		pieces, ok := piecesIn(b, file, r)
		if all = append(all, pieces...); !ok {
			return nil, false
		}
	}
	addMentions(all, renames)
	return all, !renames || !mixesOrigins(b.Kustomizations, all)
}

func piecesIn(b Build, file string, r renamer) (pieces []piece, ok bool) {
	if k, isKustomization := b.Kustomizations[file]; isKustomization {
		p := piece{file: file, mentions: k.mentions(), requires: slices.Concat(r.parents[file], k.ComponentFiles)}
		for _, g := range k.generators() {
			p.names = append(p.names, g.Name)
		}
		p.aliases, ok = r.names(p.names, []string{file})
		return []piece{p}, ok
	}
	text := b.Manifests[file]
	read, err := documentsOf(text, b.FileBytes, b.Memory)
	for _, d := range read {
		p := piece{document: d, file: file, text: text[:d.length], requires: r.parents[file]}
		if p.aliases, ok = r.names(d.names, p.requires); !ok || d.instructs && !b.Annotated.Has(file) {
			return nil, false
		}
		pieces, text = append(pieces, p), text[d.length:]
	}
	return pieces, err == nil
}

// addMentions adds the values that kustomize may take for a reference and change. Any value may refer to an object
// whose name changes. Where only generated ones do, a reference to another is a mapping with a name, which gains a namespace.
func addMentions(all []piece, renames bool) {
	generated, changing := sets.New[string](), sets.New[string]()
	for _, p := range all {
		if p.text == nil {
			generated.Insert(p.aliases...)
		}
		if p.text == nil || renames {
			changing.Insert(p.aliases...)
		}
	}
	for i := range all {
		p := &all[i]
		p.mentions = append(p.mentions, p.named...)
		for _, value := range p.values {
			if changing.Has(value) {
				p.mentions = append(p.mentions, value)
			}
		}
		// A name may collide with that of a generated object, once that has its hash suffix.
		for _, name := range p.aliases {
			if stem := name[:max(0, strings.LastIndex(name, "-"))]; generated.Has(stem) {
				p.mentions = append(p.mentions, stem)
			}
		}
	}
}

func (k Kustomization) renames() bool { return k.NamePrefix != "" || k.NameSuffix != "" }

func (k Kustomization) generators() (all []types.GeneratorArgs) {
	for _, g := range k.ConfigMapGenerator {
		all = append(all, g.GeneratorArgs)
	}
	for _, g := range k.SecretGenerator {
		all = append(all, g.GeneratorArgs)
	}
	return all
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
