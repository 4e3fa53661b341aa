package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/nave-gitops/nave/source/render/answers"
)

// A Release says how to render a chart. Its zero fields are as for `helm template --include-crds`.
type Release struct {
	// Key is that of [answers.Release].
	Key, Name, Namespace string
	Values               Values
	// KubeVersion replaces the cluster's, and APIVersions are added to its APIs.
	KubeVersion string
	APIVersions []string

	SkipCRDs, SkipHooks, SkipTests bool
}

// An Environment answers what a chart asks.
type Environment struct {
	answers.Cluster
	// StandIn makes random values fixed, and lets a chart fail for the sake of an answer.
	StandIn bool
	// Incomplete says that some values are stand-ins too.
	Incomplete bool
	// Lookup is nil if nothing is to be found.
	Lookup func(answers.Lookup) (map[string]any, error)
}

// Output is a rendered chart.
type Output struct {
	Objects []Object
	// Skipped names the hooks that Nave never runs.
	Skipped []string
	// SkippedObjects are those of the skipped hooks that a patch can name.
	SkippedObjects []Object
	Questions      answers.Questions
	// Failure says why the chart fails with stand-in answers. Objects are then a guess, or none.
	Failure error
}

// A renderer executes a prepared chart.
type renderer struct {
	*Chart
	release Release
	env     Environment
	caps    *interview
	asked   answers.Questions
}

// Render renders the chart. It can be called once, since Helm drops disabled dependencies for good.
func (c *Chart) Render(release Release, env Environment) (Output, error) {
	release.Name, release.Namespace = cmp.Or(release.Name, DefaultName), cmp.Or(release.Namespace, DefaultNamespace)
	r := &renderer{Chart: c, release: release, env: env}
	if err := r.prepare(); err != nil {
		return Output{}, err
	}
	operation := cmp.Or(env.Operations[release.Key], answers.Operation{Revision: 1})
	var out Output
	var err error
	if env.Alter.IsZero() { // Altered values meet no pattern.
		err = r.checkSchemas()
	}
	if err == nil {
		out, err = r.output(operation, nil)
	}
	if _, malformed := errors.AsType[syntaxError](err); err != nil && env.StandIn && !malformed {
		out, err = r.guess(err)
	}
	out.Questions = r.asked
	return out, err
}

// guess follows a failure with stand-in answers. It returns that failure if no cluster could fare better.
func (r *renderer) guess(failure error) (Output, error) {
	_, invalid := errors.AsType[schemaError](failure)
	switch {
	case r.env.Incomplete:
	case invalid:
		return Output{}, failure
	case !r.asked.CanFail():
		if _, err := r.output(answers.Operation{Upgrade: true, Revision: 2}, nil); err != nil && !r.asked.CanFail() {
			return Output{}, failure
		}
	}
	out, _ := r.output(answers.Operation{Revision: 1}, lenient) // Without objects, it is a guess all the same.
	out.Failure = failure
	return out, nil
}

// prepare makes Helm's checks, and settles which dependencies are enabled.
func (r *renderer) prepare() error {
	meta, name := r.helm.Metadata, r.release.Name
	caps, err := capabilitiesOf(r.release, r.env)
	switch {
	case err != nil:
		return r.errorf(MetadataFile, "%v", err)
	case meta.Type == "library":
		return r.errorf(MetadataFile, "is a library chart, which only another chart can use")
	case chartutil.ValidateReleaseName(name) != nil:
		return r.errorf(MetadataFile,
			"%q cannot name a release; set a releaseName of at most 53 lower-case letters, digits, dashes and dots", name)
	}
	if err := chartutil.ProcessDependencies(r.helm, common.Values(r.release.Values)); err != nil {
		return r.valuesError(err)
	}
	r.caps = &interview{
		Capabilities: *caps, given: r.release.APIVersions, pinned: r.release.KubeVersion != "",
		wholeList: r.mentions(readsAllAPIs(), r.release.Values), asked: &r.asked,
	}
	r.asked.Operation = slices.ContainsFunc(readsOperation, func(p pattern) bool { return r.mentions(p(), r.release.Values) })
	if err := r.addOwnAPIs(); err != nil {
		return err
	}
	r.frameTemplates()
	return r.checkKubeVersion()
}

// addOwnAPIs counts what crds/ defines as served, since Helm installs that before it renders.
func (r *renderer) addOwnAPIs() error {
	if r.release.SkipCRDs || !r.env.StandIn && r.env.APIs == nil {
		return nil
	}
	crds, err := r.crds()
	for _, crd := range crds {
		r.caps.given = slices.Concat(r.caps.given, apisOf(crd.Unstructured))
	}
	return err
}

