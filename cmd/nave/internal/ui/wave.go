package ui

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// wave is one step in the picture of a rollout.
type wave struct {
	v1alpha1.WaveStatus
	// Word says how it stands, and Look is the state whose shape and colour it borrows.
	Word  string
	Look  reasons.State
	Gates []string
	Bar   []segment
}

// segment is some of a wave's clusters. Start and Width are in percent.
type segment struct {
	Kind         string
	Count        int32
	Start, Width float32
}

func wavesOf(sync *v1alpha1.Sync) (all []wave) {
	specs := map[string]v1alpha1.Wave{}
	for _, spec := range fleet.WaveSpecs(sync) {
		specs[spec.Name] = spec
	}
	for _, status := range fleet.WavesOf(sync) {
		word, look := reasons.OfWave(status)
		all = append(all, wave{WaveStatus: status, Word: word, Look: look, Gates: gates(specs[status.Name]), Bar: bar(status)})
	}
	return all
}

func gates(spec v1alpha1.Wave) (all []string) {
	if spec.Approval {
		all = append(all, "needs approval")
	}
	if len(spec.Windows) > 0 {
		all = append(all, count(len(spec.Windows), "window"))
	}
	if spec.MaxConcurrent != nil {
		all = append(all, fmt.Sprintf("%s at a time", spec.MaxConcurrent))
	}
	if spec.Soak.Duration > 0 {
		all = append(all, "soaks for "+duration.HumanDuration(spec.Soak.Duration))
	}
	if len(spec.Checks) > 0 {
		all = append(all, count(len(spec.Checks), "check"))
	}
	return all
}

func bar(w v1alpha1.WaveStatus) (all []segment) {
	var drawn int32
	add := func(kind string, n int32) {
		// A cluster can be in several counts.
		if n = min(n, w.Total-drawn); n > 0 {
			all = append(all, segment{Kind: kind, Count: n, Start: float32(100*drawn) / float32(w.Total), Width: float32(100*n) / float32(w.Total)})
			drawn += n
		}
	}
	failed := w.Failures()
	add("verified", min(w.Verified, w.Total-failed))
	add("failed", failed)
	add("updated", w.Updated-drawn)
	add("skipped", w.Skipped)
	add("waiting", w.Total-drawn)
	return all
}

// rollout says where a rollout stands, or nothing if it is over.
func rollout(waves []v1alpha1.WaveStatus) string {
	i := fleet.Front(waves)
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("wave %d/%d", i+1, len(waves))
}
