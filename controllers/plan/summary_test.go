package plan

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

func TestTheFleetIsAsReadyAsItsWorstCluster(t *testing.T) {
	unreachable := status.Unknown(v1alpha1.ReasonUnreachable, "no answer")
	for name, tt := range map[string]struct {
		change  func(eu, us *Step)
		ready   status.Verdict
		stalled bool
		counts  v1alpha1.ClusterCounts
	}{
		"all ready": {
			func(_, _ *Step) {},
			status.True(v1alpha1.ReasonSucceeded, "1111111 is applied and healthy on 2 clusters"), false,
			v1alpha1.ClusterCounts{Total: 2, Ready: 2, Synced: 2, Healthy: 2},
		},
		"a verdict on an earlier spec": {
			func(_, us *Step) { us.Target.Generation++ },
			status.False(v1alpha1.ReasonProgressing, "us: delivering"), false,
			v1alpha1.ClusterCounts{Total: 2, Ready: 1, Synced: 1, Healthy: 1},
		},
		"one unreachable": {
			func(eu, _ *Step) { reports(eu.Target, unreachable) },
			status.Unknown(v1alpha1.ReasonUnreachable, "eu: no answer"), false,
			v1alpha1.ClusterCounts{Total: 2, Ready: 1, Synced: 1, Healthy: 1, Unreachable: 1},
		},
		"a failure beside an outage": {
			func(eu, us *Step) {
				reports(eu.Target, unreachable)
				reports(us.Target, status.False(v1alpha1.ReasonInvalidManifest, "refused"))
			},
			status.False(v1alpha1.ReasonInvalidManifest, "us: refused"), true,
			v1alpha1.ClusterCounts{Total: 2, Failed: 1, Unreachable: 1},
		},
		"a broken commit over healthy clusters": {
			func(eu, us *Step) {
				eu.Failure = status.False(v1alpha1.ReasonRenderFailed, "a.yaml:3: broken")
				us.Failure = eu.Failure
			},
			status.False(v1alpha1.ReasonRenderFailed, "eu (and 1 more): a.yaml:3: broken"), true,
			v1alpha1.ClusterCounts{Total: 2, Failed: 2},
		},
		"one suspended": {
			func(_, us *Step) { us.Spec.Suspended = "suspended: incident" },
			status.True(v1alpha1.ReasonSucceeded, "1111111 is applied and healthy on 2 clusters; us is suspended: incident"), false,
			v1alpha1.ClusterCounts{Total: 2, Ready: 2, Synced: 2, Healthy: 2, Suspended: 1},
		},
		"one suspended, and changed by hand": {
			func(_, us *Step) {
				us.Spec.Suspended = "suspended: incident"
				status.Set(&us.Target.Status.CommonStatus, v1alpha1.ConditionDrifted, status.True(v1alpha1.ReasonDriftDetected, "web differs"))
			},
			status.False(v1alpha1.ReasonDriftDetected, "us: web differs; it is suspended: incident"), false,
			v1alpha1.ClusterCounts{Total: 2, Ready: 1, Synced: 2, Healthy: 2, Suspended: 1, Drifted: 1},
		},
		"none selected": {
			func(eu, us *Step) { eu.Selected, us.Selected = false, false },
			status.False(v1alpha1.ReasonNoClusters, "clusterSelector selects no cluster that this namespace may reach"), true,
			v1alpha1.ClusterCounts{Leaving: 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			steps := carryOut(snapshotOf(t, spoke("eu", "prod"), spoke("us", "prod")))
			tt.change(&steps[0], &steps[1])
			s := v1alpha1.SyncStatus{Revision: "1111111111"}
			Summarize(&s, steps, status.Verdict{})

			if diff := cmp.Diff(tt.ready, status.Get(s.CommonStatus, v1alpha1.ConditionReady)); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff(tt.counts, s.Clusters); diff != "" {
				t.Error(diff)
			}
			stalled, reconciling := status.Get(s.CommonStatus, v1alpha1.ConditionStalled).IsTrue(), status.Get(s.CommonStatus, v1alpha1.ConditionReconciling).IsTrue()
			if stalled != tt.stalled || reconciling != (!tt.stalled && !tt.ready.IsTrue()) {
				t.Errorf("Stalled is %t and Reconciling %t", stalled, reconciling)
			}
		})
	}
}

func TestTheStatusOfAThousandFailingClustersIsSmall(t *testing.T) {
	var clusters []*v1alpha1.SpokeCluster
	for i := range 1000 {
		clusters = append(clusters, spoke(fmt.Sprintf("%063d", i), "prod"))
	}
	steps := carryOut(snapshotOf(t, clusters...))
	for _, step := range steps {
		reports(step.Target, status.False(v1alpha1.ReasonApplyFailed, strings.Repeat("x", 5000)))
	}
	var s v1alpha1.SyncStatus
	Summarize(&s, steps, status.Verdict{})
	raw, err := json.Marshal(s)
	if err != nil || len(raw) > 16<<10 || len(s.Problems) != 10 || s.Clusters.Failed != 1000 {
		t.Errorf("got %d bytes, %d problems and %d failed: %v", len(raw), len(s.Problems), s.Clusters.Failed, err)
	}
}
