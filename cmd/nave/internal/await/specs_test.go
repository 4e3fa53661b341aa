package await

import (
	"testing"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestAFaultThatTheCommitMayMendFailsNoWait(t *testing.T) {
	type fleet struct {
		hub, child *v1alpha1.Sync
		set        *v1alpha1.SyncSet
	}
	unlist := func(f fleet) {
		f.child.Labels, f.child.Status.Unlisted = map[string]string{v1alpha1.SetLabel: "apps"}, true
		f.child.Annotations = map[string]string{v1alpha1.UnlistedAnnotation: "true"}
	}
	withoutSource := func(f fleet) {
		f.child.Spec.SourceRef, f.child.Status.Revision, f.child.Annotations = v1alpha1.SourceRef{}, "", f.set.Annotations
	}
	hubLags := func(f fleet) { f.hub.Status.Revision = "aaaaaaaa" }
	for _, c := range []struct {
		name    string
		changes []func(fleet)
		want    Outcome
	}{
		{"unlisted", []func(fleet){unlist}, Failed},
		{"unlisted by an older set", []func(fleet){unlist, hubLags}, Waiting},
		{"unlisted by a set that has just changed", []func(fleet){unlist, func(f fleet) { f.set.Generation++ }}, Waiting},
		{"just listed again", []func(fleet){unlist, func(f fleet) { f.child.Annotations = nil }}, Waiting},
		{"without a source", []func(fleet){withoutSource}, Failed},
		{"without a source, and with an older spec", []func(fleet){withoutSource, hubLags}, Waiting},
	} {
		hub, source := delivered()
		child, _ := delivered()
		f := fleet{hub, child, &v1alpha1.SyncSet{}}
		hub.Name, hub.Status.Conditions, child.Status.Conditions = "hub", trueConditions("Synced"), trueConditions("Stalled")
		f.set.Name, f.set.Generation, f.set.Status.ObservedGeneration, f.set.Status.Conditions = "apps", 1, 1, trueConditions("Ready")
		f.set.Annotations = map[string]string{v1alpha1.OwnerAnnotation: "default//hub"}
		for _, change := range c.changes {
			change(f)
		}
		j := judge{goal: Goal{Revision: "bbbbbbb", Condition: "Ready"}, syncs: map[string]*v1alpha1.Sync{"hub": hub}, sets: map[string]*v1alpha1.SyncSet{"apps": f.set}}
		j.setSources(source)
		if got := j.judgeSync(child); got.Outcome != c.want {
			t.Errorf("%s: got %s, %q; want %s", c.name, got.Outcome, got, c.want)
		}
	}
}
