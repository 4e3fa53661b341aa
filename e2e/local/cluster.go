package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// Options says what a cluster runs, and for what load.
type Options struct {
	// Workloads adds kube-controller-manager and the kubelet stand-in. Without
	// them nothing rolls out, owned objects are not collected, ClusterRoles are
	// not aggregated and a deleted Namespace stays Terminating.
	//
	// The stand-in makes every Pod Running and Ready, or Succeeded if a Job owns
	// it. An image whose name contains "broken" gives ImagePullBackOff, or
	// Failed in a Job.
	Workloads bool
	// Node, with Workloads, names the Node of a real kubelet. The stand-in then only binds Pods to it.
	Node string
	// Large gives the API server memory for thousands of objects. At the usual
	// limit each of their writes takes about twice the CPU.
	Large bool
	// NoWebhooks makes the API server store admission webhooks without calling
	// them. No Pod runs here, so one behind a Service would refuse every write.
	NoWebhooks bool
	// TokenCap is the longest life that it grants a token, if not zero. The least is an hour.
	TokenCap time.Duration
	// Trusts is a cluster whose ServiceAccount tokens it accepts, as users with the prefix "hub:". Their audience must
	// be Audience, or else its own address. The other must let anybody read its issuer's keys.
	Trusts   *rest.Config
	Audience string
}

// Cluster is an API server with RBAC, ServiceAccount tokens and an audit log.
// Its address and credentials never change.
type Cluster struct {
	plane       *Plane
	name        string
	opts        Options
	port        port
	credentials *credentials
	kubeconfig  []byte
	audit       *auditLog

	mu          sync.Mutex // Held through a whole start or stop.
	closed      bool
	prefix      string // Of its keys in etcd.
	apiServer   *Process
	controllers *Process
	stopKubelet func()
}

// NewCluster starts an empty cluster, and returns once it is ready and has its
// default and kube-system namespaces. Its files go into the plane's folder
// under name, which no other open cluster may have.
func (p *Plane) NewCluster(ctx context.Context, name string, opts Options) (*Cluster, error) {
	c := &Cluster{plane: p, name: name, opts: opts, prefix: newPrefix()}
	if err := c.create(ctx); err != nil {
		return nil, fmt.Errorf("create cluster %q: %w", name, err)
	}
	return c, nil
}

func (c *Cluster) create(ctx context.Context) (err error) {
	if c.name == "." || !filepath.IsLocal(c.name) || filepath.Base(c.name) != c.name {
		return errors.New("the name must be usable as a file name")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.plane.add(c); err != nil {
		return err
	}
	if err = c.configure(ctx); err == nil {
		err = c.start(ctx)
	}
	if err != nil {
		c.close()
	}
	return err
}

// Name returns the name given to NewCluster.
func (c *Cluster) Name() string { return c.name }

// Config returns a new configuration for the user "admin", who may do anything,
// with no client-side rate limit.
func (c *Cluster) Config() *rest.Config { return c.credentials.config(adminUser) }

// Kubeconfig returns a kubeconfig for the user "admin" that names no file.
func (c *Cluster) Kubeconfig() []byte { return slices.Clone(c.kubeconfig) }

// KubeconfigPath returns the absolute path of a file that holds Kubeconfig.
func (c *Cluster) KubeconfigPath() string { return c.path(kubeconfigFile) }

// Freeze suspends the API server: connections open and stay open, and get no
// answer. It fails if the cluster is stopped.
func (c *Cluster) Freeze() error {
	return c.withAPIServer("freeze", (*Process).Freeze)
}

// Thaw undoes Freeze.
func (c *Cluster) Thaw() error {
	return c.withAPIServer("thaw", (*Process).Thaw)
}

func (c *Cluster) withAPIServer(verb string, do func(*Process) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := errors.New("it is stopped")
	if c.apiServer != nil {
		err = do(c.apiServer)
	}
	if err != nil {
		return fmt.Errorf("%s cluster %q: %w", verb, c.name, err)
	}
	return nil
}

// Stop kills the cluster's servers, frozen or not, and keeps its port and data.
// Open connections break and new ones are refused.
func (c *Cluster) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stop()
}

// Restart stops the cluster if it runs, and starts it with the data it had.
func (c *Cluster) Restart(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.restart(ctx)
}

// Rebuild is Restart with no data, so kube-system gets a new UID. Requests
// still returns what came before.
func (c *Cluster) Rebuild(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prefix = newPrefix()
	return c.restart(ctx)
}

func (c *Cluster) restart(ctx context.Context) error {
	if c.closed {
		return fmt.Errorf("restart cluster %q: it is closed", c.name)
	}
	c.stop()
	if err := c.start(ctx); err != nil {
		c.stop()
		return fmt.Errorf("restart cluster %q: %w", c.name, err)
	}
	return nil
}

// Close stops the cluster for good, and frees its name and port.
func (c *Cluster) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.close()
}

func (c *Cluster) close() {
	if c.closed {
		return
	}
	c.closed = true
	c.stop()
	c.port.release()
	c.plane.remove(c)
}

func newPrefix() string { return "/" + rand.Text() }
