package chart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
)

// A Release says how to render a chart. Its zero fields are as for `helm template --include-crds`.
type Release struct {
	Name, Namespace string
	Values          Values
	KubeVersion     string
	APIVersions     []string

	SkipCRDs, SkipHooks, SkipTests bool
}

// Output is a rendered chart.
type Output struct {
	Objects []Object
	// SecondRender holds the same objects from a second render, if that differs. It is for [Generated.Mark].
	SecondRender []Object
	// Skipped names the hooks that Nave never runs.
	Skipped []string
	// SkippedObjects are those of the skipped hooks that a patch can name.
	SkippedObjects []Object
	// UsesKubeVersion is false if every version gives these objects.
	UsesKubeVersion bool
}

// Render renders the chart. It can be called once, since Helm drops disabled dependencies for good.
func (c *Chart) Render(r Release) (Output, error) {
	r.Name, r.Namespace = cmp.Or(r.Name, "release-name"), cmp.Or(r.Namespace, "default")
	caps, err := c.prepare(r)
	if err != nil {
		return Output{}, err
	}
	randomValues := tape{}
	files, err := c.execute(r, caps, randomValues.funcs(fresh))
	if err != nil {
		return Output{}, err
	}
	others := files
	if len(randomValues) > 0 {
		if others, err = c.execute(r, caps, randomValues.funcs(opposed)); err != nil {
			return Output{}, err
		}
	}
	out, err := c.output(r, files, others)
	if err != nil {
		return Output{}, err
	}
	if out.UsesKubeVersion = c.helm.Metadata.KubeVersion != "" || c.mentions("Capabilities", r.Values); !out.UsesKubeVersion {
		// A template can still print or hash all that it sees.
		without, err := c.execute(r, nil, randomValues.funcs(repeated))
		out.UsesKubeVersion = err != nil || !maps.Equal(files, without)
	}
	return out, nil
}

// prepare makes Helm's checks, and settles which dependencies are enabled.
func (c *Chart) prepare(r Release) (*common.Capabilities, error) {
	meta := c.helm.Metadata
	caps, err := capabilities(r.KubeVersion, r.APIVersions)
	switch {
	case err != nil:
		return nil, c.errorf(MetadataFile, "%v", err)
	case meta.Type == "library":
		return nil, c.errorf(MetadataFile, "is a library chart, which only another chart can use")
	case chartutil.ValidateReleaseName(r.Name) != nil:
		return nil, c.errorf(MetadataFile, "%q cannot name a release; set a releaseName of at most 53 lower-case letters, digits, dashes and dots", r.Name)
	case meta.KubeVersion != "" && !chartutil.IsCompatibleRange(meta.KubeVersion, caps.KubeVersion.String()):
		return nil, c.errorf(MetadataFile, "the chart needs Kubernetes %s, not %s", meta.KubeVersion, caps.KubeVersion.Version)
	}
	if err := chartutil.ProcessDependencies(c.helm, common.Values(r.Values)); err != nil {
		return nil, c.valuesError(err)
	}
	values, err := util.CoalesceValues(c.helm, r.Values)
	if err != nil {
		return nil, c.valuesError(err)
	}
	return caps, c.checkValues(c.helm, values)
}

// execute runs the templates, on values of their own since they can change them.
// The engine has no client and no DNS, so `lookup` and `getHostByName` find nothing.
func (c *Chart) execute(r Release, caps *common.Capabilities, funcs template.FuncMap) (map[string]string, error) {
	options := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	top, err := util.ToRenderValuesWithSchemaValidation(c.helm, r.Values, options, caps, true)
	if err != nil {
		return nil, c.valuesError(err)
	}
	if caps == nil {
		delete(top, "Capabilities")
	}
	files, err := engine.Engine{CustomTemplateFuncs: funcs}.RenderWithContext(context.Background(), c.helm, top)
	if err != nil {
		return nil, c.templateError(err)
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	return files, nil
}

// output pairs the objects of two renders.
func (c *Chart) output(r Release, first, second map[string]string) (Output, error) {
	objects, skipped, err := c.objects(r, first)
	if err != nil {
		return Output{}, err
	}
	out := Output{Objects: objects}
	again, skippedAgain := objects, skipped
	if !maps.Equal(first, second) {
		if again, skippedAgain, err = c.objects(r, second); err != nil {
			return Output{}, err
		}
		out.SecondRender = again
	}
	out.Skipped = describeSkipped(skipped, skippedAgain)
	out.SkippedObjects = withOwnNames(skipped, skippedAgain, objects)
	return out, settleNames(r.Name, objects, again)
}

// mentions reports whether a word is in anything that could be run as a template.
func (c *Chart) mentions(word string, values map[string]any) bool {
	for sub := range family(c.helm) {
		inFile := func(f *common.File) bool { return bytes.Contains(f.Data, []byte(word)) }
		if slices.ContainsFunc(sub.Templates, inFile) || slices.ContainsFunc(sub.Files, inFile) || holds(sub.Values, word) {
			return true
		}
	}
	return holds(values, word)
}

// NameFrom returns the release name that a template gives, as for --name-template.
func NameFrom(text string) (string, error) {
	var name strings.Builder
	randomValues := tape{} // Sprig counts randInt, shuffle and others as hermetic.
	t, err := template.New("").Funcs(sprig.HermeticTxtFuncMap()).Funcs(randomValues.funcs(fresh)).Parse(text)
	if err != nil || t.Execute(&name, nil) != nil || len(randomValues) > 0 {
		return "", errors.New("nameTemplate must be a valid template that gives the same name each time; or set releaseName")
	}
	return name.String(), nil
}
