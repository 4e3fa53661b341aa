package commitstatus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/trigger"
	"github.com/nave-gitops/nave/source/forge"
)

const (
	sendTimeout = 20 * time.Second
	// maxFinalAttempts is how often endPending fails before it leaves the status pending.
	maxFinalAttempts = 10
)

// sendDue sends what is due, and returns when to go on, or the zero time if the provider knows all.
func (r *reconciler) sendDue(ctx context.Context, s *syncState, want report) time.Time {
	s.retries.resetIfChanged(fmt.Sprintln(r.version(ctx, s.source), want.Commit, trigger.Requested(s.sync)))
	if want.Commit == s.Commit && want.State != forge.Pending {
		s.unsentOutcome = want
	}
	for {
		next, due, ok := s.next(want, s.source.Spec.CommitStatus.Provider != v1alpha1.ProviderGitLab)
		if !ok || time.Now().Before(due) {
			return due
		}
		if due := r.attempt(ctx, s, next, next.Commit != want.Commit); !due.IsZero() {
			return due
		}
	}
}

// endPending replaces a pending status that no other will follow. It returns what sendDue would.
func (r *reconciler) endPending(ctx context.Context, s *syncState, why string) time.Time {
	s.retries.resetIfChanged(why)
	if s.State != forge.Pending || s.retries.failures >= maxFinalAttempts {
		return time.Time{}
	}
	return r.attempt(ctx, s, s.finalReport(why), true)
}

// attempt returns when to try again, or the zero time if the report is done with.
func (r *reconciler) attempt(ctx context.Context, s *syncState, next report, isLast bool) time.Time {
	account := accountOf(s.source)
	for _, due := range []time.Time{r.limits.end(account), s.retries.due} {
		if time.Now().Before(due) {
			return due
		}
	}
	ref, pipeline := s.Ref, s.Pipeline
	if next.Commit != s.Commit {
		ref, pipeline = refOf(s.source), 0
	}
	filed, err := r.set(ctx, s, next, ref, pipeline)
	result, failure := r.announce(ctx, s, next, err)
	switch {
	// A commit that a force push has removed must not hold up its successor.
	case result == metrics.StatusSent, isLast && failure.OfCommit:
		s.retries = retryState{inputs: s.retries.inputs}
		s.Ref, s.Pipeline = ref, cmp.Or(filed, pipeline)
		s.recordSent(next, time.Now())
		return time.Time{}
	case failure.RetryAfter > 0:
		r.limits.reached(account, failure.RetryAfter)
	// Perhaps only the answer was lost, and then the status must be ended like any other.
	case result == metrics.StatusFailed && next.State == forge.Pending && s.State != forge.Pending:
		s.Ref, s.Pipeline = ref, pipeline
		s.recordSent(report{Commit: next.Commit, State: forge.Pending}, time.Now())
	}
	s.retries.failed(result == metrics.StatusRefused)
	return s.retries.due
}

// announce makes the outcome of a request visible.
func (r *reconciler) announce(
	ctx context.Context, s *syncState, next report, err error,
) (metrics.StatusResult, forge.Error) {
	failure := forge.Error{Permanent: apierrors.IsNotFound(err)}
	if e, ok := errors.AsType[*forge.Error](err); ok {
		failure = *e
	}
	result := metrics.StatusFailed
	switch {
	case err == nil:
		result = metrics.StatusSent
	case ctx.Err() != nil:
		return result, failure
	case failure.RetryAfter > 0:
		result = metrics.StatusRateLimited
	case failure.Permanent:
		result = metrics.StatusRefused
	}
	result.Count(s.source.Spec.CommitStatus.Provider)
	if err != nil && result != s.retries.announced {
		s.retries.announced = result
		log.FromContext(ctx).Error(err, "Cannot set the commit status", "revision", next.Commit)
		message := fmt.Sprintf("cannot set the status of %s: %v", status.Short(next.Commit), err)
		r.events.Warning(s.sync, v1alpha1.ReasonCommitStatusFailed, message)
	}
	return result, failure
}

func (r *reconciler) set(ctx context.Context, s *syncState, next report, ref string, pipeline int64) (filed int64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	target, err := r.targetOf(ctx, s.source)
	if err != nil {
		return 0, err
	}
	target.Ref = ref
	return r.forge.Set(ctx, target, forge.Status{
		Commit: next.Commit, Context: r.contextOf(client.ObjectKeyFromObject(s.sync)),
		State: next.State, Description: next.Description, Pipeline: pipeline,
	})
}
