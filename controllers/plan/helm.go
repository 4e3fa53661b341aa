package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

// The schema has the same rules, but cannot see what variables and overrides give.
var (
	chartURL     = lazyRegexp(`^(https?|oci)://[^\s/@]+(/\S*)?$`)
	exactVersion = lazyRegexp(`^v?\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?$`)
)

// IsExactVersion reports whether a chart's version is one, as opposed to a range.
func IsExactVersion(version string) bool { return exactVersion().MatchString(version) }

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// resolveHelm merges layers, of which later ones win and any may be nil, and
// resolves their variables. Its errors begin with the field.
func resolveHelm(layers []*v1alpha1.Helm, variables vars.Values) (*v1alpha1.Helm, error) {
	if layers = slices.DeleteFunc(layers, func(h *v1alpha1.Helm) bool { return h == nil }); len(layers) == 0 {
		return nil, nil
	}
	helm := &v1alpha1.Helm{}
	for _, layer := range layers {
		helm.ReleaseName = cmp.Or(layer.ReleaseName, helm.ReleaseName)
		helm.AdoptedVersion = cmp.Or(layer.AdoptedVersion, helm.AdoptedVersion)
		helm.ValuesFiles = append(helm.ValuesFiles, layer.ValuesFiles...)
		helm.ValuesFrom = append(helm.ValuesFrom, layer.ValuesFrom...)
		helm.IgnoreMissingValuesFiles = cmp.Or(layer.IgnoreMissingValuesFiles, helm.IgnoreMissingValuesFiles)
		helm.APIVersions = append(helm.APIVersions, layer.APIVersions...)
		helm.Chart = mergeChart(helm.Chart, layer.Chart)
	}
	var err error
	if helm.Values, err = resolveValues(layers, variables); err != nil {
		return nil, fmt.Errorf("values: %w", err)
	}
	if err := expandNames(helm, variables); err != nil {
		return nil, err
	}
	return helm, checkChart(helm.Chart)
}

// mergeChart changes base, which may be nil, and never over.
func mergeChart(base, over *v1alpha1.HelmChart) *v1alpha1.HelmChart {
	if base == nil || over == nil {
		return cmp.Or(base, over.DeepCopy())
	}
	before := [3]string{base.URL, base.Name, base.Version}
	if over.URL != "" && over.URL != base.URL {
		base.URL, base.SecretRef, base.CloudIdentity = over.URL, nil, "" // They were meant for another server.
	}
	base.Name = cmp.Or(over.Name, base.Name)
	base.Version = cmp.Or(over.Version, base.Version)
	if over.Digest != "" || before != [3]string{base.URL, base.Name, base.Version} {
		base.Digest = over.Digest
	}
	if over.SecretRef != nil || over.CloudIdentity != "" {
		base.SecretRef, base.CloudIdentity = over.SecretRef.DeepCopy(), over.CloudIdentity
	}
	base.Interval, base.Verify = cmp.Or(over.Interval, base.Interval), cmp.Or(over.Verify, base.Verify)
	return base
}

// resolveValues merges first, so that a value that is overridden needs no variable.
func resolveValues(layers []*v1alpha1.Helm, variables vars.Values) (*runtime.RawExtension, error) {
	merged := map[string]any{}
	for _, layer := range layers {
		if layer.Values == nil || len(layer.Values.Raw) == 0 {
			continue
		}
		var values map[string]any
		if json.Unmarshal(layer.Values.Raw, &values) != nil {
			return nil, errors.New("must be a map")
		}
		mergeValues(merged, values)
	}
	if err := variables.ExpandValues(merged); err != nil || len(merged) == 0 {
		return nil, err
	}
	raw, err := json.Marshal(merged)
	return &runtime.RawExtension{Raw: raw}, err
}

// mergeValues merges as Helm does its values files: maps key by key, and all else
// whole. A null stays, for Helm to remove the chart's default.
func mergeValues(base, over map[string]any) {
	for key, value := range over {
		earlier, wasMap := base[key].(map[string]any)
		if later, isMap := value.(map[string]any); wasMap && isMap {
			mergeValues(earlier, later)
		} else {
			base[key] = value
		}
	}
}

func expandNames(helm *v1alpha1.Helm, variables vars.Values) (err error) {
	expand := func(field string, s *string) {
		if err != nil || *s == "" {
			return
		}
		if *s, err = variables.Expand(*s); err == nil && *s == "" {
			err = errors.New("a variable leaves it empty")
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", field, err)
		}
	}
	expand("releaseName", &helm.ReleaseName)
	for i := range helm.ValuesFiles {
		expand("valuesFiles", &helm.ValuesFiles[i])
	}
	for i := range helm.ValuesFrom {
		expand("valuesFrom.name", &helm.ValuesFrom[i].Name)
		expand("valuesFrom.valuesKey", &helm.ValuesFrom[i].ValuesKey)
		expand("valuesFrom.targetPath", &helm.ValuesFrom[i].TargetPath)
	}
	for i := range helm.APIVersions {
		expand("apiVersions", &helm.APIVersions[i])
	}
	if chart := helm.Chart; chart != nil {
		expand("chart.url", &chart.URL)
		expand("chart.name", &chart.Name)
		expand("chart.version", &chart.Version)
	}
	return err
}

func checkChart(chart *v1alpha1.HelmChart) error {
	switch {
	case chart == nil:
		return nil
	case chart.URL == "" || chart.Name == "" || chart.Version == "":
		return errors.New("chart: needs url, name and version, from the Sync or from the overrides that match this cluster")
	case !chartURL().MatchString(chart.URL):
		return errors.New("chart.url: must be an https://, http:// or oci:// address without a user or a password")
	case chart.SecretRef != nil && chart.CloudIdentity != "":
		return errors.New("chart: set secretRef or cloudIdentity, not both")
	case IsExactVersion(chart.Version):
		return nil
	case chart.Digest != "":
		return errors.New("chart.digest: goes only with an exact version")
	}
	if _, err := semver.NewConstraint(chart.Version); err != nil {
		return fmt.Errorf("chart.version: %q is neither a version such as 1.2.3 nor a range such as 1.x", chart.Version)
	}
	return nil
}
