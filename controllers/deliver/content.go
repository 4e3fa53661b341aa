package deliver

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/sops"
	"github.com/nave-gitops/nave/source/vars"
)

// Content is ready to be applied, and may be shared by clusters. It may hold plaintext, so it stays in memory.
type Content struct {
	// Set is nil if there is a Source, from which each cluster gets a render of its own.
	Set          *apply.Set
	Source       *charts.Source
	confidential confidential
}

// Decrypt decrypts objects in place, and returns those that were encrypted.
type Decrypt func([]*unstructured.Unstructured) ([]*unstructured.Unstructured, error)

// Prepare turns what a Bundle holds into Content, or returns nil and says why not. It changes the objects.
func Prepare(stored bundle.Content, content v1alpha1.Content, decrypt Decrypt) (*Content, Obstacle) {
	if stored.Recipe != nil {
		return &Content{Source: charts.NewSource(stored, content.Vars)}, Obstacle{}
	}
	objects := stored.Objects
	if err := vars.Values(content.Vars).Substitute(objects); err != nil {
		return nil, Obstacle{Verdict: status.False(v1alpha1.ReasonVariableFailed, err.Error())}
	}
	// Variables come first, so that a password which looks like one is left alone.
	decrypted, err := decrypt(objects)
	if err != nil {
		return nil, undecrypted(err)
	}
	set, err := apply.NewSet(objects, content.Settings)
	if err != nil {
		return nil, Obstacle{Verdict: status.False(v1alpha1.ReasonInvalidSpec, err.Error())}
	}
	return &Content{Set: set, confidential: confidentialOf(decrypted)}, Obstacle{}
}

// undecrypted blames the content, unless a key service has failed. That may be an
// outage or an expired token, which must not roll a release back.
func undecrypted(err error) Obstacle {
	if errors.Is(err, sops.ErrService) {
		// No event says that it is back. All other causes are watched.
		return Obstacle{Verdict: status.False(v1alpha1.ReasonKeyServiceFailed, err.Error()), Err: err}
	}
	return Obstacle{Verdict: status.False(v1alpha1.ReasonDecryptionFailed, err.Error())}
}
