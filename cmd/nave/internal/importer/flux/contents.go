package flux

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/konfig"
)

const partOfLabel = "app.kubernetes.io/part-of"

// contents sum up what a Kustomization applies.
type contents struct {
	known bool
	// flux is for Flux's custom resources, and installation for Flux itself. Nave takes over neither.
	flux, installation bool
	// others is for all else, and workloads for those of them that take time to become healthy.
	others, workloads bool
}

// add reports whether an object is among the others.
func (c *contents) add(kind schema.GroupKind, installation bool) bool {
	switch {
	case strings.HasSuffix(kind.Group, ".fluxcd.io"):
		c.flux = true
	case installation:
		c.installation = true
	default:
		inert := kind.Group == "rbac.authorization.k8s.io" || kind.Kind == "NetworkPolicy" ||
			kind.Group == "" && slices.Contains([]string{"Namespace", "ConfigMap", "Secret", "ServiceAccount", "LimitRange", "ResourceQuota"}, kind.Kind)
		c.others, c.workloads = true, c.workloads || !inert
		return true
	}
	return false
}

// inventory returns the contents that a Kustomization's status lists, each as NAMESPACE_NAME_GROUP_KIND.
func inventory(obj *unstructured.Unstructured) (c contents) {
	entries, _, _ := unstructured.NestedSlice(obj.Object, "status", "inventory", "entries")
	var ids [][]string
	installs := false
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		id, _ := fields["id"].(string)
		if parts := strings.Split(id, "_"); len(parts) >= 4 {
			ids, installs = append(ids, parts), installs || parts[1] == "kustomizations."+kustomizeGroup
		}
	}
	home := obj.GetNamespace()
	for _, id := range ids {
		kind := schema.GroupKind{Group: id[len(id)-2], Kind: id[len(id)-1]}
		// An inventory has no labels, so Flux's own objects are told by their names.
		own := id[0] == home && kind.Kind != "ConfigMap" && kind.Kind != "Secret" ||
			id[0] == "" && (strings.HasSuffix(id[1], home) || strings.HasSuffix(id[1], ".fluxcd.io"))
		c.add(kind, installs && own)
	}
	c.known = len(ids) > 0
	return c
}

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