func (r *renderer) checkKubeVersion() error {
	wanted := r.helm.Metadata.KubeVersion
	if wanted == "" {
		return nil
	}
	version := r.capabilities().KubeVersion()
	if chartutil.IsCompatibleRange(wanted, version.String()) || r.env.StandIn && !r.caps.pinned {
		return nil
	}
	return r.errorf(MetadataFile, "the chart needs Kubernetes %s, not %s", wanted, version.Version)
}

func (r *renderer) capabilities() capabilities { return func() *interview { return r.caps } }

// frameTemplates has each template announce itself. The calls add no line, so errors keep theirs.
func (r *renderer) frameTemplates() {
	for sub := range family(r.helm) {
		sub.Templates = slices.Clone(sub.Templates) // Aliases of one chart share them.
		for i, t := range sub.Templates {
			if !strings.HasPrefix(path.Base(t.Name), "_") {
				name := inside(path.Join(sub.ChartFullPath(), t.Name))
				framed := fmt.Appendf(nil, "{{ %s %q }}%s{{ %s }}", enterFunc, name, t.Data, leaveFunc)
				sub.Templates[i] = &common.File{Name: t.Name, Data: framed}
			}
		}
	}
}

func (r *renderer) checkSchemas() error {
	values, err := util.CoalesceValues(r.helm, r.release.Values)
	if err != nil {
		return r.valuesError(err)
	}
	if err := r.checkValues(r.helm, values); err != nil {
		return schemaError{err}
	}
	return nil
}

// output executes the templates with more functions, and parses what they give.
func (r *renderer) output(operation answers.Operation, more template.FuncMap) (Output, error) {
	files, err := r.execute(operation, more)
	if err != nil {
		return Output{}, err
	}
	objects, skipped, err := r.objects(r.release, files)
	if err != nil {
		return Output{}, err
	}
	out := Output{Objects: objects, SkippedObjects: withOwnNames(skipped, objects)}
	for _, o := range skipped {
		out.Skipped = append(out.Skipped, Describe(o.Unstructured))
	}
	return out, nil
}

// execute runs the templates, on values of their own since they can change them.
// The engine has no client and no DNS, so getHostByName finds nothing.
func (r *renderer) execute(operation answers.Operation, more template.FuncMap) (map[string]string, error) {
	options := common.ReleaseOptions{
		Name: r.release.Name, Namespace: r.release.Namespace,
		Revision: operation.Revision, IsInstall: !operation.Upgrade, IsUpgrade: operation.Upgrade,
	}
	top, err := util.ToRenderValuesWithSchemaValidation(r.helm, r.release.Values, options, &r.caps.Capabilities, true)
	if err != nil {
		return nil, r.valuesError(err)
	}
	top["Capabilities"] = r.capabilities()

	var lookupFailure error
	draws := drawer{release: r.release.Key, standIn: r.env.StandIn, earlier: r.env.Draws, alter: r.env.Alter}
	funcs := draws.funcs()
	funcs["lookup"] = func(apiVersion, kind, namespace, name string) (found map[string]any, _ error) {
		if r.asked.Lookups = true; r.env.Lookup == nil {
			return map[string]any{}, nil
		}
		found, lookupFailure = r.env.Lookup(answers.Lookup{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
		if lookupFailure != nil {
			return nil, errLookup
		}
		return found, nil
	}
	maps.Copy(funcs, sorted)
	maps.Copy(funcs, more)
	files, err := engine.Engine{CustomTemplateFuncs: funcs}.RenderWithContext(context.Background(), r.helm, top)
	if len(draws.used) > 0 {
		r.asked.Add(answers.Questions{Draws: draws.used})
	}
	switch {
	case lookupFailure != nil:
		return nil, fmt.Errorf("%s: %w", r.templatePosition(err), lookupFailure)
	case err != nil:
		return nil, r.templateError(err)
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	return files, nil
}

// NameFrom returns the release name that a template gives, as for --name-template.
func NameFrom(text string) (string, error) {
	var name strings.Builder
	var draws drawer // Sprig counts randInt, shuffle and others as hermetic.
	t, err := template.New("").Funcs(sprig.HermeticTxtFuncMap()).Funcs(draws.funcs()).Funcs(sorted).Parse(text)
	if err != nil || t.Execute(&name, nil) != nil || len(draws.used) > 0 {
		return "", errors.New("nameTemplate must be a valid template that gives the same name each time; or set releaseName")
	}
	return name.String(), nil
}
