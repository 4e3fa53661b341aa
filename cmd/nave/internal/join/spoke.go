package join

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/nave-gitops/nave/cmd/nave/internal/builtin"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

const (
	// spokeNamespace holds the account and the inventories on every spoke.
	spokeNamespace = "nave-system"
	// spokeAccount differs from the controller's, since a spoke may be a hub too.
	spokeAccount   = "nave-spoke"
	defaultRole    = "cluster-admin"
	managedByLabel = "app.kubernetes.io/managed-by"
)

var (
	applyOptions = metav1.ApplyOptions{FieldManager: manager, Force: true}
	ownLabels    = map[string]string{managedByLabel: manager}
)

// spoke is the cluster that joins, reached with the user's credentials.
type spoke struct {
	client builtin.Clients
	// address is how to reach and recognise it. It is nil for the hub itself.
	address *api.Cluster
	id      string
}

// openSpoke needs the hub only if that is the cluster that joins.
func openSpoke(ctx context.Context, h *hub.Client, o Options) (*spoke, error) {
	s := &spoke{}
	if o.Local {
		s.client = h.Builtin
	} else {
		var err error
		if s.client, s.address, err = loadKubeconfig(o); err != nil {
			return nil, fmt.Errorf("the spoke's kubeconfig: %w", err)
		}
	}
	system, err := s.client.Core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return nil, s.explain(err)
	}
	s.id = string(system.UID)
	return s, nil
}

func (s *spoke) explain(err error) error {
	if s.address == nil {
		return hub.Explain(err)
	}
	return hub.ExplainFrom("the spoke", err)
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
	return s.grant(ctx, localPrefix(namespace), o.ClusterRole, namespace, hub.ControllerAccount)
}

// grant binds an account to a role, under the name prefix+role, and makes the
// spoke's namespace. A binding's role cannot change, so another role means a
// new binding, made before the old one goes.
func (s *spoke) grant(ctx context.Context, prefix, role, namespace, account string) (string, error) {
	bindings := s.client.RBAC.ClusterRoleBindings()
	own, err := bindings.List(ctx, metav1.ListOptions{LabelSelector: managedByLabel + "=" + manager})
	if err != nil {
		return "", s.explain(err)
	}
	earlier := slices.DeleteFunc(own.Items, func(b rbacv1.ClusterRoleBinding) bool { return !strings.HasPrefix(b.Name, prefix) })
	if role == "" && len(earlier) > 0 {
		// Joining again must not widen a role that was narrowed.
		role = slices.MaxFunc(earlier, func(a, b rbacv1.ClusterRoleBinding) int {
			return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
		}).RoleRef.Name
	}
	role = cmp.Or(role, defaultRole)
	if _, err := s.client.RBAC.ClusterRoles().Get(ctx, role, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return "", fmt.Errorf("the cluster has no ClusterRole %q", role)
	} else if err != nil {
		return "", s.explain(err)
	}

	if _, err := s.client.Core.Namespaces().Apply(ctx, coreapply.Namespace(spokeNamespace), applyOptions); err != nil {
		return "", s.explain(err)
	}
	if _, err := bindings.Apply(ctx, clusterBinding(prefix, role, namespace, account), applyOptions); err != nil {
		return "", s.explain(err)
	}
	for _, old := range earlier {
		if old.Name == prefix+role {
			continue
		}
		err := bindings.Delete(ctx, old.Name, *metav1.NewPreconditionDeleteOptions(string(old.UID)))
		if err != nil && !apierrors.IsNotFound(err) {
			return "", s.explain(err)
		}
	}
	return role, nil
}

// issueToken makes the spoke's account, lets it renew its own token whatever
// its ClusterRole, and asks for the first.
func (s *spoke) issueToken(ctx context.Context, o Options) (*authenticationv1.TokenRequestStatus, error) {
	accounts := s.client.Core.ServiceAccounts(spokeNamespace)
	account := coreapply.ServiceAccount(spokeAccount, spokeNamespace).WithLabels(ownLabels).WithAutomountServiceAccountToken(false)
	if _, err := accounts.Apply(ctx, account, applyOptions); err != nil {
		return nil, s.explain(err)
	}
	renewal := newGrantOfOne(spokeNamespace, spokeAccount+tokenSuffix, ownLabels, spokeAccount, "create", "serviceaccounts/token", spokeAccount)
	if err := applyAll(ctx, s.client, renewal.role, renewal.binding); err != nil {
		return nil, s.explain(err)
	}
	request, err := accounts.CreateToken(ctx, spokeAccount, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(o.TokenTTL.Seconds()))},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, s.explain(err)
	}
	if warning := shortened(request.Status, o.TokenTTL, time.Now()); warning != "" {
		o.Warn(warning)
	}
	return &request.Status, nil
}

// shortened returns a warning if the spoke granted less time than was asked for.
func shortened(token authenticationv1.TokenRequestStatus, asked time.Duration, now time.Time) string {
	const clockSkew = 5 * time.Minute
	granted := token.ExpirationTimestamp.Sub(now)
	if granted >= asked-clockSkew {
		return ""
	}
	return fmt.Sprintf("the spoke shortened the token's life from %s to %s; if the controller is off for that long, you must join again",
		asked, granted.Round(time.Minute))
}
