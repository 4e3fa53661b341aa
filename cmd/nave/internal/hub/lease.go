package hub

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// LeaseReading is the controller's Lease at one moment.
type LeaseReading struct {
	// Lease is nil if there is none, or the user may not read it.
	Lease     *coordinationv1.Lease
	Forbidden bool
	// Namespace is where the Lease was looked for. Installed says that this is
	// known to be Nave's own, and not merely the default.
	Namespace string
	Installed bool
	// HubTime is when it was read, by the hub's clock.
	HubTime time.Time
}

// home is Nave's own namespace, or a guess at it.
type home struct {
	namespace string
	installed bool
}

// ControllerLease reads the Lease of the replica that plans. Within Follow it gives the latest probe's reading.
func (c *Client) ControllerLease(ctx context.Context) (LeaseReading, error) {
	if c.cache != nil {
		return *c.cache.lease.Load(), nil
	}
	home, err := c.findHome(ctx)
	if err != nil {
		return LeaseReading{}, err
	}
	return c.readLease(ctx, home)
}

// findHome asks the controller's ClusterRoleBinding, which, unlike a Lease in some namespace, no tenant can forge.
func (c *Client) findHome(ctx context.Context) (home, error) {
	var binding rbacv1.ClusterRoleBinding
	err := c.getPath(ctx, &binding, "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", ControllerAccount)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return home{}, err
	}
	for _, subject := range binding.Subjects {
		if subject.Kind == rbacv1.ServiceAccountKind && subject.Name == ControllerAccount {
			return home{namespace: subject.Namespace, installed: true}, nil
		}
	}
	return home{namespace: DefaultNamespace}, nil
}

func (c *Client) readLease(ctx context.Context, home home) (LeaseReading, error) {
	var lease coordinationv1.Lease
	const namespaces = "/apis/coordination.k8s.io/v1/namespaces"
	err := c.getPath(ctx, &lease, namespaces, home.namespace, "leases", v1alpha1.ControllerLease)
	reading := LeaseReading{Namespace: home.namespace, Installed: home.installed, HubTime: c.transport.hubTime()}
	switch {
	case err == nil:
		reading.Lease = &lease
	case apierrors.IsForbidden(err):
		reading.Forbidden = true
	case !apierrors.IsNotFound(err):
		return LeaseReading{}, err
	}
	return reading, nil
}

// getPath retries only if it is throttled. client-go would also hide a broken connection, for ten seconds.
func (c *Client) getPath(ctx context.Context, into runtime.Object, path ...string) error {
	hub := c.Builtin.Core.RESTClient()
	err := hub.Get().AbsPath(path...).MaxRetries(0).Do(ctx).Into(into)
	if apierrors.IsTooManyRequests(err) {
		err = hub.Get().AbsPath(path...).Do(ctx).Into(into)
	}
	return Explain(err)
}
