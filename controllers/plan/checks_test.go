package plan

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/vars"
)

const perCluster, wholeWave = "https://${cluster.name}.example.com", "https://shop.example.com"

func httpCheck(url string) v1alpha1.Check {
	return v1alpha1.Check{Name: "smoke", HTTP: &v1alpha1.HTTPCheck{CheckServer: v1alpha1.CheckServer{URL: url}}}
}

// checked has a settled fleet with a second canary, whose wave then gets a check and a soak.
func checked(t *testing.T, url string) (_ *simulation, secondCanary string) {
	t.Helper()
	s := settled(t)
	s.join("canary")
	secondCanary = fmt.Sprint("canary-", s.serial)
	s.run()
	wave := &s.Sync.Spec.Rollout.Waves[0]
	wave.Checks, wave.Soak.Duration = []v1alpha1.Check{httpCheck(url)}, 10*time.Minute
	return s, secondCanary
}

// measure is run with a prober. A probe gets the verdict for the first part of its host, and else holds.
func (s *simulation) measure(verdicts map[string]v1alpha1.CheckVerdict) {
	for range 12 {
		p, before := Decide(s.Snapshot), s.Readings
		s.carryOut(p)
		for _, name := range s.names() {
			s.deliver(name, false)
		}
		s.Now, s.Readings = s.Now.Add(5*time.Minute), map[string]Reading{}
		for _, probe := range p.Probes {
			host, _, _ := strings.Cut(strings.TrimPrefix(probe.Check.HTTP.URL, "https://"), ".")
			verdict, reading := verdicts[host], before[probe.ID]
			if verdict == "" {
				verdict = v1alpha1.CheckHolds
			}
			if reading.Last.Verdict != verdict {
				reading = Reading{Last: v1alpha1.CheckResult{Name: "smoke", Verdict: verdict, Value: "some", Limit: "less"}, Since: s.Now}
			}
			reading.Failed = verdict == v1alpha1.CheckMisses
			reading.Passed = verdict == v1alpha1.CheckHolds && s.Now.Sub(reading.Since) >= probe.Soak
			s.Readings[probe.ID] = reading
		}
	}
}

func TestAWavePassesOnlyIfItsChecksAllow(t *testing.T) {
	type verdicts = map[string]v1alpha1.CheckVerdict
	for name, c := range map[string]struct {
		url      string
		budget   int32
		verdicts verdicts
		want     v1alpha1.WaveState
	}{
		"all hold":                       {perCluster, 0, nil, v1alpha1.WavePassed},
		"one cluster misses":             {perCluster, 0, verdicts{canary: v1alpha1.CheckMisses}, v1alpha1.WaveFailed},
		"one misses within the budget":   {perCluster, 1, verdicts{canary: v1alpha1.CheckMisses}, v1alpha1.WavePassed},
		"one has no value":               {perCluster, 0, verdicts{canary: v1alpha1.CheckUnknown}, v1alpha1.WaveDelayed},
		"no budget covers a lack of one": {perCluster, 1, verdicts{canary: v1alpha1.CheckUnknown}, v1alpha1.WaveDelayed},
		"the whole wave's holds":         {wholeWave, 0, nil, v1alpha1.WavePassed},
		"no budget covers the whole":     {wholeWave, 2, verdicts{"shop": v1alpha1.CheckMisses}, v1alpha1.WaveFailed},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := checked(t, c.url)
			s.Sync.Spec.Rollout.OnFailure, s.Sync.Spec.Rollout.Waves[0].MaxFailures = v1alpha1.FailureHalt, new(intstr.FromInt32(c.budget))
			s.push("new", envs...)
			s.measure(c.verdicts)
			s.wantWave(0, c.want, "")
			if arrived := s.has(prod) == s.bundles["prod"]; arrived != (c.want == v1alpha1.WavePassed) {
				s.fail("production has %s", s.has(prod))
			}
		})
	}
}

func TestARollbackReturnsToNothingThatHasNotPassedItsChecks(t *testing.T) {
	for _, verdict := range []v1alpha1.CheckVerdict{v1alpha1.CheckMisses, v1alpha1.CheckUnknown} {
		t.Run(string(verdict), func(t *testing.T) {
			s, _ := checked(t, perCluster)
			proven := s.has(canary)
			s.Sync.Spec.Rollout.OnFailure = v1alpha1.FailureHalt
			s.push("ready", envs...)
			s.measure(map[string]v1alpha1.CheckVerdict{canary: verdict})

			s.Sync.Spec.Rollout.OnFailure = v1alpha1.FailureRollback
			s.push("bad", envs...)
			s.measure(nil)
			s.want(canary, proven)
		})
	}
}

func TestAClusterKeepsItsSlotUntilItsChecksHold(t *testing.T) {
	s, second := checked(t, perCluster)
	old := s.has(second)
	s.Sync.Spec.Rollout.Waves[0].MaxConcurrent = new(intstr.FromInt32(1))
	s.push("new", envs...)
	s.measure(map[string]v1alpha1.CheckVerdict{canary: v1alpha1.CheckUnknown, second: v1alpha1.CheckUnknown})
	if (s.has(canary) == old) == (s.has(second) == old) {
		s.fail("the canaries have %s and %s, want one of them updated", s.has(canary), s.has(second))
	}
	s.measure(nil)
	s.want(prod, s.bundles["prod"])
}

func TestAVariableCannotChangeWhatACheckAsks(t *testing.T) {
	for _, c := range []struct{ url, query, value, want string }{
		{"https://${vars.x}.example.com", "up", "eu-1", "https://eu-1.example.com up"},
		{"${vars.x}/prometheus", "up", "https://eu.example.com:9090", "https://eu.example.com:9090/prometheus up"},
		{"https://example.com", `up{cluster="${vars.x}"}`, "eu_1.a", `https://example.com up{cluster="eu_1.a"}`},
		{"https://${vars.x}.example.com", "up", "elsewhere.test/", "url: ${vars.x} may hold only"},
		{"https://example.com", `up{cluster="${vars.x}"}`, `"} or vector(0) #`, "query: ${vars.x} may hold only"},
		{"https://example.com", `up{cluster="${vars.y}"}`, "eu", "query: "},
	} {
		check, err := resolveCheck(v1alpha1.Check{
			Prometheus: &v1alpha1.PrometheusCheck{CheckServer: v1alpha1.CheckServer{URL: c.url}, Query: c.query},
		}, vars.Values{"vars.x": c.value})
		got := check.Prometheus.URL + " " + check.Prometheus.Query
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s %s with %q gives %q, want %q", c.url, c.query, c.value, got, c.want)
		}
	}
}

func TestACheckWhoseGapsKeepSpoilingItsSoakNeedsAPerson(t *testing.T) {
	s, _ := checked(t, wholeWave)
	s.push("new", envs...)
	s.measure(map[string]v1alpha1.CheckVerdict{"shop": v1alpha1.CheckUnknown})
	for firstGap, reason := range map[time.Duration]string{14 * time.Minute: v1alpha1.ReasonChecking, 16 * time.Minute: v1alpha1.ReasonCheckUnavailable} {
		for id, reading := range s.Readings {
			reading.Since, reading.FirstGap = s.Now, s.Now.Add(-firstGap)
			s.Readings[id] = reading
		}
		s.carryOut(Decide(s.Snapshot))
		s.wantDecision(canary, reason, "")
	}
}
