// Package hub connects the command line to a hub. Its errors are written for
// people, and still match the tests of k8s.io/apimachinery/pkg/api/errors.
package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/builtin"
)

// ControllerAccount is the controller's ServiceAccount, in Nave's own namespace.
const ControllerAccount = "nave"

const connectTimeout = 30 * time.Second

// Client reads and writes the objects of a hub.
type Client struct {
	// Namespace is the value of -n.
	Namespace string
	// Builtin serves Kubernetes' own kinds. Pass its errors through Explain.
	Builtin builtin.Clients

	config    *rest.Config
	nave      client.WithWatch
	transport *transport
	// cache, if set, answers the reads.
	cache *watchCache
	// changes counts the events of one cache after another.
	changes *atomic.Uint64
	homes   map[string]bool
}

// Connect checks that the hub answers and has Nave's kinds. The server's
// warnings go to warn.
func (f *Flags) Connect(ctx context.Context, warn func(string)) (*Client, error) {
	config, err := f.Config(warn)
	if err != nil {
		return nil, err
	}
	return connect(ctx, config, f.Namespace())
}

func connect(ctx context.Context, config *rest.Config, namespace string) (*Client, error) {
	authenticated, err := rest.TransportFor(config)
	if err != nil {
		return nil, fmt.Errorf("load the hub's kubeconfig: %w", err)
	}
	transport := newTransport(authenticated)
	clients, err := builtin.Over(&http.Client{Transport: transport, Timeout: config.Timeout}, config)
	if err != nil {
		return nil, fmt.Errorf("load the hub's kubeconfig: %w", err)
	}
	mapper, err := discover(ctx, clients, config.Host)
	if err != nil {
		return nil, err
	}
	return newClient(config, transport, mapper, namespace)
}

func newClient(config *rest.Config, transport *transport, mapper meta.RESTMapper, namespace string) (*Client, error) {
	httpClient := &http.Client{Transport: transport, Timeout: config.Timeout}
	clients, err := builtin.Over(httpClient, config)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	nave, err := client.NewWithWatch(config, client.Options{
		HTTPClient: httpClient, Scheme: scheme, Mapper: mapper, Log: klog.Background(),
	})
	if err != nil {
		return nil, err
	}
	return &Client{
		Namespace: namespace, Builtin: clients, config: config, nave: nave, transport: transport, changes: &atomic.Uint64{}, homes: map[string]bool{},
	}, nil
}

// Tune suits a configuration to a short-lived command.
func Tune(config *rest.Config, warn func(string)) {
	config.QPS = -1
	config.WarningHandlerWithContext = warningHandler(warn)
}

type warningHandler func(string)

func (w warningHandler) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w(text)
}

// discover maps Nave's group alone.
func discover(ctx context.Context, clients builtin.Clients, host string) (meta.RESTMapper, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, errSilent)
	defer cancel()
	gv := v1alpha1.GroupVersion
	served, err := clients.Served(ctx, gv)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the cluster at %s lacks Nave's CRDs (%s): run `nave install` there, or choose the hub with --context", host, gv)
	}
	if err != nil && errors.Is(context.Cause(ctx), errSilent) {
		return nil, fmt.Errorf("%w at %s; %s", errSilent, host, checkContext)
	}
	if IsUnreachable(Explain(err)) {
		return nil, fmt.Errorf("%w; %s", Explain(err), checkContext)
	}
	if err != nil {
		return nil, Explain(err)
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, resource := range served {
		if strings.Contains(resource.Name, "/") {
			continue
		}
		scope := meta.RESTScopeRoot
		if resource.Namespaced {
			scope = meta.RESTScopeNamespace
		}
		mapper.AddSpecific(gv.WithKind(resource.Kind), gv.WithResource(resource.Name), gv.WithResource(resource.SingularName), scope)
	}
	return mapper, nil
}

// Get reads the named object, from the client's namespace if it has one.
func (c *Client) Get(ctx context.Context, name string, obj client.Object) error {
	if c.cache != nil {
		return c.cache.get(ctx, name, obj)
	}
	err := c.nave.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: name}, obj)
	if apierrors.IsNotFound(err) {
		return c.NotFound(kindOf(obj), name)
	}
	return Explain(err)
}

// List reads from the client's namespace, unless an option names another.
func (c *Client) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if c.cache != nil {
		return c.cache.list(ctx, list, opts...)
	}
	return Explain(c.nave.List(ctx, list, c.inNamespace(opts)...))
}

func (c *Client) inNamespace(opts []client.ListOption) []client.ListOption {
	return append([]client.ListOption{client.InNamespace(c.Namespace)}, opts...)
}

// Create creates an object.
func (c *Client) Create(ctx context.Context, obj client.Object) error {
	return Explain(c.nave.Create(ctx, obj))
}

// Update replaces an object.
func (c *Client) Update(ctx context.Context, obj client.Object) error {
	return Explain(c.nave.Update(ctx, obj))
}

// Patch changes an object by a merge patch.
func (c *Client) Patch(ctx context.Context, obj client.Object, patch string) error {
	return Explain(c.nave.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// Apply applies an object on the server, taking its fields for manager.
func (c *Client) Apply(ctx context.Context, obj runtime.ApplyConfiguration, manager string) error {
	return Explain(c.nave.Apply(ctx, obj, client.FieldOwner(manager), client.ForceOwnership))
}

// Delete deletes an object, unless it is gone already.
func (c *Client) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	// The name may have been reused since the object was read.
	return Explain(client.IgnoreNotFound(c.nave.Delete(ctx, obj, append(opts, client.Preconditions{UID: new(obj.GetUID())})...)))
}

// IsHome says whether a namespace is Nave's own: the default one, or one that
// holds the controller's ServiceAccount.
func (c *Client) IsHome(ctx context.Context, namespace string) (bool, error) {
	if namespace == DefaultNamespace {
		return true, nil
	}
	if home, known := c.homes[namespace]; known {
		return home, nil
	}
	_, err := c.Builtin.Core.ServiceAccounts(namespace).Get(ctx, ControllerAccount, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return false, Explain(err)
	}
	c.homes[namespace] = err == nil
	return err == nil, nil
}

// CheckCluster fails if no cluster has this name. A tenant may not read
// SpokeClusters, and knows only the clusters of its SyncTargets.
func (c *Client) CheckCluster(ctx context.Context, name string) error {
	if err := c.Get(ctx, name, &v1alpha1.SpokeCluster{}); !apierrors.IsForbidden(err) {
		return err
	}
	targets, err := c.Targets(ctx, c.Namespace, "", name)
	if err == nil && len(targets) == 0 {
		return fmt.Errorf("no Sync in namespace %s delivers to a cluster named %q", c.Namespace, name)
	}
	return err
}

// Targets lists SyncTargets. An empty namespace, sync or cluster matches all.
func (c *Client) Targets(ctx context.Context, namespace, sync, cluster string) ([]v1alpha1.SyncTarget, error) {
	labels := client.MatchingLabels{}
	if sync != "" {
		labels[v1alpha1.SyncLabel] = sync
	}
	if cluster != "" {
		labels[v1alpha1.ClusterLabel] = cluster
	}
	var list v1alpha1.SyncTargetList
	err := c.List(ctx, &list, client.InNamespace(namespace), labels)
	return list.Items, err
}

const checkContext = "check that it is up, or choose the hub with --context"
