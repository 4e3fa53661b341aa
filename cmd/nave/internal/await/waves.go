package await

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// stopped says why a Sync's rollout will go no further by itself, if so.
func stopped(sync *v1alpha1.Sync) string {
	ready, synced := condition(sync, v1alpha1.ConditionReady), condition(sync, v1alpha1.ConditionSynced)
	switch {
	case ready.Reason == v1alpha1.ReasonRolledBack:
		return "rolled back: " + ready.Message
	case reasons.PrecedesRelease(ready.Reason):
		return ""
	}
	for _, wave := range fleet.WavesOf(sync) {
		switch wave.State {
		case v1alpha1.WaveFailed:
			return fmt.Sprintf("the wave %s has failed: %s", wave.Name, wave.Message)
		case v1alpha1.WaveRolledBack:
			return fmt.Sprintf("rolled back in the wave %s: %s", wave.Name, wave.Message)
		}
	}
	if synced.Status == metav1.ConditionFalse && (synced.Reason == v1alpha1.ReasonRolledBack || synced.Reason == v1alpha1.ReasonRolloutHalted) {
		return "stalled: " + cause(synced)
	}
	return ""
}

// soaking says that a wave soaks, if so. A Sync is Ready while its last one does.
func soaking(waves []v1alpha1.WaveStatus) string {
	if i := fleet.Front(waves); i >= 0 && waves[i].State == v1alpha1.WaveSoaking {
		return "the wave " + waves[i].Name + " " + waves[i].Message
	}
	return ""
}

// sayWaves reports each wave whose turn has come.
func (w *waiter) sayWaves(p Progress) {
	for _, wave := range p.Waves {
		if wave.State == v1alpha1.WavePending {
			continue
		}
		word, _ := reasons.OfWave(wave)
		line := fmt.Sprintf("%-9s  %s of Sync %s: %s, %d/%d updated, %d verified",
			"Wave", wave.Name, p.Name, word, wave.Updated, wave.Total, wave.Verified)
		if failed := wave.Failures(); failed > 0 {
			line += fmt.Sprintf(", %d failed", failed)
		}
		if wave.Skipped > 0 {
			line += ", skipped " + fleet.Skipped(wave)
		}
		// The Sync's own line gives the other messages.
		if wave.State == v1alpha1.WaveAwaitingApproval || wave.State == v1alpha1.WaveUnverified || wave.State == v1alpha1.WaveDelayed && len(wave.Checks) > 0 {
			line += "; " + wave.Message
		}
		w.say("wave/"+p.Name+"/"+wave.Name, line)
	}
}
