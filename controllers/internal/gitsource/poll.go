package gitsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
)

const lastRetry = 30 * time.Second

// A throttle is a server's Retry-After. It holds whoever asks for the next poll, until the spec or a Secret changes.
type throttle struct {
	// request is a digest of those two.
	request string
	until   time.Time
	err     error
}

// poll fetches a source. The last commit stays if that fails, for as long as it verifies.
func (r *reconciler) poll(ctx context.Context, source *v1alpha1.GitSource) State {
	key := client.ObjectKeyFromObject(source)
	state := r.Store.Get(key)
	if state.uid != source.UID {
		state = State{uid: source.UID}
	}
	began := time.Now()
	policy, unreadable := r.policy(ctx, source)
	distrust := r.reverify(key, &state, policy, unreadable)
	state.Attempted, state.expiry = began, nil
	state.origin = origin{r, source.DeepCopy()}
	switch {
	case source.Spec.Suspend && distrust != nil:
		return failed(ctx, key, state, distrust)
	case source.Spec.Suspend:
		state.Ready = status.Unknown(v1alpha1.ReasonSuspended, "fetching is suspended")
		return state
	case unreadable != nil:
		return failed(ctx, key, state, unreadable)
	}
	snapshot, err := r.fetch(ctx, source, policy, &state)
	var signers string
	if err == nil {
		signers, err = verify(snapshot, policy)
	}
	if err != nil && distrust != nil && !errors.Is(err, git.ErrUnverified) {
		err = fmt.Errorf("%w; %w", distrust, err)
	}
	if err != nil {
		return failed(ctx, key, state, err)
	}
	state.From = state.origin.source
	return fetched(ctx, key, state, snapshot, signers)
}

// reverify withdraws the last commit from the planner if it no longer verifies,
// and says why. It does not wait for Git, which may hang.
func (r *reconciler) reverify(key client.ObjectKey, state *State, policy *git.Policy, unreadable error) error {
	if state.last == nil {
		return nil
	}
	err := unreadable
	if err == nil {
		_, err = verify(state.last, policy)
	}
	if err == nil {
		state.Snapshot = state.last
		return nil
	}
	offered := state.Snapshot != nil
	state.Snapshot, state.Ready = nil, status.False(reasonFor(err), err.Error())
	if offered {
		r.Store.put(key, *state)
	}
	return err
}

func verify(snapshot *git.Snapshot, policy *git.Policy) (signers string, err error) {
	if policy == nil {
		return "", nil
	}
	return snapshot.Verify(*policy)
}

func failed(ctx context.Context, key client.ObjectKey, state State, err error) State {
	if state.failures++; state.failures == 1 && ctx.Err() == nil {
		_, end := tracing.Span(ctx, "fetch", state.Attempted, tracing.Source.String(key.String()))
		end(err)
	}
	state.salvage = cmp.Or(git.Salvage(err), state.salvage)
	state.Ready = status.False(reasonFor(err), err.Error())
	return state
}

func fetched(ctx context.Context, key client.ObjectKey, state State, snapshot *git.Snapshot, signers string) State {
	commit := snapshot.Commit()
	if state.last == nil || state.last.ID() != snapshot.ID() {
		ctx, end := tracing.Span(ctx, "fetch", state.Attempted, tracing.Source.String(key.String()), tracing.Revision.String(commit.Hash))
		end(nil)
		state.Seen, state.Trace = state.Attempted, tracing.Current(ctx)
		state.Arrived, state.history = time.Now(), nil
		log.FromContext(ctx).Info("Fetched", "revision", commit.Hash, "took", time.Since(state.Seen).String())
	}
	if state.history == nil || time.Since(state.history.created) > historyLifetime {
		state.history = newHistory()
	}
	state.Snapshot, state.last, state.salvage = snapshot, snapshot, nil
	state.Fetched, state.failures = state.Attempted, 0
	what := status.Short(commit.Hash)
	if signers != "" {
		what += ", " + signers
	}
	state.Ready = status.True(v1alpha1.ReasonSucceeded, fmt.Sprintf("fetched %s: %s", what, commit.Subject))
	return state
}

func (r *reconciler) fetch(
	ctx context.Context, source *v1alpha1.GitSource, policy *git.Policy, state *State,
) (*git.Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	remote, err := r.remote(ctx, source)
	if err != nil {
		return nil, err
	}
	remote.Verify, state.expiry = policy, expiryOf(remote.Secret)
	request := digest.Of([]any{source.Generation, remote.Secret, remote.Proxy})
	if t := state.throttle; t.request == request && time.Now().Before(t.until) {
		return nil, t.err
	}
	snapshot, err := r.fetcherFor(source).Fetch(ctx, remote, state.last, state.salvage)
	state.throttle = throttle{request, time.Now().Add(git.RetryAfter(err)), err}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		state.salvage = cmp.Or(git.Salvage(err), state.salvage)
		return nil, r.timedOut()
	}
	return snapshot, err
}

func (r *reconciler) timedOut() error {
	return fmt.Errorf("the fetch did not end within %s (--fetch-timeout)", r.Timeout)
}

func (r *reconciler) fetcherFor(source *v1alpha1.GitSource) *git.Fetcher {
	if source.Namespace == r.Namespace {
		return r.own
	}
	return r.tenants
}

func reasonFor(err error) string {
	switch {
	case errors.Is(err, git.ErrUnverified):
		return v1alpha1.ReasonUnverified
	case errors.Is(err, egress.ErrNotAllowed):
		return v1alpha1.ReasonNotPermitted
	case errors.Is(err, errSecret):
		return v1alpha1.ReasonSecretUnavailable
	case errors.Is(err, git.ErrAuth):
		return v1alpha1.ReasonAuthFailed
	case errors.Is(err, git.ErrInvalid):
		return v1alpha1.ReasonInvalidSpec
	case errors.Is(err, git.ErrRefNotFound):
		return v1alpha1.ReasonRefNotFound
	case errors.Is(err, git.ErrEmptyRepository):
		return v1alpha1.ReasonEmptyRepository
	case errors.Is(err, git.ErrTooLarge):
		return v1alpha1.ReasonLimitExceeded
	}
	return v1alpha1.ReasonFetchFailed
}

// count blames the URL for a source that has never been fetched.
func count(source *v1alpha1.GitSource, ready status.Verdict) {
	switch {
	case ready.Reason == v1alpha1.ReasonSuspended:
	case ready.IsTrue():
		metrics.Fetch.Count(metrics.Success)
	case ready.Reason == v1alpha1.ReasonFetchFailed && source.Status.Revision != "":
		metrics.Fetch.Count(metrics.Failure)
	default:
		metrics.Fetch.Count(metrics.Rejected)
	}
}

// nextPoll comes soon after an outage. It does not after a refusal, which would
// lock an account or download an oversized repository again and again.
func nextPoll(source *v1alpha1.GitSource, state State) time.Duration {
	pause := source.Spec.Interval.Duration
	switch state.Ready.Reason {
	case v1alpha1.ReasonSuspended:
		// Git is left alone, but no event tells that a trusted key has expired.
		if source.Spec.Verify == nil {
			return 0
		}
	case v1alpha1.ReasonFetchFailed, v1alpha1.ReasonSecretUnavailable, v1alpha1.ReasonEmptyRepository, v1alpha1.ReasonRefNotFound:
		pause = min(pause, lastRetry, time.Second<<min(state.failures-1, 10))
	}
	return wait.Jitter(max(pause, time.Until(state.throttle.until)), 0.05)
}
