package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

const askApproval = "waits for approval of shop-8; run: nave approve shop -n team"

// rollingOut has release 8 on the canary. It changes nothing for lab-1, and ap-1 has long been away.
func rollingOut() *fleet.Snapshot {
	shop := sync("shop", v1alpha1.ClusterCounts{Total: 5, Ready: 2, Waiting: 3, Unreachable: 1},
		"Ready False AwaitingApproval eu-1: the wave eu "+askApproval, "Held True AwaitingApproval eu-1: the wave eu "+askApproval)
	shop.Status.Release = "shop-8"
	shop.Status.Problems = []v1alpha1.ClusterProblem{
		{Cluster: "eu-1", Reason: "AwaitingApproval", Message: "the wave eu " + askApproval}, {Cluster: "ap-1", Reason: "Unreachable", Message: "no route"},
	}
	shop.Status.Rollout = &v1alpha1.RolloutStatus{Waves: []v1alpha1.WaveStatus{
		{Name: "canary", State: v1alpha1.WavePassed, Total: 3, Updated: 2, Verified: 2, Skipped: 1, SkippedClusters: []string{"ap-1"}},
		{Name: "eu", State: v1alpha1.WaveAwaitingApproval, Total: 1, Message: askApproval},
		{Name: "rest", State: v1alpha1.WavePending, Total: 1, Message: "waits for the wave eu"},
	}}
	s := &fleet.Snapshot{
		Scope: fleet.Scope{Namespace: "team", Sync: "shop"}, Syncs: []v1alpha1.Sync{shop},
		Decisions: []v1alpha1.Intervention{decision(v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Release: "shop-8", Wave: "rest"})},
	}
	for n := int64(1); n <= 8; n++ {
		s.Releases = append(s.Releases, v1alpha1.SyncRelease{ObjectMeta: named(fmt.Sprint("shop-", n)), Spec: v1alpha1.SyncReleaseSpec{
			Number: n, Revision: strings.Repeat(fmt.Sprint(n), 40), Subject: fmt.Sprint("Ship version ", n),
			Renders: []v1alpha1.Render{{Input: "main", Bundle: fmt.Sprint("main-", n)}, {Input: "lab", Bundle: "lab"}},
		}})
	}
	for _, has := range [][3]string{
		{"ap-1", "shop-1", "main-1"}, {"dev-1", "shop-8", "main-8"}, {"eu-1", "shop-7", "main-7"}, {"lab-1", "shop-4", "lab"}, {"us-1", "shop-7", "main-7"},
	} {
		t := target(has[0], v1alpha1.SyncTargetStatus{}, ready)
		t.Spec.Release, t.Spec.Content.Bundle = has[1], has[2]
		s.Targets = append(s.Targets, t)
	}
	decide(s, "ap-1", "Unreachable", "no route")
	decide(s, "eu-1", "AwaitingApproval", "the wave eu "+askApproval)
	decide(s, "us-1", "WaitingForWave", "gets shop-8 in its turn, with the wave rest")
	return s
}

// decide records why a cluster lacks its newest content.
func decide(s *fleet.Snapshot, cluster, reason, message string) {
	i := slices.IndexFunc(s.Targets, func(t v1alpha1.SyncTarget) bool { return t.Spec.ClusterName == cluster })
	s.Targets[i].Spec.Decision = v1alpha1.Decision{Reason: reason, Message: message}
}

func decision(spec v1alpha1.InterventionSpec) v1alpha1.Intervention {
	spec.SyncRef = &v1alpha1.LocalRef{Name: "shop"}
	return v1alpha1.Intervention{ObjectMeta: named("decision"), Spec: spec}
}

func soaking() *fleet.Snapshot {
	s := rollingOut()
	shop, soaks := &s.Syncs[0].Status, "soaks until 2030-01-02T12:04:00Z"
	shop.CommonStatus, shop.Problems = status("Ready False WaitingForWave eu-1: the wave canary "+soaks), shop.Problems[1:]
	shop.Clusters.Total, shop.Clusters.Waiting = 6, 4 // One has no SyncTarget yet.
	decide(s, "eu-1", "WaitingForWave", "gets shop-8 in its turn, with the wave eu")
	canary := &shop.Rollout.Waves[0]
	canary.State, canary.Verified, canary.Message, canary.Until = v1alpha1.WaveSoaking, 1, soaks, new(metav1.NewTime(now.Add(4*time.Minute)))
	for i := 1; i < 3; i++ {
		shop.Rollout.Waves[i].State, shop.Rollout.Waves[i].Message = v1alpha1.WavePending, "waits for the wave canary"
	}
	s.Decisions = nil
	return s
}

