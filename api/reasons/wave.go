package reasons

import (
	"cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

var waveStates = map[v1alpha1.WaveState]State{
	v1alpha1.WaveAwaitingApproval: Held,
	v1alpha1.WaveProgressing:      Progressing,
	v1alpha1.WaveSoaking:          Progressing,
	v1alpha1.WaveUnverified:       Unreachable,
	v1alpha1.WaveFailed:           Failed,
	v1alpha1.WaveRolledBack:       RolledBack,
	v1alpha1.WavePassed:           Ready,
}

// OfWave returns the word that is shown for a wave, and the state whose colour that takes.
// "Passed" is not shown above clusters that fail.
func OfWave(wave v1alpha1.WaveStatus) (word string, _ State) {
	if wave.Failing > 0 {
		return "Failing", Failed
	}
	return string(wave.State), cmp.Or(waveStates[wave.State], Waiting)
}
