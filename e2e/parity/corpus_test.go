package parity

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
)

// These are paths in an entry's repository, from which both sides read.
const (
	entryDir    = "entry"
	valuesFile  = "values.yaml"
	changedFile = "changed.yaml"
)

const (
	noValues   = "{}\n"
	genericKey = "example.com/changed"
)

// entry is a chart, a kustomization or a plain folder.
type entry struct {
	// files is the first commit. The second writes changed and deletes removed.
	files, changed harness.Files
	removed        []string
}

func entryNames(t *testing.T, corpus string) (names []string) {
	t.Helper()
	children, err := os.ReadDir(corpus)
	must(t, err)
	for _, child := range children {
		name := child.Name()
		info, err := os.Stat(filepath.Join(corpus, name))
		must(t, err)
		if info.IsDir() && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, ".changed") {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		t.Fatalf("%s has no entries", corpus)
	}
	return names
}

func readEntry(t *testing.T, dir string) entry {
	t.Helper()
	e := entry{files: readFolder(t, dir), changed: readFolder(t, dir+".changed")}
	for name, content := range e.changed {
		if content == "" {
			e.removed = append(e.removed, name)
			delete(e.changed, name)
		}
	}
	if e.isChart() {
		e.files[valuesFile], e.files[changedFile] = noValues, noValues
		if values, found := readOptional(t, dir+".values.yaml"); found {
			e.files[valuesFile] = values
		}
		if values, found := readOptional(t, dir+".changed.yaml"); found {
			e.changed[changedFile] = values
		}
	}
	if len(e.changed)+len(e.removed) == 0 {
		e.changed = e.genericChange(t)
	}
	return e
}

func (e entry) isChart() bool {
	_, found := e.files[path.Join(entryDir, "Chart.yaml")]
	return found && e.kustomization() == ""
}

// kustomization returns the path of the entry's kustomization, if it has one.
func (e entry) kustomization() string {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if _, found := e.files[path.Join(entryDir, name)]; found {
			return path.Join(entryDir, name)
		}
	}
	return ""
}

func (e entry) genericChange(t *testing.T) harness.Files {
	t.Helper()
	if file := e.kustomization(); file != "" {
		kustomization := parseMap(t, e.files[file])
		must(t, unstructured.SetNestedField(kustomization, "yes", "commonAnnotations", genericKey))
		return harness.Files{file: toYAML(t, kustomization)}
	}
	if !e.isChart() {
		return harness.Files{path.Join(entryDir, "parity-added.yaml"): manifest.ConfigMap("parity-added", "changed", "yes")}
	}
	// A chart's schema may refuse a value that its defaults lack.
	known := slices.Collect(maps.Keys(parseMap(t, e.files[path.Join(entryDir, "values.yaml")])))
	values := map[string]any{}
	for _, key := range []string{"podAnnotations", "commonAnnotations"} {
		if slices.Contains(known, key) {
			values[key] = map[string]string{genericKey: "yes"}
		}
	}
	if len(values) == 0 {
		t.Fatal("the chart has neither podAnnotations nor commonAnnotations, so it needs a NAME.changed.yaml")
	}
	return harness.Files{changedFile: toYAML(t, values)}
}

// readFolder returns the files of dir under entryDir, or none if dir does not exist.
func readFolder(t *testing.T, dir string) harness.Files {
	t.Helper()
	files := harness.Files{}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return files
	}
	folder := os.DirFS(dir)
	must(t, fs.WalkDir(folder, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.IsDir() && d.Name() == ".git" {
			return fs.SkipDir
		}
		if d.IsDir() {
			return nil
		}
		content, err := fs.ReadFile(folder, name)
		files[path.Join(entryDir, name)] = string(content)
		return err
	}))
	return files
}

func readOptional(t *testing.T, file string) (content string, found bool) {
	t.Helper()
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false
	}
	must(t, err)
	return string(data), true
}

func parseMap(t *testing.T, text string) map[string]any {
	t.Helper()
	parsed := map[string]any{}
	must(t, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

func toYAML(t *testing.T, value map[string]any) string {
	t.Helper()
	data, err := yaml.Marshal(value)
	must(t, err)
	return string(data)
}
