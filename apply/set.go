package apply

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/hook"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// Set is a render, ready for any cluster. It is immutable.
type Set struct {
	// manifests are applied, and skipped have a mark that rules this out.
	manifests, skipped []*manifest.Manifest
	// releases hold the hooks of Helm charts, by key.
	releases map[string]*release
	// afterHooks are the CRDs among the templates of charts. As under Helm, they follow the hooks that come first.
	afterHooks sets.Set[*manifest.Manifest]
	digest     string
	rules      health.Rules
	// source is nil unless the Set is portable.
	source *source
}

// CheckSettings says why settings cannot be used, if so. It is cheap to repeat.
func CheckSettings(settings v1alpha1.Settings) error {
	_, err := health.Compile(settings.Health.Rules)
	return cmp.Or(err, manifest.CheckIgnoreRules(settings.Drift.Ignore))
}

// NewSet prepares objects, and changes them in doing so.
func NewSet(objects []*unstructured.Unstructured, settings v1alpha1.Settings) (*Set, error) {
	inputs := make([]Input, len(objects))
	for i, obj := range objects {
		inputs[i].Object = obj
	}
	set, _, err := NewSetOf(inputs, settings)
	return set, err
}

func digestOf(manifests []*manifest.Manifest) string {
	digests := make([]string, len(manifests))
	for i, m := range manifests {
		digests[i] = m.Digest
	}
	slices.Sort(digests)
	return shortDigest(digests)
}

// A Rendering describes objects that were rendered for one cluster.
type Rendering struct {
	// ID names what was rendered. It stays the same if only the cluster's answers change.
	ID string
	// Operations are those that the objects stand for, by the keys of their Helm releases.
	Operations map[string]hook.Operation
}

// NewRenderedSet is NewSet for such objects.
func NewRenderedSet(objects []*unstructured.Unstructured, settings v1alpha1.Settings, r Rendering) (*Set, error) {
	manifests, err := manifest.PrepareRendered(objects, settings.Drift.Ignore)
	if err != nil {
		return nil, err
	}
	set, err := newSet(manifests, settings, r.ID)
	if err != nil {
		return nil, err
	}
	for key, operation := range r.Operations {
		set.release(key).operation = operation
	}
	return set, nil
}

func newSet(manifests []*manifest.Manifest, settings v1alpha1.Settings, digest string) (*Set, error) {
	rules, err := health.Compile(settings.Health.Rules)
	if err != nil {
		return nil, err
	}
	set := &Set{digest: digest, rules: rules}
	for _, m := range manifests {
		switch {
		case m.Skipped != "":
			set.skipped = append(set.skipped, m)
			continue
		case m.Helm.Is():
			r := set.release(m.Release)
			r.hooks = append(r.hooks, m)
			continue
		case m.Release != "":
			r := set.release(m.Release)
			r.lowest, r.highest = min(r.lowest, m.Stage), max(r.highest, m.Stage)
		}
		set.manifests = append(set.manifests, m)
	}
	set.afterHooks = set.templatedCRDs()
	return set, nil
}

// templatedCRDs leaves out those that a hook, or an object before the hooks, is an instance of.
func (s *Set) templatedCRDs() sets.Set[*manifest.Manifest] {
	crds := sets.New[*manifest.Manifest]()
	for _, m := range s.manifests {
		if m.Release != "" && m.GVK.GroupKind() == manifest.CRD && !m.Staged {
			crds.Insert(m)
		}
	}
	for _, m := range slices.Concat(s.hooks(), s.manifests) {
		if m.Definition != nil && (m.Helm.Is() || m.Stage < 0) {
			crds.Delete(m.Definition.CRD)
		}
	}
	return crds
}

func (s *Set) release(key string) *release {
	if s.releases[key] == nil {
		s.releases = with(s.releases, key, &release{})
	}
	return s.releases[key]
}

func (s *Set) all() []*manifest.Manifest { return slices.Concat(s.hooks(), s.manifests, s.skipped) }

func (s *Set) hooks() (all []*manifest.Manifest) {
	for _, r := range s.releases {
		all = append(all, r.hooks...)
	}
	return all
}

// forRemoval returns what a removal needs of a Set, which may be nil: its hooks.
func (s *Set) forRemoval() *Set {
	if s == nil {
		return &Set{}
	}
	return &Set{releases: s.releases, rules: s.rules}
}

// leftOut names the manifests that are never applied.
func (s *Set) leftOut() (all []v1alpha1.ObjectMessage) {
	for _, m := range s.skipped {
		all = append(all, v1alpha1.ObjectMessage{
			Object: m.Ref(m.Namespace != ""), Message: "has " + m.Skipped + ", so it is not applied",
		})
	}
	return all
}

func shortDigest(parts []string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
