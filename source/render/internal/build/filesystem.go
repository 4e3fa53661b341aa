package build

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/nave-gitops/nave/api/charset"
	"github.com/nave-gitops/nave/source/render/internal/divide"
)

var errFolder = errors.New("is a folder")

// A fileSystem shows a project to one run of kustomize, and answers its HTTP requests.
// It has the methods that a build calls. Any other panics, which fails the render.
type fileSystem struct {
	filesys.FileSystem
	project project
	part    divide.Part
	// unread shrinks as kustomize reads, since a base that two overlays share has a release for each.
	unread []release
	// refused is the first fault that was reported to kustomize, which buries it in its own error.
	refused error
}

func (f *fileSystem) refuse(err error) error {
	f.refused = cmp.Or(f.refused, err)
	return err
}

func (f *fileSystem) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	if name == overlayLink {
		return overlayFolder, "", nil
	}
	rel, inside := f.project.overlay.unmounted(filepath.ToSlash(name))
	if !inside {
		return "", "", fs.ErrNotExist
	}
	switch t := f.project.repo.lookup(rel); {
	case t.Refusal != "":
		return "", "", t.err()
	case t.Folder:
		return filesys.ConfirmedDir(mounted(t.Path)), "", nil
	default:
		return filesys.ConfirmedDir(mounted(path.Dir(t.Path))), path.Base(t.Path), nil
	}
}

func (f *fileSystem) ReadFile(name string) ([]byte, error) {
	p := &f.project
	name, inside := p.overlay.unmounted(filepath.ToSlash(name))
	content, loaded := p.contents[name]
	i := slices.IndexFunc(f.unread, func(r release) bool { return r.file == name })
	switch {
	case f.part.Changes(name):
		return f.part.ReadFile(name)
	case name == overlayFile:
		return p.overlay.text, nil
	case i >= 0:
		text := f.unread[i].text
		f.unread = slices.Delete(f.unread, i, i+1)
		return text, nil
	case loaded:
		return content, nil
	case p.repo.answers[name].Folder, name == p.overlay.base:
		return nil, errFolder
	case isKustomizationName(name):
		return nil, fs.ErrNotExist // Kustomize tries each spelling.
	case !inside:
		return nil, f.refuse(p.root.errorf("a plugin's path leads out of the repository"))
	}

	// Loading has not seen this path, so a patch wrote it into a plugin's configuration.
	switch t := p.repo.lookup(name); {
	case t.Refusal != "":
		return nil, f.refuse(p.root.errorf("%s", t.Refusal))
	case t.Folder:
		return nil, errFolder
	case needsDecoding(t.Data): // Whether the plugin wants text or bytes is not known here.
		return nil, f.refuse(position{file: name}.errorf("save the file as UTF-8"))
	default:
		return t.Data, nil
	}
}

// needsDecoding reports whether data is text in another encoding than UTF-8, rather than UTF-8 or binary.
func needsDecoding(data []byte) bool {
	text, err := charset.Decode(data)
	return !bytes.Equal(text, charset.TrimBOM(data)) || err != nil && utf8.Valid(data)
}

// RemoveAll is how kustomize tidies up after failing to find git.
func (*fileSystem) RemoveAll(string) error { return nil }

// RoundTrip answers with the files that the parent process fetched. It refuses a URL that
// loading has not seen: one that a patch wrote into a plugin's configuration.
func (f *fileSystem) RoundTrip(req *http.Request) (*http.Response, error) {
	content, ok := f.project.contents[fileMount(req.URL.String())]
	if !ok {
		return nil, f.refuse(remoteError(f.project.root, req.URL.String(), "a patch may not give a plugin a URL"))
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(content))}, nil
}
