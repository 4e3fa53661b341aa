package sources

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/source/artifact"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
	"github.com/nave-gitops/nave/source/remote"
)

// A Key names a source.
type Key struct {
	Namespace string
	Ref       v1alpha1.SourceRef
}

// KeyOf returns the Key of the source that an object of a namespace refers to.
func KeyOf(namespace string, ref v1alpha1.SourceRef) Key { return Key{namespace, ref.Explicit()} }

// Name returns what the source is found by among its kind.
func (k Key) Name() types.NamespacedName {
	return types.NamespacedName{Namespace: k.Namespace, Name: k.Ref.Name}
}

// State is what this process knows of a source.
type State struct {
	// Artifact is the last one accepted. It is nil before the first, and while that does not verify.
	Artifact artifact.Artifact
	// Origin is plan.SourceOf the source as it was when it last gave that. Its spec may have changed since.
	Origin string
	// Seen is when the fetch that first found it began, and Trace is that fetch's span.
	Seen  time.Time
	Trace tracing.Parent
	// Arrived is when that fetch ended.
	Arrived time.Time
	// Ready is the source's condition.
	Ready status.Verdict
	// Attempted and Fetched are when the last attempt, and the last one that
	// succeeded, began. Attempted is zero until the first has ended.
	Attempted, Fetched time.Time

	uid types.UID
	// last is Artifact, also while that is withdrawn.
	last     artifact.Artifact
	failures int
	throttle throttle
	expiry   *v1alpha1.Expiry
	// allowed is the policy under which the last attempt was made.
	allowed egress.Policy
	// git is zero for a source of another kind.
	git gitState
}

// A throttle is a server's Retry-After. It holds whoever asks for the next poll, until the spec or a Secret changes.
type throttle struct {
	// request is a digest of those two.
	request string
	until   time.Time
	err     error
}

// withoutSource is the State for a Sync that names none. It is as fresh as anybody can ask for.
func withoutSource() State {
	now := time.Now()
	return State{Artifact: artifact.None, Seen: now, Arrived: now, Attempted: now, Fetched: now}
}

func (s State) failed(ctx context.Context, key Key, err error) State {
	if s.failures++; s.failures == 1 && ctx.Err() == nil {
		_, end := tracing.Span(ctx, "fetch", s.Attempted, tracing.Source.String(key.Name().String()))
		end(err)
	}
	s.Ready = status.False(reasonFor(err), err.Error())
	return s
}

func (s State) fetched(ctx context.Context, key Key, found artifact.Artifact, signers string) State {
	if s.last == nil || s.last.ID() != found.ID() {
		ctx, end := tracing.Span(ctx, "fetch", s.Attempted,
			tracing.Source.String(key.Name().String()), tracing.Revision.String(found.Revision()))
		end(nil)
		s.Seen, s.Trace, s.Arrived = s.Attempted, tracing.Current(ctx), time.Now()
		log.FromContext(ctx).Info("Fetched", "revision", found.Revision(), "took", time.Since(s.Seen).String())
	}
	s.Artifact, s.last, s.Fetched, s.failures = found, found, s.Attempted, 0
	what := status.Short(found.Revision())
	if signers != "" {
		what += ", " + signers
	}
	s.Ready = status.True(v1alpha1.ReasonSucceeded, fmt.Sprintf("fetched %s: %s", what, found.Subject()))
	return s
}

func reasonFor(err error) string {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case is(git.ErrUnverified, remote.ErrUnverified):
		return v1alpha1.ReasonUnverified
	case is(egress.ErrNotAllowed, remote.ErrTenantIdentity):
		return v1alpha1.ReasonNotPermitted
	case is(ErrSecret):
		return v1alpha1.ReasonSecretUnavailable
	case is(git.ErrAuth), remote.IsUnauthorized(err):
		return v1alpha1.ReasonAuthFailed
	case is(git.ErrInvalid, remote.ErrInvalidSpec):
		return v1alpha1.ReasonInvalidSpec
	case is(git.ErrRefNotFound, remote.ErrNotFound):
		return v1alpha1.ReasonRefNotFound
	case is(git.ErrEmptyRepository):
		return v1alpha1.ReasonEmptyRepository
	case is(artifact.ErrInvalid):
		return v1alpha1.ReasonInvalidArtifact
	case is(git.ErrTooLarge, artifact.ErrTooLarge):
		return v1alpha1.ReasonLimitExceeded
	}
	return v1alpha1.ReasonFetchFailed
}
