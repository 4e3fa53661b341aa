// Package chart renders Helm charts as Helm does, with the answers that it is
// given, and notes what they ask of their cluster.
//
// It opens no file and no connection, and keeps no state. Its errors start with
// a file and quote no value.
package chart

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/nave-gitops/nave/api/charset"
)

const (
	// MetadataFile makes a folder a chart.
	MetadataFile = "Chart.yaml"
	// DefaultName is that of a Release that has none.
	DefaultName = "release-name"
	// DefaultNamespace is that of a Release that has none.
	DefaultNamespace = "default"
)

// A Source supplies charts.
type Source interface {
	// Folder returns the files of a chart in the repository by their paths
	// inside it, and the folder's path with its links resolved.
	Folder(dir string) (resolved string, files map[string][]byte, err error)
	// Archive fetches the chart that the file from depends on.
	Archive(from, repository, name, version string) ([]byte, error)
}

// A Chart is a chart with its dependencies.
type Chart struct {
	helm *helm.Chart
	// origin is its folder, or else a name for its archive.
	origin string
	packed bool
	// parsedCRDs spares a second reading of what is often most of a chart.
	parsedCRDs []Object
}

// LoadFolder loads a chart of the repository.
func LoadFolder(from Source, dir string) (*Chart, error) {
	return loadFolder(from, dir, nil)
}

// loadFolder loads a chart that those in the folders of dependents are waiting for.
func loadFolder(from Source, dir string, dependents []string) (*Chart, error) {
	dir, contents, err := from.Folder(dir)
	if err != nil {
		return nil, err
	}
	c := &Chart{origin: dir}
	if slices.Contains(dependents, dir) {
		return nil, c.errorf(MetadataFile, "its dependencies lead back to it: a cycle")
	}
	var files []*archive.BufferedFile
	for name, data := range contents {
		files = append(files, &archive.BufferedFile{Name: name, Data: charset.TrimBOM(data)})
	}
	slices.SortFunc(files, func(a, b *archive.BufferedFile) int { return cmp.Compare(a.Name, b.Name) })
	if err := c.load(files); err != nil {
		return nil, err
	}
	return c, c.addDependencies(from, append(dependents, dir))
}

// LoadArchive loads a packed chart, which messages call by name.
func LoadArchive(from Source, name string, data []byte) (*Chart, error) {
	c, err := unpack(name, data)
	if err != nil {
		return nil, err
	}
	return c, c.addDependencies(from, nil)
}

func unpack(name string, data []byte) (*Chart, error) {
	c := &Chart{origin: name + ".tgz", packed: true}
	files, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil {
		return nil, c.errorf("", "is not a chart's archive: %v", err)
	}
	return c, c.load(files)
}

func (c *Chart) load(files []*archive.BufferedFile) (err error) {
	for _, f := range files {
		name, own := path.Join(c.origin, f.Name), pathInOwnChart(f.Name)
		if isSource(own) {
			if f.Data, err = decode(name, f.Data); err != nil {
				return err
			}
		}
		// Helm's errors for values name no line, and may quote a value.
		if own == "values.yaml" {
			if _, err := ParseValues(name, f.Data); err != nil {
				return err
			}
		}
	}
	if c.helm, err = loader.LoadFiles(files); err != nil {
		return c.loadError(err)
	}
	if v := c.helm.Metadata.APIVersion; v != helm.APIVersionV1 && v != helm.APIVersionV2 {
		return c.errorf(MetadataFile, "apiVersion must be v1 or v2")
	}
	// Helm adds subcharts in the order of a map.
	for sub := range family(c.helm) {
		slices.SortFunc(sub.Dependencies(), func(a, b *helm.Chart) int {
			return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
		})
	}
	return nil
}

// pathInOwnChart returns a file's path inside the chart or subchart that it belongs to.
func pathInOwnChart(name string) string {
	parts := strings.Split(name, "/")
	for len(parts) > 2 && parts[0] == "charts" && strings.IndexAny(parts[1], "_.") != 0 {
		parts = parts[2:]
	}
	return path.Join(parts...)
}

// isSource reports whether Helm parses a file. Any other may be binary, and is for templates to read as it is.
func isSource(name string) bool {
	if strings.HasPrefix(name, "templates/") || isCRD(name) {
		return slices.Contains([]string{".yaml", ".yml", ".json", ".tpl"}, path.Ext(name))
	}
	return slices.Contains([]string{
		MetadataFile, "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml", "values.schema.json",
	}, name)
}

func isCRD(name string) bool { return strings.HasPrefix(name, "crds/") }

// decode returns the text of a file, which messages call by name.
func decode(name string, data []byte) ([]byte, error) {
	text, err := charset.Decode(data)
	if e, ok := errors.AsType[*charset.Error](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", name, e.Line, e.Reason)
	}
	return text, nil
}

// File returns one of the chart's files, and its name for messages.
func (c *Chart) File(name string) (label string, data []byte, ok bool) {
	for _, f := range c.helm.Raw {
		if f.Name == name {
			return path.Join(c.origin, name), f.Data, true
		}
	}
	return "", nil, false
}

// Metadata returns what the chart's Chart.yaml says.
func (c *Chart) Metadata() *helm.Metadata { return c.helm.Metadata }

// Adopt gives the chart another spelling of its version. It ignores any other version.
func (c *Chart) Adopt(version string) {
	own, err := semver.NewVersion(c.helm.Metadata.Version)
	if other, invalid := semver.NewVersion(version); err == nil && invalid == nil && own.Equal(other) {
		c.helm.Metadata.Version = version
	}
}

// Defaults returns the values of the chart and of each subchart, which the caller may change.
func (c *Chart) Defaults() (all []Values) {
	for sub := range family(c.helm) {
		all = append(all, sub.Values)
	}
	return all
}

// Texts returns the files that may find their way into the chart's objects.
func (c *Chart) Texts() (all [][]byte) {
	for sub := range family(c.helm) {
		for _, f := range slices.Concat(sub.Templates, sub.Files) {
			all = append(all, f.Data)
		}
	}
	return all
}

// errorf describes a fault in a file of the chart.
func (c *Chart) errorf(file, format string, args ...any) error {
	return fmt.Errorf("%s: %s", path.Join(c.origin, file), fmt.Sprintf(format, args...))
}

// inside turns Helm's name for a file, which starts with the chart's name, into its path in the chart.
func inside(name string) string {
	_, rest, _ := strings.Cut(name, "/")
	return rest
}
