package plan

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// fate says in a word what a step does with its cluster.
func fate(step Step) string {
	switch {
	case step.Selected:
		return "stays"
	case step.Abandoned != "":
		return "abandoned"
	case step.Spec == nil:
		return "done"
	case step.Departs:
		return "departs"
	case step.Spec.Remove != "":
		return strings.ToLower(string(step.Spec.Remove))
	case step.Spec.Leaving.Hold != "":
		return "held"
	}
	return "waits"
}

// An event changes the world between two rounds.
type event func(*Snapshot)

func unselect(names ...string) event {
	return func(w *Snapshot) {
		for _, name := range names {
			w.Clusters[name].Labels["env"] = "other"
		}
	}
}

func reselect(name string) event {
	return func(w *Snapshot) { w.Clusters[name].Labels["env"] = "prod" }
}

func after(d time.Duration) event { return func(w *Snapshot) { w.Now = w.Now.Add(d) } }

func together(events ...event) event {
	return func(w *Snapshot) {
		for _, e := range events {
			e(w)
		}
	}
}

func approveRemoval(name string) event {
	return func(w *Snapshot) {
		w.Interventions = append(w.Interventions, v1alpha1.Intervention{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.Sync.Namespace},
			Spec: v1alpha1.InterventionSpec{
				Action: v1alpha1.ActionApprove, SyncRef: &v1alpha1.LocalRef{Name: w.Sync.Name}, Holds: []string{w.Targets[name].Spec.Leaving.Hold},
			},
		})
	}
}

