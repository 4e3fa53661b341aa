package build

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render/internal/chart"
	"github.com/nave-gitops/nave/source/render/internal/tree"
)

func hasChart(repo repository, dir string) bool {
	file := repo.lookup(path.Join(dir, chart.MetadataFile))
	return !file.Missing && !file.Folder
}

// openJobChart returns the chart that a Job names, or else the one in its folder, with the Job's settings.
func openJobChart(job Job, repo repository, dir string) (c configuredChart, err error) {
	helm, at := cmp.Or(job.Helm, &v1alpha1.Helm{}), position{file: dir}
	c.settings = chart.Release{Name: cmp.Or(helm.ReleaseName, job.ReleaseName), Namespace: job.Namespace}
	c.values.from = helm.ValuesFrom
	// The files come first, so that a failed download still shows whether they have changed.
	files := helm.ValuesFiles
	if ptr.Deref(helm.IgnoreMissingValuesFiles, false) {
		files = slices.DeleteFunc(slices.Clone(files), func(ref string) bool {
			return !isURL(ref) && !path.IsAbs(ref) && repo.lookup(path.Join(dir, ref)).Missing
		})
	}
	if c.values.files, err = withValuesFiles(nil, repo, yamlFile{file: dir, dir: dir}, files); err != nil {
		return c, err
	}
	switch remote := helm.Chart; {
	case remote == nil:
		c.Chart, err = chart.LoadFolder(chartSource{repo, dir}, dir)
	case remote.URL == "" || remote.Name == "":
		err = at.errorf("helm.chart needs a url and a name")
	case remote.Digest != "":
		c.Chart, err = chartSource{repo: repo}.open(at, remote.URL, remote.Name, remote.Version+"@"+remote.Digest)
	default:
		c.Chart, err = chartSource{repo: repo}.open(at, remote.URL, remote.Name, remote.Version)
	}
	if err != nil {
		return c, err
	}
	c.Adopt(helm.AdoptedVersion)
	if helm.Values != nil {
		c.values.inline, err = chart.ParseValues(at.String()+": helm.values", helm.Values.Raw)
	}
	return c, err
}

// withValuesFiles returns values merged with the files that from refers to.
func withValuesFiles(values chart.Values, repo repository, from yamlFile, refs []string) (chart.Values, error) {
	for _, ref := range refs {
		file, err := repo.resolveFile(from, ref)
		if err != nil {
			return nil, err
		}
		later, err := repo.site.parseValues(file.Path, file.Data)
		if err != nil {
			return nil, err
		}
		values = values.With(later)
	}
	return values, nil
}

// checkHelmIsUsed refuses settings that no chart would see. The charts of a
// kustomization take the API versions, and have their own fields for the rest.
func checkHelmIsUsed(job Job, releases []release) error {
	switch h, at := job.Helm, (position{file: job.Path}); {
	case h == nil:
	case len(releases) == 0:
		return at.errorf("is not a Helm chart (a folder with a Chart.yaml and no kustomization); " +
			"remove the helm settings, or name a chart in them")
	case releases[0].inKustomization && (h.ReleaseName != "" || len(h.ValuesFiles)+len(h.ValuesFrom) > 0 || h.Values != nil):
		return at.errorf("is not a Helm chart; give the release name and the values in the kustomization's helmCharts")
	}
	return nil
}

// A chartSource reads charts from a repository.
type chartSource struct {
	repo repository
	// from is a folder of the Git repository, local or remote, that a chart's folder must be in.
	from string
}

func (s chartSource) Folder(dir string) (string, map[string][]byte, error) {
	if crossesMounts(s.from, dir) {
		return "", nil, errors.New("its path leads out of the repository")
	}
	scan := s.repo.ask(tree.Query{Path: dir, Chart: true})
	switch {
	case scan.Refusal != "":
		return "", nil, errors.New(scan.Refusal)
	case !scan.Folder:
		return "", nil, position{file: dir}.errorf("is a file, not a chart's folder")
	}
	files := map[string][]byte{}
	for i, name := range scan.Entries {
		s.repo.readAhead(".", scan.Entries[i:])
		file := s.repo.lookup(name)
		if file.Refusal != "" {
			return "", nil, fmt.Errorf("%s (if the chart does not need it, add it to .helmignore)", file.Refusal)
		}
		files[strings.TrimPrefix(name, scan.Path+"/")] = file.Data
	}
	return scan.Path, files, nil
}

func (s chartSource) Archive(from, url, name, version string) ([]byte, error) {
	return s.fetch(position{file: from}, url, name, version)
}

// fetch returns the archive of the chart that the text at a position refers to.
func (s chartSource) fetch(at position, url, name, version string) ([]byte, error) {
	archive := s.repo.lookup(tree.Remote{Kind: tree.RemoteChart, URL: url, Name: name, Version: version}.Mount())
	if archive.Refusal != "" {
		return nil, at.errorf("%s", archive.Refusal)
	}
	return archive.Data, nil
}

func (s chartSource) open(at position, url, name, version string) (*chart.Chart, error) {
	data, err := s.fetch(at, url, name, version)
	if err != nil {
		return nil, err
	}
	return chart.LoadArchive(s, name, data)
}
