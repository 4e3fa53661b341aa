package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/internal/provider"
)

func TestASpokeThatTrustsTheHubsIssuerNeedsNoStoredSecret(t *testing.T) {
	harness.LocalOnly(t, "the spoke's API server needs flags of the test's")
	f := harness.NewFleet(t, harness.Options{})
	spoke := f.NewTrustingCluster("eu-1")
	registration := &v1alpha1.SpokeCluster{ObjectMeta: metav1.ObjectMeta{Name: spoke.Name}, Spec: v1alpha1.SpokeClusterSpec{Endpoint: &v1alpha1.Endpoint{
		Server: spoke.Config().Host, CAData: "no certificate", Identity: v1alpha1.Identity{ServiceAccountToken: &v1alpha1.ServiceAccountIdentity{}},
	}}}
	f.Hub.Create(registration)
	refused := func(reason string, words ...string) {
		t.Helper()
		spoke.Wait(harness.Not(v1alpha1.ConditionReady).Because(reason, words...))
	}
	askFor := func(audience string) {
		spoke.Edit(func(s *v1alpha1.SpokeCluster) {
			s.Spec.Endpoint.CAData, s.Spec.Endpoint.Identity.ServiceAccountToken.Audience = string(spoke.Config().CAData), audience
		})
	}
	refused(v1alpha1.ReasonInvalidSpec, "caData")
	askFor("another-cluster")
	refused(v1alpha1.ReasonIdentityFailed, "refuses the controller's identity")
	askFor(f.Hub.Config().Host)
	refused(v1alpha1.ReasonIdentityFailed, "the hub itself accepts the audience")
	askFor("eu-1")
	refused(v1alpha1.ReasonIdentityFailed, "hub:"+provider.ControllerUser, "forbidden")

	spoke.Kubectl("create", "clusterrolebinding", "hub", "--clusterrole=cluster-admin", "--user=hub:"+provider.ControllerUser).OK()
	spoke.Wait(harness.Ready)
	app := f.NewApp(tinted("red"))
	app.WaitReady()
	wantRepaired(app.Object(spoke, "ConfigMap", "settings"), "red")
	f.Nave("status").OK("endpoint, connected for")

	app.Source.Draft(harness.Files{"bad.yaml": manifest.ConfigMap("bad", "no spaces", "x")})
	app.Source.Nave("diff", "--live").Exits(2, "no spaces", "valid config key")
}
