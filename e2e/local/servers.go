package local

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/e2e/local/internal/kubelet"
)

// The files in a cluster's folder.
const (
	kubeconfigFile            = "kubeconfig"
	controllersKubeconfigFile = "kube-controller-manager.kubeconfig"
	certFile                  = "server.crt"
	keyFile                   = "server.key"
	tokenFile                 = "tokens.csv"
	authenticationFile        = "authentication.yaml"
	auditPolicyFile           = "audit-policy.yaml"
	auditLogFile              = "audit.log"
	kubeletLogFile            = "kubelet.log"
)

// ServiceAddress is that of every cluster's kubernetes Service. Only a real node can make it lead anywhere.
const ServiceAddress = "10.96.0.1"

// controllers leaves out those that need networks, disks or real nodes.
var controllers = []string{
	"clusterrole-aggregation-controller",
	"daemonset-controller",
	"deployment-controller",
	"garbage-collector-controller",
	"job-controller",
	"namespace-controller",
	"persistentvolume-binder-controller",
	"persistentvolume-protection-controller",
	"persistentvolumeclaim-protection-controller",
	"replicaset-controller",
	"root-ca-certificate-publisher-controller",
	"serviceaccount-controller",
	"serviceaccount-token-controller",
	"statefulset-controller",
	"ttl-after-finished-controller",
}

func (c *Cluster) dir() string { return filepath.Join(c.plane.dir, c.name) }

func (c *Cluster) path(file string) string { return filepath.Join(c.dir(), file) }