func rolledBack() *fleet.Snapshot {
	s := soaking()
	shop, why := &s.Syncs[0].Status, "on dev-1, Deployment shop/web: ImagePullBackOff"
	held := " RolledBack ap-1 and 3 more: shop-8 is held back by a rollback: " + why
	shop.CommonStatus, shop.Problems = status("Ready False"+held, "Held True"+held, "Stalled True"+held), nil
	shop.Clusters = v1alpha1.ClusterCounts{Total: 5, Ready: 1, RolledBack: 4}
	shop.Rollout.Waves[0] = v1alpha1.WaveStatus{Name: "canary", State: v1alpha1.WaveRolledBack, Total: 3, Updated: 1, Verified: 1, Failed: 1, Message: why}
	s.Targets[1].Spec.Release, s.Targets[1].Spec.Content.Bundle = "shop-7", "main-7"
	decide(s, "dev-1", "RolledBack", "shop-8 is held back by a rollback: "+why)
	for _, cluster := range []string{"ap-1", "eu-1", "us-1"} {
		decide(s, cluster, "RolloutHalted", "never got shop-8, which is held back by a rollback")
	}
	s.Decisions = []v1alpha1.Intervention{
		decision(v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: "shop-8", Failed: map[string]string{"dev-1": "id"}, Reason: why}),
	}
	return s
}

func everyRollout() *fleet.Snapshot {
	done := sync("done", v1alpha1.ClusterCounts{Total: 2, Ready: 2}, ready)
	done.Status.Rollout = &v1alpha1.RolloutStatus{Waves: []v1alpha1.WaveStatus{{Name: "rest", State: v1alpha1.WavePassed}}}
	s := &fleet.Snapshot{Scope: fleet.Scope{Namespace: "team"}, Syncs: []v1alpha1.Sync{done, sync("plain", v1alpha1.ClusterCounts{Total: 2, Ready: 2}, ready)}}
	for name, one := range map[string]*fleet.Snapshot{"gated": rollingOut(), "soaking": soaking(), "shop": rolledBack()} {
		one.Syncs[0].Name = name
		s.Syncs = append(s.Syncs, one.Syncs[0])
	}
	s.Decisions = rolledBack().Decisions
	return s
}

func TestAPipeGetsOnlyWhatChanges(t *testing.T) {
	var out strings.Builder
	clock := now
	live := (&Printer{w: &out, now: func() time.Time { return clock }}).Live(soaking().Scope)
	live.Show(soaking().Report())
	out.Reset()

	clock = clock.Add(time.Minute)
	if live.Show(soaking().Report()); out.Len() > 0 {
		t.Errorf("time alone has printed:\n%s", &out)
	}
	live.Show(rollingOut().Report())
	live.Show(rolledBack().Report())
	golden(t, "changes.txt", out.String())
}

func TestAFrameNeverScrollsItsTerminal(t *testing.T) {
	const columns = 60
	for rows := 3; rows < 60; rows++ {
		var out strings.Builder
		s := rollingOut()
		live := &Live{p: &Printer{w: &out, now: func() time.Time { return now }}, scope: s.Scope, size: func() (int, int) { return columns, rows }}
		live.Show(s.Report())
		live.Show(s.Report())
		frame, used := strings.TrimPrefix(out.String(), "\x1b[H\x1b[J"), 0
		for line := range strings.Lines(frame) {
			used += 1 + max(0, len(line)-2)/columns
		}
		if used >= rows || strings.Contains(frame, "\x1b") {
			t.Fatalf("in %d rows, want one frame that fits, got %d rows:\n%s", rows, used, frame)
		}
		if strings.Contains(frame, "CONDITION") && strings.Contains(frame, "more line") {
			t.Fatalf("in %d rows, conditions crowd out the rest:\n%s", rows, frame)
		}
	}
}
