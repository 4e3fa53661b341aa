package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// LastWave is the name of the wave of the clusters that no other selects.
const LastWave = "rest"

// Rollout takes a release to the clusters in waves. It gates changes to the
// objects; a change to the settings holds everywhere at once.
type Rollout struct {
	// OnFailure is Halt, which gives the release to no more clusters, or Rollback,
	// which also returns those that have it to their last healthy content.
	//
	// A halted rollout goes on if the failed clusters recover, or with the next commit. A render that fails only
	// halts, and so does a first release. Once a rollout is complete, an outage rolls nothing back; a cluster that
	// fails while catching up is rolled back alone.
	//
	// A cluster's last healthy content is the last that finished its soak. Without a soak, content that broke again
	// within `health.timeout` does not count. A release that was rolled back is held back from each cluster until a
	// commit changes that cluster's objects, or those of every cluster that failed.
	// +kubebuilder:default=Halt
	// +optional
	OnFailure FailurePolicy `json:"onFailure,omitempty"`
	// Waves pass in order. A cluster joins the first that selects it, and the
	// others form a last one, "rest".
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Waves []Wave `json:"waves,omitempty"`
}

// FailurePolicy is what to do when a wave fails.
// +kubebuilder:validation:Enum=Halt;Rollback
type FailurePolicy string

// Failure policies.
const (
	FailureHalt     FailurePolicy = "Halt"
	FailureRollback FailurePolicy = "Rollback"
)

// Wave is a group of clusters, and the gates before and after it.
type Wave struct {
	// Name is unique among the Sync's waves.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// ClusterSelector selects among the Sync's clusters. Without it, the wave
	// takes all that are left.
	// +optional
	ClusterSelector metav1.LabelSelector `json:"clusterSelector,omitzero"`
	// MaxConcurrent is how many clusters may have the release and not yet be
	// healthy: a number, or a share of the wave, rounded up. Without it, all may.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([1-9][0-9]?|100)%$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || self >= 1 && self <= 1000000",message="must be at least 1, or a percentage"
	// +optional
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`
	// MaxFailures is how many clusters may fail without failing the wave: a
	// number, or a share of the wave, rounded down. Without it, none may.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([1-9]?[0-9]|100)%$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || self >= 0 && self <= 1000000",message="must be at least 0, or a percentage"
	// +optional
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`
	// Soak is how long each cluster must stay healthy before the wave passes.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="must be a duration, and not negative"
	// +optional
	Soak metav1.Duration `json:"soak,omitzero"`
	// Checks must hold throughout the soak or, without one, once. One that names a variable is made for each cluster,
	// and any other once for the wave.
	//
	// A check that misses its limit fails its cluster, or else the wave whatever `maxFailures` says. That stands until
	// the objects or the checks change, or until `nave reconcile`. A check without a value delays the wave and never
	// passes; after `health.timeout` it is reported as CheckUnavailable.
	//
	// A cluster keeps its slot until its checks hold, and is not Ready until they have passed. A gap in the
	// measurements, as during a restart, begins their soak again. A cluster that joins a wave which has passed is not
	// checked, and neither is a rollback.
	// +kubebuilder:validation:MaxItems=10
	// +listType=map
	// +listMapKey=name
	// +optional
	Checks []Check `json:"checks,omitempty"`
	// Approval makes the wave wait for `nave approve` before it starts.
	// +optional
	Approval bool `json:"approval,omitempty"`
	// Windows are the times at which a cluster may be given a release. Without
	// any, it always may.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Windows []Window `json:"windows,omitempty"`
}

