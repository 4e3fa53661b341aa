package plan

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

func TestAVersionKeepsItsVendorsSuffix(t *testing.T) {
	for text, known := range map[string]bool{
		"v1.37.2": true, "v1.33.4-gke.1245000": true, "v1.30.2-eks-db838b0": true, "v1.31.0+k3s1": true,
		"": false, "v1.37": false, "v1.37.2@x": false, "v1.37.2-a: b": false,
	} {
		cluster := spoke("eu", "prod")
		cluster.Status.KubernetesVersion = text
		if got := KubeVersion(cluster); known && got != text || !known && got != "" {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestTheNearestVersionStandsForARelease(t *testing.T) {
	release := &v1alpha1.SyncReleaseSpec{Renders: []v1alpha1.Render{
		{Input: "a@v1.10.0"}, {Input: "a@v1.8.0-gke.1"}, {Input: "a@v1.9.0"}, {Input: "b"}, {Input: "c@v1.9.5"},
	}}
	for key, want := range map[string]struct {
		index int
		fit   fit
	}{
		"a@v1.9.0": {2, exact}, "b@v1.9.0": {3, exact}, "b@": {3, exact},
		"a@v1.11.0": {0, otherVersion}, "a@v1.9.7": {2, otherVersion}, "a@v1.8.0-gke.2": {1, otherVersion}, "a@v1.7.0": {1, otherVersion},
		"a@": {-1, absent}, "d@v1.9.0": {-1, absent},
	} {
		if i, fit := renderOf(release, key); i != want.index || fit != want.fit {
			t.Errorf("%s: got %d and %d, want %v", key, i, fit, want)
		}
	}
}

func TestAnUpgradeIsNoReleaseButACommitBesideItIs(t *testing.T) {
	// Each word is INPUT=BUNDLE, and an input without a Bundle has failed.
	for name, tt := range map[string]struct {
		had, now string
		released bool
		number   int64
		want     string
	}{
		"an upgrade":                    {"a@v1.1.0=x", "a@v1.2.0=y", true, 1, "a@v1.2.0=y"},
		"with a commit":                 {"a@v1.1.0=x", "a@v1.2.0=y", false, 2, "a@v1.2.0=y"},
		"with one that changes nothing": {"a@v1.1.0=x", "a@v1.2.0=x", false, 1, "a@v1.2.0=x"},
		"beside a version that stays":   {"a@v1.1.0=x", "a@v1.1.0=x a@v1.2.0=y", false, 1, "a@v1.1.0=x a@v1.2.0=y"},
		"to a version that fails":       {"a@v1.1.0=x a@v1.2.0=y", "a@v1.1.0=x a@v1.3.0=", true, 1, "a@v1.1.0=x a@v1.2.0=y"},
		"past a version that changes":   {"a@v1.1.0=x", "a@v1.3.0= a@v1.1.0=y", false, 2, "a@v1.1.0=y"},
		"manifests become a chart":      {"a=x", "a@v1.1.0=y", false, 2, "a@v1.1.0=y"},
		"a chart becomes manifests":     {"a@v1.1.0=x a@v1.2.0=y", "a=x", false, 2, "a=x"},
		"a chart that refuses one":      {"a=x", "a@v1.1.0= a@v1.2.0=y a@=", false, 2, "a@=x a@v1.1.0=x a@v1.2.0=y"},
		"a version that is forgotten":   {"a@v1.1.0=x b=y", "a@= b=y", false, 1, "a@v1.1.0=x b=y"},
		"and then a commit":             {"a@v1.1.0=x b=y", "a@= b=z", false, 2, "b=z"},
		"manifests fail":                {"a=x b=y", "a@v1.1.0= a@v1.2.0= b=z", false, 2, "a=x b=z"},
	} {
		t.Run(name, func(t *testing.T) {
			latest, rendered := &v1alpha1.SyncReleaseSpec{Number: 1, Revision: "old"}, map[string]v1alpha1.Render{}
			for word := range strings.FieldsSeq(tt.had) {
				input, bundle, _ := strings.Cut(word, "=")
				latest.Renders = append(latest.Renders, v1alpha1.Render{Input: input, Bundle: bundle})
			}
			var inputs, got []string
			for word := range strings.FieldsSeq(tt.now) {
				input, bundle, _ := strings.Cut(word, "=")
				if inputs = append(inputs, input); bundle != "" {
					rendered[input] = v1alpha1.Render{Input: input, Bundle: bundle}
				}
			}
			next := NextRelease(latest, &v1alpha1.Sync{}, Commit{Revision: "new", Released: tt.released}, inputs, rendered)
			for _, r := range next.Renders {
				got = append(got, r.Input+"="+r.Bundle)
			}
			if next.Number != tt.number || strings.Join(got, " ") != tt.want {
				t.Errorf("got release %d with %v, want %d with %s", next.Number, got, tt.number, tt.want)
			}
		})
	}
}

// charted is settled, with every cluster at v1.36.0 and a release of the chart "one".
func charted(t *testing.T) *simulation {
	t.Helper()
	s := settled(t)
	for _, cluster := range s.Clusters {
		cluster.Status.KubernetesVersion = "v1.36.0"
	}
	s.renderChart("one")
	s.run()
	return s
}

// renderChart plays the planner for a chart whose Bundles are CHART@VERSION.
func (s *simulation) renderChart(chart string) {
	var inputs []string
	rendered := map[string]v1alpha1.Render{}
	s.Failures = map[string]status.Verdict{}
	for _, cluster := range s.Clusters {
		in := inputOf(s.t, s.Sync.Spec.Template, cluster).At(KubeVersion(cluster))
		if inputs = append(inputs, in.Key); in.KubeVersion == "" {
			s.Failures[cluster.Name] = awaitsVersion(cluster)
		} else {
			rendered[in.Key] = v1alpha1.Render{Input: in.Key, Bundle: chart + "@" + in.KubeVersion}
		}
	}
	next := NextRelease(s.Release, s.Sync, Commit{Revision: chart}, inputs, rendered)
	if next.Number != s.Release.Number {
		s.Earlier = s.history()
	}
	s.Release = next
}

func TestAnUpgradePassesItsOwnWavesGates(t *testing.T) {
	s := charted(t)
	s.Sync.Spec.Rollout.Waves[2].Approval = true
	s.Clusters[staging].Status.KubernetesVersion, s.Clusters[prod].Status.KubernetesVersion = "v1.37.0", "v1.37.0"
	s.run() // Git is down.
	s.want(staging, "one@v1.36.0")

	s.renderChart("one")
	s.run()
	s.want(canary, "one@v1.36.0")
	s.want(staging, "one@v1.37.0")
	s.want(prod, "one@v1.36.0")
	if steps := Decide(s.Snapshot).Steps; !slices.ContainsFunc(steps, func(step Step) bool { return step.Waiting.Reason == v1alpha1.ReasonAwaitingApproval }) {
		t.Errorf("no cluster waits for approval: %+v", steps)
	}
}

func TestARollbackWorksAfterAnUpgrade(t *testing.T) {
	for name, tt := range map[string]struct{ named, git bool }{
		"to a release": {true, true}, "to a release, without Git": {true, false}, "to the last healthy, without Git": {false, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := charted(t)
			rollback := v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback}
			if tt.named {
				rollback.Release = ReleaseName(s.Release)
			}
			s.renderChart("two")
			s.run()
			if s.Clusters[prod].Status.KubernetesVersion = "v1.37.0"; tt.git {
				s.renderChart("two")
				s.run()
				s.want(prod, "two@v1.37.0")
			}
			rollback.From = ReleaseName(s.Release)
			s.intervene(rollback)
			s.run()
			s.want(prod, "one@v1.36.0")
		})
	}
}

func TestANewClusterGetsNoRenderForAnotherVersion(t *testing.T) {
	for _, version := range []string{"", "v1.37.0"} {
		s := charted(t)
		s.Clusters["new"] = spoke("new", "prod")
		s.Clusters["new"].Status.KubernetesVersion = version
		s.reach("new", true)
		s.run()
		s.want("new", "")
		s.Sync.Spec.Rollout = nil
		s.run()
		s.want("new", "")
	}
}

func TestAClusterThatNeverAnsweredHoldsUpNoWave(t *testing.T) {
	s := charted(t)
	s.Clusters["new"] = spoke("new", "canary")
	s.reach("new", false)
	s.renderChart("two")
	s.run()
	s.want(prod, "two@v1.36.0")
	s.want("new", "")

	var summary v1alpha1.SyncStatus
	Summarize(&summary, Decide(s.Snapshot).Steps, status.Verdict{})
	ready := status.Get(summary.CommonStatus, v1alpha1.ConditionReady)
	if ready.Status != metav1.ConditionUnknown || !strings.Contains(ready.Message, "new: the chart needs the cluster's version") || summary.Clusters.Unreachable != 1 {
		t.Errorf("got %+v and %+v", ready, summary.Clusters)
	}
}

func TestAnUpgradeWithoutGitBringsBackNothingFromBeforeTheVersionCounted(t *testing.T) {
	s := settled(t)
	s.Sync.Spec.Rollout = nil
	s.Clusters[prod].Status.KubernetesVersion = "v1.36.0"
	s.Clusters["new"] = spoke("new", "prod") // It never answers, and keeps the earlier Bundle in the release.
	s.renderChart("one")
	s.run()
	s.want(prod, "one@v1.36.0")

	s.Clusters[prod].Status.KubernetesVersion = "v1.37.0"
	s.run()
	s.want(prod, "one@v1.36.0")
}
