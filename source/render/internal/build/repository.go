package build

import (
	"errors"
	"path"

	"github.com/nave-gitops/nave/source/render/internal/tree"
	"github.com/nave-gitops/nave/source/render/manifest"
)

const maxAhead = 200

// A repository gets files and folders from the parent process, and resolves references to them.
type repository struct {
	askAll    Ask
	answers   map[string]tree.Answer // so that no path is asked for twice
	fileBytes int64
	memory    *Memory
	// site knows what its files leave to the cluster.
	site *site
}

func newRepository(ask Ask, fileBytes int64, memory *Memory) repository {
	return repository{
		askAll: remembering(ask, &memory.files, fileBytes), answers: map[string]tree.Answer{}, fileBytes: fileBytes, memory: memory,
	}
}

func (r repository) ask(q tree.Query) tree.Answer { return r.askAll(q)[0] }

// readAhead looks up the first of some references of a folder together with
// some of the next, since a round trip costs more than a small file does.
func (r repository) readAhead(dir string, refs []string) {
	var queries []tree.Query
	for _, ref := range refs[:min(len(refs), maxAhead)] {
		name := path.Join(dir, ref)
		if _, known := r.answers[name]; known || ref == "" || isURL(ref) || path.IsAbs(ref) || crossesMounts(dir, name) {
			break
		}
		queries = append(queries, tree.Query{Path: name})
	}
	if len(queries) > 0 {
		for i, answer := range r.askAll(queries...) {
			r.answers[queries[i].Path] = answer
		}
	}
}

// A target is what a path or a reference leads to.
type target struct {
	tree.Answer
	name string // the path that kustomize will ask for
	// cloned is true if the reference is the address of a Git repository.
	cloned bool
}

func (t target) err() error {
	if t.Refusal != "" {
		return errors.New(t.Refusal)
	}
	return nil
}

func (r repository) lookup(name string) target {
	if _, ok := r.answers[name]; !ok {
		r.answers[name] = r.ask(tree.Query{Path: name})
	}
	return target{Answer: r.answers[name], name: name}
}

// resolve looks up a reference of a file. If that file is patchable, the target may be Missing.
func (r repository) resolve(from yamlFile, ref string, allowFolder bool) (target, error) {
	name := path.Join(from.dir, ref)
	switch {
	case ref == "":
		return target{}, from.at(ref).errorf("a path is empty")
	case isURL(ref):
		return resolveRemote(r, from.at(ref), ref, allowFolder)
	case path.IsAbs(ref):
		return target{}, from.at(ref).errorf("%s is an absolute path; make it relative", ref)
	case crossesMounts(from.dir, name):
		return target{}, from.at(ref).errorf("%s leads out of the repository", ref)
	}
	t := r.lookup(name)
	switch {
	case (t.Missing || t.Folder) && isRepository(ref):
		return resolveRemote(r, from.at(ref), ref, allowFolder)
	case t.Refusal != "" && (!t.Missing || !from.patchable):
		return t, from.at(ref).errorf("%s", t.Refusal)
	case t.Folder && !allowFolder:
		return t, from.at(ref).errorf("%s is a folder, not a file", tree.Label(name))
	}
	return t, nil
}

// resolveFile is resolve for the fields that take no folder.
func (r repository) resolveFile(from yamlFile, ref string) (target, error) {
	return r.resolve(from, ref, false)
}

func (r repository) parse(t target) (_ yamlFile, err error) {
	f := yamlFile{file: t.Path, name: t.name, dir: path.Dir(t.name)}
	f.File, err = manifest.Parse(t.Data, r.fileBytes)
	return f, f.wrap(err)
}
