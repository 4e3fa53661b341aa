package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"github.com/nave-gitops/nave/source/render/internal/chart"
)

// releaseAnnotation holds a release's id while kustomize runs. Patches spare keys of this domain.
const releaseAnnotation = konfig.ConfigAnnoDomain + "/nave-release"

// skippedHookField marks a skipped hook, which kustomize gets only so that a patch for it finds its target.
// An annotation would not do: a patch that clears those would have the hook delivered.
const skippedHookField = "naveIdleHook"

// A release is a rendered chart, as a file for kustomize.
type release struct {
	file string
	id   int
	// inKustomization is true for an entry of helmCharts, and false for the Job's own chart.
	inKustomization bool

	text []byte
	// secondText is that of a second render with other random values, if it differs.
	secondText      []byte
	skippedHooks    []string
	usesKubeVersion bool
}

// renderRelease renders a chart into r, which so far says only where the chart stands.
// An error for too many objects names root.
func renderRelease(job Job, root position, c *chart.Chart, settings chart.Release, r release) (inputs, error) {
	pinned := settings.KubeVersion != ""
	settings.KubeVersion = cmp.Or(settings.KubeVersion, job.KubeVersion)
	if job.Helm != nil {
		settings.APIVersions = slices.Concat(settings.APIVersions, job.Helm.APIVersions)
	}
	out, err := c.Render(settings)
	if err := cmp.Or(err, checkCount(root, len(out.Objects), job.Objects)); err != nil {
		return inputs{}, err
	}
	found := inputs{objects: len(out.Objects)}
	for _, o := range out.Objects {
		found.declarations = append(found.declarations, declaration{idOf(o.Unstructured), position{file: o.File}})
	}

	var hooks []chart.Object
	if r.inKustomization {
		hooks = out.SkippedObjects
	}
	for _, o := range hooks {
		o.Object[skippedHookField] = true
	}
	write := func(objects []chart.Object) ([]byte, error) {
		objects = slices.Concat(objects, hooks)
		if job.Namespace != "" {
			setDefaultNamespace(objects, settings.Namespace, r.inKustomization || len(job.Patches) > 0)
		}
		return releaseText(objects, r.id)
	}
	r.text, err = write(out.Objects)
	if err == nil && out.SecondRender != nil {
		r.secondText, err = write(out.SecondRender)
	}
	r.skippedHooks, r.usesKubeVersion = out.Skipped, out.UsesKubeVersion && !pinned
	found.releases = []release{r}
	return found, err
}

func idOf(o *unstructured.Unstructured) objectID {
	return objectID{o.GetKind(), o.GetNamespace(), o.GetName()}
}

func releaseText(objects []chart.Object, id int) (text []byte, _ error) {
	for _, o := range objects {
		// No `namespace` moves an object with this annotation: a chart knows where its objects belong.
		chart.Annotate(o.Unstructured, konfig.HelmGeneratedAnnotation, "true")
		chart.Annotate(o.Unstructured, releaseAnnotation, strconv.Itoa(id))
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
