package plan

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func eachSpec(steps []Step, field func(*v1alpha1.SyncTargetSpec) string) map[string]string {
	values := map[string]string{}
	for _, step := range steps {
		if step.Spec != nil && field(step.Spec) != "" {
			values[step.Cluster] = field(step.Spec)
		}
	}
	return values
}

func bundleOf(spec *v1alpha1.SyncTargetSpec) string { return spec.Content.Bundle }

func TestEachSelectedClusterGetsItsOwnContent(t *testing.T) {
	w := snapshotOf(t, spoke("eu", "prod"), spoke("lab", "dev"), spoke("edge", "edge"))
	w.Sync.Spec.ClusterSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "env", Operator: "NotIn", Values: []string{"edge"}}}
	if diff := cmp.Diff(map[string]string{"eu": "prod", "lab": "dev"}, eachSpec(Decide(w).Steps, bundleOf)); diff != "" {
		t.Error(diff)
	}
}

func TestAPlanThatWasCarriedOutChangesNothing(t *testing.T) {
	w := snapshotOf(t, spoke("eu", "prod"), spoke("lab", "dev"))
	carryOut(w)
	w.Now = w.Now.Add(time.Hour)
	p := Decide(w)
	for _, step := range p.Steps {
		if diff := cmp.Diff(&step.Target.Spec, step.Spec); diff != "" {
			t.Errorf("%s: %s", step.Cluster, diff)
		}
	}
	if len(p.Steps) != 2 || !p.Next.IsZero() {
		t.Errorf("got %d steps and a next round at %v, want 2 and none", len(p.Steps), p.Next)
	}
}

func TestAClusterWithoutAVariableKeepsWhatItHas(t *testing.T) {
	w := snapshotOf(t, spoke("eu", "prod"), spoke("us", "prod"))
	carryOut(w)
	w.Clusters["new"] = spoke("new", "prod")
	w.Clusters["eu"].Spec.Vars = map[string]string{"site": "a"}
	w.Release.Renders[0].Bundle = "next"
	w.Release.Renders[0].Variables = []v1alpha1.Variable{{Name: "cluster.vars.site", UsedBy: "PersistentVolumeClaim db"}}

	steps := Decide(w).Steps
	if diff := cmp.Diff(map[string]string{"eu": "next", "us": "prod"}, eachSpec(steps, bundleOf)); diff != "" {
		t.Error(diff)
	}
	for _, step := range steps[1:] {
		if want := "PersistentVolumeClaim db: ${cluster.vars.site} is not set and has no default"; step.Failure.Message != want {
			t.Errorf("%s fails with %q, want %q", step.Cluster, step.Failure.Message, want)
		}
	}
}

func TestATenantReachesOnlyItsClusters(t *testing.T) {
	w := snapshotOf(t, spoke("eu", "prod"), spoke("lab", "dev"))
	w.Access = Access{}
	if steps := Decide(w).Steps; len(steps) > 0 {
		t.Errorf("without a Tenant, got %d steps", len(steps))
	}
	w.Access.Tenant = &v1alpha1.Tenant{Spec: v1alpha1.TenantSpec{ClusterSelector: byEnv("dev")}}
	if diff := cmp.Diff(map[string]string{"lab": "dev"}, eachSpec(Decide(w).Steps, bundleOf)); diff != "" {
		t.Error(diff)
	}
}

func TestAnApprovalCountsForItsHoldUntilItExpires(t *testing.T) {
	w := snapshotOf(t, spoke("eu", "prod"), spoke("us", "prod"))
	carryOut(w)
	w.Targets["eu"].Status.Hold, w.Targets["us"].Status.Hold = &v1alpha1.Hold{ID: "shown"}, &v1alpha1.Hold{ID: "other"}
	w.Interventions = []v1alpha1.Intervention{{ObjectMeta: metav1.ObjectMeta{Namespace: "nave-system"}, Spec: v1alpha1.InterventionSpec{
		Action: v1alpha1.ActionApprove, SyncRef: &v1alpha1.LocalRef{Name: "shop"}, Holds: []string{"shown"}, Until: new(metav1.NewTime(noon.Add(time.Hour))),
	}}}
	approved := func(s *v1alpha1.SyncTargetSpec) string { return s.Approved }
	if diff := cmp.Diff(map[string]string{"eu": "shown"}, eachSpec(carryOut(w), approved)); diff != "" {
		t.Error(diff)
	}
	w.Now = noon.Add(time.Hour)
	if got := eachSpec(Decide(w).Steps, approved); len(got) > 0 {
		t.Errorf("an hour later, the approvals are %v", got)
	}
}

func TestASuspensionCoversItsScopeUntilItEnds(t *testing.T) {
	const why = "suspended: incident"
	prod, later, earlier := byEnv("prod"), metav1.NewTime(noon.Add(time.Hour)), metav1.NewTime(noon)
	malformed := metav1.LabelSelector{MatchLabels: map[string]string{"not a key": ""}}
	for name, tt := range map[string]struct {
		spec v1alpha1.InterventionSpec
		want map[string]string
	}{
		"the Sync":           {v1alpha1.InterventionSpec{SyncRef: &v1alpha1.LocalRef{Name: "shop"}}, map[string]string{"eu": why, "lab": why}},
		"another Sync":       {v1alpha1.InterventionSpec{SyncRef: &v1alpha1.LocalRef{Name: "blog"}}, map[string]string{}},
		"a cluster":          {v1alpha1.InterventionSpec{ClusterName: "lab"}, map[string]string{"lab": why}},
		"selected clusters":  {v1alpha1.InterventionSpec{ClusterSelector: &prod}, map[string]string{"eu": why}},
		"malformed selector": {v1alpha1.InterventionSpec{ClusterSelector: &malformed}, map[string]string{"eu": why, "lab": why}},
		"for an hour":        {v1alpha1.InterventionSpec{ClusterName: "eu", Until: &later}, map[string]string{"eu": "suspended until 2026-01-01T13:00:00Z: incident"}},
		"ended":              {v1alpha1.InterventionSpec{Until: &earlier}, map[string]string{}},
	} {
		t.Run(name, func(t *testing.T) {
			w := snapshotOf(t, spoke("eu", "prod"), spoke("lab", "dev"))
			tt.spec.Action, tt.spec.Reason = v1alpha1.ActionSuspend, "incident"
			w.Interventions = []v1alpha1.Intervention{{ObjectMeta: metav1.ObjectMeta{Namespace: "nave-system"}, Spec: tt.spec}}
			p := Decide(w)
			if diff := cmp.Diff(tt.want, eachSpec(p.Steps, func(s *v1alpha1.SyncTargetSpec) string { return s.Suspended })); diff != "" {
				t.Error(diff)
			}
			if ends := tt.spec.Until == &later; ends != p.Next.Equal(later.Time) {
				t.Errorf("the next round is at %v", p.Next)
			}
		})
	}
}
