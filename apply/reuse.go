package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/manifest"
)

// Prepared is an object as a Set has prepared it. A later Set with the same drift.ignore can take that
// in place of the same object. The zero Prepared cannot be taken.
type Prepared struct{ manifest *manifest.Manifest }

// An Input is one object of a Set. Exactly one field is set.
type Input struct {
	Object   *unstructured.Unstructured
	Prepared Prepared
}

// NewSetOf is NewSet for objects of which most may be prepared already. It also returns, for each input, what a later Set can take.
func NewSetOf(inputs []Input, settings v1alpha1.Settings) (*Set, []Prepared, error) {
	objects, unchanged := make([]*unstructured.Unstructured, len(inputs)), make([]*manifest.Manifest, len(inputs))
	for i, in := range inputs {
		objects[i], unchanged[i] = in.Object, in.Prepared.manifest
	}
	manifests, err := manifest.Prepare(objects, unchanged, settings.Drift.Ignore)
	if err != nil {
		return nil, nil, err
	}
	prepared := make([]Prepared, len(manifests))
	for i, m := range manifests {
		if m.SelfContained() {
			prepared[i].manifest = m
		}
	}
	set, err := newSet(manifests, settings, digestOf(manifests))
	return set, prepared, err
}
