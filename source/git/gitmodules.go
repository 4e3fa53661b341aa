package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/nave-gitops/nave/api/charset"
)

const (
	gitmodules = ".gitmodules"
	// The parser's time grows with the square of the file's length.
	maxGitmodules = 256 << 10
)

// A module is a submodule as its parent declares it.
type module struct {
	path, url string
	commit    plumbing.Hash
}

// gitmodules returns, by path, the submodules that git would check out. Any
// other stays closed, so that a render that needs it fails.
func (s *Snapshot) gitmodules() ([]module, error) {
	urls, err := s.declaredURLs()
	if err != nil {
		return nil, err
	}
	var modules []module
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		switch e, err := s.lookup(name); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrInvalid), errors.Is(err, errSubmodule), errors.Is(err, errSymlink):
			// The declaration has outlived its submodule.
		case err != nil:
			return nil, err
		case e.Type() == fs.ModeIrregular:
			modules = append(modules, module{path: name, url: urls[name], commit: e.hash})
		}
	}
	return modules, nil
}

func (s *Snapshot) declaredURLs() (map[string]string, error) {
	content, err := s.ReadFile(gitmodules)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, errors.Unwrap(err)
	case len(content) > maxGitmodules:
		return nil, fmt.Errorf("%w: the file exceeds %s", ErrTooLarge, formatSize(maxGitmodules))
	}
	text, err := charset.Decode(content)
	if err != nil {
		return nil, invalid("%v", err)
	}
	var parsed config.Config
	// The parser's error could quote a password.
	if config.NewDecoder(bytes.NewReader(text)).Decode(&parsed) != nil {
		return nil, invalid("the file is not in the syntax of git config")
	}
	urls := map[string]string{}
	for _, declared := range parsed.Section("submodule").Subsections {
		if declared.Option("update") != "none" {
			urls[path.Clean(declared.Option("path"))] = declared.Option("url")
		}
	}
	return urls, nil
}
