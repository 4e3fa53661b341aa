package planner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/artifact"
	"github.com/nave-gitops/nave/source/git"
	"github.com/nave-gitops/nave/source/vars"
)

const (
	// firstWalkRetry doubles with each failure, up to lastWalkRetry.
	firstWalkRetry = time.Second
	lastWalkRetry  = 30 * time.Second
)

// walkKey is the same for clusters that can share a walk.
type walkKey struct {
	revision, after, input string
	unseen                 bool
}

// pastKey is the same for walks that can share renders. A Past knows the renders that
// the cache had when it was made, so each commit and spec gets a new one.
type pastKey struct {
	input, head string
	generation  int64
}

// A walk renders a range of commits for one input, the newest first, and only as
// far as some cluster needs it to.
type walk struct {
	commits git.Range
	unseen  bool
	input   plan.Input
	// task is the last one started, or nil. Until it is done, it owns the fields below.
	task *task

	// manifests has an entry for the tip, and one for each commit after it so far.
	manifests []plan.Manifests
	// ended says that the range has no further commit, or none that may be searched if more is set.
	ended, more bool
	err         error
	failures    int
	retryAt     time.Time
}

// finding is what a walk has shown about some objects.
type finding struct {
	kept plan.Refs
	// pending says that the walk is under way. Failure says why it cannot go on, and
	// retryAt when it will try to, unless that is zero.
	pending bool
	failure string
	retryAt time.Time
}

// walker holds what a walk reads from.
type walker struct {
	source sources.State
	past   *renders.Past
	// teardown makes Git's first failure final, and does not wait for a server that hangs.
	teardown bool
}

// find looks for the last manifests of objects, and takes the walk further if they are not yet among its own.
func (s *syncLookups) find(w *walk, by walker, objects []v1alpha1.ObjectRef, values vars.Values) finding {
	for started := false; ; started = true {
		if w.task != nil && !s.done(w.task) {
			return finding{pending: true}
		}
		search := plan.NewSearch(objects...)
		for _, manifests := range w.manifests {
			search.See(manifests, values)
		}
		found := finding{kept: search.Kept}
		switch {
		case w.more && (w.unseen || !search.Done()) && (w.ended || search.Done()):
			found.failure = plan.TooManySkipped
			return found
		case w.ended, search.Done(), w.err != nil && by.teardown:
			return found
		case w.err != nil && (started || time.Now().Before(w.retryAt)):
			found.failure = status.Text("the commits that the cluster skipped may mark some to be kept, and cannot be read: " + w.err.Error())
			found.retryAt = w.retryAt
			return found
		}
		w.task = s.start(func(ctx context.Context) { w.extend(ctx, by, search, values) })
	}
}

// extend goes on until the search is done, the range ends or something fails.
func (w *walk) extend(ctx context.Context, by walker, search plan.Search, values vars.Values) {
	var commit artifact.Artifact
	for w.err = nil; w.err == nil && !w.ended && !search.Done(); {
		if commit, w.err = w.next(ctx, by, commit); commit == nil {
			break
		}
		manifests, err := by.past.Manifests(ctx, commit, w.input)
		if err != nil {
			w.err = fmt.Errorf("rendering %s: %w", status.Short(commit.Revision()), err)
			break
		}
		w.manifests = append(w.manifests, manifests)
		search.See(manifests, values)
	}
	if w.err != nil {
		w.retryAt = time.Now().Add(min(lastWalkRetry, firstWalkRetry<<min(w.failures, 10)))
		w.failures++
	}
}

// next returns the first commit that has not been rendered, or nil if there is none.
func (w *walk) next(ctx context.Context, by walker, last artifact.Artifact) (artifact.Artifact, error) {
	if by.teardown {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, fetchPatience)
		defer cancel()
	}
	rendered := len(w.manifests)
	// The source's own commit takes no history, unless the commits before it are to be counted.
	if head := by.source.Artifact; head != nil && head.Revision() == w.commits.Tip {
		alone := w.commits.After == w.commits.Tip || w.commits.After == head.Parent() || head.Parent() == ""
		if rendered == 0 && (alone || !w.unseen) {
			return head, nil
		}
		if alone {
			w.ended = true
			return nil, nil
		}
	}
	needed := max(rendered, 1)
	if w.unseen {
		needed = w.commits.Limit + 1
	}
	between, err := by.source.Between(ctx, w.commits, needed)
	if err != nil {
		return nil, err
	}
	commits := append([]string{w.commits.Tip}, between.Commits...)
	if w.more, w.ended = between.More, rendered >= len(commits); w.ended {
		return nil, nil
	}
	commit, err := by.source.Checkout(ctx, commits[rendered], last)
	if errors.Is(err, sources.ErrNoCommit) {
		w.ended = true // A force push has taken the range away, so the releases are all that is known.
		return nil, nil
	}
	return commit, err
}
