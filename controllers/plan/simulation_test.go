package plan

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// envs are the labels of the waves, in order. The last is that of no named wave.
var envs = []string{"canary", "staging", "prod"}

// simulation plays the reconciler, the deliverers and the people around Decide.
// Each env has an overlay of its own, and a Bundle with "bad" in its name fails.
type simulation struct {
	Snapshot
	t    *testing.T
	rand *rand.Rand
	// bundles are by env.
	bundles map[string]string
	serial  int
	story   []string
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	t.Helper()
	s := &simulation{Snapshot: snapshotOf(t), t: t, rand: rand.New(rand.NewPCG(seed, 0)), bundles: map[string]string{}}
	rollout := &v1alpha1.Rollout{OnFailure: pick(s, v1alpha1.FailureHalt, v1alpha1.FailureRollback)}
	for _, env := range envs[:2+s.rand.IntN(2)] {
		wave := v1alpha1.Wave{
			Name: env, ClusterSelector: byEnv(env), Approval: s.rand.IntN(4) == 0, Soak: metav1.Duration{Duration: pick(s, 0, 10*time.Minute)},
			MaxConcurrent: pick(s, nil, new(intstr.FromInt32(1)), new(intstr.FromString("50%"))),
			MaxFailures:   pick(s, nil, nil, new(intstr.FromInt32(1)), new(intstr.FromString("34%"))),
		}
		if s.rand.IntN(4) == 0 {
			wave.Windows = []v1alpha1.Window{{Schedule: "0 * * * *", Duration: metav1.Duration{Duration: 30 * time.Minute}}}
		}
		rollout.Waves = append(rollout.Waves, wave)
	}
	s.Sync.Spec.Rollout = rollout
	for _, env := range envs {
		for range 1 + s.rand.IntN(4) {
			s.join(env)
		}
	}
	s.push("good", envs...)
	return s
}

func pick[T any](s *simulation, from ...T) T { return from[s.rand.IntN(len(from))] }

func (s *simulation) tell(format string, args ...any) {
	s.story = append(s.story, fmt.Sprintf(format, args...))
}

func (s *simulation) fail(format string, args ...any) {
	s.t.Helper()
	s.t.Fatalf("%s, after:\n%s", fmt.Sprintf(format, args...), strings.Join(s.story, "\n"))
}

func (s *simulation) names() []string { return slices.Sorted(maps.Keys(s.Clusters)) }

func (s *simulation) envOf(cluster string) string { return s.Clusters[cluster].Labels["env"] }

func (s *simulation) join(env string) {
	s.serial++
	cluster := spoke(fmt.Sprint(env, "-", s.serial), env)
	s.Clusters[cluster.Name] = cluster
	s.reach(cluster.Name, true)
}

func (s *simulation) reach(cluster string, answers bool) {
	ready := status.False(v1alpha1.ReasonUnreachable, "silent")
	if answers {
		ready = status.True(v1alpha1.ReasonSucceeded, "")
	}
	meta.SetStatusCondition(&s.Clusters[cluster].Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionReady, Status: ready.Status, Reason: ready.Reason, Message: ready.Message, LastTransitionTime: metav1.NewTime(s.Now),
	})
	s.tell("%s answers: %t", cluster, answers)
}

func (s *simulation) present(cluster string) bool {
	return status.Get(s.Clusters[cluster].Status.CommonStatus, v1alpha1.ConditionReady).IsTrue() && !s.Clusters[cluster].Spec.Suspend
}

func (s *simulation) push(kind string, changed ...string) {
	s.serial++
	for _, env := range changed {
		s.bundles[env] = fmt.Sprint(env, "-", kind, "-", s.serial)
	}
	rendered := map[string]v1alpha1.Render{}
	for _, env := range envs {
		in, err := InputFor(s.Sync.Spec.Template, spoke("", env))
		if err != nil {
			s.t.Fatal(err)
		}
		rendered[in.Key] = v1alpha1.Render{Input: in.Key, Bundle: s.bundles[env]}
	}
	next := NextRelease(s.Release, s.Sync, Commit{}, slices.Collect(maps.Keys(rendered)), rendered)
	s.Earlier, s.Release = s.history(), next
	s.tell("push %s: %v", ReleaseName(next), s.bundles)
}

