package harness

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/local/proxy"
)

// Proxy makes the controller, or the agent, reach a spoke through a proxy, until the test ends
// or the spoke joins again. The test's own requests do not pass through it.
func (c *Cluster) Proxy() *proxy.Proxy {
	c.f.t.Helper()
	c.f.mustOwn("put a proxy before a cluster")
	p, err := proxy.Start(c.Config())
	c.f.must(err)
	c.f.t.Cleanup(p.Close)
	c.f.Expose(p.URL())
	if c.HasAgent() {
		c.readdressAgent(p.URL(), p.CA())
		c.f.t.Cleanup(func() { c.readdressAgent("", nil) })
		c.Probe(Ready)
		return p
	}
	server, ca := c.Readdress(p.URL(), p.CA())
	c.f.t.Cleanup(func() {
		c.f.must(c.f.fleet.hub.mend(c.f.ctx))
		c.Readdress(server, ca)
	})
	c.Probe(Ready)
	return p
}

func (c *Cluster) readdressAgent(server string, ca []byte) {
	c.f.t.Helper()
	s := c.cluster.site
	if s.Readdress(server, ca); s.running() {
		s.Kill()
		c.f.must(s.Start(c.f.ctx, c.f.fleet.agentFlags...))
	}
}

// Probe asks for a probe of the cluster, and waits until the SpokeCluster has
// the answer and all of the conditions.
func (c *Cluster) Probe(conditions ...Condition) *v1alpha1.SpokeCluster {
	c.f.t.Helper()
	key := client.ObjectKey{Name: c.Name}
	token := c.f.request(&v1alpha1.SpokeCluster{}, key)
	return await(c.f, key, func(s *v1alpha1.SpokeCluster) error {
		if err := handled(s.Status.CommonStatus, token); err != nil {
			return err
		}
		return checkAll(s, s.Status.CommonStatus, conditions)
	})
}

// Readdress changes the kubeconfig that `nave join` stored, and returns what it had.
func (c *Cluster) Readdress(server string, ca []byte) (oldServer string, oldCA []byte) {
	c.f.t.Helper()
	c.Dial()
	edit(c.f, client.ObjectKey{Namespace: Namespace, Name: c.Name}, func(secret *corev1.Secret) {
		kubeconfig, err := clientcmd.Load(secret.Data["value"])
		c.f.must(err)
		address := kubeconfig.Clusters[kubeconfig.Contexts[kubeconfig.CurrentContext].Cluster]
		oldServer, oldCA = address.Server, address.CertificateAuthorityData
		address.Server, address.CertificateAuthorityData = server, ca
		secret.Data["value"], err = clientcmd.Write(*kubeconfig)
		c.f.must(err)
	})
	return oldServer, oldCA
}
