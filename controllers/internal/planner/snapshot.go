package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
)

// A snapshot is all that one round knows of its Sync. It is passed by value, and a step that learns more returns another.
// Its clusters and targets are the cache's own copies, and must not be changed.
type snapshot struct {
	plan.Snapshot
	graph  plan.Graph
	source sources.State
	// releases are sorted, the newest last.
	releases []*v1alpha1.SyncRelease
	// next is when something in it must be looked at again, or zero.
	next time.Time
}

func (s snapshot) deleting() bool { return s.Sync.DeletionTimestamp != nil }

// isLike reports whether a Sync that a SyncSet gives has the spec that the round's own has.
func (s snapshot) isLike(given *v1alpha1.Sync) bool {
	spec := given.Annotations[v1alpha1.SpecAnnotation]
	return spec != "" && spec == s.Sync.Annotations[v1alpha1.SpecAnnotation]
}

// newest returns the newest release, or nil.
func (s snapshot) newest() *v1alpha1.SyncRelease {
	if len(s.releases) == 0 {
		return nil
	}
	return s.releases[len(s.releases)-1]
}

func (s snapshot) withReleases(releases []*v1alpha1.SyncRelease) snapshot {
	s.releases, s.Release, s.Earlier = releases, nil, nil
	for _, release := range slices.Backward(releases) {
		if s.Release == nil {
			s.Release = &release.Spec
		} else {
			s.Earlier = append(s.Earlier, &release.Spec)
		}
	}
	return s
}

// failing returns the snapshot with more failures.
func (s snapshot) failing(more plan.Failures) snapshot {
	all := plan.Failures{}
	maps.Copy(all, s.Failures)
	maps.Copy(all, more)
	s.Failures = all
	return s
}

// commit returns the commit that the round speaks of: the last one known, if Git cannot be had.
func (s snapshot) commit() (c plan.Commit) {
	was := s.Sync.Status
	switch files := s.source.Artifact; {
	case files != nil:
		c = plan.Commit{
			Revision: files.Revision(), Subject: status.Text(files.Subject()), Author: status.Text(files.Author()),
			Source: s.source.Origin, Parent: files.Parent(),
		}
		_, c.Previous, _ = strings.Cut(was.Released, "@")
	case s.Release != nil:
		c.Revision = cmp.Or(was.Revision, s.Release.Revision)
	default:
		c.Revision = was.Revision
	}
	c.Released = was.Released == releasedAt(s.Sync, c.Revision)
	return c
}

// releasedAt returns the value of status.released for a commit that has been rendered whole.
func releasedAt(sync *v1alpha1.Sync, revision string) string {
	return sync.Spec.SourceRef.Key() + "@" + revision
}

func sourceOf(sync *v1alpha1.Sync) sources.Key {
	return sources.KeyOf(sync.Namespace, sync.Spec.SourceRef)
}
