package flux

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/nave-gitops/nave/cmd/nave/internal/importer"
)

// defaultIgnored are those of Flux's default patterns that may match a manifest.
const defaultIgnored = ".git/\n.github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n" +
	"codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml"

// A scanner finds where Flux and Nave would read a plain folder differently.
type scanner struct {
	tree   fs.FS
	folder string
	// inFiles are the patterns of the .sourceignore files so far, over which those of the source win.
	inFiles, inSource []gitignore.Pattern

	// excluded are globs for the files that only Nave would read, and hidden is a manifest that only Flux does.
	excluded []string
	hidden   string
}

// scan takes the patterns of a source's ignore field.
func scan(tree fs.FS, folder, patterns string) (*scanner, error) {
	s := &scanner{tree: tree, folder: folder, inSource: parsePatterns(patterns, nil)}
	if s.hasKustomization(folder) {
		return s, nil
	}
	if patterns == "" {
		s.inFiles = parsePatterns(defaultIgnored, nil)
	}
	return s, fs.WalkDir(tree, ".", s.visit)
}

func (s *scanner) hasKustomization(folder string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := fs.Stat(s.tree, path.Join(folder, name))
		return err == nil
	})
}

func within(name, folder string) bool {
	return folder == "." || strings.HasPrefix(name+"/", folder+"/")
}

func (s *scanner) visit(name string, entry fs.DirEntry, err error) error {
	switch {
	case err != nil:
		return err
	case !entry.IsDir():
		return s.visitFile(name)
	case entry.Name() == ".git", !within(s.folder, name) && (!within(name, s.folder) || s.hasKustomization(name) && !s.ignores(name, true)):
		return fs.SkipDir
	}
	var domain []string
	if name != "." {
		domain = strings.Split(name, "/")
	}
	text, err := fs.ReadFile(s.tree, path.Join(name, ".sourceignore"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s.inFiles = append(s.inFiles, parsePatterns(string(text), domain)...)
	return err
}

func (s *scanner) ignores(name string, isFolder bool) bool {
	return gitignore.NewMatcher(slices.Concat(s.inFiles, s.inSource)).Match(strings.Split(name, "/"), isFolder)
}

// visitFile lists only files, since a later pattern may let one below an ignored folder back in.
func (s *scanner) visitFile(name string) error {
	extension := path.Ext(name)
	if !within(name, s.folder) || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(extension)) {
		return nil
	}
	relative := strings.TrimPrefix(name, s.folder+"/")
	byNave, byFlux := !strings.Contains("/"+relative, "/."), (extension == ".yaml" || extension == ".yml") && !s.ignores(name, false)
	if byNave && !byFlux {
		s.excluded = append(s.excluded, importer.Glob(relative))
	}
	if byNave || !byFlux {
		return nil
	}
	text, err := fs.ReadFile(s.tree, name)
	if bytes.Contains(text, []byte("apiVersion")) {
		s.hidden = name
	}
	return err
}

func parsePatterns(text string, domain []string) (all []gitignore.Pattern) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			all = append(all, gitignore.ParsePattern(line, domain))
		}
	}
	return all
}
