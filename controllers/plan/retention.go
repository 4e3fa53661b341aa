package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// InUse returns the numbers of the releases that decisions still rest on.
func InUse(w Snapshot) sets.Set[int64] {
	var used []*release
	releases := w.history()
	for _, wave := range w.Sync.Spec.Rollout.AllWaves() {
		if w.Release != nil {
			used = append(used, releases.baseline(w.Release, wave.Name))
		}
	}
	for _, iv := range w.inForce() {
		used = append(used, releases.named(iv.Spec.Release))
		if from := releases.named(iv.Spec.From); from != nil {
			used = slices.AppendSeq(append(used, from), maps.Values(lastChanges(w, from)))
		}
	}
	// `nave status` names the commit of a cluster that is behind. To do so for every cluster could keep a release for each.
	for _, target := range w.Targets {
		if target.Spec.Behind() {
			used = append(used, ReleaseOf(&target.Spec, releases))
		}
	}
	numbers := sets.New[int64]()
	for _, r := range used {
		if r != nil {
			numbers.Insert(r.Number)
		}
	}
	return numbers
}

// lastChanges returns, by wave, the last release before r that the wave has passed,
// passing over those that differ from r only in their settings.
func lastChanges(w Snapshot, r *release) map[string]*release {
	releases, differs := w.history(), map[*release]bool{}
	for _, other := range w.Earlier {
		for name := range w.Targets {
			if cluster := w.Clusters[name]; cluster != nil && other.Number < r.Number {
				own := w.historyOf(cluster)
				was, is := own.idIn(other), own.idIn(r)
				if differs[other] = was != "" && is != "" && was != is; differs[other] {
					break
				}
			}
		}
	}
	changes := map[string]*release{}
	for _, wave := range w.Sync.Spec.Rollout.AllWaves() {
		changes[wave.Name] = releases.find(func(other *release) bool { return differs[other] && passed(other, wave.Name) })
	}
	return changes
}
