package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

type release = v1alpha1.SyncReleaseSpec

// history returns the releases, the newest first.
func (w Snapshot) history() []*release {
	if w.Release == nil {
		return nil
	}
	return append([]*release{w.Release}, w.Earlier...)
}

func (w Snapshot) find(match func(*release) bool) *release {
	all := w.history()
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

func (w Snapshot) named(name string) *release {
	return w.find(func(r *release) bool { return ReleaseName(r) == name })
}

// withSource is named, for a release that may have been stored before releases recorded their source.
// Such a one inherits that of the next release that has one, so that a rename between the two is recognised.
func (w Snapshot) withSource(name string) (_ *release, inherited bool) {
	r := w.named(name)
	if r == nil || r.Source != "" {
		return r, false
	}
	for _, later := range slices.Backward(w.history()) {
		if later.Number > r.Number && later.Source != "" {
			sourced := *r
			sourced.Source = later.Source
			return &sourced, true
		}
	}
	return r, false
}

func complete(r *release) bool { return r.Progress == nil || r.Progress.Complete }

func passed(r *release, wave string) bool {
	return complete(r) || slices.Contains(r.Progress.Passed, wave)
}

// baseline returns the last release before r that a wave has passed, or nil.
func (w Snapshot) baseline(r *release, wave string) *release {
	return w.find(func(other *release) bool { return other.Number < r.Number && passed(other, wave) })
}

// lastChanges returns the baseline of r for each wave, passing over those that
// differ from r only in their settings.
func (w Snapshot) lastChanges(r *release) map[string]*release {
	differs := map[*release]bool{}
	for _, other := range w.Earlier {
		for name := range w.Targets {
			if cluster := w.Clusters[name]; cluster != nil && other.Number < r.Number {
				was, is := w.idIn(other, cluster), w.idIn(r, cluster)
				if differs[other] = was != "" && is != "" && was != is; differs[other] {
					break
				}
			}
		}
	}
	changes := map[string]*release{}
	for _, wave := range w.Sync.Spec.Rollout.AllWaves() {
		changes[wave.Name] = w.find(func(other *release) bool { return differs[other] && passed(other, wave.Name) })
	}
	return changes
}

// idIn returns the ID of what a release, which may be nil, gives a cluster. It
// is empty if that is nothing.
func (w Snapshot) idIn(r *release, cluster *v1alpha1.SpokeCluster) string {
	content, err := w.contentIn(r, cluster)
	if err != nil {
		return ""
	}
	return content.ID()
}

// contentIn returns what a release, which may be nil, gives a cluster.
func (w Snapshot) contentIn(r *release, cluster *v1alpha1.SpokeCluster) (releaseContent, error) {
	if !w.fromRecords || r == nil {
		return releaseContentOf(r, cluster)
	}
	objects := w.Targets[cluster.Name].Spec.Decision.ObjectsIn(r.Number)
	if objects == nil {
		return releaseContent{}, errNotRendered
	}
	return releaseContent{Content: v1alpha1.Content{Objects: *objects, Settings: r.Template.Settings}}, nil
}

// cleared returns what the last release that a wave has passed gives a cluster,
// passing over the objects with the ID except.
func (w Snapshot) cleared(c *candidate, wave, except string) *v1alpha1.PastContent {
	for _, r := range w.history() {
		if content := w.past(c, r); content != nil && passed(r, wave) && content.ID() != except {
			return content
		}
	}
	return nil
}

// InUse returns the numbers of the releases that decisions still rest on.
func (w Snapshot) InUse() sets.Set[int64] {
	var used []*release
	for _, wave := range w.Sync.Spec.Rollout.AllWaves() {
		if w.Release != nil {
			used = append(used, w.baseline(w.Release, wave.Name))
		}
	}
	for _, iv := range w.Interventions {
		if !w.concerns(iv) {
			continue
		}
		used = append(used, w.named(iv.Spec.Release))
		if from := w.named(iv.Spec.From); from != nil {
			used = slices.AppendSeq(append(used, from), maps.Values(w.lastChanges(from)))
		}
	}
	// Views name a commit that gives what such a cluster is left with. For all clusters, that could keep a release for each.
	for _, target := range w.Targets {
		if !target.Spec.Behind() {
			continue
		}
		own := w.named(target.Spec.Release)
		if own == nil {
			own = w.find(func(r *release) bool { return target.Spec.HasObjectsOf(r.Number) })
		}
		used = append(used, own)
	}
	numbers := sets.New[int64]()
	for _, r := range used {
		if r != nil {
			numbers.Insert(r.Number)
		}
	}
	return numbers
}
