package agent

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
	"github.com/nave-gitops/nave/controllers/internal/passes"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/sops"
)

// A supply has all that a record's order names. It implements passes.Source.
type supply struct {
	order *order
	// content is nil for a removal.
	content *deliver.Content
	// id tells it from a supply with other content.
	id string
}

func contentID(o *order) string { return digest.Of(o.Target.Spec.Content) + digest.Of(o.Secrets) }

// newSupply prepares an order's content, or returns nil and says why it cannot.
func newSupply(ctx context.Context, o *order, parts []v1alpha1.BundleSpec, last *deliver.Content) (*supply, deliver.Obstacle) {
	s := &supply{order: o}
	if o.Target.Spec.Remove != "" {
		return s, deliver.Obstacle{}
	}
	stored, err := bundle.ReadText(o.Target.Spec.Content.Bundle, bundle.PartsIn(parts))
	switch {
	case errors.Is(err, bundle.ErrFormat):
		return nil, deliver.Obstacle{Verdict: tooOld(err)}
	case err != nil:
		return nil, passes.Unreadable(v1alpha1.ReasonBundleUnavailable, err)
	// A chart that is rendered already needs no secret values.
	case o.Secrets.Reason != "" && stored.Recipe == nil:
		return nil, deliver.Obstacle{Verdict: status.False(o.Secrets.Reason, o.Secrets.Message)}
	}
	var obstacle deliver.Obstacle
	s.content, obstacle = deliver.Prepare(stored, o.Target.Spec.Content, func(objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
		return sops.Decrypt(ctx, objects, s.keys())
	}, last)
	if s.id = contentID(o); s.content == nil {
		obstacle.Err = nil // It is the hub that tries again, and then sends another order.
		return nil, obstacle
	}
	return s, obstacle
}

func (s *supply) keys() *sops.Keys {
	if s.order.Target.Spec.Content.Decryption == nil {
		return nil
	}
	return sops.Transcript(s.order.Secrets.Transcript).Keys()
}

func (s *supply) Hub(context.Context) (apply.Hub, error) {
	return apply.Hub{ID: s.order.Hub.ID, Takeovers: s.order.Hub.Takeovers}, nil
}

// Content returns the record's, which is also what a suspended cluster was last given.
func (s *supply) Content(context.Context, v1alpha1.Content, *deliver.Content) (*deliver.Content, deliver.Obstacle) {
	return s.content, deliver.Obstacle{}
}

func (s *supply) Secrets(ctx context.Context, recipe *render.Recipe) (answers.Secrets, string, error) {
	given := s.order.Secrets
	if given.Reason != "" {
		return answers.Secrets{}, "", &charts.FailedError{Reason: given.Reason, Err: errors.New(given.Message)}
	}
	plaintext, err := sops.Plaintexts(ctx, recipe.Encrypted, s.keys())
	return answers.Secrets{ValuesFrom: given.ValuesFrom, Plaintext: plaintext}, given.Digest, undecrypted(err)
}

func (s *supply) Decrypt(ctx context.Context, objects []*unstructured.Unstructured) error {
	_, err := sops.Decrypt(ctx, objects, s.keys())
	return undecrypted(err)
}

func undecrypted(err error) error {
	if err == nil {
		return nil
	}
	return &charts.FailedError{Reason: v1alpha1.ReasonDecryptionFailed, Err: err}
}
