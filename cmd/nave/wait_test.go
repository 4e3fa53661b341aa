package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/cmd/nave/internal/await"
)

func TestWaitFollowsACommitFromFetchToReady(t *testing.T) {
	ns := newNamespace(t)
	source := newSource(t, ns, "fleet", commitA)
	shop := deliver(t, newSync(t, ns, "shop", "fleet"), commitA, ready)

	w := start(t, "wait", "shop", "-n", ns, "--revision", "BBBBBBB").awaitText("GitSource fleet is at aaaaaaa and has not seen bbbbbbb")
	fetch(t, source, commitB)
	w.awaitText("it has not come to this commit yet")
	shop.Status.Clusters.Total = 2
	deliver(t, shop, commitB, progressing)
	w.awaitText("0/2 clusters ready; Progressing: rolling out")
	shop.Status.Clusters.Ready = 2
	deliver(t, shop, commitB, ready)
	w.succeeds("Succeeded  Sync shop at bbbbbbb: 2/2 clusters ready")
}

func TestWaitMovesOnToANewerCommit(t *testing.T) {
	ns := newNamespace(t)
	source := newSource(t, ns, "fleet", commitB)
	shop := deliver(t, newSync(t, ns, "shop", "fleet"), commitB, progressing)

	w := start(t, "wait", "-n", ns, "--revision", commitB, "-o", "json").awaitText("rolling out")
	fetch(t, source, commitC)
	w.awaitText("GitSource fleet has moved past bbbbbbb; waiting for ccccccc instead")
	deliver(t, shop, commitC, ready)

	var got await.Result
	w.succeeds().decode(&got)
	want := await.Result{Outcome: await.Succeeded, Syncs: []await.Progress{
		{Name: "shop", Outcome: await.Succeeded, Revision: commitC, Message: "0/0 clusters ready"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWaitForARevisionIgnoresTheSyncsOfOtherSources(t *testing.T) {
	ns := newNamespace(t)
	source := newSource(t, ns, "fleet", commitA)
	newSource(t, ns, "other", commitC)
	shop := newSync(t, ns, "shop", "fleet")
	deliver(t, newSync(t, ns, "broken", "other"), commitC, is("Stalled", "RenderFailed", "bad YAML"))

	w := start(t, "wait", "-n", ns, "--revision", commitB).awaitText("no Sync has a source that has seen bbbbbbb")
	fetch(t, source, commitB)
	deliver(t, shop, commitB, ready)
	w.succeeds().omits("broken")

	nave(t, "wait", "-n", ns, "--revision", commitC).fails(1, "Sync broken at ccccccc: stalled: RenderFailed: bad YAML")
	nave(t, "wait", "-n", ns, "--revision", commitC, "-o", "json").fails(1).hasOutcome(await.Failed)
}

func TestWaitWithoutARevisionHasOnlyItsOwnSourcesFetch(t *testing.T) {
	ns := newNamespace(t)
	source, other := newSource(t, ns, "fleet", commitA), newSource(t, ns, "other", commitC)
	shop := deliver(t, newSync(t, ns, "shop", "fleet"), commitA, ready)

	w := start(t, "wait", "-n", ns).awaitText("has yet to look for a newer commit")
	must(t, hubAdmin.Get(t.Context(), client.ObjectKeyFromObject(source), source))
	fetch(t, source, commitB)
	deliver(t, shop, commitB, is("Stalled", "RenderFailed", "bad YAML"))
	w.fails(1, "Sync shop at bbbbbbb: stalled")

	must(t, hubAdmin.Get(t.Context(), client.ObjectKeyFromObject(other), other))
	if len(other.Annotations) > 0 {
		t.Errorf("a source that no Sync has was asked to fetch: %v", other.Annotations)
	}
}

func (i *invocation) hasOutcome(want await.Outcome) {
	i.t.Helper()
	var got await.Result
	if i.decode(&got); got.Outcome != want {
		i.t.Errorf("the outcome is %s, want %s", got.Outcome, want)
	}
}

func TestWaitForSyncedDoesNotWaitForHealth(t *testing.T) {
	ns := newNamespace(t)
	newSource(t, ns, "fleet", commitA)
	deliver(t, newSync(t, ns, "shop", "fleet"), commitA, progressing, is("Synced", "Succeeded", ""))

	nave(t, "wait", "-n", ns, "--revision", commitA, "--for", "synced").succeeds("clusters synced")
}

func TestWaitTimesOutWithWhatItLacked(t *testing.T) {
	ns := newNamespace(t)
	source := newSource(t, ns, "fleet", commitA)
	observe(t, source, &source.Status.CommonStatus, isNot("Ready", "AuthenticationFailed", "bad password"))
	deliver(t, newSync(t, ns, "shop", "fleet"), commitA, ready)

	start(t, "wait", "shop", "-n", ns, "--revision", commitB).awaitText("Waiting").expire().
		fails(2, "timed out waiting for Sync shop", "has not seen bbbbbbb", "bad password")
	start(t, "wait", "-n", ns, "--revision", commitB, "-o", "json").awaitText("Waiting").expire().
		fails(2, "bad password").hasOutcome(await.TimedOut)
	nave(t, "wait", "-n", ns, "--revision", commitB, "--timeout", "50ms").fails(2, "timed out")
	start(t, "wait", "-n", ns, "--revision", commitB).awaitText("Waiting").interrupt().fails(1, "interrupted")
}

func TestWaitNeedsItsSyncsToExist(t *testing.T) {
	ns := newNamespace(t)
	nave(t, "wait", "-n", ns).fails(1, "no Sync to wait for")
	nave(t, "wait", "shop", "-n", ns).fails(1, `Sync "shop" not found`)

	shop := newSync(t, ns, "shop", "fleet")
	w := start(t, "wait", "shop", "-n", ns).awaitText("GitSource fleet does not exist")
	must(t, hubAdmin.Delete(t.Context(), shop))
	w.fails(1, `Sync "shop" not found`)
}

func TestWaitSurvivesARestartOfTheHub(t *testing.T) {
	ns := newNamespace(t)
	newSource(t, ns, "fleet", commitA)
	shop := deliver(t, newSync(t, ns, "shop", "fleet"), commitA, progressing)

	w := start(t, "wait", "-n", ns, "--revision", commitA, asTenant(t, ns)).awaitText("rolling out")
	hubCluster.Stop()
	w.awaitText("Lost the hub")
	nave(t, "status").fails(1, "cannot reach the hub at ")
	must(t, hubCluster.Restart(t.Context()))
	w.awaitText("The hub answers again")
	deliver(t, shop, commitA, ready)
	w.succeeds()
}

func TestWaitWatchesRatherThanPolls(t *testing.T) {
	ns := newNamespace(t)
	newSource(t, ns, "fleet", commitA)
	shop := deliver(t, newSync(t, ns, "shop", "fleet"), commitA, progressing)

	w := start(t, "wait", "-n", ns, "--revision", commitA).awaitText("rolling out")
	for _, step := range []string{"one more", "nearly there"} {
		deliver(t, shop, commitA, isNot("Ready", "Progressing", step))
		w.awaitText(step)
	}
	deliver(t, shop, commitA, ready)
	w.succeeds()

	requests, err := hubCluster.Requests()
	must(t, err)
	reads := 0
	for _, r := range requests {
		if r.Namespace == ns && r.Resource == "syncs" && (r.Verb == "list" || r.Verb == "get") {
			reads++
		}
	}
	if reads != 1 {
		t.Errorf("read Syncs %d times, want once", reads)
	}
}
