package build

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Kustomize sees the repository beside the overlay, since a base may not hold its overlay.
const (
	repositoryFolder = "/repository"
	overlayFolder    = "/overlay"
	overlayFile      = overlayFolder + "/kustomization.yaml"
	// overlayLink resolves to overlayFolder, which in turn resolves to the base. So the
	// overlay names its base ".", and adds nothing to the paths in origin annotations.
	overlayLink = "/entrance"
)

// An overlay is the kustomization that Nave writes: it gathers a plain folder or a chart,
// and holds the Job's namespace, patches and images.
type overlay struct {
	types.Kustomization
	// text is nil if the overlay would add nothing to its base.
	text []byte
	// base is the folder under it, if that has a kustomization.
	base string
	// entries are what a plain folder holds, or a release. The overlay refers to them by
	// index, so that kustomize cannot take a name for a URL or refuse it.
	entries []string
}

func overlayOnBase(base kustomization) overlay {
	o := overlay{base: base.dir}
	// Kustomize heeds these two only in the outermost kustomization.
	o.SortOptions, o.BuildMetadata = base.SortOptions, base.BuildMetadata
	if base.Kind == types.ComponentKind {
		o.Components = []string{"."}
	} else {
		o.Resources = []string{"."}
	}
	return o
}

func overlayOnEntries(entries ...string) overlay {
	o := overlay{entries: entries}
	for i := range entries {
		o.Resources = append(o.Resources, strconv.Itoa(i))
	}
	return o
}

// withJob returns the finished overlay and the Job's patches, whose errors name root.
func (o overlay) withJob(job Job, root position) (_ overlay, patches []patch, err error) {
	if o.base != "" && job.Namespace == "" && len(job.Patches)+len(job.Images) == 0 {
		return o, nil, nil
	}
	o.MetaData = &types.ObjectMeta{Name: "nave"} // An empty kustomization is an error.
	o.Namespace = job.Namespace
	for i, entry := range job.Patches {
		f, err := yamlFile{file: fmt.Sprintf("%s: patches[%d]", root, i)}.inline(entry.Patch, job.FileBytes)
		if err != nil {
			return o, nil, err
		}
		if len(f.Documents) == 0 {
			return o, nil, position{file: f.file}.errorf("is empty")
		}
		p, err := newPatch(overlayFolder, f)
		if err != nil {
			return o, nil, err
		}
		patches = append(patches, p)
		o.Patches = append(o.Patches, types.Patch{Patch: string(f.Text), Target: selector(entry.Target)})
	}
	for _, image := range job.Images {
		o.Images = append(o.Images, types.Image{
			Name: literalVariables(image.Name), NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest,
		})
	}
	o.text, err = json.Marshal(o.Kustomization)
	return o, patches, err
}

// start returns the folder that kustomize is to build.
func (o overlay) start() string {
	if o.text == nil {
		return mounted(o.base)
	}
	return overlayLink
}

// mounted returns the path that kustomize uses for one in the repository.
func mounted(name string) string { return path.Join(repositoryFolder, name) }

// unmounted returns the path in the repository for one that kustomize uses, or name if there is none.
func (o overlay) unmounted(name string) (_ string, inside bool) {
	if rel, ok := strings.CutPrefix(name+"/", repositoryFolder+"/"); ok {
		return path.Clean(rel), true
	}
	if name == overlayFolder && o.base != "" {
		return o.base, true
	}
	i, err := strconv.Atoi(path.Base(name))
	if err != nil || path.Dir(name) != overlayFolder || i < 0 || i >= len(o.entries) {
		return name, false
	}
	return o.entries[i], true
}

func selector(s *v1alpha1.Selector) *types.Selector {
	if s == nil {
		return nil
	}
	return &types.Selector{
		ResId: resid.ResId{
			Gvk:       resid.Gvk{Group: s.Group, Version: s.Version, Kind: s.Kind},
			Name:      literalVariables(s.Name),
			Namespace: literalVariables(s.Namespace),
		},
		LabelSelector:      s.LabelSelector,
		AnnotationSelector: s.AnnotationSelector,
	}
}

var variable = regexp.MustCompile(`\$\{[^}]*\}`)

// literalVariables lets ${vars.x} match itself where kustomize expects a regular expression.
func literalVariables(pattern string) string {
	return variable.ReplaceAllStringFunc(pattern, regexp.QuoteMeta)
}
