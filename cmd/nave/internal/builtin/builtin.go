// Package builtin has clients for those of Kubernetes' own groups that the
// commands use. A Clientset would link the clients of all others too, and the
// controller, which is the same binary, would hold their pages.
package builtin

import (
	"cmp"
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacv1 "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
)

// Clients reach one cluster over one connection.
type Clients struct {
	Core corev1.CoreV1Interface
	Apps appsv1.AppsV1Interface
	RBAC rbacv1.RbacV1Interface
}

// New returns Clients with a connection of their own.
func New(config *rest.Config) (Clients, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return Clients{}, err
	}
	return Over(connection, config)
}

// Over returns Clients that use connection.
func Over(connection *http.Client, config *rest.Config) (Clients, error) {
	core, coreErr := corev1.NewForConfigAndClient(config, connection)
	apps, appsErr := appsv1.NewForConfigAndClient(config, connection)
	rbac, rbacErr := rbacv1.NewForConfigAndClient(config, connection)
	return Clients{core, apps, rbac}, cmp.Or(coreErr, appsErr, rbacErr)
}

// Served lists the resources of one group. That takes one request, which a broken
// aggregated API cannot fail and which, unlike a lazy mapper's, can be cancelled.
func (c Clients) Served(ctx context.Context, gv schema.GroupVersion) ([]metav1.APIResource, error) {
	var served metav1.APIResourceList
	err := c.Core.RESTClient().Get().AbsPath("/apis", gv.Group, gv.Version).Do(ctx).Into(&served)
	return served.APIResources, err
}