// Window is a time that recurs.
type Window struct {
	// Schedule is a cron expression of five fields, for when the window opens.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Schedule string `json:"schedule"`
	// Duration is how long it stays open.
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1m')",message="must be a duration of at least 1m"
	Duration metav1.Duration `json:"duration"`
	// TimeZone is the schedule's, such as Europe/Oslo.
	// +kubebuilder:default=UTC
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// RolloutStatus says how far the newest release has come.
type RolloutStatus struct {
	// Waves are in order.
	// +kubebuilder:validation:MaxItems=21
	// +optional
	Waves []WaveStatus `json:"waves,omitempty"`
}

// WaveState is how a wave stands, in one word.
type WaveState string

// Wave states.
const (
	// WavePending waits for an earlier wave.
	WavePending WaveState = "Pending"
	// WaveAwaitingApproval waits for `nave approve`.
	WaveAwaitingApproval WaveState = "AwaitingApproval"
	// WaveOutsideWindow waits for a window.
	WaveOutsideWindow WaveState = "OutsideWindow"
	// WaveDelayed waits for the extension, or for a check that has no value.
	WaveDelayed WaveState = "Delayed"
	// WaveProgressing has clusters that are on their way to health.
	WaveProgressing WaveState = "Progressing"
	// WaveSoaking has clusters that must stay healthy for longer.
	WaveSoaking WaveState = "Soaking"
	// WaveUnverified has no cluster that could be verified.
	WaveUnverified WaveState = "Unverified"
	// WaveFailed has more failures than it may, or was failed by the extension.
	WaveFailed WaveState = "Failed"
	// WaveRolledBack has failed, and the release is held back.
	WaveRolledBack WaveState = "RolledBack"
	// WavePassed holds up no later wave.
	WavePassed WaveState = "Passed"
)

// WaveStatus says how one wave stands.
type WaveStatus struct {
	// Name is the wave's.
	Name string `json:"name"`
	// State is Pending, AwaitingApproval, OutsideWindow, Delayed, Progressing,
	// Soaking, Unverified, Failed, RolledBack or Passed.
	State WaveState `json:"state"`
	// Message says what the wave waits for, why it failed, or which of its clusters fail although it has passed.
	// +optional
	Message string `json:"message,omitempty"`
	// Until is when the soak ends, the window opens or the extension is asked again.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
	// Total counts the wave's clusters.
	Total int32 `json:"total"`
	// Updated counts those that have been given the release's content.
	Updated int32 `json:"updated"`
	// Verified counts those on which it has been healthy for the soak.
	Verified int32 `json:"verified"`
	// Failed counts those on which it has failed.
	// +optional
	Failed int32 `json:"failed,omitempty"`
	// Failing counts, in a wave that has passed, those that fail now.
	// +optional
	Failing int32 `json:"failing,omitempty"`
	// OverBudget says that more have failed or are failing than it tolerates, even if it has passed before.
	// +optional
	OverBudget bool `json:"overBudget,omitempty"`
	// Skipped counts those that are suspended, or were unreachable before their turn, and will
	// catch up, and those whose earlier failure `nave approve --now` has passed.
	// +optional
	Skipped int32 `json:"skipped,omitempty"`
	// SkippedClusters names the first of those.
	// +kubebuilder:validation:MaxItems=5
	// +optional
	SkippedClusters []string `json:"skippedClusters,omitempty"`
	// Checks holds the latest measurement of each check, from a cluster on which it stands worst.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	Checks []CheckResult `json:"checks,omitempty"`
}

// Failures counts the clusters on which the release has failed, or fails now.
func (w WaveStatus) Failures() int32 { return max(w.Failed, w.Failing) }

// Arrived reports whether the wave has passed, and no cluster that can be reached is still catching up.
func (w WaveStatus) Arrived() bool {
	return w.State == WavePassed && w.Verified > 0 && w.Updated+w.Skipped >= w.Total && w.Verified+w.Failed+w.Skipped >= w.Total
}

// AllWaves returns the waves in order, and last the one that selects every cluster. A nil Rollout has only that.
func (r *Rollout) AllWaves() []Wave {
	var named []Wave
	if r != nil {
		named = r.Waves
	}
	return append(slices.Clip(named), Wave{Name: LastWave})
}

// ReleaseProgress is what a rollout has settled about a release. It is no
// status, because a restore must not start a finished rollout again.
type ReleaseProgress struct {
	// Passed names the waves that have passed.
	// +optional
	Passed []string `json:"passed,omitempty"`
	// Complete says that all have.
	// +optional
	Complete bool `json:"complete,omitempty"`
	// Veto is the extension's word that a wave has failed.
	// +optional
	Veto *Veto `json:"veto,omitempty"`
}

// Veto is a wave that the extension has failed.
type Veto struct {
	// Wave is its name.
	Wave string `json:"wave"`
	// Message is the extension's.
	// +optional
	Message string `json:"message,omitempty"`
}
