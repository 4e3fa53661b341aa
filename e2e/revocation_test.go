package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
)

// storedTokens returns the token of a spoke's kubeconfig, and the renewed one.
func storedTokens(t *testing.T, f *harness.Fleet, spoke *harness.Cluster) []string {
	t.Helper()
	spoke.Probe(harness.Ready, tokenRenewed)
	config, err := clientcmd.RESTConfigFromKubeConfig(hubSecret(t, f, spoke.Name).Data["value"])
	if err != nil {
		t.Fatal(err)
	}
	return []string{config.BearerToken, string(hubSecret(t, f, spoke.Name+"-token").Data["token"])}
}

func waitRevoked(f *harness.Fleet, spoke *harness.Cluster, tokens []string) {
	for i, token := range tokens {
		config := spoke.Config()
		config.BearerToken = token
		namespaces := typedcorev1.NewForConfigOrDie(config).Namespaces()
		f.Eventually(func() error {
			if _, err := namespaces.Get(f.Context(), "default", metav1.GetOptions{}); !apierrors.IsUnauthorized(err) {
				return fmt.Errorf("token %d is still accepted: %w", i, err)
			}
			return nil
		})
	}
}

func TestJoiningAgainAndLeavingRevokeEveryTokenAndKeepTheWorkloads(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{Spokes: 1, Dialled: true})
	app, spoke := readyOnOneSpoke(f, mapFiles("a"))
	wantKept, first := mapsOn(app, spoke, "a").Remember(), storedTokens(t, f, spoke)

	spoke.Join().OK()
	waitRevoked(f, spoke, first)
	app.Push(mapFiles("b"))
	app.WaitReady()

	second, inventory := storedTokens(t, f, spoke), app.Target(spoke).Inventories()[0]
	f.Nave("leave", spoke.Name, "--yes").OK("Revoked")
	waitRevoked(f, spoke, second)
	app.WaitEvent("Abandoned", spoke.Name)
	wantKept()
	spoke.Object("Secret", harness.Namespace, inventory.Name).WantValue("metadata.uid", string(inventory.UID))
}

func TestAnExportRevokesTheEarlierTokensOnceTheHubHasIt(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	spoke := f.NewCluster(false)
	spoke.Create(&rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "narrow"},
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{corev1.GroupName}, Resources: []string{"namespaces"}, Verbs: []string{"get"}},
		},
	})
	export := func() string {
		args := []string{"join", spoke.Name, "--spoke-kubeconfig", spoke.KubeconfigPath(), "--cluster-role=narrow"}
		return f.Nave(append(args, "--export")...).OK().Stdout
	}
	f.Hub.Apply(export(), "--server-side")
	first, account := storedTokens(t, f, spoke), spoke.Object("ServiceAccount", harness.Namespace, "nave-spoke")
	if got := account.Get().GetAnnotations()[v1alpha1.AccountHubAnnotation]; got != clusterID(f.Hub) {
		t.Errorf("the account names the hub %q, want %s", got, clusterID(f.Hub))
	}

	wantKept, next := harness.Objects{account}.Remember(), export()
	spoke.Probe(harness.Ready)
	wantKept()

	f.Hub.Apply(next, "--server-side")
	waitRevoked(f, spoke, first)
	spoke.Probe(harness.Ready, tokenRenewed)
}
