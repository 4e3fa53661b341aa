package sources

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/source/artifact"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
)

// gitState is the part of a State that only a GitSource has.
type gitState struct {
	// salvage is what a failed fetch has downloaded since the last commit.
	salvage *git.Snapshot
	// origin fetches the commits before that one, and history holds them.
	origin  origin
	history *history
}

// gitKind fetches GitSources.
type gitKind struct {
	Options
	hub client.Reader
	// api reads Secrets, of which the cache has only the names.
	api client.Reader
	// Tenants have download slots of their own, so they cannot take those of Nave's namespace.
	own, tenants *git.Fetcher
}

type gitVerifier git.Policy

func (v *gitVerifier) verify(a artifact.Artifact) (string, error) {
	return a.(*git.Snapshot).Verify(git.Policy(*v))
}

func (k *gitKind) verifier(ctx context.Context, source *v1alpha1.GitSource) (verifier, error) {
	verify := source.Spec.Verify
	if verify == nil {
		return nil, nil
	}
	secret, err := ReadSecret(ctx, k.api, source.Namespace, &verify.SecretRef)
	if err != nil {
		return nil, err
	}
	keys, err := git.ParseKeys(secret)
	if err != nil {
		return nil, err
	}
	both := verify.Require == v1alpha1.SignedCommitAndTag
	return &gitVerifier{
		Keys: keys, Commit: both || verify.Require == v1alpha1.SignedCommit, Tag: both || verify.Require == v1alpha1.SignedTag,
	}, nil
}

func (k *gitKind) fetch(ctx context.Context, source *v1alpha1.GitSource, v verifier, state *State) (artifact.Artifact, error) {
	state.git.origin = origin{k, source.DeepCopy()}
	from, err := k.remote(ctx, source)
	if err != nil {
		return nil, err
	}
	policy, _ := v.(*gitVerifier)
	from.Verify, state.expiry = (*git.Policy)(policy), expiryOf(from.Secret)
	last, _ := state.last.(*git.Snapshot)
	var snapshot *git.Snapshot
	err = state.throttled(source.Generation, []map[string][]byte{from.Secret, from.Proxy}, func() (err error) {
		snapshot, err = k.fetcherFor(source).Fetch(ctx, from, last, state.git.salvage)
		return err
	})
	if err != nil {
		state.git.salvage = cmp.Or(git.Salvage(err), state.git.salvage)
		return nil, err
	}
	if h := state.git.history; h == nil || last.ID() != snapshot.ID() || time.Since(h.created) > historyLifetime {
		state.git.history = newHistory()
	}
	state.git.salvage = nil
	return snapshot, nil
}

func (k *gitKind) remote(ctx context.Context, source *v1alpha1.GitSource) (from git.Remote, err error) {
	allowed, err := tenancy.EgressOf(ctx, k.hub, k.Namespace, source.Namespace)
	if err != nil {
		return from, err
	}
	from = git.Remote{
		URL: source.Spec.URL, Submodules: source.Spec.Submodules,
		Allow: allowed.Allow, AllowSubmodule: allowed.And(egress.RemoteHosts(k.RemoteHosts)).Allow,
	}
	// This comes first, or the status would tell a source that may reach nothing about the Secrets that it names.
	if err := from.CheckURL(); err != nil {
		return from, err
	}
	if ref := source.Spec.Ref; ref != nil {
		from.Ref = git.Ref{Branch: ref.Branch, Tag: ref.Tag, SemVer: ref.SemVer, Commit: ref.Commit}
	}
	if from.Secret, err = ReadSecret(ctx, k.api, source.Namespace, source.Spec.SecretRef); err == nil {
		from.Proxy, err = ReadSecret(ctx, k.api, source.Namespace, source.Spec.ProxySecretRef)
	}
	return from, err
}

func (k *gitKind) fetcherFor(source *v1alpha1.GitSource) *git.Fetcher {
	if source.Namespace == k.Namespace {
		return k.own
	}
	return k.tenants
}
