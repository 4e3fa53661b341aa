package apply

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/health"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// Set is a render, ready for any cluster. It is immutable.
type Set struct {
	// manifests are applied, and skipped have a mark that rules this out.
	manifests, skipped []*manifest.Manifest
	digest             string
	rules              health.Rules
}

// CheckSettings says why settings cannot be used, if so. It is cheap to repeat.
func CheckSettings(settings v1alpha1.Settings) error {
	_, err := health.Compile(settings.Health.Rules)
	return cmp.Or(err, manifest.CheckIgnoreRules(settings.Drift.Ignore))
}

// NewSet prepares objects, and changes them in doing so.
func NewSet(objects []*unstructured.Unstructured, settings v1alpha1.Settings) (*Set, error) {
	rules, err := health.Compile(settings.Health.Rules)
	if err != nil {
		return nil, err
	}
	manifests, err := manifest.Prepare(objects, settings.Drift.Ignore)
	if err != nil {
		return nil, err
	}
	digests := make([]string, len(manifests))
	for i, m := range manifests {
		digests[i] = m.Digest
	}
	slices.Sort(digests)
	set := &Set{digest: shortDigest(digests), rules: rules}
	for _, m := range manifests {
		if m.Skipped != "" {
			set.skipped = append(set.skipped, m)
		} else {
			set.manifests = append(set.manifests, m)
		}
	}
	return set, nil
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
