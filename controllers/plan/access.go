package plan

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/egress"
)

// Access is what the Syncs of one namespace may reach, and as whom. It follows
// from the namespace alone, never from anything that its users can write.
type Access struct {
	// Trusted is set for Nave's own namespace, which uses the clusters' credentials.
	Trusted bool
	// Tenant is the namespace's Tenant, or nil.
	Tenant *v1alpha1.Tenant
}

// Check says why the namespace can reach no cluster at all, if so.
func (a Access) Check() error {
	switch {
	case a.Trusted:
		return nil
	case a.Tenant == nil:
		return errors.New("a Sync outside Nave's own namespace needs a Tenant with the name of its namespace")
	}
	if _, err := metav1.LabelSelectorAsSelector(&a.Tenant.Spec.ClusterSelector); err != nil {
		return fmt.Errorf("the clusterSelector of Tenant %s: %w", a.Tenant.Name, err)
	}
	return nil
}

// Reaches reports whether a cluster, which may be nil, is registered and open to the namespace.
func (a Access) Reaches(cluster *v1alpha1.SpokeCluster) bool {
	return cluster != nil && cluster.DeletionTimestamp == nil &&
		(a.Trusted || a.Tenant != nil && matches(&a.Tenant.Spec.ClusterSelector, cluster))
}

// Selects reports whether a Sync of the namespace delivers to a cluster.
func (a Access) Selects(sync *v1alpha1.Sync, cluster *v1alpha1.SpokeCluster) bool {
	return !sync.Leaves() && a.Reaches(cluster) && matches(&sync.Spec.ClusterSelector, cluster)
}

// Egress returns the hosts that the hub may connect to for the namespace's objects.
func (a Access) Egress() egress.Policy {
	switch {
	case a.Trusted:
		return nil
	case a.Tenant == nil:
		return egress.Policy{{Setting: "a Tenant's spec.allowedHosts, as this namespace has no Tenant"}}
	}
	return egress.Policy{{Hosts: a.Tenant.Spec.AllowedHosts, Setting: "spec.allowedHosts of Tenant " + a.Tenant.Name}}
}

// User returns whom to impersonate on a cluster that Reaches accepts. It is
// empty for Nave's own namespace.
func (a Access) User() string {
	if a.Trusted {
		return ""
	}
	account := a.Tenant.Spec.ServiceAccount
	return "system:serviceaccount:" + account.Namespace + ":" + account.Name
}
