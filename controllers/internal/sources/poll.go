package sources

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/artifact"
	"github.com/nave-gitops/nave/source/git"
)

const lastRetry = 30 * time.Second

// A kind is what differs between the kinds of source.
type kind[S v1alpha1.Source] interface {
	// verifier returns nil for a source that verifies nothing.
	verifier(context.Context, S) (verifier, error)
	// fetch returns what the source selects now, once that has verified. It keeps in the state what the next fetch needs.
	fetch(context.Context, S, verifier, *State) (artifact.Artifact, error)
}

// A verifier judges an artifact without a request, and says who has signed it.
type verifier interface {
	verify(artifact.Artifact) (signers string, _ error)
}

// A poller fetches the sources of one kind.
type poller[S v1alpha1.Source] struct {
	kind    kind[S]
	store   *Store
	timeout time.Duration
}

// poll fetches a source. The last artifact stays if that fails, for as long as it verifies.
func (p poller[S]) poll(ctx context.Context, source S) (_ State, next time.Duration) {
	view := source.View()
	key := KeyOf(view.Namespace, view.Ref)
	state := p.store.Get(key)
	if state.uid != view.UID {
		state = State{uid: view.UID}
	}
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	v, unreadable := p.kind.verifier(limited, source)
	distrust := p.reverify(key, &state, v, unreadable)
	state.Attempted, state.expiry = began, nil
	switch {
	case view.Suspend && distrust != nil:
		state = state.failed(ctx, key, distrust)
	case view.Suspend:
		state.Ready = status.Unknown(v1alpha1.ReasonSuspended, "fetching is suspended")
		// The server is left alone, but no event tells that a trusted key has expired.
		if v == nil && unreadable == nil {
			return state, 0
		}
	case unreadable != nil:
		state = state.failed(ctx, key, unreadable)
	default:
		found, signers, err := p.fetch(limited, source, v, &state)
		if err != nil && distrust != nil && reasonFor(err) != v1alpha1.ReasonUnverified {
			err = fmt.Errorf("%w; %w", distrust, err)
		}
		if err != nil {
			state = state.failed(ctx, key, err)
		} else {
			state = state.fetched(ctx, key, found, signers)
			state.Origin = plan.SourceOf(source)
		}
	}
	return state, nextPoll(view.Interval, state)
}

func (p poller[S]) fetch(ctx context.Context, source S, v verifier, state *State) (_ artifact.Artifact, signers string, _ error) {
	found, err := p.kind.fetch(ctx, source, v, state)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = timedOut(p.timeout)
	case err == nil && v != nil:
		signers, err = v.verify(found)
	}
	return found, signers, err
}

// reverify withdraws the last artifact from the planner if it no longer verifies,
// and says why. It does not wait for the server, which may hang.
func (p poller[S]) reverify(key Key, state *State, v verifier, unreadable error) error {
	if state.last == nil {
		return nil
	}
	err := unreadable
	if err == nil && v != nil {
		_, err = v.verify(state.last)
	}
	if err == nil {
		state.Artifact = state.last
		return nil
	}
	offered := state.Artifact != nil
	state.Artifact, state.Ready = nil, status.False(reasonFor(err), err.Error())
	if offered {
		p.store.put(key, *state)
	}
	return err
}

// throttled calls fetch, unless the server has asked to be left alone by a request with the same spec and Secrets.
func (s *State) throttled(generation int64, secrets []map[string][]byte, fetch func() error) error {
	request := fmt.Sprint(generation, digest.Of(secrets))
	if t := s.throttle; t.request == request && time.Now().Before(t.until) {
		return t.err
	}
	err := fetch()
	s.throttle = throttle{request, time.Now().Add(git.RetryAfter(err)), err}
	return err
}

func timedOut(timeout time.Duration) error {
	return fmt.Errorf("the fetch did not end within %s (--fetch-timeout)", timeout)
}

// nextPoll comes soon after an outage. It does not after a refusal, which would
// lock an account or download an oversized repository again and again.
func nextPoll(interval time.Duration, state State) time.Duration {
	switch state.Ready.Reason {
	case v1alpha1.ReasonFetchFailed, v1alpha1.ReasonSecretUnavailable, v1alpha1.ReasonEmptyRepository, v1alpha1.ReasonRefNotFound:
		interval = min(interval, lastRetry, time.Second<<min(state.failures-1, 10))
	}
	return wait.Jitter(max(interval, time.Until(state.throttle.until)), 0.05)
}
