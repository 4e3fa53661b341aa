package lease

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/utils/ptr"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// ErrRestored means that the hub's etcd has gone back in time. The process must exit, since
// its caches, and all that its reconcilers remember of their writes, are from a lost future.
var ErrRestored = errors.New("the hub has been restored to an earlier state")

// Client reads and writes the Lease of this replica, one request at a time.
//
// The Lease changes every few seconds, and each read of it goes to etcd. So a resourceVersion
// lower than one that we have seen proves a restore, even if etcd's revision was bumped.
type Client struct {
	coordinationv1client.LeaseInterface
	lease      metav1.ObjectMeta
	duration   time.Duration
	onRestored func(error)

	mu          sync.Mutex
	lastVersion string
	restored    error
	stuckSince  time.Time
	gateway     string
}

// NewClient returns a Client for a Lease that lasts for duration. When it sees that the hub has
// been restored, it calls onRestored with an ErrRestored, and fails every request from then on.
func NewClient(
	hub *rest.Config, namespace, name string, duration time.Duration, onRestored func(error),
) (*Client, error) {
	hub = rest.CopyConfig(hub)
	hub.Timeout = min(duration/3, 10*time.Second) // One request that hangs must not cost the Lease.
	leases, err := coordinationv1client.NewForConfig(hub)
	if err != nil {
		return nil, err
	}
	return &Client{
		LeaseInterface: leases.Leases(namespace),
		lease:          metav1.ObjectMeta{Namespace: namespace, Name: name},
		duration:       duration,
		onRestored:     onRestored,
	}, nil
}

// Leases implements the LeasesGetter that client-go's lock wants.
func (c *Client) Leases(string) coordinationv1client.LeaseInterface { return c }

// SetStuckSince makes the next renewals say that work is stuck. The zero time ends that.
func (c *Client) SetStuckSince(since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stuckSince = since
}

// SetGateway makes the next renewals say where this replica's gateway is.
func (c *Client) SetGateway(address string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gateway = address
}

// Get implements LeaseInterface.
func (c *Client) Get(ctx context.Context, name string, opts metav1.GetOptions) (*coordinationv1.Lease, error) {
	return c.send(func() (*coordinationv1.Lease, error) { return c.LeaseInterface.Get(ctx, name, opts) })
}

// Create implements LeaseInterface.
func (c *Client) Create(
	ctx context.Context, lease *coordinationv1.Lease, opts metav1.CreateOptions,
) (*coordinationv1.Lease, error) {
	return c.send(func() (*coordinationv1.Lease, error) {
		return c.LeaseInterface.Create(ctx, c.annotate(lease), opts)
	})
}

// Update implements LeaseInterface.
func (c *Client) Update(
	ctx context.Context, lease *coordinationv1.Lease, opts metav1.UpdateOptions,
) (*coordinationv1.Lease, error) {
	return c.send(func() (*coordinationv1.Lease, error) {
		return c.LeaseInterface.Update(ctx, c.annotate(lease), opts)
	})
}

// annotate also removes what an earlier holder has said of itself.
func (c *Client) annotate(lease *coordinationv1.Lease) *coordinationv1.Lease {
	c.mu.Lock()
	defer c.mu.Unlock()
	lease = lease.DeepCopy()
	delete(lease.Annotations, v1alpha1.StuckAnnotation)
	delete(lease.Annotations, v1alpha1.GatewayAnnotation)
	if c.gateway != "" && ptr.Deref(lease.Spec.HolderIdentity, "") != "" {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, v1alpha1.GatewayAnnotation, c.gateway)
	}
	if !c.stuckSince.IsZero() {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, v1alpha1.StuckAnnotation, c.stuckSince.UTC().Format(time.RFC3339))
	}
	return lease
}

func (c *Client) send(request func() (*coordinationv1.Lease, error)) (*coordinationv1.Lease, error) {
	c.mu.Lock()
	restored := c.restored
	c.mu.Unlock()
	if restored != nil {
		return nil, restored
	}
	lease, err := request()
	if err != nil {
		return lease, err
	}
	if err := c.observe(lease.ResourceVersion); err != nil {
		c.onRestored(err)
		return nil, err
	}
	return lease, nil
}

func (c *Client) observe(version string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if order, err := resourceversion.CompareResourceVersion(version, c.lastVersion); err == nil && order < 0 {
		c.restored = fmt.Errorf("%w: the Lease %s went from resourceVersion %s back to %s; exiting to start afresh",
			ErrRestored, c.lease.Name, c.lastVersion, version)
	}
	c.lastVersion = version
	return c.restored
}
