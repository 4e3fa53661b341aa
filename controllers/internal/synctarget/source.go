package synctarget

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/deliver/charts"
	"github.com/nave-gitops/nave/controllers/internal/identity"
	"github.com/nave-gitops/nave/source/render"
	"github.com/nave-gitops/nave/source/render/answers"
	"github.com/nave-gitops/nave/source/sops"
)

// A source gives a pass that runs on the hub all that its target names. It implements passes.Source.
type source struct {
	contents  *contents
	identity  *identity.Source
	namespace string
	settings  v1alpha1.Settings
}

func (s source) Hub(ctx context.Context) (apply.Hub, error) { return s.identity.Hub(ctx) }

func (s source) Content(ctx context.Context, content v1alpha1.Content, last *deliver.Content) (*deliver.Content, deliver.Obstacle) {
	return s.contents.get(ctx, s.namespace, content, last)
}

func (s source) Secrets(ctx context.Context, recipe *render.Recipe) (secrets answers.Secrets, digest string, _ error) {
	values, err := s.contents.values.Get(ctx, s.namespace, valuesFrom(recipe))
	if err != nil {
		return secrets, "", &charts.FailedError{Reason: v1alpha1.ReasonSecretUnavailable, Err: err}
	}
	secrets.ValuesFrom = values.ByIndex
	err = s.withKeys(ctx, func(keys *sops.Keys) (err error) {
		secrets.Plaintext, err = sops.Plaintexts(ctx, recipe.Encrypted, keys)
		return err
	})
	return secrets, values.Digest, err
}

func valuesFrom(recipe *render.Recipe) []v1alpha1.ValuesReference {
	return cmp.Or(recipe.Job.Helm, &v1alpha1.Helm{}).ValuesFrom
}

func (s source) Decrypt(ctx context.Context, objects []*unstructured.Unstructured) error {
	return s.withKeys(ctx, func(keys *sops.Keys) error {
		_, err := sops.Decrypt(ctx, objects, keys)
		return err
	})
}

func (s source) withKeys(ctx context.Context, decrypt func(*sops.Keys) error) error {
	var keys *sops.Keys
	from, err := s.contents.keys.sourceOf(ctx, s.namespace, s.settings)
	if err == nil {
		keys, err = s.contents.keys.get(ctx, from)
	}
	if err != nil {
		return &charts.FailedError{Reason: v1alpha1.ReasonSecretUnavailable, Err: err}
	}
	if err := decrypt(keys); err != nil {
		return &charts.FailedError{Reason: v1alpha1.ReasonDecryptionFailed, Err: from.explain(err)}
	}
	return nil
}
