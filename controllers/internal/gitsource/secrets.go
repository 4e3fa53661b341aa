package gitsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/expiry"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
)

var errSecret = errors.New("cannot read the Secret")

// secretNames lists the Secrets whose change calls for a fetch.
func secretNames(source *v1alpha1.GitSource) (names []string) {
	refs := []*v1alpha1.LocalRef{source.Spec.SecretRef, source.Spec.ProxySecretRef}
	if verify := source.Spec.Verify; verify != nil {
		refs = append(refs, &verify.SecretRef)
	}
	for _, ref := range refs {
		if ref != nil {
			names = append(names, ref.Name)
		}
	}
	return names
}

// secret returns nil only for a nil ref: a Secret that lacks its keys is an error later.
func (r *reconciler) secret(
	ctx context.Context, source *v1alpha1.GitSource, ref *v1alpha1.LocalRef,
) (map[string][]byte, error) {
	if ref == nil {
		return nil, nil
	}
	var secret corev1.Secret
	if err := r.secrets.Get(ctx, types.NamespacedName{Namespace: source.Namespace, Name: ref.Name}, &secret); err != nil {
		return nil, fmt.Errorf("%w: %w", errSecret, err)
	}
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	return data, nil
}

func (r *reconciler) remote(ctx context.Context, source *v1alpha1.GitSource) (remote git.Remote, err error) {
	allowed, err := tenancy.EgressOf(ctx, r.hub, r.Namespace, source.Namespace)
	if err != nil {
		return remote, err
	}
	remote = git.Remote{
		URL: source.Spec.URL, Submodules: source.Spec.Submodules,
		Allow: allowed.Allow, AllowSubmodule: allowed.And(egress.RemoteHosts(r.RemoteHosts)).Allow,
	}
	// This comes first, or the status would tell a source that may reach nothing about the Secrets that it names.
	if err := remote.CheckURL(); err != nil {
		return remote, err
	}
	if ref := source.Spec.Ref; ref != nil {
		remote.Ref = git.Ref{Branch: ref.Branch, Tag: ref.Tag, SemVer: ref.SemVer, Commit: ref.Commit}
	}
	if remote.Secret, err = r.secret(ctx, source, source.Spec.SecretRef); err == nil {
		remote.Proxy, err = r.secret(ctx, source, source.Spec.ProxySecretRef)
	}
	return remote, err
}

// policy returns nil for a source that verifies nothing.
func (r *reconciler) policy(ctx context.Context, source *v1alpha1.GitSource) (*git.Policy, error) {
	verify := source.Spec.Verify
	if verify == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	secret, err := r.secret(ctx, source, &verify.SecretRef)
	if err != nil {
		return nil, err
	}
	keys, err := git.ParseKeys(secret)
	if err != nil {
		return nil, err
	}
	both := verify.Require == v1alpha1.SignedCommitAndTag
	return &git.Policy{Keys: keys, Commit: both || verify.Require == v1alpha1.SignedCommit, Tag: both || verify.Require == v1alpha1.SignedTag}, nil
}

func expiryOf(secret map[string][]byte) *v1alpha1.Expiry {
	token := cmp.Or(string(secret["bearerToken"]), string(secret["password"]))
	authorities := cmp.Or(string(secret["ca.crt"]), string(secret["caFile"]))
	return expiry.Of(strings.TrimSpace(token), secret["tls.crt"], []byte(authorities))
}
