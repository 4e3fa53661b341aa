package main

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/e2e/local/proxy"
)

// behindGateway returns a kubeconfig for a proxy that has an authority of its own and admits only the user.
func behindGateway(t *testing.T) string {
	t.Helper()
	gateway, err := proxy.Start(spokeCluster.Config())
	must(t, err)
	t.Cleanup(gateway.Close)
	gateway.Refuse(func(r *http.Request) bool {
		return r.Header.Get("Authorization") != "Bearer "+spokeCluster.Config().BearerToken
	})
	root := &corev1.ConfigMap{ObjectMeta: named("kube-system", "kube-root-ca.crt")}
	root.Data = map[string]string{"ca.crt": string(spokeCluster.Config().CAData)}
	must(t, client.IgnoreAlreadyExists(spokeAdmin.Create(t.Context(), root)))
	return spokeKubeconfig(t, t.TempDir(), func(c *api.Cluster) { c.Server, c.CertificateAuthorityData = gateway.URL(), gateway.CA() })
}

func TestJoinStoresNoTokenThatAGatewayRefuses(t *testing.T) {
	undoJoinsAfter(t)
	path := behindGateway(t)
	for _, flag := range []string{"--wait=false", "--export"} {
		nave(t, "join", "eu-1", "--spoke-kubeconfig", path, flag).fails(1, "refuses ServiceAccount tokens", "--spoke-server").omits("to finish")
		if left := madeOn(t, hubAdmin) + madeOn(t, spokeAdmin); left != "" {
			t.Errorf("with %s, a refused join has left %s", flag, left)
		}
	}

	t.Log("A registration that works outlasts such a join.")
	startJoin(t, "eu-1", "--wait=false").succeeds()
	before := madeOn(t, spokeAdmin) + string(storedKubeconfig(t))
	nave(t, "join", "eu-1", "--spoke-kubeconfig", path, "--wait=false").fails(1, "refuses ServiceAccount tokens")
	if madeOn(t, spokeAdmin)+string(storedKubeconfig(t)) != before {
		t.Error("a refused join has changed the account or the hub's token")
	}
}

func TestJoinFindsTheAuthorityOfAServerBehindAGateway(t *testing.T) {
	path := behindGateway(t)
	for name, server := range map[string]string{"in reach": spokeCluster.Config().Host, "in the hub's reach alone": "https://127.0.0.1:1"} {
		t.Run(name, func(t *testing.T) {
			undoJoinsAfter(t)
			nave(t, "join", "eu-1", "--spoke-kubeconfig", path, "--spoke-server", server, "--wait=false").succeeds(server).omits("warning")
			config, err := clientcmd.RESTConfigFromKubeConfig(storedKubeconfig(t))
			must(t, err)
			config.Host = spokeCluster.Config().Host
			_, err = discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersion()
			must(t, err)
		})
	}
}
