package build

import (
	"bytes"
)

// inputs are what loading a reference finds, in the order of loading.
type inputs struct {
	files          []file
	kustomizations []kustomization
	remoteBases    []remoteBase
	patches        []patch
	releases       []release
	declarations   declarations
	// objects counts a shared base each time that it is included, whereas declarations has it once.
	objects int
}

// A file is what kustomize gets for a path.
type file struct {
	name    string
	content []byte
	use     fileUse
}

type fileUse int

const (
	asOther fileUse = iota // such as a patch, a schema or a generator's input
	asManifest
	asKustomization
)

func fileInput(name string, content []byte, use fileUse) inputs {
	return inputs{files: []file{{name, content, use}}}
}

// merge appends to all, which like the first argument of append must not be used afterwards.
func merge(all inputs, others ...inputs) inputs {
	for _, in := range others {
		all.files = append(all.files, in.files...)
		all.kustomizations = append(all.kustomizations, in.kustomizations...)
		all.remoteBases = append(all.remoteBases, in.remoteBases...)
		all.patches = append(all.patches, in.patches...)
		all.releases = append(all.releases, in.releases...)
		all.declarations = append(all.declarations, in.declarations...)
		all.objects += in.objects
	}
	return all
}

// loadEach merges the inputs of all items, and stops at the first error.
func loadEach[T any](items []T, load func(T) (inputs, error)) (all inputs, _ error) {
	for _, item := range items {
		found, err := load(item)
		if err != nil {
			return inputs{}, err
		}
		all = merge(all, found)
	}
	return all, nil
}

// contents returns what kustomize gets for each path.
func (in inputs) contents() (_ map[string][]byte, err error) {
	contents := map[string][]byte{}
	for _, f := range in.files {
		if before, ok := contents[f.name]; ok && !bytes.Equal(before, f.content) {
			return nil, position{file: f.name}.errorf("is both a generator's input and YAML " +
				"that has to be converted; save it as plain UTF-8, or use two files")
		}
		contents[f.name] = f.content
	}
	for _, k := range in.kustomizations {
		if contents[k.name], err = k.offline(in.remoteBases); err != nil {
			return nil, err
		}
	}
	return contents, nil
}