// configure settles what stays the same across restarts.
func (c *Cluster) configure(ctx context.Context) (err error) {
	if c.port, err = reservePort(ctx); err != nil {
		return err
	}
	if c.credentials, err = newCredentials(c.name, "https://"+c.port.address()); err != nil {
		return err
	}
	if c.kubeconfig, err = c.credentials.kubeconfig(adminUser); err != nil {
		return err
	}
	controllersKubeconfig, err := c.credentials.kubeconfig(controllerUser)
	if err != nil {
		return err
	}
	c.audit = &auditLog{path: c.path(auditLogFile), open: map[string]bool{}}

	if err := os.MkdirAll(c.dir(), 0o700); err != nil {
		return err
	}
	for file, data := range map[string][]byte{
		kubeconfigFile:            c.kubeconfig,
		controllersKubeconfigFile: controllersKubeconfig,
		certFile:                  c.credentials.cert,
		keyFile:                   c.credentials.key,
		tokenFile:                 c.credentials.tokenFile(),
		auditPolicyFile:           []byte(auditPolicy),
		authenticationFile:        c.authentication(),
		auditLogFile:              nil,
	} {
		if err := os.WriteFile(c.path(file), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) authentication() []byte {
	config := []byte("apiVersion: apiserver.config.k8s.io/v1\nkind: AuthenticationConfiguration\n")
	if hub := c.opts.Trusts; hub != nil {
		config = fmt.Appendf(config, `jwt: [{issuer: {url: %q, certificateAuthority: %q, audiences: [%q]}, claimMappings: {username: {claim: sub, prefix: "hub:"}}}]`,
			hub.Host, hub.CAData, cmp.Or(c.opts.Audience, c.credentials.server))
	}
	return config
}

// start needs c.mu, and leaves it to the caller to stop what a failure left.
func (c *Cluster) start(ctx context.Context) error {
	select {
	case c.plane.starting <- struct{}{}:
		defer func() { <-c.plane.starting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := c.audit.dropUnfinishedLine(); err != nil {
		return err
	}

	config := c.credentials.config(providerUser)
	config.UserAgent = "kubelet" // The field manager of what the stand-in writes.
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	defer utilnet.CloseIdleConnectionsFor(httpClient.Transport)
	core, err := corev1client.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return err
	}

	if err := c.startAPIServer(ctx, core); err != nil {
		return err
	}
	if !c.opts.Workloads {
		return nil
	}
	if err := c.startControllers(ctx, core); err != nil {
		return err
	}
	return c.startKubelet(ctx, core)
}

func (c *Cluster) startAPIServer(ctx context.Context, core corev1client.CoreV1Interface) (err error) {
	// No controller lifts the taint of a new Node, and without Workloads none
	// creates the ServiceAccount that a Pod would need.
	disabledAdmission := "TaintNodesByCondition"
	if !c.opts.Workloads {
		disabledAdmission += ",ServiceAccount"
	}
	if c.opts.NoWebhooks {
		disabledAdmission += ",MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
	}
	memory := usualMemory
	if c.opts.Large {
		memory = largeMemory
	}
	c.apiServer, err = c.plane.run(c.dir(), "kube-apiserver", memory,
		"--etcd-servers="+c.plane.etcdURL(),
		"--etcd-prefix="+c.prefix,
		"--bind-address="+loopback,
		"--advertise-address="+loopback,
		"--secure-port="+c.port.number,
		"--tls-cert-file="+c.path(certFile),
		"--tls-private-key-file="+c.path(keyFile),
		"--token-auth-file="+c.path(tokenFile),
		"--authentication-config="+c.path(authenticationFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer="+c.credentials.server,
		"--service-account-key-file="+c.path(keyFile),
		"--service-account-signing-key-file="+c.path(keyFile),
		"--service-account-max-token-expiration="+c.opts.TokenCap.String(),
		"--allow-privileged",
		"--disable-admission-plugins="+disabledAdmission,
		// Webhooks and APIServices are reached through endpoints, of which there
		// are none, and never through a Service's address.
		"--service-cluster-ip-range=10.96.0.0/16",
		"--enable-aggregator-routing",
		"--endpoint-reconciler-type=none",
		"--audit-policy-file="+c.path(auditPolicyFile),
		"--audit-log-path="+c.audit.path,
		"--audit-log-mode=blocking",
		"--audit-log-maxsize="+neverRotate,
	)
	if err != nil {
		return err
	}
	return awaitReady(ctx, c.apiServer, func(ctx context.Context) error {
		if err := core.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
			return fmt.Errorf("/readyz: %w", err)
		}
		for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem} {
			if _, err := core.Namespaces().Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *Cluster) startControllers(ctx context.Context, core corev1client.CoreV1Interface) (err error) {
	c.controllers, err = c.plane.run(c.dir(), "kube-controller-manager", usualMemory,
		"--kubeconfig="+c.path(controllersKubeconfigFile),
		"--controllers="+strings.Join(controllers, ","),
		"--service-account-private-key-file="+c.path(keyFile),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=1000",
		"--kube-api-burst=1000",
	)
	if err != nil {
		return err
	}
	return awaitReady(ctx, c.controllers, func(ctx context.Context) error {
		_, err := core.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *Cluster) startKubelet(ctx context.Context, core corev1client.CoreV1Interface) error {
	step, logs := kubelet.BindTo(c.opts.Node), httptest.NewTLSServer(kubelet.Logs(core))
	c.stopKubelet = logs.Close
	if c.opts.Node == "" {
		step = kubelet.Play
		if err := kubelet.Register(ctx, core, logs.Listener.Addr().(*net.TCPAddr)); err != nil {
			return err
		}
	}
	log, err := openLog(c.path(kubeletLogFile))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer log.Close()
		kubelet.Run(ctx, core, step, log)
	}()
	c.stopKubelet = func() {
		cancel()
		logs.CloseClientConnections()
		logs.Close()
		<-done
	}
	return nil
}

// stop needs c.mu. It kills, because an API server that is asked to stop waits
// a minute for its watches. The controllers go too: started afresh, they need
// not sit out a backoff before they see the next API server.
func (c *Cluster) stop() {
	if c.stopKubelet != nil {
		c.stopKubelet()
	}
	for _, p := range []*Process{c.controllers, c.apiServer} {
		if p != nil {
			p.Kill()
		}
	}
	c.stopKubelet, c.controllers, c.apiServer = nil, nil, nil
}
