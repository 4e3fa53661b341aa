package plan

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

var seeds = flag.Uint64("rollout.seeds", 60, "how many histories the rollout's properties are tested on")

// referee knows the rules from the manual, and none of the planner's own state.
type referee struct {
	*simulation
	// passed holds the envs that have passed the newest release.
	passed map[string]bool
	// approved holds the Bundles that were shown to a person.
	approved map[string]bool
	// rejected holds the Bundles whose failure caused a rollback.
	rejected map[string]bool
	seen     map[string]int
}

type tally struct{ total, failed, verified, open, arriving int }

func (r *referee) wave(env string) v1alpha1.Wave {
	waves := r.Sync.Spec.Rollout.Waves
	if i := slices.Index(envs, env); i < len(waves) {
		return waves[i]
	}
	return v1alpha1.Wave{}
}

func (r *referee) tally(env string) (t tally) {
	soak := r.wave(env).Soak.Duration
	for _, name := range r.names() {
		if r.envOf(name) != env {
			continue
		}
		var h v1alpha1.HealthRecord
		updated := r.has(name) == r.bundles[env]
		if target := r.Targets[name]; updated && target.Status.Health != nil && target.Status.Health.Objects == target.Spec.Content.ID() {
			h = *target.Status.Health
		}
		switch t.total++; {
		case h.FailedSince != nil && !r.Clusters[name].Spec.Suspend:
			t.failed++
		case (h.LongestHealthy != nil || h.HealthySince != nil) && h.Soaked.Duration >= soak:
			t.verified++
		case !r.present(name):
		case updated && h.HealthySince == nil:
			t.open, t.arriving = t.open+1, t.arriving+1
		default:
			t.open++
		}
	}
	return t
}

func share(limit *intstr.IntOrString, total, otherwise, rounding int) int {
	if limit == nil {
		return otherwise
	}
	var percent int
	if _, err := fmt.Sscanf(limit.StrVal, "%d%%", &percent); err == nil {
		return (total*percent + rounding) / 100
	}
	return limit.IntValue()
}

func (r *referee) overBudget(env string) bool {
	t := r.tally(env)
	return t.failed > share(r.wave(env).MaxFailures, t.total, 0, 0)
}

// round decides once, and holds the result against the rules.
func (r *referee) round() Plan {
	for _, env := range envs {
		if t := r.tally(env); t.open == 0 && t.verified > 0 && !r.overBudget(env) {
			r.passed[env] = true
		}
	}
	p := Decide(r.Snapshot)
	if r.rand.IntN(10) == 0 && !reflect.DeepEqual(p, Decide(r.Snapshot)) {
		r.fail("the same world gave another plan")
	}
	admitted := map[string]bool{}
	for _, step := range p.Steps {
		if !step.ChangesObjects() {
			continue
		}
		env, bundle := r.envOf(step.Cluster), step.Spec.Content.Bundle
		if bundle != r.bundles[env] {
			continue
		}
		if r.rejected[bundle] {
			r.fail("%s is given %s, which was rolled back", step.Cluster, bundle)
		}
		// One that joins takes what its wave has had, which is no step of the rollout.
		if step.Target != nil || !r.passed[env] && !complete(r.Release) && r.baselineOf(step.Cluster) != bundle {
			r.checkGates(step.Cluster, env)
			admitted[env] = true
		}
	}
	joins := slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Target == nil && s.Spec != nil })
	r.carryOut(p)
	for env := range admitted {
		t := r.tally(env)
		if limit := share(r.wave(env).MaxConcurrent, t.total, t.total, 99); t.arriving > limit && (!joins || !r.passed[env] && !complete(r.Release)) {
			r.fail("%d clusters of %s are on their way, of %d allowed", t.arriving, env, limit)
		}
	}
	for _, spec := range p.Rollbacks {
		r.reject(spec)
	}
	return p
}

// baselineOf returns the Bundle of the last release that a cluster's wave has passed.
func (r *referee) baselineOf(cluster string) string {
	name := cmp.Or(r.wave(r.envOf(cluster)).Name, v1alpha1.LastWave)
	content, _ := ContentFor(r.history().find(func(release *release) bool { return passed(release, name) }), r.Clusters[cluster])
	return content.Bundle
}

func (r *referee) checkGates(cluster, env string) {
	r.seen["admissions"]++
	wave := r.wave(env)
	switch {
	case !r.present(cluster):
		r.fail("%s is given a release while it is away", cluster)
	case wave.Approval && !r.approved[r.bundles[env]]:
		r.fail("%s is given content that nobody has approved", cluster)
	case len(wave.Windows) > 0 && r.Now.Minute() >= 30:
		r.fail("%s is given a release at %s, outside its window", cluster, r.Now)
	case complete(r.Release):
		return // It catches up.
	}
	for _, earlier := range envs[:slices.Index(envs, env)+1] {
		if earlier != env && !r.passed[earlier] {
			r.fail("%s is given the release before %s has passed", cluster, earlier)
		}
		if r.overBudget(earlier) {
			r.fail("%s is given the release although %s has failed", cluster, earlier)
		}
	}
}

