package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/controllers/plan"
)

var awaitingApproval = isNot("Ready", "AwaitingApproval", "run: nave approve shop")

// newGatedFleet has release 2 on the canary, dev-1, while eu-1 has release 1 and awaits approval.
func newGatedFleet(t *testing.T) (namespace string, shop *v1alpha1.Sync) {
	t.Helper()
	ns := newNamespace(t)
	newSource(t, ns, "fleet", commitB)
	shop = newSync(t, ns, "shop", "fleet")
	named := func(name string) metav1.LabelSelector {
		return metav1.LabelSelector{MatchLabels: map[string]string{"name": name}}
	}
	shop.Spec.Rollout = &v1alpha1.Rollout{Waves: []v1alpha1.Wave{
		{Name: "canary", ClusterSelector: named("dev-1"), Soak: metav1.Duration{Duration: time.Hour}},
		{Name: "production", ClusterSelector: named("eu-1"), Approval: true},
		{Name: "edge", Approval: true, Windows: []v1alpha1.Window{{Schedule: "0 9 * * *", Duration: metav1.Duration{Duration: time.Hour}}}},
	}}
	must(t, hubAdmin.Update(t.Context(), shop))
	newRelease(t, shop, 1, commitA, "Open the shop")
	newRelease(t, shop, 2, commitB, "Raise the prices")
	for name, number := range map[string]int{"dev-1": 2, "eu-1": 1} {
		cluster := newCluster(t, name, ready)
		cluster.Labels = map[string]string{"name": name}
		must(t, hubAdmin.Update(t.Context(), cluster))
		newTarget(t, shop, name, noStatus)
		give(t, shop, name, number, ready)
	}
	shop.Status.Clusters = v1alpha1.ClusterCounts{Total: 2, Ready: 1, Waiting: 1}
	shop.Status.Rollout = &v1alpha1.RolloutStatus{Waves: []v1alpha1.WaveStatus{
		{Name: "canary", State: v1alpha1.WavePassed, Total: 1, Updated: 1, Verified: 1},
		{Name: "production", State: v1alpha1.WaveAwaitingApproval, Total: 1, Message: "run: nave approve shop"},
		{Name: "edge", State: v1alpha1.WavePending},
	}}
	return ns, deliver(t, shop, commitB, awaitingApproval)
}

func newRelease(t *testing.T, sync *v1alpha1.Sync, number int64, revision, subject string) {
	t.Helper()
	release := &v1alpha1.SyncRelease{ObjectMeta: named(sync.Namespace, fmt.Sprint(sync.Name, "-", number)), Spec: v1alpha1.SyncReleaseSpec{
		SyncName: sync.Name, Number: number, Revision: revision, Subject: subject,
		Renders: []v1alpha1.Render{{Input: "all", Bundle: fmt.Sprint("bundle-", number)}},
	}}
	release.Labels = map[string]string{v1alpha1.SyncLabel: sync.Name}
	sync.Status.Release = create(t, release).Name
}

// give does what the controller would to deliver a release to a cluster.
func give(t *testing.T, sync *v1alpha1.Sync, cluster string, number int, ready metav1.Condition, others ...metav1.Condition) {
	t.Helper()
	var target v1alpha1.SyncTarget
	must(t, hubAdmin.Get(t.Context(), client.ObjectKey{Namespace: sync.Namespace, Name: sync.Name + "." + cluster}, &target))
	target.Spec.Release, target.Spec.Content.Bundle = fmt.Sprint(sync.Name, "-", number), fmt.Sprint("bundle-", number)
	target.Spec.Decision = v1alpha1.Decision{Wave: map[string]string{"dev-1": "canary", "eu-1": "production"}[cluster], History: []v1alpha1.ReleasedObjects{
		{Release: 1, Objects: &v1alpha1.Objects{Bundle: "bundle-1"}}, {Release: 2, Objects: &v1alpha1.Objects{Bundle: "bundle-2"}},
	}}
	if number == 1 && cluster == "eu-1" {
		target.Spec.Decision.Reason, target.Spec.Decision.Message = v1alpha1.ReasonWaitingForWave, "gets shop-2 in its turn"
	}
	must(t, hubAdmin.Update(t.Context(), &target))
	synced, healthy := ready, ready
	synced.Type, healthy.Type = v1alpha1.ConditionSynced, v1alpha1.ConditionHealthy
	observe(t, &target, &target.Status.CommonStatus, append(others, ready, synced, healthy)...)
}

