//go:build servers

package servers

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/harness"
	"github.com/nave-gitops/nave/e2e/internal/manifest"
	"github.com/nave-gitops/nave/e2e/internal/provider"
)

// realCRD returns a file of another project's module, which the Go command downloads and verifies.
func realCRD(t *testing.T, module, file string) string {
	t.Helper()
	var downloaded struct{ Dir string }
	harness.Run(t, "go", "-C", t.TempDir(), "mod", "download", "-json", module).OK().JSON(&downloaded)
	return filepath.Join(downloaded.Dir, file)
}

func installCRD(hub *harness.Cluster, file string) {
	hub.Kubectl("apply", "--server-side", "-f", file).OK()
	hub.Kubectl("wait", "--for=condition=Established", "-f", file).OK()
}

const clusterImport = `apiVersion: nave.dev/v1alpha1
kind: ClusterImport
metadata: {name: fleet}
spec: {from: %s, namespaces: [default], selector: {matchLabels: {fleet: edge}}, copyLabels: [env], labels: {imported: "true"}, grace: %s}
`

const readyReason = `status.conditions[?(@.type=="Ready")].reason`

func TestClusterAPIsClustersComeAndGoWithoutEmptyingAny(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	spoke, imp := f.NewCluster(false), f.Hub.Object("ClusterImport", "", "fleet")
	f.Hub.Apply(fmt.Sprintf(clusterImport, "ClusterAPI", "1h"))
	imp.WaitValue(readyReason, v1alpha1.ReasonListFailed)

	crd := realCRD(t, "sigs.k8s.io/cluster-api@v1.14.2", "core/config/crd/bases/cluster.x-k8s.io_clusters.yaml")
	installCRD(f.Hub, crd)
	spoke.Kubectl("create", "serviceaccount", "capi").OK()
	spoke.Kubectl("create", "clusterrolebinding", "capi", "--clusterrole=cluster-admin", "--serviceaccount=default:capi").OK()
	// As for EKS, the Secret gets another token every few minutes.
	rewriteSecret := func() {
		kubeconfig := must(clientcmd.Load(spoke.Kubeconfig()))(t)
		kubeconfig.AuthInfos[spoke.Name].Token = strings.TrimSpace(spoke.Kubectl("create", "token", "capi").OK().Stdout)
		f.Hub.Apply(manifest.Secret(spoke.Name+"-kubeconfig", "value", string(must(clientcmd.Write(*kubeconfig))(t))))
	}
	rewriteSecret()
	cluster := func(name, fleet string) string {
		return fmt.Sprintf(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: %s, labels: {fleet: %s, env: prod, team: a}}, spec: {paused: false}}`, name, fleet)
	}
	f.Hub.Apply("---\n" + cluster(spoke.Name, "edge") + "\n---\n" + cluster("unselected", "core"))
	f.Hub.Kubectl("annotate", "clusterimport", "fleet", v1alpha1.ReconcileAnnotation+"=now").OK()
	want := map[string]string{"env": "prod", "imported": "true", v1alpha1.ImportLabel: "fleet"}
	if got := spoke.Wait(harness.Ready).Labels; !maps.Equal(got, want) {
		t.Errorf("the labels are %v, want %v", got, want)
	}
	f.Hub.Object("SpokeCluster", "", "unselected").WantAbsent()
	app := f.NewApp(colour("red"), harness.Selecting("env", "prod"))
	app.WaitReady()
	settings := app.Object(spoke, "ConfigMap", "settings")
	wantKept, since := harness.Objects{settings}.Remember(), spoke.Mark()

	rewriteSecret()
	spoke.Probe(harness.Ready)
	wantRepair(settings)
	since().Verb("list", "watch").WantNone(t)

	t.Log("Within its grace, a cluster that has vanished is still delivered to, and may come back.")
	registration := f.Hub.Object("SpokeCluster", "", spoke.Name)
	wantRegistered := harness.Objects{registration}.Remember()
	f.Hub.Object("Cluster.cluster.x-k8s.io", "default", spoke.Name).Delete()
	imp.WaitValue("status.vanished[0]", spoke.Name)
	wantRepair(settings)
	f.Hub.Apply("---\n" + cluster(spoke.Name, "edge"))
	registration.WaitValue(`metadata.annotations.nave\.dev/vanished-at`, "")

	t.Log("A list that fails removes nothing, even without a grace.")
	version := `[{op: replace, path: /spec/versions/0/served, value: %t}, {op: replace, path: /spec/versions/1/served, value: %[1]t}]`
	definition := f.Hub.Object("CustomResourceDefinition", "", "clusters.cluster.x-k8s.io")
	definition.Patch(harness.Manager, fmt.Sprintf(version, false))
	f.Eventually(func() error {
		if f.Hub.Kubectl("get", "--raw", "/apis/cluster.x-k8s.io/v1beta2/clusters").Code == 0 {
			return errors.New("the kind is still served")
		}
		return nil
	})
	f.Hub.Apply(fmt.Sprintf(clusterImport, "ClusterAPI", "0s"))
	imp.WaitValue(readyReason, v1alpha1.ReasonListFailed)
	wantRegistered()

	definition.Patch(harness.Manager, fmt.Sprintf(version, true))
	imp.Patch(harness.Manager, "spec: {selector: {matchLabels: {fleet: none}}}")
	registration.WaitGone()
	app.Wait(harness.Not(v1alpha1.ConditionReady).Because(v1alpha1.ReasonNoClusters))
	wantKept()
	since().Verb("delete").WantNone(t)
}

func TestAClusterProfileIsReachedWithTheHubsIdentity(t *testing.T) {
	f := harness.NewFleet(t, harness.Options{})
	spoke, imp := f.NewTrustingCluster(""), f.Hub.Object("ClusterImport", "", "fleet")
	spoke.Kubectl("create", "clusterrolebinding", "hub", "--clusterrole=cluster-admin", "--user=hub:"+provider.ControllerUser).OK()
	installCRD(f.Hub, realCRD(t, "sigs.k8s.io/cluster-inventory-api@v0.2.0", "config/crd/bases/multicluster.x-k8s.io_clusterprofiles.yaml"))
	f.Hub.Apply(fmt.Sprintf(`---
{apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ClusterProfile, metadata: {name: %s, labels: {fleet: edge}}, spec: {clusterManager: {name: test}}}`, spoke.Name))
	f.Hub.Apply(fmt.Sprintf(clusterImport, "ClusterProfile", "1h"))
	imp.WaitValue("status.problems[0].message", "its status has no accessProviders yet")

	status := fmt.Sprintf(`{"status": {"accessProviders": [{"name": "ocm", "cluster": {"server": %q, "certificate-authority-data": %q}}]}}`,
		spoke.Config().Host, base64.StdEncoding.EncodeToString(spoke.Config().CAData))
	f.Hub.Kubectl("patch", "clusterprofile", spoke.Name, "--subresource=status", "--type=merge", "-p", status).OK()
	imp.WaitValue("status.problems[0].message", `no identity goes with its access providers ["ocm"]; name one in spec.accessProviders`)
	imp.Patch(harness.Manager, "spec: {accessProviders: {ocm: serviceAccountToken}}")
	imp.WaitValue(readyReason, v1alpha1.ReasonSucceeded)
	spoke.Wait(harness.Ready)
	app := f.NewApp(colour("red"))
	app.WaitReady()
	wantRepair(app.Object(spoke, "ConfigMap", "settings"))
}
