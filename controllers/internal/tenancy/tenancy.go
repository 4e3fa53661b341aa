// Package tenancy looks up what a namespace of the hub may reach, and keeps
// tenants to their share of a controller's workers.
package tenancy

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/egress"
)

// +kubebuilder:rbac:groups=nave.dev,resources=tenants,verbs=get;list;watch

// AccessOf returns the Access of a namespace, own being Nave's.
func AccessOf(ctx context.Context, hub client.Reader, own, namespace string) (plan.Access, error) {
	if namespace == own {
		return plan.Access{Trusted: true}, nil
	}
	var tenant v1alpha1.Tenant
	if err := hub.Get(ctx, client.ObjectKey{Name: namespace}, &tenant); err != nil || tenant.DeletionTimestamp != nil {
		return plan.Access{}, client.IgnoreNotFound(err)
	}
	return plan.Access{Tenant: &tenant}, nil
}

// EgressOf returns the hosts that the hub may connect to for a namespace, own being Nave's.
func EgressOf(ctx context.Context, hub client.Reader, own, namespace string) (egress.Policy, error) {
	access, err := AccessOf(ctx, hub, own, namespace)
	return access.Egress(), err
}
