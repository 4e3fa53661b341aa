package sources

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/artifact"
	"github.com/nave-gitops/nave/source/git"
)

// historyLifetime is how long a source's Syncs share downloaded history, and how
// long a refusal to send it stands.
const historyLifetime = 10 * time.Minute

// depths are tried in turn. Most pushes have few commits, and only rewritten
// history or a long absence takes all of them.
var depths = []int{8, 128, git.WholeHistory}

// origin is a source as it was last polled, with what it takes to fetch it.
type origin struct {
	*gitKind
	source *v1alpha1.GitSource
}

// history holds what has been downloaded of the commits before one Snapshot.
type history struct {
	created time.Time
	commits atomic.Pointer[git.History]
	// turn admits one download at a time, and guards the fields below. Unlike a
	// mutex, it can be given up on.
	turn chan struct{}
	// fetches and failures count the downloads.
	fetches, failures int
	err               error
	retryAt           time.Time
}

func newHistory() *history { return &history{created: time.Now(), turn: make(chan struct{}, 1)} }

// Between returns the commits of a range: at least the first n, or else all. It
// downloads history if it must, but not from a source that fails or is suspended.
// Only Git has any.
func (s State) Between(ctx context.Context, r git.Range, n int) (git.Between, error) {
	switch {
	case s.Artifact == nil:
		return git.Between{}, s.unavailable()
	case s.git.history == nil:
		return git.Between{}, nil
	}
	for {
		commits := s.git.history.commits.Load()
		if commits != nil {
			if between := commits.Between(r); !between.Shallow || len(between.Commits) >= n {
				return between, nil
			}
		}
		if err := s.deepen(ctx, commits); err != nil {
			return git.Between{}, err
		}
	}
}

// deepen downloads more history than known, unless another caller has.
func (s State) deepen(ctx context.Context, known *git.History) error {
	if !s.Ready.IsTrue() {
		return s.unavailable()
	}
	h := s.git.history
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if h.commits.Load() != known {
		return nil
	}
	if time.Now().Before(h.retryAt) {
		return h.err
	}
	err := s.git.origin.with(ctx, func(ctx context.Context, fetcher *git.Fetcher, remote git.Remote) error {
		commits, err := fetcher.History(ctx, remote, s.Artifact.(*git.Snapshot), depths[h.fetches])
		if err == nil {
			h.commits.Store(commits)
			h.fetches++
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		h.failures++
		h.err, h.retryAt = err, time.Now().Add(pauseAfter(err, h.failures))
	}
	return err
}

// pauseAfter is short after an outage. It is long after a refusal, which would
// lock an account or download an oversized history again and again.
func pauseAfter(err error, failures int) time.Duration {
	if errors.Is(err, git.ErrAuth) || errors.Is(err, git.ErrTooLarge) {
		return historyLifetime
	}
	return max(min(lastRetry, time.Second<<min(failures-1, 10)), git.RetryAfter(err))
}

// Checkout returns the Artifact, or a commit that Between has named or has found
// as a range's tip. Last, which may be nil, lends its submodules.
func (s State) Checkout(ctx context.Context, commit string, last artifact.Artifact) (artifact.Artifact, error) {
	switch {
	case s.Artifact == nil:
		return nil, s.unavailable()
	case s.Artifact.Revision() == commit:
		return s.Artifact, nil
	case s.git.history == nil:
		return nil, ErrNoCommit
	}
	lender, _ := last.(*git.Snapshot)
	snapshot, err := s.checkout(ctx, commit, lender)
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

func (s State) checkout(ctx context.Context, commit string, last *git.Snapshot) (snapshot *git.Snapshot, err error) {
	commits, source := s.git.history.commits.Load(), s.git.origin.source
	switch {
	case commits == nil || !commits.Has(commit):
		return nil, ErrNoCommit
	case !source.Spec.Submodules:
		return s.git.origin.fetcherFor(source).Checkout(ctx, git.Remote{}, commits, commit)
	case !s.Ready.IsTrue():
		return nil, s.unavailable()
	}
	err = s.git.origin.with(ctx, func(ctx context.Context, fetcher *git.Fetcher, remote git.Remote) (err error) {
		snapshot, err = fetcher.Checkout(ctx, remote, commits, commit, last)
		return err
	})
	return snapshot, err
}

// ErrNoCommit reports a commit that is not in the history of a source, as after a force push.
var ErrNoCommit = errors.New("the commit is not in the source's history")

func (s State) unavailable() error {
	return errors.New(cmp.Or(s.Ready.Message, "the source has not been fetched"))
}

// with calls fetch with the credentials, hosts and time that a poll would have now.
func (o origin) with(ctx context.Context, fetch func(context.Context, *git.Fetcher, git.Remote) error) error {
	limited, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	remote, err := o.remote(limited, o.source)
	if err == nil {
		err = fetch(limited, o.fetcherFor(o.source), remote)
	}
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return timedOut(o.Timeout)
	}
	return err
}