func (r *referee) reject(spec v1alpha1.InterventionSpec) {
	r.seen["rollbacks"]++
	if spec.ClusterName != "" {
		return
	}
	for cluster := range spec.Failed {
		r.rejected[r.has(cluster)] = true
	}
	clear(r.passed)
}

func (r *referee) push(kind string, changed ...string) {
	r.simulation.push(kind, changed...)
	clear(r.passed)
}

func (r *referee) approve() {
	r.intervene(v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Release: ReleaseName(r.Release)})
	for bundle := range maps.Values(r.bundles) {
		r.approved[bundle] = true
	}
}

func (r *referee) retry() {
	r.Interventions = slices.DeleteFunc(r.Interventions, func(iv v1alpha1.Intervention) bool { return iv.Spec.Action == v1alpha1.ActionRollback })
	clear(r.rejected)
	r.tell("retry")
}

func (r *referee) act() {
	cluster := pick(r.simulation, r.names()...)
	switch n := r.rand.IntN(100); {
	case n < 2:
		r.push(pick(r.simulation, "good", "bad"), envs...)
	case n < 5:
		r.push(pick(r.simulation, "good", "bad"), pick(r.simulation, envs...))
	case n < 9:
		r.reach(cluster, !r.present(cluster) || r.rand.IntN(2) == 0)
		r.deliver(cluster, false)
	case n < 11:
		r.Clusters[cluster].Spec.Suspend = r.present(cluster)
		r.tell("%s is suspended: %t", cluster, r.Clusters[cluster].Spec.Suspend)
		r.deliver(cluster, false)
	case n < 12:
		r.join(pick(r.simulation, envs...))
	case n < 13:
		r.retry()
	case n < 20:
		r.approve()
	case n < 22:
		r.deliver(cluster, true)
	case n < 40:
		r.Now = r.Now.Add(time.Duration(1+r.rand.IntN(12)) * time.Minute)
	default:
		for _, name := range r.names() {
			if r.rand.IntN(2) == 0 {
				r.deliver(name, false)
			}
		}
	}
}

// mend pushes a fix to a fleet in good order, which must then get it everywhere.
func (r *referee) mend() {
	for _, name := range r.names() {
		r.Clusters[name].Spec.Suspend = false
		r.reach(name, true)
	}
	r.push("good", envs...)
	r.approve()
	for range 200 {
		if r.round(); complete(r.Release) {
			break
		}
		for _, name := range r.names() {
			r.deliver(name, false)
		}
		r.Now = r.Now.Add(7 * time.Minute)
	}
	r.round()
	for _, name := range r.names() {
		if r.has(name) != r.bundles[r.envOf(name)] {
			r.fail("%s never gets the fix", name)
		}
	}
	if len(r.Interventions) > 0 {
		r.fail("%+v is never collected", r.Interventions[0].Spec)
	}
}

func TestRolloutsKeepTheirRulesThroughRandomHistories(t *testing.T) {
	seen, played := map[string]int{}, 0
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := &referee{simulation: newSimulation(t, seed), passed: map[string]bool{}, approved: map[string]bool{}, rejected: map[string]bool{}, seen: seen}
			for range 150 {
				p := r.round()
				for _, wave := range p.Rollout.Waves {
					seen[string(wave.State)]++
				}
				// The event of a new Intervention brings the next round.
				if len(p.Rollbacks) > 0 {
					r.checkTakenBack(r.round())
				}
				if r.rand.IntN(5) == 0 {
					r.checkRollbackPreview()
				}
				r.act()
			}
			r.mend()
			played++
		})
	}
	for what := range strings.FieldsSeq("admissions rollbacks Pending AwaitingApproval OutsideWindow Progressing Soaking Unverified Failed RolledBack Passed Returns Stays Unaffected Stranded") {
		if seen[what] == 0 && played >= 50 {
			t.Errorf("no history had %s", what)
		}
	}
}

// checkTakenBack checks that nothing which has failed is where a rollback returns to.
func (r *referee) checkTakenBack(p Plan) {
	for _, step := range p.Steps {
		if step.Waiting.Reason != v1alpha1.ReasonRolledBack || step.Spec == nil {
			continue
		}
		bundle := step.Spec.Content.Bundle
		if step.Spec.RollingBack && strings.Contains(bundle, "bad") && step.Spec.LastHealthy != nil {
			r.fail("%s is rolled back to %s", step.Cluster, bundle)
		}
		if last := step.Spec.LastHealthy; bundle == r.bundles[r.envOf(step.Cluster)] && last != nil && last.Bundle != bundle {
			r.fail("%s keeps %s, although it was healthy with %s", step.Cluster, bundle, last.Bundle)
		}
	}
	var summary v1alpha1.SyncStatus
	if Summarize(&summary, p.Steps, status.Verdict{}); !status.Get(summary.CommonStatus, v1alpha1.ConditionHeld).IsTrue() {
		r.fail("the Sync is not Held after a rollback")
	}
}
