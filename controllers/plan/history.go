package plan

import (
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

type release = v1alpha1.SyncReleaseSpec

// A history holds the releases of a Sync, the newest first. Its methods return nil for a release that it lacks.
type history []*release

func (h history) newest() *release {
	if len(h) == 0 {
		return nil
	}
	return h[0]
}

func (h history) find(match func(*release) bool) *release {
	if i := slices.IndexFunc(h, match); i >= 0 {
		return h[i]
	}
	return nil
}

func (h history) named(name string) *release {
	return h.find(func(r *release) bool { return ReleaseName(r) == name })
}

// withSource is named, for a release that may have been stored before releases recorded their source.
// Such a one inherits that of the next release that has one, so that a rename between the two is recognised.
func (h history) withSource(name string) (_ *release, inherited bool) {
	r := h.named(name)
	if r == nil || r.Source != "" {
		return r, false
	}
	for _, later := range slices.Backward(h) {
		if later.Number > r.Number && later.Source != "" {
			sourced := *r
			sourced.Source = later.Source
			return &sourced, true
		}
	}
	return r, false
}

// baseline returns the last release before r that a wave has passed.
func (h history) baseline(r *release, wave string) *release {
	return h.find(func(other *release) bool { return other.Number < r.Number && passed(other, wave) })
}

// ReleaseOf returns the release whose objects an order has: its own or, once that is collected,
// the oldest with the same objects for its cluster. It is nil if releases, which are the newest first, have neither.
func ReleaseOf(order *v1alpha1.SyncTargetSpec, releases []*v1alpha1.SyncReleaseSpec) *v1alpha1.SyncReleaseSpec {
	if own := history(releases).named(order.Release); own != nil {
		return own
	}
	for _, r := range slices.Backward(releases) {
		if order.HasObjectsOf(r.Number) {
			return r
		}
	}
	return nil
}

func complete(r *release) bool { return r.Progress == nil || r.Progress.Complete }

func passed(r *release, wave string) bool {
	return complete(r) || slices.Contains(r.Progress.Passed, wave)
}
