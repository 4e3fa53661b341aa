package build

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/nave-gitops/nave/source/render/internal/memo"
	"github.com/nave-gitops/nave/source/render/manifest"
)

// A parsedManifest is what loading needs to know of a file with objects.
type parsedManifest struct {
	// rewritten is nil if kustomize can have the file as it is.
	rewritten    []byte
	declarations declarations
}

// Size implements memo.Value.
func (m parsedManifest) Size() int { return len(m.rewritten) + 200*len(m.declarations) }

// loadManifest loads a file with objects. Plain says that no kustomization lists it.
func loadManifest(repo repository, t target, plain bool) (inputs, error) {
	key := memo.NewHasher().Add(t.Data, fmt.Appendf(nil, "%q %t %d", t.Path, plain, repo.fileBytes)).Key()
	m, err := repo.memory.manifests.Get(key, func() (parsedManifest, error) { return parseManifest(repo, t, plain) })
	found := fileInput(t.name, t.Data, asManifest)
	if m.rewritten != nil {
		found = fileInput(t.name, m.rewritten, asManifest)
	}
	found.declarations, found.objects = m.declarations, len(m.declarations)
	return found, err
}

func parseManifest(repo repository, t target, plain bool) (m parsedManifest, _ error) {
	f, err := repo.parse(t)
	if err == nil && plain {
		f, err = asPlain(f)
	}
	if err != nil {
		return m, err
	}
	objects, err := f.Objects()
	if err = f.wrap(err); err != nil && plain {
		return m, fmt.Errorf("%w (if the file is no manifest, add it to exclude)", err)
	}
	for _, o := range objects {
		m.declarations = append(m.declarations, declaration{objectID{o.Kind, o.Namespace, o.Name}, f.line(o.Node.Line)})
	}
	if !bytes.Equal(f.Text, t.Data) {
		m.rewritten = append([]byte{}, f.Text...)
	}
	return m, err
}

// asPlain reads a file of a plain folder as kubectl does.
func asPlain(f yamlFile) (_ yamlFile, err error) {
	for _, document := range f.Documents {
		if strings.HasPrefix(manifest.Identify(document).APIVersion, "kustomize.config.k8s.io/") {
			return f, f.line(document.Line).errorf("is a kustomization under another name; " +
				"rename it to kustomization.yaml, or exclude it")
		}
	}
	f.File, err = f.AsKubectlReads()
	return f, f.wrap(err)
}