func intervene(t *testing.T, namespace, name string, spec v1alpha1.InterventionSpec) {
	t.Helper()
	spec.SyncRef = &v1alpha1.LocalRef{Name: "shop"}
	create(t, &v1alpha1.Intervention{ObjectMeta: named(namespace, name), Spec: spec})
}

// expectSpecs compares a namespace's Interventions for the Sync shop, in any order, and deletes them.
func expectSpecs(t *testing.T, namespace string, want ...v1alpha1.InterventionSpec) {
	t.Helper()
	var got []v1alpha1.InterventionSpec
	for _, intervention := range interventions(t, namespace) {
		if intervention.Spec.SyncRef.Name == "shop" {
			intervention.Spec.SyncRef = nil
		}
		got = append(got, intervention.Spec)
		must(t, hubAdmin.Delete(t.Context(), &intervention))
	}
	inAnyOrder := cmpopts.SortSlices(func(a, b v1alpha1.InterventionSpec) bool { return fmt.Sprint(a) < fmt.Sprint(b) })
	if diff := cmp.Diff(want, got, inAnyOrder); diff != "" {
		t.Error(diff)
	}
}

func TestApproveNamesTheReleaseThatItShowed(t *testing.T) {
	ns, _ := newGatedFleet(t)
	tenant := asTenant(t, ns)
	for flags, c := range map[string]struct {
		want v1alpha1.InterventionSpec
		says []string
	}{
		"--yes " + tenant:              {v1alpha1.InterventionSpec{Wave: "production", Author: "tenant"}, []string{"release 2 (bbbbbbb Raise the prices) into the wave production (1 cluster)"}},
		"--release 2":                  {v1alpha1.InterventionSpec{Wave: "production"}, nil},
		"--yes --cluster eu-1":         {v1alpha1.InterventionSpec{Wave: "production", ClusterName: "eu-1"}, []string{"into cluster eu-1"}},
		"--wave edge --release shop-2": {v1alpha1.InterventionSpec{Wave: "edge"}, []string{"does not wait for this now"}},
		"--now --yes": {v1alpha1.InterventionSpec{Now: true}, []string{
			"Skip the soak of the wave canary (1h0m0s)", "Skip the approval of the wave production", "Skip the windows of the wave edge", "Keep the order",
		}},
	} {
		nave(t, append([]string{"approve", "shop", "-n", ns}, strings.Fields(flags)...)...).succeeds(c.says...)
		c.want.Action, c.want.Release = v1alpha1.ActionApprove, "shop-2"
		if c.want.Author == "" {
			c.want.Author = "admin"
		}
		expectSpecs(t, ns, c.want)
	}
}

func TestApproveKeepsDeletionsAndWavesApart(t *testing.T) {
	ns, shop := newGatedFleet(t)
	newTarget(t, shop, "us-1", v1alpha1.SyncTargetStatus{Hold: &v1alpha1.Hold{ID: "p1", Count: 1, Objects: []v1alpha1.ObjectRef{web}}})
	wave := v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Author: "admin", Release: "shop-2", Wave: "production"}
	approve := func(flags ...string) (got approval, deletions v1alpha1.InterventionSpec) {
		nave(t, append([]string{"approve", "shop", "-n", ns, "-o", "json"}, flags...)...).succeeds().decode(&got)
		return got, v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Author: "admin", Holds: []string{"p1"}, Until: got.Until}
	}

	got, deletions := approve("--yes")
	if got.Intervention == "" || got.Waves[0].Intervention == "" {
		t.Errorf("got %+v, want the names of two Interventions", got)
	}
	expectSpecs(t, ns, deletions, wave)
	_, deletions = approve("--hold", "p1")
	expectSpecs(t, ns, deletions)
	approve("--release", "2")
	expectSpecs(t, ns, wave)
}

