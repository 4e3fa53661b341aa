package plan

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/vars"
)

// Input is what a template asks of the renderer for one cluster.
type Input struct {
	render.Input
	// Key is the same for clusters that can share a render.
	Key string
	// Values are all the variables that the cluster has.
	Values vars.Values
}

// InputFor applies a template's overrides, and resolves what must be known
// before rendering.
func InputFor(t v1alpha1.Template, cluster *v1alpha1.SpokeCluster) (Input, error) {
	in := Input{Input: render.Input{Path: t.Path, Exclude: t.Exclude}, Values: valuesOf(cluster)}
	charts := []*v1alpha1.Helm{t.Helm}
	in.customize(t.Customization)
	for _, o := range t.Overrides {
		if matches(&o.ClusterSelector, cluster) {
			in.Path, charts = cmp.Or(o.Path, in.Path), append(charts, o.Helm)
			in.customize(o.Customization)
		}
	}
	var err error
	if in.Path, err = resolvePath(in.Path, in.Values); err != nil {
		return in, fmt.Errorf("path: %w", err)
	}
	if in.TargetNamespace, err = resolveNamespace(t.TargetNamespace, in.Values); err != nil {
		return in, fmt.Errorf("targetNamespace: %w", err)
	}
	if in.DefaultNamespace, err = resolveNamespace(t.DefaultNamespace, in.Values); err != nil {
		return in, fmt.Errorf("defaultNamespace: %w", err)
	}
	if t.Disposable && t.CreateNamespace {
		in.OwnNamespace = in.namespace()
	}
	for i, component := range in.Components {
		if in.Components[i], err = in.Values.Expand(component); err != nil {
			return in, fmt.Errorf("components: %w", err)
		}
	}
	if in.Helm, err = resolveHelm(charts, in.Values); err != nil {
		return in, fmt.Errorf("helm.%w", err)
	}
	// Releases store the key, so it leaves out what is unset: a new field must not change it.
	in.Key = digest.Of(struct {
		Path            string           `json:"path"`
		Exclude         []string         `json:"exclude,omitempty"`
		TargetNamespace string           `json:"targetNamespace,omitempty"`
		Patches         []v1alpha1.Patch `json:"patches,omitempty"`
		Images          []v1alpha1.Image `json:"images,omitempty"`
		Helm            *v1alpha1.Helm   `json:"helm,omitempty"`

		Components       []string `json:"components,omitempty"`
		DefaultNamespace string   `json:"defaultNamespace,omitempty"`
		OwnNamespace     string   `json:"ownNamespace,omitempty"`
	}{in.Path, in.Exclude, in.TargetNamespace, in.Patches, in.Images, in.Helm, in.Components, in.DefaultNamespace, in.OwnNamespace})
	return in, nil
}

// namespace returns the one that the template gives its objects, if any.
func (in Input) namespace() string { return cmp.Or(in.TargetNamespace, in.DefaultNamespace) }

func resolveNamespace(template string, values vars.Values) (string, error) {
	name, err := values.Expand(template)
	if err == nil && template != "" && len(validation.IsDNS1123Label(name)) > 0 {
		err = fmt.Errorf("%q is not a valid name for a Namespace", name)
	}
	return name, err
}

func valuesOf(cluster *v1alpha1.SpokeCluster) vars.Values {
	values := vars.Values{"cluster.name": cluster.Name}
	maps.Insert(values, prefixed("cluster.labels.", cluster.Labels))
	maps.Insert(values, prefixed("cluster.vars.", cluster.Spec.Vars))
	return values
}

func prefixed(prefix string, m map[string]string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for key, value := range m {
			if !yield(prefix+key, value) {
				return
			}
		}
	}
}

func (in *Input) customize(c v1alpha1.Customization) {
	maps.Insert(in.Values, prefixed("vars.", c.Vars))
	in.Patches, in.Components = append(in.Patches, c.Patches...), append(in.Components, c.Components...)
	for _, image := range c.Images {
		in.Images = slices.DeleteFunc(in.Images, func(earlier v1alpha1.Image) bool {
			return earlier.Name == image.Name
		})
		in.Images = append(in.Images, image)
	}
}

func resolvePath(template string, values vars.Values) (string, error) {
	resolved, err := values.Expand(template)
	if err != nil {
		return "", err
	}
	// With an empty label, apps/${cluster.labels.env} would mean every environment at once.
	blanks := func(p string) int {
		return len(slices.DeleteFunc(strings.Split(p, "/"), func(s string) bool { return s != "" }))
	}
	if blanks(resolved) > blanks(template) {
		return "", errors.New("a variable leaves a part of it empty, giving " + strconv.Quote(resolved))
	}
	return path.Clean(strings.TrimLeft(resolved, "/")), nil
}

// matches reports whether a selector selects a cluster. One that is malformed
// selects nothing; Validate finds those before anything is decided.
func matches(selector *metav1.LabelSelector, cluster *v1alpha1.SpokeCluster) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && s.Matches(labels.Set(cluster.Labels))
}
