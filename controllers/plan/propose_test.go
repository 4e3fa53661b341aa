package plan

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestAChartThatRefusesAStandInVersionFailsNoCluster(t *testing.T) {
	for name, tt := range map[string]struct {
		released string
		other    Result
		reason   string
	}{
		"beside another input": {"b", Result{Output: &Output{UsesKubeVersion: true}}, v1alpha1.ReasonProgressing},
		"after a restore":      {"a@v1.36.0", Result{Err: ErrNoVersion}, v1alpha1.ReasonProgressing},
		"broken manifests":     {"a", Result{Output: &Output{}}, v1alpha1.ReasonRenderFailed},
	} {
		unprobed := spoke("eu", "prod")
		w := snapshotOf(t, unprobed)
		w.Release.Renders = []v1alpha1.Render{{Input: tt.released}}
		refused := Result{Job: Job{Input{Key: "a"}.At(""), []*v1alpha1.SpokeCluster{unprobed}}, Err: errors.New("too new")}
		p := w.Propose(Commit{}, []Result{refused, tt.other})
		if got := p.Failures["eu"].Reason; got != tt.reason || p.Whole != (got == v1alpha1.ReasonProgressing) {
			t.Errorf("%s: the cluster has the reason %s, and whole is %t", name, got, p.Whole)
		}
	}
}

func TestOnlyASyncOfNavesNamespaceOrOfTheSameMayBeDependedOn(t *testing.T) {
	for namespace, valid := range map[string]bool{"": true, "team-a": true, "nave-system": true, "team-b": false} {
		sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: "team-a", Name: "shop"}}
		sync.Spec.DependsOn = []v1alpha1.Dependency{{Namespace: namespace, Name: "database"}}
		if got := (Graph{Namespace: "nave-system"}).Validate(sync); got.IsFalse() == valid {
			t.Errorf("depending on the namespace %q gives %+v", namespace, got)
		}
	}
}
