package main

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/reasons"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

var (
	noStatus v1alpha1.SyncTargetStatus
	web      = v1alpha1.ObjectRef{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
)

// newTroubledFleet has a Sync that is ready on eu-1, fails to apply on us-1 and to render for ap-1.
func newTroubledFleet(t *testing.T) (namespace string) {
	t.Helper()
	ns := newNamespace(t)
	newSource(t, ns, "fleet", commitA)
	newCluster(t, "ap-1", ready)
	newCluster(t, "eu-1", ready)
	newCluster(t, "us-1", isNot("Ready", "Unreachable", "connection refused"))
	newTarget(t, deliver(t, newSync(t, ns, "base", "fleet"), commitA, ready), "eu-1", noStatus, ready)

	shop := newSync(t, ns, "shop", "fleet")
	shop.Status.Problems = []v1alpha1.ClusterProblem{{Cluster: "ap-1", Reason: "RenderFailed", Message: "bad \x1b[2J file"}}
	deliver(t, shop, commitA, isNot("Ready", "ApplyFailed", "2 clusters fail"))
	newTarget(t, shop, "eu-1", noStatus, ready)
	newTarget(t, shop, "us-1", v1alpha1.SyncTargetStatus{Errors: []v1alpha1.ObjectMessage{{Object: web, Message: "quota exceeded"}}},
		isNot("Ready", "ApplyFailed", "1 object failed"))
	release := &v1alpha1.SyncRelease{
		ObjectMeta: named(ns, "shop-1"), Spec: v1alpha1.SyncReleaseSpec{SyncName: "shop", Number: 1, Revision: commitA, Subject: "Open the shop"},
	}
	release.Labels = map[string]string{v1alpha1.SyncLabel: "shop"}
	create(t, release)
	return ns
}

func TestStatusShowsEachProblemWithItsCause(t *testing.T) {
	ns := newTroubledFleet(t)

	nave(t, "status", "-n", ns).succeeds("fleet.git", "connection refused", "2 clusters fail", `ap-1: RenderFailed: bad \x1b[2J file`).omits("\x1b")
	nave(t, "status", "shop", "-n", ns).succeeds("Open the shop", "Deployment shop/web: quota exceeded", "RenderFailed", "eu-1").omits("\x1b")
	nave(t, "status", "shop", "-n", ns, "--cluster", "eu-1").succeeds("eu-1").omits("quota", "RenderFailed")
	nave(t, "status", "--cluster", "ap-1", "-A").succeeds(ns+"/shop", "RenderFailed").omits("base")
	nave(t, "status", "-A").succeeds(ns + "/shop")
	nave(t, "status").succeeds("No Syncs in namespace nave-system.")
}

func TestStatusAsJSONPutsProblemsFirst(t *testing.T) {
	ns := newTroubledFleet(t)

	var overview, detail fleet.Report
	nave(t, "status", "-n", ns, "-o", "json").succeeds().omits(`"targets"`, `"releases"`).decode(&overview)
	nave(t, "status", "shop", "-n", ns, "-o", "json").succeeds(`"suspensions": []`).decode(&detail)
	got := []string{overview.Clusters[0].Name, overview.Syncs[0].Name}
	for _, target := range detail.Targets {
		got = append(got, target.Cluster+" "+string(target.State))
	}
	if diff := cmp.Diff([]string{"us-1", "shop", "ap-1 Failed", "us-1 Failed", "eu-1 Ready"}, got); diff != "" {
		t.Error(diff)
	}
	nave(t, "status", "-o", "json").succeeds(`"sources": []`, `"syncs": []`)
}

func TestStatusWorksForATenant(t *testing.T) {
	ns := newTroubledFleet(t)
	tenant := asTenant(t, ns)

	nave(t, "status", "-n", ns, tenant).succeeds("shop", "may not read them: SpokeClusters").omits("connection refused", "No clusters")
	nave(t, "status", "shop", "-n", ns, tenant).succeeds("quota exceeded")
	nave(t, "status", "--cluster", "ap-1", "-n", ns, tenant).succeeds("RenderFailed")
	nave(t, "status", "--cluster", "typo", "-n", ns, tenant).fails(1, `delivers to a cluster named "typo"`)
	nave(t, "status", "-A", tenant).fails(1, "permission denied")
}

func TestStatusThatIsBehindIsNotShownAsReady(t *testing.T) {
	ns := newNamespace(t)
	shop := deliver(t, newSync(t, ns, "shop", "fleet"), commitA, ready)
	shop.Spec.Path = "elsewhere"
	must(t, hubAdmin.Update(t.Context(), shop))

	nave(t, "status", "-n", ns).succeeds("Pending", "describes generation 1 of 2")
	nave(t, "status", "shop", "-n", ns).succeeds("describes generation 1 of 2", "fleet (does not exist)")
}

func TestStatusShowsOnlySuspensionsThatCount(t *testing.T) {
	ns := newTroubledFleet(t)
	suspend := func(namespace, reason string, spec v1alpha1.InterventionSpec) {
		spec.Action, spec.Reason = v1alpha1.ActionSuspend, reason
		create(t, &v1alpha1.Intervention{ObjectMeta: named(namespace, reason), Spec: spec})
	}
	shop := &v1alpha1.LocalRef{Name: "shop"}
	suspend("nave-system", "upgrade", v1alpha1.InterventionSpec{ClusterName: "eu-1"})
	suspend("nave-system", "namesake", v1alpha1.InterventionSpec{SyncRef: shop})
	suspend(ns, "powerless", v1alpha1.InterventionSpec{ClusterName: "us-1"})
	suspend(ns, "lapsed", v1alpha1.InterventionSpec{SyncRef: shop, Until: new(metav1.NewTime(time.Now().Add(-time.Hour)))})

	nave(t, "status", "-n", ns).succeeds("cluster eu-1, until resumed: upgrade").omits("namesake", "powerless", "lapsed")
	nave(t, "status", "shop", "-n", ns).succeeds("upgrade").omits("namesake", "powerless", "lapsed")
}

func TestStatusShowsAStoppedShardAndCredentialsThatNeedCare(t *testing.T) {
	in := func(days int) *metav1.Time {
		return new(metav1.NewTime(time.Now().Add(time.Duration(days)*24*time.Hour + 30*time.Minute)))
	}
	withExpiry := func(name string, expiry v1alpha1.Expiry, conditions ...metav1.Condition) {
		cluster := newCluster(t, name)
		cluster.Status.Expiry = &expiry
		observe(t, cluster, &cluster.Status.CommonStatus, append(conditions, ready)...)
	}
	withExpiry("renewed", v1alpha1.Expiry{Token: in(3), CertificateAuthority: in(300)}, is("TokenRenewed", "Succeeded", "soon again"))
	withExpiry("failing", v1alpha1.Expiry{Token: in(25)}, isNot("TokenRenewed", "RenewalFailed", "no Role"))
	withExpiry("by-hand", v1alpha1.Expiry{Token: in(9), ClientCertificate: in(-11)})
	sharded := newCluster(t, "sharded", metav1.Condition{Type: "Ready", Status: metav1.ConditionUnknown, Reason: "ShardNotRunning", Message: "eu is down"})
	sharded.Labels = map[string]string{v1alpha1.ShardLabel: "eu"}
	must(t, hubAdmin.Update(t.Context(), sharded))

	nave(t, "status").succeeds("Unreachable", "ShardNotRunning: eu is down", "not being renewed: no Role", "the token expires in 25d",
		"the token expires in 9d", "the client certificate expired 10d ago").omits("expires in 3d", "authority", "soon again")
	var report fleet.Report
	nave(t, "status", "-o", "json").succeeds(`"failing": true`, `"clientCertificate"`).decode(&report)
	if first := report.Clusters[0]; first.State != reasons.Unreachable || first.Shard != "eu" {
		t.Errorf("the first cluster is %+v, want the shard's, as unreachable", first)
	}
}