func TestWhatBecomesOfClustersThatASyncLeaves(t *testing.T) {
	grace, day := after(defaultGrace), after(departureWindow)
	var (
		deleteSync event = func(w *Snapshot) { w.Sync.DeletionTimestamp = &metav1.Time{Time: w.Now} }
		allowed    event = func(w *Snapshot) { w.Sync.Annotations = map[string]string{v1alpha1.PruneAnnotation: "allow"} }
		noPruning  event = func(w *Snapshot) { w.Sync.Spec.Prune.Enabled = new(false) }
		byDefault  event = func(w *Snapshot) { w.Sync.Spec.Unselect.MaxClusters = nil }
		orphan     event = func(w *Snapshot) { w.Sync.Spec.DeletionPolicy = v1alpha1.DeletionOrphan }
		dismantle  event = func(w *Snapshot) { w.Uninstalling = !w.Uninstalling }
		suspend    event = func(w *Snapshot) { w.Sync.Spec.Suspend = true }
		departed   event = func(w *Snapshot) { w.Sync.Status.Departures = Departed(*w, []Step{{Cluster: "us-1", Departs: true}}) }
		unordered  event = func(w *Snapshot) { w.Sync.Status.Departures = Departed(*w, []Step{{Cluster: "eu-1", Departs: true}}) }
		unregister event = func(w *Snapshot) { delete(w.Clusters, "eu-1") }
		restore    event = func(w *Snapshot) {
			w.Now = w.Now.Add(time.Hour)
			w.Targets["eu-1"].CreationTimestamp = metav1.NewTime(w.Now)
		}
		unreachable event = func(w *Snapshot) {
			status.Set(&w.Clusters["eu-1"].Status.CommonStatus, v1alpha1.ConditionReady, status.False(v1alpha1.ReasonUnreachable, ""))
		}
	)
	allow := func(n int32) event { return func(w *Snapshot) { w.Sync.Spec.Unselect.MaxClusters = &n } }
	reported := func(v status.Verdict) event { return func(w *Snapshot) { reports(w.Targets["eu-1"], v) } }
	// found has the deliverer report what emptying eu-1 would delete.
	found := func(count int32) event {
		return func(w *Snapshot) {
			w.Targets["eu-1"].Status.Hold = &v1alpha1.Hold{ID: "found", Scope: v1alpha1.HoldEmptying, Count: count}
		}
	}
	one, both := unselect("eu-1"), unselect("eu-1", "eu-10")

	for name, tt := range map[string]struct {
		// There is a round after each event, and want is of the last: for eu-1, then eu-10.
		events []event
		want   string
	}{
		"within the grace":             {[]event{one, after(defaultGrace - time.Second)}, "waits stays"},
		"after the grace":              {[]event{one, grace}, "departs stays"},
		"back in time":                 {[]event{one, together(grace, reselect("eu-1"))}, "stays stays"},
		"a return restarts the grace":  {[]event{one, reselect("eu-1"), together(grace, one)}, "waits stays"},
		"two at once":                  {[]event{both, grace}, "held held"},
		"two within one grace":         {[]event{one, unselect("eu-10"), grace}, "held held"},
		"all, however many allowed":    {[]event{together(allow(9), both), grace}, "held held"},
		"by default":                   {[]event{together(byDefault, one), grace}, "held stays"},
		"a Sync's allow is not for it": {[]event{together(byDefault, allowed, one), grace}, "held stays"},
		"nothing would go":             {[]event{together(byDefault, one), found(0), grace}, "delete stays"},
		"nothing would go, but early":  {[]event{together(byDefault, one), found(0)}, "held stays"},
		"something would go":           {[]event{together(byDefault, one), found(1), grace}, "held stays"},
		"without pruning":              {[]event{together(noPruning, both), grace}, "orphan orphan"},
		"none allowed":                 {[]event{together(allow(0), one), grace}, "held stays"},
		"a second within a day":        {[]event{departed, one, grace}, "held stays"},
		"one whose order was refused":  {[]event{unordered, unordered, one, grace}, "departs stays"},
		"a second after a day":         {[]event{departed, together(day, one), grace}, "departs stays"},
		"a hold outlasts the day":      {[]event{departed, one, day}, "held stays"},
		"a hold outlasts its cause":    {[]event{both, reselect("eu-10"), grace}, "held stays"},
		"one of two is approved":       {[]event{both, approveRemoval("eu-10")}, "held delete"},
		"an approval is for one leave": {[]event{both, together(approveRemoval("eu-1"), reselect("eu-1")), together(grace, one)}, "held held"},
		"approved, but suspended":      {[]event{both, together(approveRemoval("eu-1"), suspend)}, "held held"},
		"suspended":                    {[]event{together(one, suspend), grace}, "waits stays"},
		"orphaning is never held":      {[]event{both, together(orphan, grace)}, "orphan orphan"},

		"a deleted Sync":                  {[]event{deleteSync, day}, "held held"},
		"a deleted Sync with allow":       {[]event{together(allowed, deleteSync)}, "delete delete"},
		"allow after the deletion":        {[]event{deleteSync, allowed}, "delete delete"},
		"a deleted Sync, approved on one": {[]event{deleteSync, approveRemoval("eu-1")}, "delete held"},
		"a deleted Sync without pruning":  {[]event{together(deleteSync, noPruning)}, "orphan orphan"},
		"the way back":                    {[]event{deleteSync, orphan}, "orphan orphan"},
		"the cluster is another hub's":    {[]event{deleteSync, reported(status.False(v1alpha1.ReasonOtherHub, ""))}, "abandoned held"},
		"a deleted Sync that orphans":     {[]event{together(deleteSync, orphan)}, "orphan orphan"},
		"a Sync that goes with Nave":      {[]event{together(deleteSync, dismantle)}, "orphan orphan"},
		"orphaning is not taken back":     {[]event{together(deleteSync, dismantle), dismantle}, "orphan orphan"},
		"a removal that has finished":     {[]event{together(allowed, deleteSync), reported(status.True(v1alpha1.ReasonRemoved, ""))}, "done delete"},
		"deleting waits for a dead spoke": {[]event{together(allowed, deleteSync, unreachable)}, "delete delete"},
		"orphaning does not":              {[]event{together(deleteSync, unreachable), orphan}, "abandoned orphan"},
		"orphaning that fails":            {[]event{together(deleteSync, orphan), reported(status.False(v1alpha1.ReasonPruneFailed, ""))}, "abandoned orphan"},
		"an unregistered cluster":         {[]event{unregister}, "abandoned stays"},
		"a lost Tenant":                   {[]event{func(w *Snapshot) { w.Access = Access{} }}, "abandoned abandoned"},

		"restored within the grace":     {[]event{one, restore, grace}, "held stays"},
		"restored while being emptied":  {[]event{one, grace, restore}, "held stays"},
		"restored, and then approved":   {[]event{one, restore, approveRemoval("eu-1"), grace}, "delete stays"},
		"restored while being orphaned": {[]event{together(one, orphan), grace, restore}, "orphan stays"},
	} {
		t.Run(name, func(t *testing.T) {
			w := snapshotOf(t, spoke("eu-1", "prod"), spoke("eu-10", "prod"))
			w.Sync.Spec.ClusterSelector, w.Sync.Spec.Unselect.MaxClusters = byEnv("prod"), new(int32(1))
			carryOut(w)
			var fates []string
			for _, e := range tt.events {
				e(&w)
				fates = nil
				for _, step := range Decide(w).Steps {
					if fates = append(fates, fate(step)); step.Spec != nil {
						step.Target.Spec = *step.Spec
					}
				}
			}
			if diff := cmp.Diff(tt.want, strings.Join(fates, " ")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMaxClustersCountsTheClustersThatLeaveTogether(t *testing.T) {
	for limit, want := range map[int32]string{1: "held held stays", 2: "departs departs stays"} {
		w := snapshotOf(t, spoke("a", "prod"), spoke("b", "prod"), spoke("c", "prod"))
		w.Sync.Spec.ClusterSelector = byEnv("prod")
		w.Sync.Spec.Unselect = v1alpha1.Unselect{Grace: &metav1.Duration{}, MaxClusters: &limit}
		carryOut(w)
		unselect("a", "b")(&w)
		var fates []string
		for _, step := range Decide(w).Steps {
			fates = append(fates, fate(step))
		}
		if got := strings.Join(fates, " "); got != want {
			t.Errorf("with maxClusters %d: %s, want %s", limit, got, want)
		}
	}
}

func TestTheEndOfAGraceCallsForARound(t *testing.T) {
	w := snapshotOf(t, spoke("eu", "prod"))
	carryOut(w)
	w.Sync.Spec.ClusterSelector, w.Sync.Spec.Unselect.Grace = byEnv("dev"), &metav1.Duration{Duration: time.Hour}
	if got, want := Decide(w).Next, noon.Add(time.Hour); !got.Equal(want) {
		t.Errorf("the next round is at %v, want %v", got, want)
	}
}
