package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/render/internal/chart"
)

// releaseAnnotation holds a release's key while kustomize runs. Patches spare keys of this domain.
const releaseAnnotation = konfig.ConfigAnnoDomain + "/nave-release"

// skippedHookField marks a skipped hook, which kustomize gets only so that a patch for it finds its target.
// An annotation would not do: a patch that clears those would have the hook delivered.
const skippedHookField = "naveIdleHook"

// lateHookField marks a hook for a deletion or a rollback. If a patch clears its annotations, it is left out.
const lateHookField = "naveLateHook"

// A release is a rendered chart, as a file for kustomize.
type release struct {
	answers.Release
	file string
	// inKustomization is true for an entry of helmCharts, and false for the Job's own chart.
	inKustomization bool

	// bare has its objects if kustomize is not to get them. Otherwise text has.
	bare []chart.Object
	text []byte
	// instructs is true if the chart itself gives an object one of kustomize's annotations.
	instructs    bool
	skippedHooks []string
	questions    answers.Questions
	// failure says why it fails with stand-in answers.
	failure error
}

// A configuredChart is a chart with all that Git says about its release.
type configuredChart struct {
	*chart.Chart
	settings chart.Release
	values   valueLayers
}

// describe names the release. Two overlays of one base may have the same names, until kustomize adds their prefixes.
func (c configuredChart) describe(taken sets.Set[string]) answers.Release {
	meta := c.Metadata()
	r := answers.Release{
		Name: cmp.Or(c.settings.Name, chart.DefaultName), Namespace: cmp.Or(c.settings.Namespace, chart.DefaultNamespace),
		Chart: meta.Name, Version: meta.Version, AppVersion: meta.AppVersion,
	}
	for r.Key = r.Namespace + "/" + r.Name + "/" + r.Chart; taken.Has(r.Key); {
		r.Key += "+"
	}
	taken.Insert(r.Key)
	return r
}

// render renders the chart into r, which so far says only where the chart stands.
// An error for too many objects names root.
func (c configuredChart) render(job Job, site *site, root position, r release) (_ inputs, err error) {
	r.Release = c.describe(site.keys)
	settings, v := c.settings, &valuer{site: site, chart: c.Chart}
	if settings.Values, err = v.values(c.values, r.Release); err != nil {
		return inputs{}, err
	}
	if settings.Key = r.Key; job.Helm != nil {
		settings.APIVersions = slices.Concat(settings.APIVersions, job.Helm.APIVersions)
	}
	out, err := c.Render(settings, site.environment(v.secret || v.variable))
	if err := cmp.Or(err, checkCount(root, len(out.Objects), job.Objects)); err != nil {
		return inputs{}, err
	}
	if site.mode == Delivery {
		if err := v.secrecy.check(out.Objects); err != nil {
			return inputs{}, err
		}
	}
	r.skippedHooks, r.questions, r.failure = out.Skipped, out.Questions, out.Failure
	r.questions.Secrets, r.questions.Variables = v.secret, v.variable
	if site.mode == StandIn {
		for _, text := range c.Texts() {
			site.variables.mention(string(text))
		}
	}

	found := inputs{objects: len(out.Objects)}
	for _, o := range out.Objects {
		found.declarations = append(found.declarations, declaration{idOf(o.Unstructured), position{file: o.File}})
		if !isDelivered(o.Unstructured) {
			o.Object[lateHookField] = true
		}
	}
	objects := out.Objects
	if r.inKustomization {
		for _, o := range out.SkippedObjects {
			o.Object[skippedHookField] = true
			objects = append(objects, o)
		}
	}
	r.instructs = slices.ContainsFunc(objects, instructsKustomize)
	if job.Namespace != "" {
		setDefaultNamespace(objects, settings.Namespace, r.inKustomization || len(job.Patches) > 0)
	}
	if r.inKustomization || r.instructs || len(job.Patches)+len(job.Images)+len(job.Components) > 0 {
		r.text, err = releaseText(objects, r.Key)
	} else {
		r.bare = objects // Kustomize would only sort them, and take many times as long as Helm.
	}
	found.releases = []release{r}
	return found, err
}

func idOf(o *unstructured.Unstructured) objectID {
	return objectID{o.GetKind(), o.GetNamespace(), o.GetName()}
}

func releaseText(objects []chart.Object, key string) (text []byte, _ error) {
	for _, o := range objects {
		// No `namespace` moves an object with this annotation: a chart knows where its objects belong.
		chart.Annotate(o.Unstructured, konfig.HelmGeneratedAnnotation, "true")
		chart.Annotate(o.Unstructured, releaseAnnotation, key)
		document, err := writeYAML(o.Object)
		if err != nil {
			return nil, position{file: o.File}.errorf("%s cannot be written as YAML", idOf(o.Unstructured))
		}
		text = append(append(text, "---\n"...), document...)
	}
	return text, nil
}

var controls = lazy(`[\x{7f}-\x{9f}]`)

// writeYAML escapes what JSON leaves bare and YAML then refuses or, for U+0085, reads as a line break.
func writeYAML(object map[string]any) ([]byte, error) {
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(controls().ReplaceAllFunc(text, func(control []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(control))[0])
	}))
}

// setDefaultNamespace puts objects that state no namespace into the release's, as `helm install` does.
func setDefaultNamespace(objects []chart.Object, namespace string, mayBePatched bool) {
	clusterKinds := map[[2]string]bool{}
	for _, o := range objects {
		scope, _, _ := unstructured.NestedString(o.Object, "spec", "scope")
		if scope == "Cluster" && o.GetKind() == "CustomResourceDefinition" {
			group, _, _ := unstructured.NestedString(o.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(o.Object, "spec", "names", "kind")
			clusterKinds[[2]string{group, kind}] = true
		}
	}
	for _, o := range objects {
		gvk := o.GroupVersionKind()
		if cmp.Or(o.GetNamespace(), namespace) != namespace || clusterKinds[[2]string{gvk.Group, gvk.Kind}] ||
			resid.NewGvk(gvk.Group, gvk.Version, gvk.Kind).IsClusterScoped() {
			continue
		}
		o.SetNamespace(namespace)
		if mayBePatched && !strings.Contains(o.GetName(), ",") {
			// This is how kustomize remembers a move, so that a patch without the namespace still matches.
			chart.Annotate(o.Unstructured, konfig.ConfigAnnoDomain+"/previousKinds", gvk.Kind)
			chart.Annotate(o.Unstructured, konfig.ConfigAnnoDomain+"/previousNames", o.GetName())
			chart.Annotate(o.Unstructured, konfig.ConfigAnnoDomain+"/previousNamespaces", resid.DefaultNamespace)
		}
	}
}
