package plan

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

func TestOnlyASyncOfNavesNamespaceOrOfTheSameMayBeDependedOn(t *testing.T) {
	for namespace, valid := range map[string]bool{"": true, "team-a": true, "nave-system": true, "team-b": false} {
		sync := &v1alpha1.Sync{ObjectMeta: metav1.ObjectMeta{Namespace: "team-a", Name: "shop"}}
		sync.Spec.DependsOn = []v1alpha1.Dependency{{Namespace: namespace, Name: "database"}}
		if got := (Graph{Namespace: "nave-system"}).Validate(sync); got.IsFalse() == valid {
			t.Errorf("depending on the namespace %q gives %+v", namespace, got)
		}
	}
}