func (s *simulation) intervene(spec v1alpha1.InterventionSpec) {
	s.serial++
	spec.SyncRef = &v1alpha1.LocalRef{Name: s.Sync.Name}
	s.Interventions = append(s.Interventions, v1alpha1.Intervention{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: s.Sync.Namespace, Name: fmt.Sprint(s.serial), UID: types.UID(fmt.Sprint(s.serial)), CreationTimestamp: metav1.NewTime(s.Now),
	}})
	s.tell("%s %s%s %s %v", spec.Action, spec.Release, spec.From, spec.ClusterName, spec.Failed)
}

func (s *simulation) has(cluster string) string {
	if target := s.Targets[cluster]; target != nil {
		return target.Spec.Content.Bundle
	}
	return ""
}

// deliver has a cluster report on its content, as its deliverer would.
func (s *simulation) deliver(cluster string, fails bool) {
	target := s.Targets[cluster]
	if target == nil {
		return
	}
	h, now := target.Status.Health, new(metav1.NewMicroTime(s.Now))
	if id := target.Spec.Content.ID(); h == nil || h.Objects != id {
		h = &v1alpha1.HealthRecord{Objects: id, Update: h != nil}
	}
	fails = fails || strings.Contains(s.has(cluster), "bad")
	if h.HealthySince != nil && (fails || !s.present(cluster)) {
		if lasted := s.Now.Sub(h.HealthySince.Time); h.LongestHealthy == nil || lasted > h.LongestHealthy.Duration {
			h.LongestHealthy = &metav1.Duration{Duration: lasted}
		}
		h.HealthySince = nil
	}
	switch target.Status.Health = h; {
	case !s.present(cluster):
		return
	case fails && h.FailedSince == nil:
		h.FailedSince, h.Failure = now, "it crashes"
	case !fails && h.HealthySince == nil:
		h.HealthySince, h.FailedSince = now, nil
	}
	if h.HealthySince != nil && s.Now.Sub(h.HealthySince.Time) >= target.Spec.Soak.Duration {
		h.Soaked.Duration = max(h.Soaked.Duration, target.Spec.Soak.Duration)
	}
	reports(target, status.True(v1alpha1.ReasonSucceeded, ""))
	s.tell("%s reports on %s; fails: %t", cluster, s.has(cluster), fails)
}

// carryOut writes a plan into the world, as the reconciler would.
func (s *simulation) carryOut(p Plan) {
	if p.Progress != nil {
		s.Release.Progress = p.Progress
	}
	for _, step := range p.Steps {
		if step.ChangesObjects() {
			s.tell("%s is given %s", step.Cluster, step.Spec.Content.Bundle)
		}
		if target := s.Targets[step.Cluster]; target != nil {
			if target.Spec = *step.Spec; step.Target.Status.Health == nil || step.Target.Status.Health.Objects != step.Spec.Content.ID() {
				target.Generation++
			}
		} else if step.Spec != nil {
			s.Targets[step.Cluster] = &v1alpha1.SyncTarget{Spec: *step.Spec, ObjectMeta: metav1.ObjectMeta{Generation: 1}}
		}
	}
	s.Interventions = slices.DeleteFunc(slices.Clone(s.Interventions), func(iv v1alpha1.Intervention) bool {
		return slices.ContainsFunc(p.Spent, func(spent v1alpha1.Intervention) bool { return spent.Name == iv.Name })
	})
	for _, spec := range p.Rollbacks {
		s.intervene(spec)
	}
	inUse := InUse(s.Snapshot)
	s.Earlier = slices.DeleteFunc(slices.Clone(s.Earlier), func(r *release) bool { return r.Number <= s.Release.Number-5 && !inUse.Has(r.Number) })
}
