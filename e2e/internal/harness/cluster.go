package harness

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/e2e/internal/provider"
)

// Manager is the field manager of a test's own writes, unless it names another.
const Manager = "e2e"

type cluster struct {
	provider.Cluster
	name      string
	client    client.Client
	dynamic   dynamic.Interface
	discovery discovery.DiscoveryInterface
	kinds     sync.Map // From what a test calls a kind to its metav1.APIResource.

	frozen, stopped bool
	// disturbed says that the controller may have yet to reconnect.
	disturbed bool
	// site is nil unless it has had an agent.
	site *site
}

func startCluster(ctx context.Context, id, name string, opts Options) (*cluster, error) {
	started, err := provideCluster(ctx, id, opts)
	if err != nil {
		return nil, err
	}
	config := started.Config()
	config.UserAgent, config.Timeout, config.WarningHandler = Manager, time.Minute, rest.NoWarnings{}
	scheme := runtime.NewScheme()
	c := &cluster{Cluster: started, name: name, dynamic: dynamic.NewForConfigOrDie(config), discovery: discovery.NewDiscoveryClientForConfigOrDie(config)}
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c.client, err = client.New(config, client.Options{Scheme: scheme})
	return c, err
}

func (c *cluster) mend(ctx context.Context) (err error) {
	if c.stopped {
		err = c.Restart(ctx)
	} else if c.frozen {
		err = c.Thaw()
	}
	c.frozen, c.stopped = false, false
	return err
}

var errNoKind = errors.New("no such kind")

// resource finds a kind such as "Deployment" or "Widget.example.com".
func (c *cluster) resource(kind string) (metav1.APIResource, error) {
	if known, ok := c.kinds.Load(kind); ok {
		return known.(metav1.APIResource), nil
	}
	lists, err := c.discovery.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return metav1.APIResource{}, err
	}
	name, group, qualified := strings.Cut(kind, ".")
	for _, list := range lists {
		gv, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return metav1.APIResource{}, err
		}
		for _, r := range list.APIResources {
			if r.Kind == name && (!qualified || gv.Group == group) {
				r.Group, r.Version = gv.Group, gv.Version
				if !qualified { // A test may change the versions of its own CRD.
					c.kinds.Store(kind, r)
				}
				return r, nil
			}
		}
	}
	return metav1.APIResource{}, fmt.Errorf("%s: %w: %s", c.name, errNoKind, kind)
}

// Cluster is the hub or a spoke, as its administrator sees it.
type Cluster struct {
	// Name is the name of a spoke's SpokeCluster.
	Name string
	// Client knows the built-in kinds and Nave's, and has no cache.
	Client client.Client

	f       *Fleet
	cluster *cluster
}

func (f *Fleet) bind(c *cluster) *Cluster {
	return &Cluster{Name: c.name, Client: c.client, f: f, cluster: c}
}

// Config returns a new configuration for the administrator.
func (c *Cluster) Config() *rest.Config { return c.cluster.Config() }

// Kubeconfig returns the administrator's kubeconfig, which names no file.
func (c *Cluster) Kubeconfig() []byte { return c.cluster.Kubeconfig() }

// KubeconfigPath returns a file that holds Kubeconfig.
func (c *Cluster) KubeconfigPath() string { return c.cluster.KubeconfigPath() }

// Create creates obj, and deletes it when the test ends.
func (c *Cluster) Create(obj client.Object) {
	c.f.t.Helper()
	c.f.must(c.Client.Create(c.f.ctx, obj))
	if c.f.use == private {
		return
	}
	c.f.t.Cleanup(func() {
		c.f.restore()
		c.f.must(client.IgnoreNotFound(c.Client.Delete(c.f.ctx, obj)))
	})
}

// Freeze leaves connections to the cluster open and unanswered, until Thaw.
func (c *Cluster) Freeze() {
	c.f.t.Helper()
	c.disturb(true, false)
	c.f.must(c.cluster.Freeze())
}

