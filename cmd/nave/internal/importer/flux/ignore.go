package flux

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"sigs.k8s.io/kustomize/api/konfig"
)

// ignored returns the globs that leave out of a plain folder what Flux does: by some patterns, and by .sourceignore files.
func ignored(tree fs.FS, folder, patterns string) (globs []string, _ error) {
	if slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := fs.Stat(tree, path.Join(folder, name))
		return err == nil
	}) {
		return nil, nil
	}
	var inFiles []gitignore.Pattern
	within := func(name, dir string) bool { return dir == "." || strings.HasPrefix(name+"/", dir+"/") }
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		parts, skip := strings.Split(name, "/"), error(nil)
		if err != nil {
			return err
		} else if entry.IsDir() {
			skip = fs.SkipDir
		}
		switch {
		case within(folder, name):
		case !within(name, folder), strings.HasPrefix(entry.Name(), "."):
			return skip
		case gitignore.NewMatcher(slices.Concat(inFiles, parsePatterns(patterns, nil))).Match(parts, entry.IsDir()):
			// A later pattern may let a file below an ignored folder back in, so only files are listed.
			if slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) {
				globs = append(globs, "./"+escapeGlob.Replace(strings.TrimPrefix(name, folder+"/")))
			}
		}
		if !entry.IsDir() {
			return nil
		} else if name == "." {
			parts = nil
		}
		text, err := fs.ReadFile(tree, path.Join(name, ".sourceignore"))
		if inFiles = append(inFiles, parsePatterns(string(text), parts)...); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return globs, err
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

func parsePatterns(text string, domain []string) (all []gitignore.Pattern) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			all = append(all, gitignore.ParsePattern(line, domain))
		}
	}
	return all
}
