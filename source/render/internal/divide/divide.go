// Package divide splits a large kustomize build into parts that together give the same objects.
// Kustomize compares each object with every other, so its time grows with the square of their number.
//
// Unless objects are copied from, or renamed other than by a prefix or a suffix, kustomize carries only one thing between
// two of them: it completes a reference by name. So with each object, a part gets the objects whose names that one
// mentions, and the kustomizations above it. A build that does anything else is not divided.
package divide

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"
)

// A Build is what kustomize would read. None of its files may also be read for another purpose,
// such as by a generator, since a part changes them.
type Build struct {
	// Root is the file of the outermost kustomization.
	Root string
	// Kustomizations and Manifests are by file.
	Kustomizations map[string]Kustomization
	Manifests      map[string][]byte
	// Annotated are the Manifests whose internal annotations are known to rename nothing.
	Annotated sets.Set[string]
	// Objects is how many objects the Manifests declare.
	Objects int
	// FileBytes bounds what the aliases of a manifest may expand to.
	FileBytes int64
	Memory    *Memory
}

// A Kustomization has its references resolved.
type Kustomization struct {
	types.Kustomization
	// ResourceFiles has a file for each of Resources, and that of a folder is its kustomization.
	ResourceFiles []string
	// ComponentFiles are the kustomizations that each part with this one must have too.
	ComponentFiles []string
	// PatchDocuments are all its patches, inline or not.
	PatchDocuments []*yaml.Node
}

// Options decide when dividing pays. They have no effect on the objects.
type Options struct {
	// MinObjects is the size from which a build is divided.
	MinObjects int
	// PartSize is how many objects a part gets at least, beside those that all parts have.
	// Zero makes each part as small as it can be.
	PartSize int
	// MaxCost is the share of the whole build's estimated time that the parts may take.
	MaxCost float64
}

// Defaults are the Options of a render.
var Defaults = Options{MinObjects: 200, PartSize: 50, MaxCost: 0.5}

// Split returns the parts of a build, or nil if dividing could change its objects or would not pay.
func Split(b Build, options Options) []Part {
	bytes := 0
	for _, text := range b.Manifests {
		bytes += len(text)
	}
	if b.Objects+bytes/objectBytes < options.MinObjects || !divisible(b.Kustomizations) {
		return nil
	}
	pieces, ok := piecesOf(b)
	if !ok {
		return nil
	}
	g, listed := newGraph(pieces, b.Kustomizations), listingsOf(b)
	var parts []Part
	for _, members := range g.group(g.byFile[b.Root], options) {
		part := Part{build: b, listed: listed, files: map[string][]byte{}}
		for _, i := range members {
			if p := pieces[i]; part.files[p.file] == nil {
				part.files[p.file] = slices.Clip(p.text)
			} else {
				part.files[p.file] = append(part.files[p.file], p.text...)
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// A graph finds the indexes of the pieces that a piece depends on.
type graph struct {
	pieces []piece
	byName map[string][]int
	byFile map[string]int // only kustomizations
}

func newGraph(pieces []piece, kustomizations map[string]Kustomization) graph {
	g := graph{pieces: slices.Clone(pieces), byName: map[string][]int{}, byFile: map[string]int{}}
	for i, p := range pieces {
		if p.text == nil {
			g.byFile[p.file] = i
		}
	}
	for i, p := range pieces {
		// A kustomization's namespace renames the Namespaces under it, which may then collide.
		if p.hasNamespace {
			for file := range g.required(p) {
				if namespace := kustomizations[file].Namespace; namespace != "" {
					g.pieces[i].aliases = append(g.pieces[i].aliases, namespace)
				}
			}
		}
		for _, name := range g.pieces[i].aliases {
			g.byName[name] = append(g.byName[name], i)
		}
	}
	return g
}

// required returns the files of the kustomizations that a piece requires, directly or not.
func (g graph) required(p piece) sets.Set[string] {
	files := sets.New[string]()
	for pending := slices.Clone(p.requires); len(pending) > 0; pending = pending[1:] {
		if file := pending[0]; !files.Has(file) {
			files.Insert(file)
			pending = append(pending, g.pieces[g.byFile[file]].requires...)
		}
	}
	return files
}

// group returns the pieces of each part in their order, or nil if the parts would cost too much.
func (g graph) group(root int, options Options) (groups [][]int) {
	total := 0
	for _, p := range g.pieces {
		total += p.size()
	}
	budget := int(float64(total*total) * options.MaxCost)

	placed, members := sets.New[int](), sets.New[int]()
	shared := g.add(members, root)
	size, full := shared, shared+1
	if options.PartSize > 0 {
		full = shared + max(shared, options.PartSize) // So at most half of the work is repeated.
	}
	for i := range g.pieces {
		if !placed.Has(i) {
			size += g.add(members, i)
		}
		mayEnd := options.PartSize == 0 || size >= 2*full || g.pieces[i].isLandmark()
		if (size < full || !mayEnd) && i < len(g.pieces)-1 {
			continue
		}
		budget -= size * size
		if budget < 0 {
			return nil
		}
		group := sets.List(members)
		groups = append(groups, group)
		placed.Insert(group...)
		members.Clear()
		size = g.add(members, root)
	}
	return groups
}

// add adds a piece to members with all that it depends on, and returns the size of what is new.
func (g graph) add(members sets.Set[int], start int) (size int) {
	followed := sets.New[string]()
	for pending := []int{start}; len(pending) > 0; pending = pending[1:] {
		if members.Has(pending[0]) {
			continue
		}
		members.Insert(pending[0])
		p := g.pieces[pending[0]]
		size += p.size()
		for _, file := range p.requires {
			pending = append(pending, g.byFile[file])
		}
		// Objects of one name stay together, so that kustomize finds their collisions.
		for _, name := range slices.Concat(p.aliases, p.mentions) {
			if !followed.Has(name) {
				followed.Insert(name)
				pending = append(pending, g.byName[name]...)
			}
		}
	}
	return size
}
