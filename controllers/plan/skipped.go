package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

const (
	// MaxSkippedCommits is how many commits are searched for a keep. Past that, a prune is held.
	MaxSkippedCommits = 100
	// MaxListed keeps a SyncTarget's lists of objects well under the size limit of an object.
	MaxListed = 5000
	// maxRanges bounds the ranges that pile up while Git cannot be searched.
	maxRanges = 8
)

// TooManySkipped is why a prune is held for a cluster that is too far behind.
var TooManySkipped = fmt.Sprintf(
	"the cluster skipped more than %d commits, and one of them may have marked some to be kept", MaxSkippedCommits)

// Record is what a release gives one cluster.
type Record struct {
	Release *v1alpha1.SyncReleaseSpec
	// Input is the key of the cluster's render input. Manifests are empty if the
	// release has nothing for it.
	Input     string
	Manifests Manifests
	Vars      vars.Values
}

// Retirement is an order that takes objects from a cluster.
type Retirement struct {
	Objects Refs
	// From is the number of the release that gave the cluster's last order, and Had is that order's content.
	From int64
	Had  Record
	// Records are the releases from the ordered one back to From, the newest first. Some may be gone.
	Records []Record
	// Head is the source's commit. It is set if the releases may not have followed
	// the cluster's manifests up to it, as the cluster has not been selected.
	Head string
	// Unrecorded is the source's commit if the cluster may have objects that no release knows, as on a rebuilt hub.
	Unrecorded string
}

// Keep returns the objects whose last recorded manifest is marked to be kept, and
// the commits that may hold a later one.
func (r Retirement) Keep() (kept Refs, skipped []v1alpha1.SkippedCommits) {
	search := NewSearch(r.Objects.UnsortedList()...)
	// Without an unbroken record, one search goes back until it has found the objects.
	unbounded := func(revision string) {
		commits := v1alpha1.SkippedCommits{Revision: revision, Release: r.From, Objects: Sorted(search.Missing)}
		if n := len(r.Records); n > 0 && r.Records[n-1].Release.Number == r.From {
			commits.After = r.Records[n-1].Release.Revision
		}
		skipped = append(skipped, commits)
	}
	covered := r.Head != "" && !search.Done()
	if covered {
		unbounded(r.Head)
	}
	for i, record := range r.Records {
		search.See(record.Manifests, record.Vars)
		release := record.Release
		if covered || search.Done() || release.Number <= r.From {
			continue
		}
		before := Record{Input: record.Input}
		if i+1 < len(r.Records) && r.Records[i+1].Release.Number == release.Number-1 {
			before = r.Records[i+1]
		}
		switch {
		case release.Revision == "": // It has no source, so no commit lies before it.
		case release.Previous == "", before.Release == nil && release.Number-1 > r.From:
			unbounded(release.Revision)
			covered = true
		case release.Previous == release.Revision:
		// With another input, the release does not show what its own commit did to the old one.
		case release.Previous != release.Parent, before.Input != record.Input:
			skipped = append(skipped, v1alpha1.SkippedCommits{
				Revision: release.Revision, After: release.Previous, Unseen: true,
				Release: release.Number - 1, Objects: Sorted(search.Missing),
			})
		}
	}
	search.See(r.Had.Manifests, r.Had.Vars)
	if r.Unrecorded != "" && !search.Done() {
		skipped = append(skipped, v1alpha1.SkippedCommits{
			Revision: r.Unrecorded, Release: r.From, Objects: Sorted(search.Missing),
		})
	}
	return search.Kept, skipped
}

// AddSkipped returns the commits that are to be searched, given those of the last
// order and those of the next, which are newer. It leaves out the objects that are wanted again.
func AddSkipped(last, next []v1alpha1.SkippedCommits, wanted Refs) []v1alpha1.SkippedCommits {
	var all []v1alpha1.SkippedCommits
	for _, commits := range slices.Concat(next, last) {
		commits.Objects = slices.DeleteFunc(slices.Clone(commits.Objects), wanted.Has)
		i := slices.IndexFunc(all, func(newer v1alpha1.SkippedCommits) bool {
			same := newer.Revision == commits.Revision && newer.After == commits.After &&
				newer.Release == commits.Release
			return newer.Unseen == commits.Unseen && (same || !newer.Unseen)
		})
		switch {
		case len(commits.Objects) == 0:
		case i >= 0:
			all[i] = join(all[i], commits)
		default:
			all = append(all, commits)
		}
	}
	listed := 0
	for _, commits := range all {
		listed += len(commits.Objects)
	}
	if len(all) <= maxRanges && listed < MaxListed {
		return all
	}
	one := all[0]
	for _, older := range all[1:] {
		one = join(one, older)
	}
	one.Objects = one.Objects[:min(len(one.Objects), MaxListed)]
	return []v1alpha1.SkippedCommits{one}
}

// join returns a range that covers two others.
func join(newer, older v1alpha1.SkippedCommits) v1alpha1.SkippedCommits {
	return v1alpha1.SkippedCommits{
		Revision: newer.Revision, After: older.After, Release: older.Release,
		Unseen:  newer.Unseen && older.Unseen && newer.After == older.After,
		Objects: Sorted(Refs{}.Insert(newer.Objects...).Insert(older.Objects...)),
		Failure: cmp.Or(newer.Failure, older.Failure),
	}
}
