package argocd

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
)

var variable = regexp.MustCompile(`\$\{[^}]*\}`)

// folders say what the folders that a path may stand for hold.
type folders struct {
	// tools are those by which Argo CD renders them.
	tools []string
	// nested says that a plain one has subfolders, and overridden that one has settings for Argo CD.
	nested, overridden bool
	// own says that one seems to hold Argo CD's own kinds.
	own bool
}

// readFolders takes each variable in a path for any name.
func readFolders(tree fs.FS, pattern string, recurse bool) (found folders, _ error) {
	matches, err := fs.Glob(tree, variable.ReplaceAllString(pattern, "*"))
	for _, folder := range matches {
		entries, err := fs.ReadDir(tree, folder)
		if err != nil || folder != "." && strings.HasPrefix(path.Base(folder), ".") {
			continue
		}
		has := func(is func(name string) bool) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return is(e.Name()) })
		}
		tool := "Directory"
		switch {
		case has(func(name string) bool { return slices.Contains(konfig.RecognizedKustomizationFileNames(), name) }):
			tool = "Kustomize"
		case has(func(name string) bool { return name == "Chart.yaml" }):
			tool = "Helm"
		case holdsJsonnet(tree, folder, recurse):
			tool = "Jsonnet"
		default:
			found.nested = found.nested || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() && e.Name()[0] != '.' })
		}
		found.overridden = found.overridden || has(func(name string) bool { return strings.HasPrefix(name, ".argocd-source") })
		found.own = found.own || strings.Contains(pattern, "${") && mentionsOwnKinds(tree, folder)
		if !slices.Contains(found.tools, tool) {
			found.tools = append(found.tools, tool)
		}
	}
	if err == nil && len(found.tools) == 0 {
		err = fmt.Errorf("the source has no folder %s", pattern)
	}
	return found, err
}

var ownKind = regexp.MustCompile(`\bkind"?:\s*"?(Application|ApplicationSet|AppProject)\b`)

// mentionsOwnKinds stands in for a render, which a path with a variable cannot have.
func mentionsOwnKinds(tree fs.FS, folder string) (found bool) {
	err := walkManifests(tree, folder, func(_ string, content []byte) {
		found = found || bytes.Contains(content, []byte(group)) && ownKind.Match(content)
	})
	return found || err != nil
}

func holdsJsonnet(tree fs.FS, folder string, recurse bool) (found bool) {
	_ = fs.WalkDir(tree, folder, func(name string, entry fs.DirEntry, err error) error { // The render reports what cannot be read.
		if found = found || path.Ext(name) == ".jsonnet"; err == nil && entry.IsDir() && name != folder && !recurse {
			return fs.SkipDir
		}
		return err
	})
	return found
}