// Thaw undoes Freeze.
func (c *Cluster) Thaw() {
	c.f.t.Helper()
	c.disturb(false, false)
	c.f.must(c.cluster.Thaw())
}

// Stop breaks connections to the cluster and refuses new ones, until Restart.
func (c *Cluster) Stop() {
	c.f.t.Helper()
	c.disturb(false, true)
	c.cluster.Stop()
}

// Restart starts the cluster again with the data that it had.
func (c *Cluster) Restart() {
	c.f.t.Helper()
	c.disturb(false, false)
	c.f.must(c.cluster.Restart(c.f.ctx))
}

// Rebuild starts the cluster again with no data. The token from `nave join` is
// lost with the rest, so Join it again with --force. The hub needs NewFleet.
func (c *Cluster) Rebuild() {
	c.f.t.Helper()
	c.disturb(false, false)
	c.f.must(c.cluster.Rebuild(c.f.ctx))
}

func (c *Cluster) disturb(frozen, stopped bool) {
	c.f.t.Helper()
	c.f.mustOwn("disturb a cluster")
	c.cluster.frozen, c.cluster.stopped, c.cluster.disturbed = frozen, stopped, true
}

// Join runs `nave join` for this cluster, with more flags. A cluster from
// NewCluster leaves again when the test ends.
func (c *Cluster) Join(flags ...string) Result {
	c.f.t.Helper()
	c.f.mustOwn("register a cluster")
	if c.HasAgent() {
		return c.JoinAgent(flags...)
	}
	if _, always := c.f.fleet.registered[c.Name]; always {
		c.cluster.disturbed = true
	} else if c.f.use == exclusive {
		c.f.t.Cleanup(func() {
			c.f.Hub.Kubectl("delete", "spokecluster,secret", c.Name, "-n", Namespace, "--ignore-not-found").OK()
		})
	}
	return c.f.Nave(append([]string{"join", c.Name, "--spoke-kubeconfig", c.KubeconfigPath()}, flags...)...)
}

// Registration returns the cluster's SpokeCluster.
func (c *Cluster) Registration() *v1alpha1.SpokeCluster {
	c.f.t.Helper()
	return get[v1alpha1.SpokeCluster](c.f, client.ObjectKey{Name: c.Name})
}

// Edit changes the cluster's SpokeCluster.
func (c *Cluster) Edit(change func(*v1alpha1.SpokeCluster)) {
	c.f.t.Helper()
	c.f.mustOwn("edit a SpokeCluster")
	edit(c.f, client.ObjectKey{Name: c.Name}, change)
}

// Label sets a label of the cluster's SpokeCluster, or removes it if value is empty.
func (c *Cluster) Label(key, value string) {
	c.f.t.Helper()
	c.Edit(func(s *v1alpha1.SpokeCluster) {
		if metav1.SetMetaDataLabel(&s.ObjectMeta, key, value); value == "" {
			delete(s.Labels, key)
		}
	})
}

// Wait waits until the cluster's SpokeCluster has all of the conditions.
func (c *Cluster) Wait(conditions ...Condition) *v1alpha1.SpokeCluster {
	c.f.t.Helper()
	return await(c.f, client.ObjectKey{Name: c.Name}, func(s *v1alpha1.SpokeCluster) error {
		return checkAll(s, s.Status.CommonStatus, conditions)
	})
}

type object[O any] interface {
	*O
	client.Object
}

func get[O any, P object[O]](f *Fleet, key client.ObjectKey) P {
	f.t.Helper()
	obj := P(new(O))
	f.must(f.Hub.Client.Get(f.ctx, key, obj))
	return obj
}

func edit[O any, P object[O]](f *Fleet, key client.ObjectKey, change func(P)) {
	f.t.Helper()
	f.must(retry.RetryOnConflict(conflicts, func() error {
		obj := get[O, P](f, key)
		change(obj)
		return f.Hub.Client.Update(f.ctx, obj)
	}))
}
