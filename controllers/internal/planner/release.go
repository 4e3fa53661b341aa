package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/publish"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/internal/secretvalues"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/internal/tracing"
	"github.com/nave-gitops/nave/controllers/plan"
)

// A releaser renders what the selected clusters need, and records the result.
type releaser struct {
	records *records
	renders *renders.Cache
	bundles *bundles.Store
	values  *secretvalues.Store
	// tenantQuota is how many bytes the Bundles of a tenant may take.
	tenantQuota int64
	extension   reviewer
	events      publish.Recorder
	stopwatches *metrics.Stopwatches
}

// A releaseResult is a snapshot that has the newest release.
type releaseResult struct {
	snapshot
	// released is the next value of status.released.
	released string
	// refused are the renders that the extension has not let into a release.
	refused []v1alpha1.Render
}

func unchanged(s snapshot) releaseResult {
	return releaseResult{snapshot: s, released: s.Sync.Status.Released}
}

func (r releaser) release(ctx context.Context, s snapshot, jobs []plan.Job) (_ releaseResult, err error) {
	r.renders.Retain(s.Key(), jobs)
	result := unchanged(s)
	var proposal plan.Proposal
	if s.source.Artifact == nil {
		proposal = s.ProposeWithoutFiles(s.commit(), jobs, unfetched(s))
	} else {
		result.released = "" // Should this fail, no dependant may take the last release for that of the present spec.
		results, err := r.render(ctx, s, jobs)
		if err != nil {
			return result, err
		}
		for _, rendered := range results {
			s.next = due.Earliest(s.next, rendered.Recheck)
		}
		proposal = s.Propose(s.commit(), results)
		if !proposal.Whole {
			s.next = due.Earliest(s.next, s.Now.Add(renders.Retry))
		}
	}
	s = s.failing(proposal.Failures)
	if proposal.Release != s.Release {
		refusal, retry := r.extension.review(ctx, s, proposal.Release)
		s.next = due.Earliest(s.next, retry)
		if refusal.IsFalse() {
			// The clusters go on with the release before.
			s.Blocked = cmp.Or(s.Blocked, refusal)
			return releaseResult{s, result.released, proposal.Release.Renders}, nil
		}
		if s, err = r.record(ctx, s, proposal.Release); err != nil {
			return result, err
		}
	}
	result.snapshot = s
	if proposal.Whole {
		result.released = releasedAt(s.Sync, s.commit().Revision)
	}
	return result, nil
}

// unfetched is the failure of the clusters that need a commit which the source does not have.
func unfetched(s snapshot) status.Verdict {
	reason := v1alpha1.ReasonSourceNotReady
	if s.source.Attempted.IsZero() {
		reason = v1alpha1.ReasonProgressing
	}
	return status.False(reason, fmt.Sprintf("%s: %s", s.Sync.Spec.SourceRef, cmp.Or(s.source.Ready.Message, "is being fetched")))
}

// render runs the jobs, and puts their Bundles on the hub.
func (r releaser) render(ctx context.Context, s snapshot, jobs []plan.Job) ([]plan.Result, error) {
	quota := r.tenantQuota
	if s.Access.Trusted {
		quota = 0
	}
	results := r.renders.Run(ctx, s.Sync, s.source.Artifact, jobs...)
	for i, result := range results {
		if result.Err != nil {
			continue
		}
		values, err := r.values.Get(ctx, s.Sync.Namespace, cmp.Or(result.Input.Helm, &v1alpha1.Helm{}).ValuesFrom)
		if errors.Is(err, secretvalues.ErrMissing) {
			results[i].Refusal = status.False(v1alpha1.ReasonSecretUnavailable, err.Error())
			continue
		} else if err != nil {
			return nil, err
		}
		results[i].SecretValues = values.Digest
		switch err := r.bundles.Ensure(ctx, s.Key(), result.Output.Parts, quota); {
		case errors.Is(err, bundles.ErrQuota):
			results[i].Refusal = status.False(v1alpha1.ReasonLimitExceeded, err.Error())
		case err != nil:
			return nil, err
		}
	}
	return results, ctx.Err()
}

// record stores a new release, or the newest one's changed inputs.
func (r releaser) record(ctx context.Context, s snapshot, next *v1alpha1.SyncReleaseSpec) (snapshot, error) {
	if s.Release != nil && next.Number == s.Release.Number {
		return r.records.updateRelease(ctx, s, *next)
	}
	created := &v1alpha1.SyncRelease{Spec: *next.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: s.Sync.Namespace, Name: plan.ReleaseName(next), Labels: map[string]string{v1alpha1.SyncLabel: s.Sync.Name},
	}}
	if parent := tracing.Current(ctx); parent != "" {
		created.Annotations = map[string]string{tracing.Annotation: parent}
	}
	if err := r.records.create(ctx, created); err != nil {
		return s, fmt.Errorf("creating SyncRelease %s: %w", created.Name, err)
	}
	r.records.releases.Created(s.Key(), created)
	if was := s.Sync.Status; s.Release != nil && was.Revision != next.Revision && was.ObservedGeneration == s.Sync.Generation {
		r.stopwatches.Start(s.Key(), s.source.Seen, next.Progress != nil)
	}
	log.FromContext(ctx).Info("Released", "release", created.Name, "revision", next.Revision)
	if hooks := skippedHooks(next); !skippedHooks(s.Release).IsSuperset(hooks) {
		r.events.Normal(s.Sync, "HooksSkipped", "Nave runs no tests, so these hooks are left out: "+strings.Join(sets.List(hooks), ", "))
	}
	news := fmt.Sprintf("%s from %s: %s", created.Name, status.Short(next.Revision), next.Subject)
	if next.Revision == "" {
		news = created.Name + " with " + next.Subject
	}
	r.events.Normal(s.Sync, "NewRelease", news)
	return s.withReleases(append(slices.Clip(s.releases), created)), nil
}

// skippedHooks names the hooks that a release, which may be nil, leaves out.
func skippedHooks(release *v1alpha1.SyncReleaseSpec) sets.Set[string] {
	hooks := sets.New[string]()
	for _, r := range cmp.Or(release, &v1alpha1.SyncReleaseSpec{}).Renders {
		if r.SkippedHooks != nil {
			hooks.Insert(r.SkippedHooks.Hooks...)
		}
	}
	return hooks
}

func (r releaser) forget(key types.NamespacedName) {
	r.renders.Retain(key, nil)
	r.stopwatches.Forget(key)
}
