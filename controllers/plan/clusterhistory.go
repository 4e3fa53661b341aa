package plan

import (
	"cmp"
	"slices"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A clusterHistory says what the releases of a Sync give one cluster. Its methods take nil for a release that is gone.
type clusterHistory struct {
	history
	cluster *v1alpha1.SpokeCluster
	// recorded, if set, stands in for the cluster's labels and variables, of which it then has none.
	recorded *v1alpha1.Decision
}

// wave names the cluster's wave in a rollout, which may be nil.
func (h clusterHistory) wave(rollout *v1alpha1.Rollout) string {
	if h.recorded != nil {
		return cmp.Or(h.recorded.Wave, v1alpha1.LastWave)
	}
	return waveOf(rollout.AllWaves(), h.cluster).Name
}

func (h clusterHistory) contentIn(r *release) (releaseContent, error) {
	if h.recorded == nil || r == nil {
		return releaseContentOf(r, h.cluster)
	}
	objects := h.recorded.ObjectsIn(r.Number)
	if objects == nil {
		return releaseContent{}, errNotRendered
	}
	return releaseContent{Content: v1alpha1.Content{Objects: *objects, Settings: r.Template.Settings}}, nil
}

// idIn returns the ID of what a release gives the cluster. It is empty if that is nothing.
func (h clusterHistory) idIn(r *release) string {
	content, err := h.contentIn(r)
	if err != nil {
		return ""
	}
	return content.ID()
}

// past returns what a release gives the cluster, or nil.
func (h clusterHistory) past(r *release) *v1alpha1.PastContent {
	content, err := h.contentIn(r)
	if err != nil {
		return nil
	}
	return &v1alpha1.PastContent{Release: ReleaseName(r), Objects: content.Objects}
}

// cleared returns what the last release that a wave has passed gives the cluster,
// passing over the objects with the ID except.
func (h clusterHistory) cleared(wave, except string) *v1alpha1.PastContent {
	for _, r := range h.history {
		if content := h.past(r); content != nil && passed(r, wave) && content.ID() != except {
			return content
		}
	}
	return nil
}

// changes returns the releases at which the cluster's objects change, the oldest first.
func (h clusterHistory) changes() (changes []v1alpha1.ReleasedObjects) {
	for _, r := range slices.Backward(h.history) {
		entry := v1alpha1.ReleasedObjects{Release: r.Number}
		if content, err := h.contentIn(r); err == nil {
			entry.Objects = &content.Objects
		}
		if len(changes) == 0 || idOf(changes[len(changes)-1].Objects) != idOf(entry.Objects) {
			changes = append(changes, entry)
		}
	}
	return changes
}

func idOf(objects *v1alpha1.Objects) string {
	if objects == nil {
		return ""
	}
	return objects.ID()
}
