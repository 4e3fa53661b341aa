package ui

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/fleet"
)

const home = "nave-system"

// world is a made-up fleet.
type world struct{ fleet.Snapshot }

// newWorld has every Sync ready on every cluster, with its first release. The
// clusters are c-0000 and on. Every fourth has env=dev, and the others env=prod.
func newWorld(clusters int, syncs ...string) *world {
	w := &world{}
	w.Sources = []v1alpha1.Source{&v1alpha1.GitSource{ObjectMeta: named("fleet"), Spec: v1alpha1.GitSourceSpec{URL: "https://git.example.com/fleet.git"}}}
	w.Sources[0].View().Status.CommonStatus = because(v1alpha1.ReasonSucceeded, "")
	for i := range clusters {
		c := v1alpha1.SpokeCluster{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("c-%04d", i), Labels: map[string]string{"env": "prod"}}}
		if c.Status.CommonStatus = because(v1alpha1.ReasonSucceeded, ""); i%4 == 0 {
			c.Labels["env"] = "dev"
		}
		w.Clusters = append(w.Clusters, c)
	}
	for _, name := range syncs {
		sync := v1alpha1.Sync{ObjectMeta: named(name)}
		sync.Spec.SourceRef.Name, sync.Spec.Path = "fleet", "apps/"+name
		sync.Status.CommonStatus = because(v1alpha1.ReasonSucceeded, "")
		sync.Status.Clusters = v1alpha1.ClusterCounts{Total: int32(clusters), Ready: int32(clusters)}
		w.Syncs = append(w.Syncs, sync)
		w.release(name, 1, "Add "+name)
		for _, c := range w.Clusters {
			t := v1alpha1.SyncTarget{ObjectMeta: named(name + "." + c.Name), Spec: v1alpha1.SyncTargetSpec{SyncName: name, ClusterName: c.Name, Release: name + "-1"}}
			t.Status.CommonStatus = because(v1alpha1.ReasonSucceeded, "")
			w.Targets = append(w.Targets, t)
		}
	}
	return w
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: home, Name: name, CreationTimestamp: metav1.NewTime(time.Now().Add(-time.Hour))}
}

func because(reason, message string) v1alpha1.CommonStatus {
	ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: metav1.Now()}
	if reason == v1alpha1.ReasonSucceeded {
		ready.Status = metav1.ConditionTrue
	}
	return v1alpha1.CommonStatus{ObservedGeneration: 1, Conditions: []metav1.Condition{ready}}
}

func (w *world) sync(name string) *v1alpha1.Sync {
	for i := range w.Syncs {
		if w.Syncs[i].Name == name {
			return &w.Syncs[i]
		}
	}
	panic("no Sync " + name)
}

func (w *world) release(sync string, number int64, subject string) {
	name, revision := fmt.Sprintf("%s-%d", sync, number), fmt.Sprintf("%040d", number)
	w.Releases = append(w.Releases, v1alpha1.SyncRelease{
		ObjectMeta: named(name), Spec: v1alpha1.SyncReleaseSpec{SyncName: sync, Number: number, Revision: revision, Subject: subject},
	})
	w.sync(sync).Status.Release, w.sync(sync).Status.Revision = name, revision
}

// report gives a cell a reason, and returns its SyncTarget.
func (w *world) report(sync string, cluster int, reason, message string) *v1alpha1.SyncTarget {
	for i := range w.Targets {
		if t := &w.Targets[i]; t.Spec.SyncName == sync && t.Spec.ClusterName == w.Clusters[cluster].Name {
			t.Status.CommonStatus = because(reason, message)
			return t
		}
	}
	panic("no SyncTarget of " + sync)
}

// decideShop records why a cluster lacks its newest content, before its deliverer has reported on that.
func (w *world) decideShop(cluster int, reason, message string) {
	w.report("shop", cluster, v1alpha1.ReasonSucceeded, "").Spec.Decision = v1alpha1.Decision{Reason: reason, Message: message}
}

// awaitShop makes a second release of the Sync shop wait for the approval of the wave production.
func (w *world) awaitShop(subject string) {
	const name = "shop"
	w.release(name, 2, subject)
	sync := w.sync(name)
	total := sync.Status.Clusters.Total
	sync.Status.CommonStatus = because(v1alpha1.ReasonAwaitingApproval, "the wave production waits for approval")
	sync.Status.Clusters.Waiting = total - 1
	sync.Status.Rollout = &v1alpha1.RolloutStatus{Waves: []v1alpha1.WaveStatus{
		{Name: "canary", State: v1alpha1.WavePassed, Total: 1, Updated: 1, Verified: 1},
		{Name: "production", State: v1alpha1.WaveAwaitingApproval, Total: total - 1},
	}}
	for i := 1; i < len(w.Clusters); i++ {
		w.decideShop(i, v1alpha1.ReasonAwaitingApproval, "waits for approval; run: nave approve "+name+" -n "+home)
	}
	w.report(name, 0, v1alpha1.ReasonSucceeded, "").Spec.Release = sync.Status.Release
}

func (w *world) serve(hubFlags ...string) *Local {
	s := NewServer(hubFlags)
	s.show(&w.Snapshot)
	return NewLocal(s, nil)
}
