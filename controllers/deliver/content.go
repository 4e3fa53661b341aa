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

	// reusable are the objects that depend on nothing but their own lines and the ignore rules.
	reusable []reusable
	ignore   []v1alpha1.IgnoreRule
}

// Decrypt decrypts objects in place, and returns those that were encrypted.
type Decrypt func([]*unstructured.Unstructured) ([]*unstructured.Unstructured, error)

// Prepare turns what a Bundle holds into Content, or returns nil and says why not. It empties the text.
// It takes the unchanged objects from the Sync's last Content, which may be nil.
func Prepare(stored bundle.Text, content v1alpha1.Content, decrypt Decrypt, last *Content) (*Content, Obstacle) {
	if stored.Recipe != nil {
		decoded, err := stored.Decode()
		if err != nil {
			return nil, damaged(content, err)
		}
		return &Content{Source: charts.NewSource(decoded, content.Vars)}, Obstacle{}
	}
	r, err := readLines(stored.Lines, last.reusableUnder(content.Drift.Ignore))
	if err != nil {
		return nil, damaged(content, err)
	}
	if err := vars.Values(content.Vars).Substitute(r.decoded); err != nil {
		return nil, Obstacle{Verdict: status.False(v1alpha1.ReasonVariableFailed, err.Error())}
	}
	// Variables come first, so that a password which looks like one is left alone.
	decrypted, err := decrypt(r.decoded)
	if err != nil {
		return nil, undecrypted(err)
	}
	set, prepared, err := apply.NewSetOf(r.inputs, content.Settings)
	if err != nil {
		return nil, Obstacle{Verdict: status.False(v1alpha1.ReasonInvalidSpec, err.Error())}
	}
	return &Content{
		Set: set, confidential: confidentialOf(decrypted), reusable: r.reusable(prepared, decrypted), ignore: content.Drift.Ignore,
	}, Obstacle{}
}

func damaged(content v1alpha1.Content, err error) Obstacle {
	err = bundle.Damaged(content.Bundle, err)
	return Obstacle{Verdict: status.False(v1alpha1.ReasonBundleUnavailable, err.Error()), Err: err}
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
