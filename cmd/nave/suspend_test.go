package main

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestSuspendAgainReplacesTheSuspension(t *testing.T) {
	ns := newTroubledFleet(t)

	nave(t, "suspend", "shop", "-n", ns, "--for", "2h", "--reason", "migration").succeeds("Suspended Sync "+ns+"/shop, until 2", ": migration")
	first := interventions(t, ns)[0]
	if lasts := first.Spec.Until.Sub(first.CreationTimestamp.Time).Round(time.Hour); lasts != 2*time.Hour || first.Spec.Reason != "migration" {
		t.Errorf("got %+v, want two hours and the reason", first.Spec)
	}

	nave(t, "suspend", "shop", "-n", ns, "-o", "json").succeeds(`"intervention": "` + first.Name)
	all := interventions(t, ns)
	want := v1alpha1.InterventionSpec{Action: v1alpha1.ActionSuspend, Author: "admin", SyncRef: &v1alpha1.LocalRef{Name: "shop"}}
	if diff := cmp.Diff(want, all[0].Spec); diff != "" || len(all) != 1 {
		t.Errorf("got %d Interventions, want 1\n%s", len(all), diff)
	}
}

func TestSuspendRefusesWhatWouldDoNothing(t *testing.T) {
	ns := newTroubledFleet(t)
	tenant := asTenant(t, ns)

	nave(t, "suspend", "typo", "-n", ns).fails(1, `Sync "typo" not found`)
	nave(t, "suspend", "--cluster", "typo").fails(1, `SpokeCluster "typo" not found`)
	nave(t, "suspend", "shop", "--cluster", "typo", "-n", ns, tenant).fails(1, `cluster named "typo"`)
	nave(t, "suspend", "--cluster", "eu-1", "-n", ns).fails(1, "only in Nave's own namespace")
	nave(t, "resume", "typo", "-n", ns).fails(1, `Sync "typo" not found`)
	if all := interventions(t, ""); len(all) > 0 {
		t.Errorf("got %v, want no Intervention", all)
	}
}

func TestClusterCanBeSuspendedWhereverNaveIsInstalled(t *testing.T) {
	ns := newTroubledFleet(t)
	create(t, &corev1.ServiceAccount{ObjectMeta: named(ns, "nave")})

	nave(t, "suspend", "--cluster", "eu-1", "-n", ns).succeeds("Suspended cluster eu-1, until resumed")
}

func TestTenantSuspendsAndResumesItsSyncOnACluster(t *testing.T) {
	ns := newTroubledFleet(t)
	tenant := asTenant(t, ns)

	nave(t, "suspend", "shop", "--cluster", "eu-1", "-n", ns, tenant).succeeds("shop on cluster eu-1")
	nave(t, "resume", "shop", "--cluster", "eu-1", "-n", ns, tenant).succeeds("Lifted").omits("Still")
}

func TestResumeLiftsOneScopeAndNamesTheRest(t *testing.T) {
	ns := newTroubledFleet(t)
	nave(t, "suspend", "shop", "--cluster", "eu-1", "-n", ns).succeeds()
	nave(t, "suspend", "shop", "-n", ns, "--reason", "migration").succeeds()
	nave(t, "suspend", "base", "-n", ns, "--reason", "unrelated").succeeds()
	nave(t, "suspend", "--cluster", "eu-1", "--reason", "upgrade").succeeds()
	create(t, &v1alpha1.Intervention{ObjectMeta: named(ns, "by-hand"), Spec: v1alpha1.InterventionSpec{
		Action: v1alpha1.ActionSuspend, SyncRef: &v1alpha1.LocalRef{Name: "shop"}, ClusterName: "eu-1",
	}})
	create(t, &v1alpha1.Intervention{ObjectMeta: named(ns, "approval"), Spec: v1alpha1.InterventionSpec{
		Action: v1alpha1.ActionApprove, SyncRef: &v1alpha1.LocalRef{Name: "shop"}, ClusterName: "eu-1", Holds: []string{"p1"},
	}})

	var got resumption
	nave(t, "resume", "shop", "--cluster", "eu-1", "-n", ns, "-o", "json").succeeds("migration", "upgrade").omits("unrelated").decode(&got)
	if left := len(interventions(t, "")); len(got.Lifted) != 2 || len(got.Remaining) != 2 || left != 5 {
		t.Errorf("got %+v and %d Interventions, want 2 lifted, 2 remaining, and 5 with the record of who resumed", got, left)
	}
	nave(t, "resume", "shop", "-n", ns).succeeds("Lifted", "Still suspended: cluster eu-1, until resumed: upgrade")
	nave(t, "resume", "--cluster", "eu-1").succeeds("Lifted")
}

func TestResumeSaysWhenTheSpecSuspends(t *testing.T) {
	ns := newNamespace(t)
	shop := newSync(t, ns, "shop", "fleet")
	shop.Spec.Suspend = true
	must(t, hubAdmin.Update(t.Context(), shop))

	nave(t, "resume", "shop", "-n", ns).succeeds("no suspension of exactly", "Still suspended: Sync "+ns+"/shop, by its spec.suspend")
}

func TestResumeLiftsASuspensionThatOutlivedItsSync(t *testing.T) {
	ns := newNamespace(t)
	shop := newSync(t, ns, "shop", "fleet")
	nave(t, "suspend", "shop", "-n", ns).succeeds()
	must(t, hubAdmin.Delete(t.Context(), shop))

	nave(t, "resume", "shop", "-n", ns).succeeds("Lifted")
}
