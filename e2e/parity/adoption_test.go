package parity

import (
	"fmt"
	"maps"
	"regexp"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// testAdoption has a Sync take over a release that Helm installed with the same values.
func testAdoption(t *testing.T, f *harness.Fleet, e entry, program string) {
	t.Helper()
	f.Patience = patience
	c := borrow(t, f, f.Spokes[1], f.NewName())
	n := newNave(t, e, c)
	h := &helm{program: program, repo: n.source.Repo.Dir(), cluster: c}
	h.rendered = h.revise("install")
	r, before, requests := h.release(), c.settled(), c.Mark()

	n.begin(install)
	f.Eventually(func() error {
		done, err := n.progress(install)
		if err != nil || done {
			return err
		}
		// Until Nave has stopped waiting for health, it may yet run a post-hook.
		ready := meta.FindStatusCondition(n.app.Get().Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil || ready.Reason != v1alpha1.ReasonUnhealthy {
			return fmt.Errorf("the Sync is neither Ready nor Unhealthy: %v", ready)
		}
		return nil
	})
	n.app.Settle()

	after := c.settled()
	for id := range withoutExpiring(stateOf(before)) {
		if after[id] == nil {
			t.Errorf("%s is gone", id)
			continue
		}
		for _, difference := range compareFields(id.String(), lasting(before[id]), lasting(after[id])) {
			t.Error(difference)
		}
		if r.ordinary.Has(id) && after[id].GetAnnotations()[v1alpha1.OwnerAnnotation] == "" {
			t.Errorf("%s was not adopted", id)
		}
	}
	for _, w := range writesOf(requests()) {
		if r.hooks.Has(w.object) && w.action != updated {
			t.Errorf("Nave %s the hook %s", w.action, w.object)
		}
	}
}

var (
	uidOrPodTemplate = regexp.MustCompile(`^\.metadata\.uid$|^\.spec\.(template|jobTemplate)\.`)
	secretValue      = regexp.MustCompile(`^\.data\.`)
)

// lasting returns the fields that an adoption must not change.
func lasting(obj *unstructured.Unstructured) fields {
	all := flatten(obj)
	maps.DeleteFunc(all, func(path, _ string) bool {
		password := obj.GetKind() == "Secret" && secretValue.MatchString(path)
		return !password && !uidOrPodTemplate.MatchString(path)
	})
	return all
}
