package marks

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestMarksOfEveryToolCountAsAnnotationAndAsLabel(t *testing.T) {
	for _, test := range []struct {
		key, value string
		want       Marks
	}{
		{"nave.dev/prune", "keep", Marks{Keep: "nave.dev/prune: keep"}},
		{"nave.dev/prune", "allow", Marks{}},
		{"nave.dev/drift", "ignore", Marks{IgnoreDrift: "nave.dev/drift: ignore"}},
		{fluxPrune, "Disabled", Marks{Keep: fluxPrune + ": disabled"}},
		{fluxPrune, "enabled", Marks{}},
		{fluxReconcile, "disabled", Marks{Keep: fluxReconcile + ": disabled", Skip: fluxReconcile + ": disabled"}},
		{fluxApply, "ignore", Marks{Keep: fluxApply + ": Ignore", Skip: fluxApply + ": Ignore"}},
		{fluxApply, "IfNotPresent", Marks{CreateOnly: fluxApply + ": IfNotPresent"}},
		{fluxApply, "merge", Marks{Merge: fluxApply + ": Merge"}},
		{fluxApply, "Override", Marks{}},
		{fluxDrift, "disabled", Marks{IgnoreDrift: fluxDrift + ": disabled"}},
		{argoOptions, "ServerSideApply=true, Prune=false\n", Marks{Keep: argoOptions + ": Prune=false"}},
		{argoOptions, "Delete=false", Marks{Keep: argoOptions + ": Delete=false"}},
		{argoOptions, "Prune=confirm", Marks{Confirm: argoOptions + ": Prune=confirm"}},
		{argoOptions, "Delete=confirm", Marks{Confirm: argoOptions + ": Delete=confirm"}},
		{argoOptions, "PruneLast=false", Marks{}},
		{argoHook, "Skip", Marks{Keep: argoHook + ": Skip", Skip: argoHook + ": Skip"}},
		{helmPolicy, " keep ", Marks{Keep: helmPolicy + ": keep"}},
		{kptRemove, "keep", Marks{Keep: kptRemove + ": keep"}},
		{kptDeletion, "detach", Marks{Keep: kptDeletion + ": detach"}},
		{kptMutation, "ignore", Marks{CreateOnly: kptMutation + ": ignore"}},
		{kappDelete, "orphan", Marks{Keep: kappDelete + ": orphan"}},
		{kappUpdate, "skip", Marks{CreateOnly: kappUpdate + ": skip"}},
	} {
		mark := map[string]string{test.key: test.value}
		for _, obj := range []*metav1.ObjectMeta{{Annotations: mark}, {Labels: mark}} {
			if diff := cmp.Diff(test.want, Of(obj)); diff != "" {
				t.Errorf("%s: %q: %s", test.key, test.value, diff)
			}
		}
	}
}

func TestHooksForOtherEventsAreToldFromThoseOfADelivery(t *testing.T) {
	for _, test := range []struct {
		annotations map[string]string
		want        string
	}{
		{nil, ""},
		{map[string]string{argoHook: "PostDelete"}, argoHook + ": PostDelete"},
		{map[string]string{argoHook: "PreDelete,SyncFail"}, argoHook + ": PreDelete,SyncFail"},
		{map[string]string{argoHook: "SyncFail, PostSync"}, ""},
		{map[string]string{helmHook: "pre-delete"}, helmHook + ": pre-delete"},
		{map[string]string{helmHook: "post-rollback,test"}, helmHook + ": post-rollback,test"},
		{map[string]string{helmHook: "pre-delete,pre-upgrade"}, ""},
		{map[string]string{helmHook: "pre-delete", argoHook: "PreSync"}, ""},
		{map[string]string{helmHook: "pre-install", argoHook: "PostDelete"}, argoHook + ": PostDelete"},
		{map[string]string{helmHook: "pre-install", argoHook: "PostDelete", "nave.dev/hook": "1"}, ""},
	} {
		if got := OtherHook(&metav1.ObjectMeta{Annotations: test.annotations}); got != test.want {
			t.Errorf("%v gives %q, want %q", test.annotations, got, test.want)
		}
	}
}