func TestApproveFindsAClusterThatCatchesUp(t *testing.T) {
	ns, shop := newGatedFleet(t)
	shop.Status.Rollout.Waves[1].State = v1alpha1.WavePassed
	target := &v1alpha1.SyncTarget{ObjectMeta: named(ns, "shop.eu-1")}
	must(t, hubAdmin.Patch(t.Context(), target, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"decision":{"reason":"AwaitingApproval"}}}`))))
	deliver(t, shop, commitB, awaitingApproval)

	nave(t, "approve", "shop", "-n", ns, "--yes").succeeds("into cluster eu-1")
	expectSpecs(t, ns, v1alpha1.InterventionSpec{Action: v1alpha1.ActionApprove, Author: "admin", Release: "shop-2", ClusterName: "eu-1"})
}

func TestApproveRefusesWhatDoesNotWait(t *testing.T) {
	ns, _ := newGatedFleet(t)
	newSync(t, ns, "plain", "fleet")
	for line, want := range map[string]string{
		"shop":                                  "pass --yes or --release 2",
		"shop --release 1":                      "what waits is release 2 (bbbbbbb Raise the prices), not 1",
		"shop --now --release 3":                "not 3",
		"shop --release 2 --cluster dev-1":      "no release awaits approval",
		"shop --yes --wave typo":                `no wave "typo" in Sync shop, which has ["canary" "production" "edge" "rest"]`,
		"shop --yes --wave canary":              "needs no approval",
		"shop --yes --wave edge --cluster eu-1": "cluster eu-1 is not in the wave edge",
		"plain --yes --now":                     "has no rollout",
	} {
		nave(t, append([]string{"approve", "-n", ns}, strings.Fields(line)...)...).fails(1, want)
	}
	rollback := v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: "shop-2"}
	intervene(t, ns, "earlier", rollback)
	nave(t, "approve", "shop", "-n", ns, "--now", "--yes").fails(1, "nave rollback shop -n "+ns+" --retry")
	expectSpecs(t, ns, rollback)
}

func TestRollbackWaitsForContentAndHealth(t *testing.T) {
	ns, shop := newGatedFleet(t)
	r := start(t, "rollback", "shop", "-n", ns, "--reason", "too dear", asTenant(t, ns)).awaitText("has not reported on the rollback")
	shop.Status.Clusters.RolledBack = 2
	deliver(t, shop, commitB, isNot("Ready", "RolledBack", "held back"))
	r.awaitText("dev-1: not given its content yet")
	give(t, shop, "dev-1", 1, isNot("Ready", "Unreachable", "no route"))
	r.awaitText("dev-1: unreachable")
	give(t, shop, "dev-1", 1, progressing)
	r.awaitText("dev-1: rolling out")
	give(t, shop, "dev-1", 1, ready)

	r.succeeds("from release 2 (bbbbbbb Raise the prices)", "dev-1: back to release 1 (aaaaaaa Open the shop)", "eu-1: kept on release 1", "dev-1, eu-1: healthy on release 1")
	expectSpecs(t, ns, v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, Author: "tenant", From: "shop-2", Reason: "too dear"})
}

func TestRollbackSaysWhyItHasNotArrived(t *testing.T) {
	ns, shop := newGatedFleet(t)
	shop.Status.Clusters.RolledBack = 2
	deliver(t, shop, commitB, isNot("Ready", "RolledBack", "held back"))
	begin := func() *invocation { return start(t, "rollback", "shop", "-n", ns, "-o", "json").awaitText("Waiting") }

	begin().expire().fails(2, "stays in force", "dev-1: not given its content yet").hasOutcome("TimedOut")
	r := begin()
	expectSpecs(t, ns, v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, Author: "admin", From: "shop-2"})
	r.fails(1, "no longer in force")
	r = begin()
	give(t, shop, "dev-1", 1, isNot("Ready", "PruneHeld", "a prune waits"), is("Stalled", "PruneHeld", "a prune waits"))
	r.fails(1, "dev-1: PruneHeld: a prune waits").hasOutcome("Failed")
}

func TestRollbackReplacesOnlyAManualOneOfItsScope(t *testing.T) {
	ns, _ := newGatedFleet(t)
	automatic := v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: "shop-2", Failed: map[string]string{"dev-1": "id"}}
	narrower := v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: "shop-2", ClusterName: "eu-1"}
	intervene(t, ns, "automatic", automatic)
	intervene(t, ns, "narrower", narrower)
	intervene(t, ns, "manual", v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: "shop-2"})

	var got rolledBack
	nave(t, "rollback", "shop", "-n", ns, "--to", "aaaa", "--wait=false", "-o", "json").succeeds().decode(&got)
	if len(got.Replaced) != 1 || got.Replaced[0].Intervention != "manual" || got.Moves[0].Course != plan.Returns {
		t.Errorf("got %+v, want dev-1 to return and the manual rollback replaced", got)
	}
	requests, err := hubCluster.Requests()
	must(t, err)
	var writes []string
	for _, r := range requests {
		if r.Namespace == ns && r.Resource == "interventions" && (r.Verb == "create" || r.Verb == "delete") {
			writes = append(writes, r.Verb)
		}
	}
	if slices.Index(writes, "delete") != len(writes)-1 {
		t.Errorf("the writes are %s, want the deletion last", writes)
	}
	expectSpecs(t, ns, automatic, narrower, v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, Author: "admin", From: "shop-2", Release: "shop-1"})
}

func TestRollbackWritesNothingWithoutADestination(t *testing.T) {
	ns, _ := newGatedFleet(t)
	newSync(t, ns, "new", "fleet")
	nave(t, "rollback", "shop", "-n", ns, "--to", "7").fails(1, `"7" is not the number`).warns("Open the shop", "Raise the prices")
	nave(t, "rollback", "shop", "-n", ns, "--to", "2").fails(1, "is the newest")
	nave(t, "rollback", "shop", "-n", ns, "--cluster", "typo").fails(1, `"typo" not found`)
	nave(t, "rollback", "shop", "-n", ns, "--reason", strings.Repeat("x", 257)).fails(1, "longer than 256")
	nave(t, "rollback", "new", "-n", ns).fails(1, "has no release")
	expectSpecs(t, ns)
}

func TestRetryLiftsRollbacksAndNamesOneThatStillHolds(t *testing.T) {
	ns, shop := newGatedFleet(t)
	suspension := v1alpha1.InterventionSpec{Action: v1alpha1.ActionSuspend}
	intervene(t, ns, "pause", suspension)
	intervene(t, ns, "fleet", v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: "shop-2", Failed: map[string]string{"dev-1": "id"}})
	for _, cluster := range []string{"dev-1", "eu-1"} {
		intervene(t, ns, cluster, v1alpha1.InterventionSpec{Action: v1alpha1.ActionRollback, From: "shop-2", ClusterName: cluster})
	}
	shop.Status.Clusters.RolledBack = 2
	deliver(t, shop, commitB, isNot("Ready", "RolledBack", "held back"))

	nave(t, "rollback", "shop", "-n", ns, "--retry", "--cluster", "eu-1").
		succeeds("Lifted the rollback of Sync "+ns+"/shop on cluster eu-1", "still held", "nave rollback shop -n "+ns+" --retry").omits("dev-1")
	r := start(t, "rollback", "shop", "-n", ns, "--retry").awaitText("by Nave")
	shop.Status.Clusters.RolledBack = 0
	deliver(t, shop, commitB, progressing)
	r.succeeds("on cluster dev-1", "nave wait shop").omits("eu-1")
	nave(t, "rollback", "shop", "-n", ns, "--retry").succeeds("There is no rollback")
	expectSpecs(t, ns, suspension, v1alpha1.InterventionSpec{Action: v1alpha1.ActionRetry, Author: "admin"},
		v1alpha1.InterventionSpec{Action: v1alpha1.ActionRetry, Author: "admin", ClusterName: "eu-1"})
}

func TestCompletionOffersWavesAndEarlierReleases(t *testing.T) {
	ns, _ := newGatedFleet(t)
	nave(t, "__complete", "approve", "shop", "-n", ns, "--wave", "p").succeeds("production\n").omits("canary")
	nave(t, "__complete", "rollback", "shop", "-n", ns, "--to", "").succeeds("1\taaaaaaa\n").omits("bbbbbbb")
	nave(t, "__complete", "rollback", "-n", ns, "").succeeds("shop\n")
}

func TestWaitPrintsWavesUntilOneFails(t *testing.T) {
	ns, shop := newGatedFleet(t)
	w := start(t, "wait", "-n", ns, "--revision", commitB, "--for", "synced").awaitText("canary of Sync shop: Passed, 1/1 updated, 1 verified").
		awaitText("production of Sync shop: AwaitingApproval, 0/1 updated, 0 verified; run: nave approve shop")
	shop.Status.Rollout.Waves[1] = v1alpha1.WaveStatus{Name: "production", State: v1alpha1.WaveFailed, Message: "on eu-1, no image"}
	deliver(t, shop, commitB, is("Synced", "Succeeded", ""), is("Stalled", "Unhealthy", "no image"))
	w.fails(1, "the wave production has failed: on eu-1, no image").omits("edge")
}

func TestStatusWatchFollowsWithoutPollingAndAcrossARestart(t *testing.T) {
	ns, shop := newGatedFleet(t)
	text := start(t, "status", "shop", "-n", ns, "--watch", asTenant(t, ns)).awaitText("gets shop-2 in its turn")
	lines := start(t, "status", "-A", "-w", "-o", "json").awaitText("AwaitingApproval")
	reads := func() (n int) {
		requests, err := hubCluster.Requests()
		must(t, err)
		for _, r := range requests {
			if strings.HasPrefix(r.Resource, "sync") && (r.Verb == "list" || r.Verb == "get") && (r.Namespace == ns || r.Namespace == "") {
				n++
			}
		}
		return n
	}
	before := reads()
	deliver(t, shop, commitB, isNot("Ready", "Progressing", "first news"))
	text.awaitText("first news")
	lines.awaitText("first news")
	if n := reads() - before; n > 0 {
		t.Errorf("a change cost %d reads, want none", n)
	}

	hubCluster.Stop()
	text.awaitText("Lost the hub")
	must(t, hubCluster.Restart(t.Context()))
	deliver(t, shop, commitB, isNot("Ready", "Progressing", "second news"))
	text.awaitText("The hub answers again").awaitText("second news").interrupt().succeeds("may not read them: SpokeClusters").omits("\x1b", "error")
	if n := strings.Count(text.stdout.String(), "Open the shop"); n != 1 {
		t.Errorf("a row that never changed was printed %d times\n%s", n, text)
	}
	var messages []string
	for line := range strings.Lines(lines.awaitText("second news").interrupt().succeeds().stdout.String()) {
		var report fleet.Report
		must(t, json.Unmarshal([]byte(line), &report))
		messages = append(messages, report.Syncs[0].Message)
	}
	if diff := cmp.Diff([]string{awaitingApproval.Message, "first news", "second news"}, messages); diff != "" {
		t.Error(diff)
	}
}
