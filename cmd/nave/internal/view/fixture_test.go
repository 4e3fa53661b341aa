package view

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

var (
	now     = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	earlier = metav1.NewTime(now.Add(-5 * time.Minute))
	commit  = strings.Repeat("4f2a9c1", 6)[:40]
	web     = v1alpha1.ObjectRef{Kind: "Deployment", Namespace: "shop", Name: "web"}
	data    = v1alpha1.ObjectRef{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "data"}
)

const ready = "Ready True Succeeded"

// status takes conditions as "TYPE STATUS REASON MESSAGE".
func status(conditions ...string) v1alpha1.CommonStatus {
	s := v1alpha1.CommonStatus{ObservedGeneration: 1}
	for _, text := range conditions {
		f := append(strings.SplitN(text, " ", 4), "")
		s.Conditions = append(s.Conditions, metav1.Condition{
			Type: f[0], Status: metav1.ConditionStatus(f[1]), Reason: f[2], Message: f[3], LastTransitionTime: earlier,
		})
	}
	return s
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "team", Name: name, Generation: 1, CreationTimestamp: earlier}
}

func cluster(name, condition string) v1alpha1.SpokeCluster {
	return v1alpha1.SpokeCluster{
		ObjectMeta: named(name), Status: v1alpha1.SpokeClusterStatus{CommonStatus: status(condition), KubernetesVersion: "v1.37.2"},
	}
}

func sync(name string, counts v1alpha1.ClusterCounts, conditions ...string) v1alpha1.Sync {
	s := v1alpha1.Sync{ObjectMeta: named(name), Status: v1alpha1.SyncStatus{CommonStatus: status(conditions...), Revision: commit, Clusters: counts}}
	s.Spec.SourceRef.Name, s.Spec.Path = "fleet", "apps/"+name
	return s
}

func target(cluster string, s v1alpha1.SyncTargetStatus, conditions ...string) v1alpha1.SyncTarget {
	s.CommonStatus, s.Objects = status(conditions...), 12
	return v1alpha1.SyncTarget{ObjectMeta: named(cluster), Spec: v1alpha1.SyncTargetSpec{SyncName: "shop", ClusterName: cluster}, Status: s}
}

func source(name, condition string) *v1alpha1.GitSource {
	return &v1alpha1.GitSource{
		ObjectMeta: named(name), Spec: v1alpha1.GitSourceSpec{URL: "https://example.com/" + name + ".git"},
		Status: v1alpha1.SourceStatus{CommonStatus: status(condition), Revision: commit},
	}
}

var migration = v1alpha1.Intervention{ObjectMeta: named("suspend-shop-us-2"), Spec: v1alpha1.InterventionSpec{
	SyncRef: &v1alpha1.LocalRef{Name: "shop"}, ClusterName: "us-2", Reason: "migration", Until: new(metav1.NewTime(now.Add(time.Hour))),
}}

func shop() v1alpha1.Sync {
	s := sync("shop", v1alpha1.ClusterCounts{Total: 7, Ready: 3, Failed: 3, Held: 2, Drifted: 1, Suspended: 1, Leaving: 1},
		"Ready False ApplyFailed 3 of 7 clusters fail", "Held True PruneHeld run `nave approve shop -n team`")
	for _, name := range []string{"ap-1", "ap-2"} {
		s.Status.Problems = append(s.Status.Problems, v1alpha1.ClusterProblem{Cluster: name, Reason: "RenderFailed", Message: "apps/shop/ap: does not exist"})
	}
	return s
}

func overview() *fleet.Snapshot {
	behind, paused := sync("edited", v1alpha1.ClusterCounts{Total: 2, Ready: 2}, ready), sync("paused", v1alpha1.ClusterCounts{Total: 2, Ready: 2}, ready)
	behind.Generation, paused.Spec.Suspend = 2, true
	return &fleet.Snapshot{
		Scope:    fleet.Scope{Namespace: "team"},
		Sources:  []v1alpha1.Source{source("fleet", ready), source("vendor", "Ready False AuthenticationFailed remote: \x1b[31mno\nReady")},
		Clusters: []v1alpha1.SpokeCluster{cluster("eu-1", ready), cluster("us-1", "Ready False Unreachable connection refused")},
		Syncs: []v1alpha1.Sync{
			sync("base", v1alpha1.ClusterCounts{Total: 2, Ready: 2}, ready, "SourceReady False FetchFailed no such host"),
			behind, paused, shop(),
			sync("typo", v1alpha1.ClusterCounts{}, "Ready False NoClusters", "Stalled True NoClusters no cluster has env=prdo"),
		},
		Interventions: []v1alpha1.Intervention{migration},
	}
}

