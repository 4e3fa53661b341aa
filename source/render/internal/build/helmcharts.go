package build

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"

	"github.com/nave-gitops/nave/source/render/internal/chart"
)

// A helmChart is an entry of a kustomization's helmCharts. Nave renders it, since kustomize would run helm.
type helmChart struct {
	types.HelmChart
	k    kustomization
	repo repository
}

// open returns the chart and its settings. Namespace is the one that the entry inherits.
func (h helmChart) open(namespace string) (c configuredChart, err error) {
	c.settings = chart.Release{
		Name:        h.ReleaseName,
		Namespace:   cmp.Or(h.Namespace, namespace),
		KubeVersion: h.KubeVersion,
		APIVersions: h.ApiVersions,
		SkipCRDs:    !h.IncludeCRDs,
		SkipHooks:   h.SkipHooks,
		SkipTests:   h.SkipTests,
	}
	var home string
	if c.Chart, home, err = h.find(); err != nil {
		return c, err
	}
	if h.NameTemplate != "" {
		if h.ReleaseName != "" {
			return c, h.k.at(h.NameTemplate).errorf("set releaseName or nameTemplate, not both")
		}
		if c.settings.Name, err = chart.NameFrom(h.NameTemplate); err != nil {
			return c, h.k.at(h.NameTemplate).errorf("%v", err)
		}
	}
	values, err := h.values(c.Chart, home)
	if err != nil {
		return c, err
	}
	c.values.files, err = withValuesFiles(values, h.repo, h.k.yamlFile, h.AdditionalValuesFiles)
	return c, err
}

// find loads the chart from its home, or fetches it if that folder is missing.
func (h helmChart) find() (c *chart.Chart, home string, err error) {
	if h.Name == "" {
		return nil, "", h.k.at("helmCharts").errorf("an entry of helmCharts has no name")
	}
	home = cmp.Or(cmp.Or(h.k.HelmGlobals, &types.HelmGlobals{}).ChartHome, types.HelmDefaultHome)
	if path.IsAbs(home) {
		return nil, "", h.k.at(home).errorf("%s is an absolute path; make it relative", home)
	}
	if h.Repo != "" && h.Version != "" {
		home = path.Join(home, h.Name+"-"+h.Version)
	}
	home = path.Join(h.k.dir, home, h.Name)
	at := h.k.at(h.Name)
	if crossesMounts(h.k.dir, home) {
		return nil, "", at.errorf("the chart's folder is outside the repository")
	}

	switch folder := h.repo.lookup(home); {
	case folder.Folder:
		c, err = chart.LoadFolder(chartSource{h.repo, h.k.dir}, home)
	case folder.Refusal != "" && !folder.Missing:
		err = at.errorf("%s", folder.Refusal)
	case h.Repo == "":
		err = at.errorf("there is no chart at %s, and no repo to fetch it from", home)
	case h.Version == "" && h.Devel:
		c, err = chartSource{repo: h.repo}.open(at, h.Repo, h.Name, ">0.0.0-0")
	default:
		c, err = chartSource{repo: h.repo}.open(at, h.Repo, h.Name, h.Version)
	}
	return c, home, err
}

// values returns valuesFile and valuesInline, joined as valuesMerge says.
func (h helmChart) values(c *chart.Chart, home string) (chart.Values, error) {
	if !slices.Contains([]string{"", "override", "merge", "replace"}, h.ValuesMerge) {
		return nil, h.k.at("valuesMerge").errorf("valuesMerge must be override, merge or replace")
	}
	name, text, err := h.readValuesFile(c, home)
	if err != nil {
		return nil, err
	}
	values, err := h.repo.site.parseValues(name, text)
	if err != nil || len(h.ValuesInline) == 0 {
		return values, err
	}
	at := h.k.at("valuesInline")
	if len(values) == 0 || h.ValuesMerge == "replace" {
		text, err = json.Marshal(h.ValuesInline)
	} else {
		text, err = mergeValues(text, h.ValuesInline, h.ValuesMerge == "merge")
	}
	if err != nil {
		return nil, at.errorf("valuesInline cannot be merged with %s; a key may be a mapping in only one of them", name)
	}
	if len(h.repo.site.encrypted) == 0 {
		return chart.ParseValues(at.String(), text)
	}
	merged, err := chart.ParseEncrypted(at.String(), text)
	if _, own := values["sops"]; !own && h.ValuesInline["sops"] == nil {
		delete(merged, "sops")
	}
	return merged, err
}

// readValuesFile looks inside the chart first, which kustomize would have unpacked into its home.
func (h helmChart) readValuesFile(c *chart.Chart, home string) (name string, text []byte, err error) {
	own, inHome := "values.yaml", true
	if h.ValuesFile != "" {
		own, inHome = strings.CutPrefix(path.Join(h.k.dir, h.ValuesFile), home+"/")
	}
	if name, text, ok := c.File(own); inHome && ok || h.ValuesFile == "" {
		return name, text, nil
	}
	file, err := h.repo.resolveFile(h.k.yamlFile, h.ValuesFile)
	return file.Path, file.Data, err
}

// mergeValues merges as kustomize does, which is not quite as Helm does.
func mergeValues(text []byte, inline map[string]any, fileWins bool) ([]byte, error) {
	loser, err := kyaml.Parse(string(text))
	if err != nil {
		return nil, err
	}
	winner, err := kyaml.FromMap(inline)
	if err != nil {
		return nil, err
	}
	if fileWins {
		winner, loser = loser, winner
	}
	merged, err := merge2.Merge(winner, loser, kyaml.MergeOptions{})
	if err != nil {
		return nil, err
	}
	return merged.MarshalJSON()
}
