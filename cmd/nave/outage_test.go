package main

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/await"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
	"github.com/nave-gitops/nave/e2e/local/proxy"
)

// startUI returns a function that waits until the first page has a text.
func startUI(t *testing.T, namespace string) (awaitPage func(text string) string) {
	t.Helper()
	i := start(t, "ui", "--address", "localhost:0", "-n", namespace).awaitText("Ctrl-C")
	url := regexp.MustCompile(`http://\S+`).FindString(i.stdout.String())
	return func(text string) (page string) {
		t.Helper()
		eventually(t, "the page has "+text, func() bool {
			page = getPage(t, url)
			return strings.Contains(page, text)
		})
		return page
	}
}

func TestEveryViewSaysThatTheHubIsSilentAndRecovers(t *testing.T) {
	ns := newNamespace(t)
	newSource(t, ns, "fleet", commitA)
	shop := deliver(t, newSync(t, ns, "shop", "fleet"), commitA, progressing)
	awaitPage := startUI(t, ns)
	awaitPage(ns + "/shop")
	waits := start(t, "wait", "-n", ns, "--revision", commitA).awaitText("rolling out")
	expires := start(t, "wait", "-n", ns, "--revision", commitA).awaitText("rolling out")

	const silent = "the hub does not answer, and has not since 20"
	must(t, hubCluster.Freeze())
	t.Cleanup(func() { must(t, hubCluster.Thaw()) })
	if page := awaitPage(silent); strings.Contains(page, `id="live"`) || !strings.Contains(page, ns+"/shop") {
		t.Errorf("want the last known state, and not as live:\n%s", page)
	}
	waits.awaitText(silent)
	expires.awaitText(silent).expire().fails(2, silent)

	must(t, hubCluster.Thaw())
	deliver(t, shop, commitA, ready)
	waits.succeeds("The hub answers again")
	awaitPage(`id="live"`)
}

func TestNoViewTrustsWhatAStoppedControllerHasLeft(t *testing.T) {
	home, ns := newNamespace(t), newNamespace(t)
	newSource(t, ns, "fleet", commitA)
	deliver(t, newSync(t, ns, "shop", "fleet"), commitA, ready)
	create(t, &rbacv1.ClusterRoleBinding{
		ObjectMeta: named("", "nave"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "nave"},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: home, Name: "nave"}},
	})
	nave(t, "status", "-n", ns).succeeds("Nothing is reconciling: no controller has taken the Lease " + home + "/nave")
	nave(t, "status", "-n", ns, asTenant(t, ns)).succeeds("not known whether the controller runs: you may not read")

	// The controller's clock is a day behind, which must change nothing.
	renewTime := func() *metav1.MicroTime { return new(metav1.NewMicroTime(time.Now().Add(-24 * time.Hour))) }
	lease := create(t, &coordinationv1.Lease{
		ObjectMeta: named(home, "nave"), Spec: coordinationv1.LeaseSpec{RenewTime: renewTime()},
	})
	const stopped = "othing is reconciling: the controller stopped at 20"
	var report fleet.Report
	nave(t, "status", "-n", ns, "-o", "json").succeeds().decode(&report)
	c := report.Controller
	if c.State != fleet.ControllerNotRunning || c.Since.Sub(lease.CreationTimestamp.Time).Abs() > time.Hour {
		t.Errorf("got %+v, want a controller that stopped at %s", c, lease.CreationTimestamp)
	}
	var result await.Result
	start(t, "wait", "-n", ns, "--revision", commitA, "-o", "json").awaitText(stopped).
		expire().fails(2, stopped).decode(&result)
	if !result.Controller.Down() || result.Syncs[0].Outcome != await.Waiting {
		t.Errorf("got %+v, want a Sync that waits for the controller", result)
	}

	waits := start(t, "wait", "-n", ns, "--revision", commitA).awaitText(stopped)
	watches := start(t, "status", "-n", ns, "--watch").awaitText(stopped)
	awaitPage := startUI(t, ns)
	awaitPage("Nothing is reconciling")
	var renewing sync.WaitGroup
	t.Cleanup(renewing.Wait)
	renewing.Go(func() {
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			lease.Spec.HolderIdentity, lease.Spec.RenewTime = new("pod"), renewTime()
			if err := hubAdmin.Update(ctx, lease); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		}, time.Second)
	})
	waits.succeeds()
	watches.awaitText("The controller is reconciling again")
	awaitPage(`id="live"`)
}

func TestApproveConcludesNothingFromASyncThatIsAheadOfItsTargets(t *testing.T) {
	ns := newNamespace(t)
	shop := newSync(t, ns, "shop", "fleet")
	target := newTarget(t, shop, "eu-1", noStatus, ready)
	finalize := func(finalizers string) {
		must(t, hubAdmin.Patch(t.Context(), shop, client.RawPatch("application/merge-patch+json",
			[]byte(`{"metadata": {"finalizers": `+finalizers+`}}`))))
	}
	finalize(`["` + v1alpha1.Finalizer + `"]`)
	defer finalize("null")
	must(t, hubAdmin.Delete(t.Context(), shop))
	must(t, hubAdmin.Get(t.Context(), client.ObjectKeyFromObject(shop), shop))

	p, err := proxy.Start(hubCluster.Config())
	must(t, err)
	t.Cleanup(p.Close)
	ca := filepath.Join(t.TempDir(), "ca.crt")
	must(t, os.WriteFile(ca, p.CA(), 0o600))
	stalled, _ := p.Stall(func(r *http.Request) bool {
		return r.URL.Query().Has("watch") && strings.HasSuffix(r.URL.Path, "/synctargets")
	})
	approve := start(t, "approve", "shop", "-n", ns, "--yes", "--server", p.URL(), "--certificate-authority", ca)
	eventually(t, "the SyncTargets are watched", stalled)

	// The controller holds the cluster, and then reports on the Sync. The command sees only the latter.
	target.Spec.Leaving = &v1alpha1.Leaving{Since: metav1.Now(), SyncDeleted: true, Hold: "unlisted"}
	must(t, hubAdmin.Update(t.Context(), target))
	deliver(t, shop, commitA, isNot("Ready", "RemovalHeld", "held"))
	eventually(t, "the command has read the SyncTargets again, or has ended", func() bool {
		requests, err := hubCluster.Requests()
		must(t, err)
		lists := 0
		for _, r := range requests {
			if r.Namespace == ns && r.Resource == "synctargets" && r.Verb == "list" {
				lists++
			}
		}
		return lists > 2 || approve.stdout.String() != ""
	})
	target.Status.Hold = &v1alpha1.Hold{
		ID: "listed", Scope: v1alpha1.HoldEmptying, Count: 1, Objects: []v1alpha1.ObjectRef{web},
	}
	observe(t, target, &target.Status.CommonStatus, ready)

	approve.succeeds("Hold listed: eu-1", "shop/web").omits("Nothing is held")
}