func detail() *fleet.Snapshot {
	var none v1alpha1.SyncTargetStatus
	leaving, suspended := target("old", none, ready), target("us-2", none, ready)
	leaving.Spec.Leaving, suspended.Spec.Suspended = &v1alpha1.Leaving{Since: earlier, Hold: "77d0e4c5"}, "migration"
	unrendered := target("ap-2", none, ready)
	unrendered.Spec.Decision = v1alpha1.Decision{Reason: "RenderFailed", Message: "apps/shop/ap: does not exist"}
	return &fleet.Snapshot{
		Scope:   fleet.Scope{Namespace: "team", Sync: "shop"},
		Sources: []v1alpha1.Source{source("fleet", ready)},
		Syncs:   []v1alpha1.Sync{shop()},
		Releases: []v1alpha1.SyncRelease{
			{ObjectMeta: named("shop-1"), Spec: v1alpha1.SyncReleaseSpec{Number: 1, Revision: "0123456789", Subject: "Open the shop"}},
			{ObjectMeta: named("shop-2"), Spec: v1alpha1.SyncReleaseSpec{Number: 2, Revision: commit, Subject: "Clear \x1b[2J the screen"}},
		},
		Targets: []v1alpha1.SyncTarget{
			unrendered, leaving, suspended,
			target("eu-1", v1alpha1.SyncTargetStatus{
				Protected: []v1alpha1.ObjectMessage{{Object: data, Message: "nave.dev/prune: keep"}},
				Drift:     []v1alpha1.Drift{{Object: web, Deleted: true, Repaired: true, Time: earlier}},
			}, ready),
			target("eu-2", v1alpha1.SyncTargetStatus{
				Drift: []v1alpha1.Drift{{Object: web, Time: earlier, Fields: []v1alpha1.DriftedField{{Path: ".spec.replicas", Manager: "kubectl"}, {Path: ".spec.paused"}}}},
			}, ready, "Drifted True DriftDetected 1 object differs"),
			target("eu-3", v1alpha1.SyncTargetStatus{
				Hold: &v1alpha1.Hold{ID: "3f9c2a1b", Cause: "it would delete 9 of 12 objects", Count: 9, Objects: []v1alpha1.ObjectRef{data, web}},
			}, "Ready False PruneHeld", "Held True PruneHeld a prune waits"),
			target("us-1", v1alpha1.SyncTargetStatus{
				Errors:    []v1alpha1.ObjectMessage{{Object: data, Message: "quota exceeded"}},
				Unhealthy: []v1alpha1.ObjectMessage{{Object: web, Message: "0 of 2 replicas are available"}},
			}, "Ready False ApplyFailed 1 object failed"),
		},
		Interventions: []v1alpha1.Intervention{migration},
		Forbidden:     []string{"SpokeCluster"},
	}
}

// thousand has 100 clusters that fail alike, 50 that fail each in its own way, and 850 that are ready.
func thousand(scope fleet.Scope) *fleet.Snapshot {
	s := &fleet.Snapshot{Scope: scope, Syncs: []v1alpha1.Sync{
		sync("shop", v1alpha1.ClusterCounts{Total: 1000, Ready: 850, Failed: 100, Unreachable: 50}, "Ready False ApplyFailed 150 clusters fail"),
	}}
	for i := range 1000 {
		name, condition := fmt.Sprintf("edge-%03d", i), ready
		if i%10 == 0 {
			condition = "Ready False AuthenticationFailed the token has expired"
		} else if i%20 == 1 {
			condition = "Ready Unknown Unreachable no route to " + name
		}
		s.Clusters = append(s.Clusters, cluster(name, condition))
		s.Targets = append(s.Targets, target(name, v1alpha1.SyncTargetStatus{}, condition))
	}
	return s
}
