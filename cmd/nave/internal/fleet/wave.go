package fleet

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
)

// WavesOf returns how a Sync's waves stand. It is nil without a rollout.
func WavesOf(sync *v1alpha1.Sync) []v1alpha1.WaveStatus {
	if sync.Status.Rollout == nil {
		return nil
	}
	return sync.Status.Rollout.Waves
}

// Front returns the index of the first wave that has not passed, or -1.
func Front(waves []v1alpha1.WaveStatus) int {
	return slices.IndexFunc(waves, func(w v1alpha1.WaveStatus) bool { return w.State != v1alpha1.WavePassed })
}

// Clearance lets one release past gates. Without a wave it is for all of them.
type Clearance struct {
	Release ReleaseRef `json:"release"`
	Wave    string     `json:"wave,omitempty"`
	Cluster string     `json:"cluster,omitempty"`
	// Clusters counts those that it is for.
	Clusters int32 `json:"clusters"`
	// Ahead says that nothing waits for it yet.
	Ahead bool `json:"ahead,omitempty"`
	// Now says that it skips more than approval, and Skips says what.
	Now   bool     `json:"now,omitempty"`
	Skips []string `json:"skips,omitempty"`
	// Intervention is its name, once it has been given.
	Intervention string `json:"intervention,omitempty"`
}

// Newest returns the release that the status of a snapshot's Sync speaks of.
func (s *Snapshot) Newest() ReleaseRef {
	return s.history(s.Scope.Namespace, s.Scope.Sync).ref(s.Syncs[0].Status.Release)
}

// Awaited returns the approvals that a snapshot's Sync waits for in the scope.
func (s *Snapshot) Awaited() (all []Clearance) {
	sync := &s.Syncs[0]
	for _, wave := range WavesOf(sync) {
		if wave.State == v1alpha1.WaveAwaitingApproval && s.inWave(wave.Name) && !s.hasNewest() {
			all = append(all, s.clearance(wave.Name))
		}
	}
	if len(all) > 0 {
		return all
	}
	// A cluster that catches up with a wave that has passed needs an approval of its own.
	for _, target := range s.Targets {
		if target.Spec.Decision.Reason == v1alpha1.ReasonAwaitingApproval {
			all = append(all, Clearance{Release: s.Newest(), Cluster: target.Spec.ClusterName, Clusters: 1})
		}
	}
	return all
}

// Approve returns the approval of one wave, whether or not it waits yet. There
// is none for a wave that is past needing it.
func (s *Snapshot) Approve(name string) ([]Clearance, error) {
	specs, err := s.waves(name)
	if err != nil {
		return nil, err
	}
	if !specs[0].Approval {
		return nil, fmt.Errorf("the wave %s needs no approval; --now skips its other gates", name)
	}
	held := meta.FindStatusCondition(s.Syncs[0].Status.Conditions, v1alpha1.ConditionHeld)
	state := s.waveStatus(name).State
	if state == v1alpha1.WavePassed && (held == nil || held.Reason != v1alpha1.ReasonAwaitingApproval) {
		return nil, nil
	}
	c := s.clearance(name)
	c.Ahead = state != v1alpha1.WaveAwaitingApproval && state != v1alpha1.WavePassed
	return []Clearance{c}, nil
}

// Expedite returns the approval that skips the gates of one wave or, without a
// name, of all. There is none for a rollout that is over.
func (s *Snapshot) Expedite(name string) ([]Clearance, error) {
	sync, c := &s.Syncs[0], s.clearance(name)
	specs, err := s.waves(name)
	// Without a rollout, the dependencies are all that there is to pass.
	if onlyDependencies := sync.Spec.Rollout == nil && len(sync.Spec.DependsOn) > 0 && name == ""; err != nil && !onlyDependencies {
		return nil, err
	}
	for _, r := range s.Rollbacks() {
		if r.Covers(s.Scope) && (r.From == "" || r.From == c.Release.Name) {
			return nil, fmt.Errorf("%s is held back by a rollback, which --now does not lift; this does: %s", c.Release, r.RetryCommand())
		}
	}
	if len(s.Targets) > 0 && !slices.ContainsFunc(s.Targets, hasDependencies) {
		return nil, fmt.Errorf("--now passes only a dependency that is not ready, so correct dependsOn first: %s",
			s.Targets[0].Spec.Decision.Message)
	}
	if Front(WavesOf(sync)) < 0 && sync.Status.Clusters.Waiting == 0 {
		return nil, nil
	}
	c.Now = true
	for _, spec := range specs {
		if spec.Approval {
			c.Skips = append(c.Skips, "the approval of the wave "+spec.Name)
		}
		if len(spec.Windows) > 0 {
			c.Skips = append(c.Skips, "the windows of the wave "+spec.Name)
		}
		for _, check := range spec.Checks {
			c.Skips = append(c.Skips, "the check "+check.Name+" of the wave "+spec.Name+", even if it has failed")
		}
		if spec.Soak.Duration > 0 {
			c.Skips = append(c.Skips, fmt.Sprintf("the soak of the wave %s (%s)", spec.Name, spec.Soak.Duration))
		}
	}
	if len(specs) > 0 {
		c.Skips = append(c.Skips, "the extension's say on a wave, if there is an extension")
	}
	if len(specs) > 0 && s.Scope.Cluster == "" {
		c.Skips = append(c.Skips, "the rule that a wave passes only with a verified cluster")
	}
	for _, dependency := range sync.Spec.DependsOn {
		c.Skips = append(c.Skips, "the wait for Sync "+dependency.Name+", whether or not that is healthy, on the clusters that it selects")
	}
	c.Skips = append(c.Skips, s.earlierFailures(name)...)
	return []Clearance{c}, nil
}

