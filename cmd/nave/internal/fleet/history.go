package fleet

import (
	"cmp"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// history holds one Sync's releases, the newest first.
type history []*v1alpha1.SyncRelease

func (s *Snapshot) history(namespace, sync string) history {
	var h history
	for i, r := range s.Releases {
		// The releases of one Sync's snapshot are all its own.
		if s.Scope.Sync != "" || r.Namespace == namespace && r.Spec.SyncName == sync {
			h = append(h, &s.Releases[i])
		}
	}
	slices.SortFunc(h, func(a, b *v1alpha1.SyncRelease) int { return cmp.Compare(b.Spec.Number, a.Spec.Number) })
	return h
}

// named returns nil for a release that is gone.
func (h history) named(name string) *v1alpha1.SyncRelease {
	if i := slices.IndexFunc(h, func(r *v1alpha1.SyncRelease) bool { return r.Name == name }); i >= 0 {
		return h[i]
	}
	return nil
}

// upTo returns the specs of a release and of those before it. One that is gone stands for the newest.
func (h history) upTo(name string) (specs []*v1alpha1.SyncReleaseSpec) {
	for _, r := range h[max(0, slices.Index(h, h.named(name))):] {
		specs = append(specs, &r.Spec)
	}
	return specs
}
