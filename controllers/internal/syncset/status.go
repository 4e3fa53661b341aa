package syncset

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan/expand"
)

// describe takes the namespace's Syncs as they were before the changes.
func describe(set *v1alpha1.SyncSet, l listing, c expand.Changes, syncs map[string]*v1alpha1.Sync, unwritten error) {
	s := &set.Status
	// A restart must not take back what is still true, only because the source has yet to be fetched again.
	if l.failure.Reason == v1alpha1.ReasonProgressing && s.ObservedGeneration == set.Generation {
		return
	}
	s.ObservedGeneration, s.Revision = set.Generation, l.revision
	unlisted, staying := census(set, l.Expansion, c, syncs)
	s.Syncs, s.Unlisted, s.Problems = int32(c.Listed), firstOf(unlisted), firstOf(c.Problems)

	ready := status.True(v1alpha1.ReasonSucceeded, status.Count(s.Syncs, "Sync"))
	switch {
	case l.failure.IsFalse():
		s.Syncs, ready = staying, l.failure
		ready.Message += "; no Sync is changed"
	case unwritten != nil:
		s.Syncs, ready = staying, status.False(v1alpha1.ReasonProgressing, "writing its Syncs has failed, and is retried: "+unwritten.Error())
	case len(c.Problems) > 0:
		ready = status.False(v1alpha1.ReasonItemFailed, status.AndMore(c.Problems[0], len(c.Problems)))
	case len(c.Awaited) > 0:
		ready = status.False(v1alpha1.ReasonProgressing, "waits until the old Sync "+status.AndMore(c.Awaited[0], len(c.Awaited))+" has gone")
	case set.Spec.Paths != nil && len(l.Syncs) == 0:
		ready = status.True(v1alpha1.ReasonNoItems, fmt.Sprintf("no folder matches %s at %s", set.Spec.Paths.Pattern, status.Short(l.revision)))
	}
	if l.overLimit > 0 {
		ready.Message += "; pullRequests.limit leaves out " + status.Count(l.overLimit, "pull request")
	}
	if len(unlisted) > 0 {
		ready.Message += "; no longer listed: " + status.AndMore(unlisted[0], len(unlisted))
	}
	final := []string{v1alpha1.ReasonItemFailed, v1alpha1.ReasonInvalidSpec}
	stalled := slices.Contains(final, ready.Reason) || ready.Reason == v1alpha1.ReasonListFailed && set.Spec.Paths != nil
	status.SetReady(&s.CommonStatus, ready, stalled)
}

// census names the set's Syncs that are on their way out, and counts the others.
func census(set *v1alpha1.SyncSet, x expand.Expansion, c expand.Changes, syncs map[string]*v1alpha1.Sync) (unlisted []string, staying int32) {
	going := sets.New(slices.Concat(c.Unlist, c.Delete)...)
	for name, sync := range syncs {
		switch {
		case sync.Labels[v1alpha1.SetLabel] != set.Name:
		case going.Has(sync), sync.Leaves() && x.Syncs[name] == nil:
			unlisted = append(unlisted, name)
		case !sync.Leaves():
			staying++
		}
	}
	slices.Sort(unlisted)
	return unlisted, staying
}

func firstOf(all []string) (first []string) {
	for _, text := range all[:min(len(all), status.MaxListed)] {
		first = append(first, status.Text(text))
	}
	return first
}
