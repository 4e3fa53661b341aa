package argocd

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// skipMark leaves a file out wherever it stands in it.
const skipMark = "+argocd:skip-file-rendering"

// readDirectory gives the part of a plain folder the files that Argo CD leaves out. Its patterns are
// not Nave's, since a star matches a slash too, so the files are named one by one.
func readDirectory(p *part, f importer.Field) {
	if !p.readable {
		return // The fields stay unread.
	}
	include, exclude, recurse := f.At("include").Text(), f.At("exclude").Text(), f.At("recurse").Bool()
	err := walkManifests(p.tree, p.spec.Path, func(name string, content []byte) {
		left := include != "" && !matches(include, name) || matches(exclude, name) || bytes.Contains(content, []byte(skipMark))
		if left && (recurse || !strings.Contains(name, "/")) {
			p.spec.Exclude = append(p.spec.Exclude, importer.Glob(name))
		}
	})
	if err != nil {
		p.Lose("directory", importer.Blocking("its files could not be read: "+err.Error()))
	} else if include+exclude != "" {
		p.Lose("directory", importer.Minor("exclude names the files that are left out today, and new ones are delivered"))
	}
}

// matches is false for a malformed pattern, as in Argo CD.
func matches(pattern, text string) bool {
	compiled, err := glob.Compile(pattern)
	return err == nil && compiled.Match(text)
}

// walkManifests visits the YAML and JSON files below a folder, with their names from there.
func walkManifests(tree fs.FS, folder string, visit func(name string, content []byte)) error {
	return fs.WalkDir(tree, folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.Type().IsRegular() || !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)):
			return nil
		}
		content, err := fs.ReadFile(tree, name)
		visit(strings.TrimPrefix(name, folder+"/"), content)
		return err
	})
}
