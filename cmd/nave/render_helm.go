package main

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// helmFlags are the flags of nave render that stand for a Sync's helm field.
type helmFlags struct {
	helm  v1alpha1.Helm
	chart v1alpha1.HelmChart
}

func (f *helmFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.helm.ReleaseName, "release-name", "", `Name of the chart's release; without it, "release-name"`)
	flags.StringArrayVarP(&f.helm.ValuesFiles, "values", "f", nil, "Values `FILE` for the chart; repeatable, and later ones win")
	flags.StringSliceVar(&f.helm.APIVersions, "api-versions", nil, "APIs to add to those that charts see, such as monitoring.coreos.com/v1")
	flags.StringVar(&f.chart.URL, "chart-url", "", "Chart repository to render a chart from, in place of DIR")
	flags.StringVar(&f.chart.Name, "chart-name", "", "Name of the chart at --chart-url")
	flags.StringVar(&f.chart.Version, "chart-version", "", "Version of the chart at --chart-url")
	flags.StringVar(&f.chart.Digest, "chart-digest", "", "Digest that the chart at --chart-url must have, as sha256:HEX")
	cmd.MarkFlagsRequiredTogether("chart-url", "chart-name", "chart-version")
}

// settings returns what a Sync whose path is dir would have, or nil if no flag is set.
func (f *helmFlags) settings(dir string) (*v1alpha1.Helm, error) {
	helm := f.helm.DeepCopy()
	if f.chart != (v1alpha1.HelmChart{}) {
		helm.Chart = &f.chart
	}
	if reflect.ValueOf(*helm).IsZero() {
		return nil, nil
	}
	folder, err := realFolder(dir)
	if err != nil {
		return nil, err
	}
	for i, file := range helm.ValuesFiles {
		if strings.Contains(file, "://") {
			continue
		}
		// The shell completes a path from the working directory, and a Sync gives it from the folder.
		parent, name := filepath.Split(file)
		if parent, err = realFolder(parent + "."); err == nil {
			parent, err = filepath.Rel(folder, parent)
		}
		if err != nil {
			return nil, fmt.Errorf("--values %s: %w", file, err)
		}
		helm.ValuesFiles[i] = filepath.ToSlash(filepath.Join(parent, name))
	}
	return helm, nil
}
