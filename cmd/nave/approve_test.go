package main

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

// newHeldFleet has a Sync with a prune held on eu-1 and eu-2, a removal held on us-1, and no hold on ap-1.
func newHeldFleet(t *testing.T) (namespace string) {
	t.Helper()
	ns := newNamespace(t)
	held := func(id string) v1alpha1.SyncTargetStatus {
		return v1alpha1.SyncTargetStatus{Hold: &v1alpha1.Hold{ID: id, Cause: "too many", Count: 7, Objects: []v1alpha1.ObjectRef{web}}}
	}
	shop := newSync(t, ns, "shop", "fleet")
	newTarget(t, shop, "eu-1", held("p1"))
	newTarget(t, shop, "eu-2", held("p2"))
	newTarget(t, shop, "ap-1", noStatus)
	leaving := newTarget(t, shop, "us-1", v1alpha1.SyncTargetStatus{Objects: 12})
	leaving.Spec.Leaving = &v1alpha1.Leaving{Since: metav1.Now(), Hold: "r1"}
	must(t, hubAdmin.Update(t.Context(), leaving))
	leaving.Status.ObservedGeneration = leaving.Generation
	must(t, hubAdmin.Status().Update(t.Context(), leaving))
	newTarget(t, newSync(t, ns, "other", "fleet"), "eu-1", held("foreign"))
	return ns
}

func expectApproval(t *testing.T, namespace, author, cluster string, ids ...string) {
	t.Helper()
	all := interventions(t, namespace)
	if len(all) != 1 {
		t.Fatalf("got %d Interventions, want 1", len(all))
	}
	got := all[0].Spec
	if got.Until == nil || got.Until.Sub(all[0].CreationTimestamp.Time).Round(time.Hour) != 24*time.Hour {
		t.Errorf("the approval lasts until %v, want a day", got.Until)
	}
	want := v1alpha1.InterventionSpec{
		Action: v1alpha1.ActionApprove, Author: author, SyncRef: &v1alpha1.LocalRef{Name: "shop"}, ClusterName: cluster, Holds: ids, Until: got.Until,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestApproveLiftsExactlyWhatItShows(t *testing.T) {
	ns := newHeldFleet(t)
	nave(t, "approve", "shop", "-n", ns, "--yes", asTenant(t, ns)).
		succeeds("On 2 clusters, delete 7 objects", "Hold p1: eu-1", "Hold p2: eu-2", "Hold r1: us-1", "12 objects", "Approved").omits("foreign")
	expectApproval(t, ns, "tenant", "", "p1", "p2", "r1")
}

func TestApproveOnOneCluster(t *testing.T) {
	ns := newHeldFleet(t)
	nave(t, "approve", "shop", "-n", ns, "--cluster", "eu-2", "--yes").succeeds().omits("eu-1")
	expectApproval(t, ns, "admin", "eu-2", "p2")
}

func TestApproveByID(t *testing.T) {
	ns := newHeldFleet(t)
	var got approval
	nave(t, "approve", "shop", "-n", ns, "--hold", "r1", "--hold", "p1", "-o", "json").succeeds().omits("p2").decode(&got)
	expectApproval(t, ns, "admin", "", "p1", "r1")
	if len(got.Holds) != 2 || got.Intervention != interventions(t, ns)[0].Name {
		t.Errorf("got %+v, want two holds and the Intervention's name", got)
	}
}

func TestApproveWritesNothingWhenInDoubt(t *testing.T) {
	ns := newHeldFleet(t)

	var shown approval
	nave(t, "approve", "shop", "-n", ns, "-o", "json").fails(1, "pass --yes or --hold").decode(&shown)
	if len(shown.Holds) != 3 || shown.Intervention != "" {
		t.Errorf("got %+v, want three holds and no Intervention", shown)
	}
	nave(t, "approve", "shop", "-n", ns, "--hold", "p1,foreign").fails(1, `"foreign" is not a current hold`)
	nave(t, "approve", "shop", "-n", ns, "--hold", "p1", "--cluster", "eu-2").fails(1, `"p1" is not a current hold`)
	nave(t, "approve", "shop", "-n", ns, "--yes", "--cluster", "typo").fails(1, `cluster "typo" is not among`)
	nave(t, "approve", "shop", "-n", ns, "--yes", "--cluster", "ap-1").succeeds("Nothing is held")
	nave(t, "approve", "typo", "-n", ns, "--yes").fails(1, `Sync "typo" not found`)
	if all := interventions(t, ns); len(all) > 0 {
		t.Errorf("got %v, want no Intervention", all)
	}
}

func TestApproveAwaitsWhatADeferredPruneComesTo(t *testing.T) {
	snapshot := func(deferral string, generation, observed int64) *fleet.Snapshot {
		var target v1alpha1.SyncTarget
		target.Spec.ClusterName, target.Spec.DeferPrune = "eu-1", deferral
		target.Generation, target.Status.ObservedGeneration = generation, observed
		return &fleet.Snapshot{Syncs: []v1alpha1.Sync{{}}, Targets: []v1alpha1.SyncTarget{target}}
	}
	history := []*fleet.Snapshot{snapshot("", 2, 1), snapshot("rendered", 3, 3), snapshot("", 4, 3), snapshot("", 4, 4)}
	for name, c := range map[string]struct {
		options approveOptions
		want    []bool
	}{
		"all holds":       {approveOptions{}, []bool{true, false, false, true}},
		"that cluster":    {approveOptions{Scope: fleet.Scope{Cluster: "eu-1"}}, []bool{true, false, false, true}},
		"another cluster": {approveOptions{Scope: fleet.Scope{Cluster: "us-1"}}, []bool{true, true, true, true}},
		"a wave":          {approveOptions{wave: "production"}, []bool{true, true, true, true}},
	} {
		var got []bool
		ready := c.options.holdsListed()
		for _, s := range history {
			got = append(got, ready(s))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
