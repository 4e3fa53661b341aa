package build

import (
	"bytes"
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/nave-gitops/nave/source/render/manifest"
)

// A patch is a strategic merge patch or a JSON patch.
type patch struct {
	dir       string // of the kustomization that applies it
	documents []*yaml.Node
	targets   []patchTarget
}

// A patchTarget leads from what an error of kustomize mentions to the line of the patch at fault.
type patchTarget struct {
	at         position
	kind, name string // of an object in a strategic merge patch
	pointer    string // of an operation in a JSON patch
}

// loadPatch loads a patch that a file gives by path or inline.
func loadPatch(repo repository, from yamlFile, entry types.Patch) (inputs, error) {
	f, found, err := loadYAML(repo, from, entry.Path)
	if entry.Path == "" {
		f, err = from.inline(entry.Patch, repo.fileBytes)
	}
	if err != nil {
		return inputs{}, err
	}
	p, err := newPatch(from.dir, f)
	found.patches = []patch{p}
	return found, err
}

func newPatch(dir string, f yamlFile) (patch, error) {
	p := patch{dir: dir, documents: f.Documents}
	if len(f.Documents) == 0 || f.Documents[0].Kind != yaml.SequenceNode {
		objects, err := f.Objects()
		for _, o := range objects {
			p.targets = append(p.targets, patchTarget{at: f.line(o.Node.Line), kind: o.Kind, name: o.Name})
		}
		return p, f.wrap(err)
	}
	if bytes.HasPrefix(f.Text, []byte("[")) && !json.Valid(f.Text) {
		return p, f.line(1).errorf("a patch that starts with [ must be JSON; " +
			"quote its strings, or write a YAML list with dashes")
	}
	for _, op := range f.Documents[0].Content {
		if op.Kind != yaml.AliasNode && (manifest.Text(op, "op") == "" || manifest.Field(op, "path") == nil) {
			return p, f.line(op.Line).errorf("an operation of a JSON patch needs op and path")
		}
		p.targets = append(p.targets, patchTarget{at: f.line(op.Line), pointer: manifest.Text(op, "path")})
	}
	return p, f.checkSingle()
}

// findPatch returns the position of the target that matches, or otherwise if that is not just one.
func findPatch(patches []patch, otherwise position, matches func(dir string, t patchTarget) bool) position {
	var found []position
	for _, p := range patches {
		for _, t := range p.targets {
			if matches(p.dir, t) {
				found = append(found, t.at)
			}
		}
	}
	if len(slices.Compact(found)) != 1 {
		return otherwise
	}
	return found[0]
}
