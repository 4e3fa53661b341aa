package planner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/due"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/renders"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/git"
)

// A keepFinder finds the objects that must stay because their last manifest said so, even if the cluster never got it.
type keepFinder struct {
	delivered
	renders *renders.Cache
	lookups *syncLookups
}

// complete lists in a step's order the objects whose last manifest was marked to be kept,
// and the commits that have yet to be searched. What earlier orders listed stays until
// the cluster has carried them out. It returns when a search is tried again, or the zero time.
func (k keepFinder) complete(
	ctx context.Context, step plan.Step, retirement plan.Retirement,
) (retry time.Time, _ error) {
	spec := step.Spec
	if carriedOut(step.Target) && !step.Target.Spec.Empties() {
		spec.Keep, spec.Skipped = nil, nil
	}
	kept, skipped := retirement.Keep()
	pushed, err := k.pushedPast(ctx, step, retirement.Objects)
	if err != nil {
		return retry, err
	}
	if len(kept)+len(skipped)+len(pushed)+len(spec.Keep)+len(spec.Skipped) == 0 {
		return retry, nil
	}
	wanted := plan.Refs{}
	if !spec.Empties() {
		if _, err := k.addContent(ctx, wanted, spec.Content); err != nil {
			return retry, err
		}
	}
	kept.Insert(spec.Keep...)
	searches := plan.AddSkipped(spec.Skipped, append(pushed, skipped...), wanted)
	spec.Skipped = nil
	for _, commits := range searches {
		found := k.search(commits, k.Clusters[step.Cluster])
		maps.Copy(kept, found.kept)
		retry = due.Earliest(retry, found.retryAt)
		// A hold stands during a retry, or it would come and go.
		if !found.pending {
			commits.Failure = found.failure
		}
		if found.pending || found.failure != "" {
			spec.Skipped = append(spec.Skipped, commits)
		}
	}
	spec.Keep = plan.Sorted(kept.Difference(wanted))
	spec.Keep = spec.Keep[:min(len(spec.Keep), plan.MaxListed)]
	return retry, nil
}

// carriedOut reports whether a cluster has nothing left to delete under its last order.
func carriedOut(target *v1alpha1.SyncTarget) bool {
	return plan.Condition(target, v1alpha1.ConditionSynced).IsTrue() && target.Status.Offered == 0
}

// pushedPast returns the commits that the round's push has skipped, if the cluster still has
// an earlier prune to do. They may have brought an object back, marked it and removed it again.
func (k keepFinder) pushedPast(
	ctx context.Context, step plan.Step, dropped plan.Refs,
) ([]v1alpha1.SkippedCommits, error) {
	head := k.commit()
	if carriedOut(step.Target) || slices.Contains([]string{"", head.Revision, head.Parent}, head.Previous) {
		return nil, nil
	}
	_, retired, _, err := k.retired(ctx, step)
	if err == nil && step.Spec.Empties() {
		had := plan.Refs{}
		_, err = k.addContent(ctx, had, step.Spec.Content)
		dropped = dropped.Union(had)
	}
	if retired = retired.Difference(dropped); err != nil || len(retired) == 0 {
		return nil, err
	}
	return []v1alpha1.SkippedCommits{{
		Revision: head.Revision, After: head.Previous, Unseen: true,
		Release: v1alpha1.ReleaseNumber(step.Target.Spec.Release), Objects: plan.Sorted(retired),
	}}, nil
}

// search looks in some commits for the last manifests that they give a cluster.
func (k keepFinder) search(commits v1alpha1.SkippedCommits, cluster *v1alpha1.SpokeCluster) finding {
	if len(commits.Objects) >= plan.MaxListed {
		return finding{failure: "the commits that the cluster skipped cannot be searched for so many objects"}
	}
	// The template is that of the nearest release that is still recorded.
	template, earlier := k.Sync.Spec.Template, []string(nil)
	for i := range slices.Backward(k.releases) {
		release := &k.releases[i].Spec
		if release.Number >= commits.Release {
			template = release.Template
		}
		if release.Number <= commits.Release && commits.Unseen {
			earlier = append(earlier, release.Revision)
		}
	}
	in, err := plan.InputFor(template, cluster)
	if err != nil {
		return finding{} // The cluster has lost a variable, so no commit has a manifest for it.
	}
	in.ReleaseName = k.Sync.Name
	key := walkKey{revision: commits.Revision, after: commits.After, input: in.Key, unseen: commits.Unseen}
	w := k.lookups.walks.get(key, func() *walk {
		span := git.Range{Tip: commits.Revision, After: commits.After, Earlier: earlier, Limit: plan.MaxSkippedCommits}
		return &walk{commits: span, unseen: commits.Unseen, input: in}
	})
	past := k.lookups.pasts.get(pastKey{in.Key, k.commit().Revision, k.Sync.Generation}, func() *renders.Past {
		return k.renders.Past(k.Sync, in)
	})
	by := walker{source: k.source, past: past, teardown: k.Sync.DeletionTimestamp != nil}
	return k.lookups.find(w, by, commits.Objects, in.Values)
}

// keepHold returns why the search for a keep holds an order's prune, if it does.
func keepHold(spec *v1alpha1.SyncTargetSpec) (cause string) {
	if len(spec.Keep) >= plan.MaxListed {
		return "more objects are marked to be kept than can be listed"
	}
	for _, commits := range spec.Skipped {
		cause = cmp.Or(cause, commits.Failure)
	}
	return cause
}
