package sources

import (
	"context"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/source/artifact"
	"github.com/nave-gitops/nave/source/remote"
)

// ociKind pulls OCISources.
type ociKind struct {
	// namespace is Nave's own.
	namespace string
	hub, api  client.Reader
	// Tenants have download slots of their own, so they cannot take those of Nave's namespace.
	own, tenants *remote.Fetcher
}

type ociVerifier remote.Keys

func (v ociVerifier) verify(a artifact.Artifact) (string, error) {
	signer, err := a.(*remote.Artifact).Verify(remote.Keys(v))
	return "signed by " + signer, err
}

func (k *ociKind) verifier(ctx context.Context, source *v1alpha1.OCISource) (verifier, error) {
	if source.Spec.Verify == nil {
		return nil, nil
	}
	secret, err := ReadSecret(ctx, k.api, source.Namespace, &source.Spec.Verify.SecretRef)
	if err != nil {
		return nil, err
	}
	keys, err := remote.ParseKeys(secret)
	if err != nil {
		return nil, err
	}
	return ociVerifier(keys), nil
}

func (k *ociKind) fetch(ctx context.Context, source *v1alpha1.OCISource, v verifier, state *State) (artifact.Artifact, error) {
	keys, _ := v.(ociVerifier)
	pull := remote.Pull{URL: source.Spec.URL, Ref: ptr.Deref(source.Spec.Ref, v1alpha1.OCIRef{}), Keys: remote.Keys(keys)}
	fetcher, err := k.tenants, error(nil)
	if source.Namespace == k.namespace {
		fetcher = k.own
	}
	if pull.Policy, err = tenancy.EgressOf(ctx, k.hub, k.namespace, source.Namespace); err != nil {
		return nil, err
	}
	// This comes first, or the status would tell a source that may reach nothing about the Secrets that it names.
	if err := pull.CheckURL(); err != nil {
		return nil, err
	}
	switch {
	case source.Spec.CloudIdentity == "":
		pull.Secret, err = ReadSecret(ctx, k.api, source.Namespace, source.Spec.SecretRef)
		state.expiry = expiryOf(pull.Secret)
	case source.Namespace == k.namespace:
		pull.Secret, err = fetcher.CloudLogin(ctx, source.Spec.CloudIdentity, pull.URL)
	default:
		err = remote.ErrTenantIdentity
	}
	if err != nil {
		return nil, err
	}
	last, _ := state.last.(*remote.Artifact)
	var found *remote.Artifact
	err = state.throttled(source.Generation, []map[string][]byte{pull.Secret}, func() (err error) {
		found, err = fetcher.Artifact(ctx, pull, last)
		return err
	})
	return found, err
}
