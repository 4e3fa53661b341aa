package join

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/dynamic"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/cmd/nave/internal/builtin"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

const (
	// spokeNamespace holds the account and the inventories on every spoke.
	spokeNamespace = "nave-system"
	// spokeAccount is the first account's name, and begins those of any others.
	// It differs from the controller's, since a spoke may be a hub too.
	spokeAccount   = "nave-spoke"
	defaultRole    = "cluster-admin"
	managedByLabel = "app.kubernetes.io/managed-by"
)

var (
	applyOptions = metav1.ApplyOptions{FieldManager: manager, Force: true}
	ownLabels    = map[string]string{managedByLabel: manager}
)

// spoke is the cluster that joins or leaves.
type spoke struct {
	client builtin.Clients
	// dynamic is nil for the hub itself.
	dynamic dynamic.Interface
	// address is how to reach and recognise it. It is nil for the hub itself.
	address *api.Cluster
	proxied bool
	// id and server are what the controller would put in the status.
	id, server string
	// user is the ServiceAccount that makes the requests, if one does.
	user clusters.Account
}

// openSpoke uses the user's credentials. It needs the hub only if that is the cluster.
func openSpoke(ctx context.Context, h *hub.Client, access Access, warn func(string)) (*spoke, error) {
	if access.Local {
		s := &spoke{client: h.Builtin}
		return s, s.identify(ctx)
	}
	config, err := loadKubeconfig(access)
	if err != nil {
		return nil, fmt.Errorf("the spoke's kubeconfig: %w", err)
	}
	return connect(ctx, config, warn)
}

// connect also returns the spoke if that only refuses to be identified.
func connect(ctx context.Context, config *rest.Config, warn func(string)) (*spoke, error) {
	hub.Tune(config, warn)
	address, badAddress := addressOf(config)
	client, err := builtin.New(config)
	if err := cmp.Or(badAddress, err); err != nil {
		return nil, fmt.Errorf("the spoke's kubeconfig: %w", err)
	}
	s := &spoke{client: client, address: address, server: clusters.Address(config), proxied: config.Proxy != nil}
	s.user, _ = clusters.AccountOf(config.BearerToken)
	if s.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	return s, s.identify(ctx)
}

func (s *spoke) identify(ctx context.Context) error {
	system, err := s.client.Core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return s.explain(err)
	}
	s.id = string(system.UID)
	return nil
}

func (s *spoke) explain(err error) error {
	if s.address == nil {
		return hub.Explain(err)
	}
	return hub.ExplainFrom("the spoke", err)
}

// isSpokeAccount reports whether an account has a name that join gives.
func isSpokeAccount(a clusters.Account) bool {
	return a.Namespace == spokeNamespace && strings.HasPrefix(a.Name, spokeAccount)
}

// grantController lets the controller deliver to its own cluster.
func (s *spoke) grantController(ctx context.Context, namespace string, o Options) (role string, err error) {
	_, err = s.client.Core.ServiceAccounts(namespace).Get(ctx, hub.ControllerAccount, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && namespace != hub.DefaultNamespace:
		// Whoever may create that account there would get the role.
		return "", fmt.Errorf("namespace %s has no ServiceAccount %q; -n must be Nave's own namespace", namespace, hub.ControllerAccount)
	case apierrors.IsNotFound(err):
		o.Warn(fmt.Sprintf("ServiceAccount %s/%s does not exist; the role applies only once the controller runs as it", namespace, hub.ControllerAccount))
	case err != nil:
		return "", s.explain(err)
	}
	earlier, err := s.bindings(ctx, localPrefix(namespace))
	if err != nil {
		return "", err
	}
	if role, err = s.checkRole(ctx, cmp.Or(o.ClusterRole, latestRole(earlier))); err != nil {
		return "", err
	}
	if err := s.applyNamespace(ctx); err != nil {
		return "", err
	}
	_, err = s.bind(ctx, clusterBinding(localPrefix(namespace), role, namespace, hub.ControllerAccount), earlier)
	return role, err
}

// bindings returns the ClusterRoleBindings that join made under a prefix.
func (s *spoke) bindings(ctx context.Context, prefix string) ([]rbacv1.ClusterRoleBinding, error) {
	made := metav1.ListOptions{LabelSelector: managedByLabel + "=" + manager}
	own, err := s.client.RBAC.ClusterRoleBindings().List(ctx, made)
	if err != nil {
		return nil, s.explain(err)
	}
	other := func(b rbacv1.ClusterRoleBinding) bool { return !strings.HasPrefix(b.Name, prefix) }
	return slices.DeleteFunc(own.Items, other), nil
}

// chooseRole returns the given role or else the earlier one, if the cluster has it.
func (s *spoke) chooseRole(ctx context.Context, role string, c claim, all, own []account) (_ string, err error) {
	if role == "" {
		if role, err = c.earlierRole(all, own); err != nil {
			return "", err
		}
	}
	return s.checkRole(ctx, role)
}

// checkRole returns a role, or the default for none, if the cluster has it.
func (s *spoke) checkRole(ctx context.Context, role string) (string, error) {
	role = cmp.Or(role, defaultRole)
	_, err := s.client.RBAC.ClusterRoles().Get(ctx, role, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", fmt.Errorf("the cluster has no ClusterRole %q", role)
	}
	return role, s.explain(err)
}

func (s *spoke) applyNamespace(ctx context.Context) error {
	_, err := s.client.Core.Namespaces().Apply(ctx, coreapply.Namespace(spokeNamespace), applyOptions)
	return s.explain(err)
}

// bind applies a binding in place of earlier ones. A binding's role cannot
// change, so another role means a new binding, made before the old one goes.
func (s *spoke) bind(
	ctx context.Context, binding *rbacapply.ClusterRoleBindingApplyConfiguration, earlier []rbacv1.ClusterRoleBinding,
) (*rbacv1.ClusterRoleBinding, error) {
	bound, err := s.client.RBAC.ClusterRoleBindings().Apply(ctx, binding, applyOptions)
	if err != nil {
		return nil, s.explain(err)
	}
	stale := slices.DeleteFunc(s.clusterBindings(earlier), func(o Object) bool { return o.Name == bound.Name })
	return bound, s.explain(deleteAll(ctx, stale))
}