// hasDependencies reports whether all that a target depends on is there, ready or not.
func hasDependencies(target v1alpha1.SyncTarget) bool {
	reason := target.Spec.Decision.Reason
	return reason != v1alpha1.ReasonDependencyMissing && reason != v1alpha1.ReasonDependencyCycle
}

// earlierFailures describes what was wrong before the newest release, in one wave or, without a name, in all.
func (s *Snapshot) earlierFailures(wave string) (all []string) {
	newest := s.history(s.Scope.Namespace, s.Scope.Sync).named(s.Syncs[0].Status.Release)
	for i, target := range s.Targets {
		if newest == nil || target.Spec.Decision.Wave == "" || wave != "" && wave != target.Spec.Decision.Wave {
			continue
		}
		if failure := plan.EarlierFailure(&s.Targets[i], &newest.Spec); failure != "" {
			all = append(all, "the failure on "+target.Spec.ClusterName+" from before this release: "+failure)
		}
	}
	return all
}

func (s *Snapshot) clearance(wave string) Clearance {
	c := Clearance{Release: s.Newest(), Wave: wave, Cluster: s.Scope.Cluster, Clusters: 1}
	switch {
	case c.Cluster != "":
	case wave == "":
		c.Clusters = s.Syncs[0].Status.Clusters.Total
	default:
		c.Clusters = s.waveStatus(wave).Total
	}
	return c
}

func (s *Snapshot) waveStatus(name string) v1alpha1.WaveStatus {
	for _, wave := range WavesOf(&s.Syncs[0]) {
		if wave.Name == name {
			return wave
		}
	}
	return v1alpha1.WaveStatus{}
}

// WaveSpecs returns a Sync's waves, with the one that takes the other clusters.
func WaveSpecs(sync *v1alpha1.Sync) []v1alpha1.Wave {
	if sync.Spec.Rollout == nil {
		return nil
	}
	return sync.Spec.Rollout.AllWaves()
}

// waves returns the named wave or, without a name, all in the scope.
func (s *Snapshot) waves(name string) ([]v1alpha1.Wave, error) {
	sync := &s.Syncs[0]
	var names []string
	var specs []v1alpha1.Wave
	for _, spec := range WaveSpecs(sync) {
		if names = append(names, spec.Name); (name == "" || name == spec.Name) && s.inWave(spec.Name) {
			specs = append(specs, spec)
		}
	}
	switch {
	case names == nil:
		return nil, fmt.Errorf("there is no gate to pass: Sync %s has no rollout", sync.Name)
	case name != "" && !slices.Contains(names, name):
		return nil, fmt.Errorf("there is no wave %q in Sync %s, which has %q", name, sync.Name, names)
	case specs == nil:
		return nil, fmt.Errorf("cluster %s is not in the wave %s", s.Scope.Cluster, name)
	case sync.Status.Release == "":
		return nil, fmt.Errorf("there is nothing to approve: Sync %s has no release yet", sync.Name)
	}
	return specs, nil
}

// inWave says whether the scope reaches into a wave.
func (s *Snapshot) inWave(name string) bool {
	return s.Scope.Cluster == "" || len(s.Targets) == 0 || s.Targets[0].Spec.Decision.Wave == name
}

// hasNewest says whether the scope is a cluster that has been given the newest release's objects.
func (s *Snapshot) hasNewest() bool {
	return s.Scope.Cluster != "" && len(s.Targets) > 0 && !s.Targets[0].Spec.Behind()
}

// Skipped names the clusters that a wave has skipped.
func Skipped(wave v1alpha1.WaveStatus) string {
	text := strings.Join(wave.SkippedClusters, ", ")
	if more := int(wave.Skipped) - len(wave.SkippedClusters); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
