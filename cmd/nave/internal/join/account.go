package join

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// owner is the registration that an account was made for. The hub is the UID of
// its kube-system, and empty if that was not known. The zero owner is that of an
// account from before owners were recorded, which every hub on the spoke shared.
type owner struct{ hub, cluster string }

func ownerOf(object metav1.ObjectMeta) owner {
	return owner{object.Annotations[v1alpha1.AccountHubAnnotation], object.Annotations[v1alpha1.AccountClusterAnnotation]}
}

func (o owner) annotations() map[string]string {
	annotations := map[string]string{v1alpha1.AccountClusterAnnotation: o.cluster}
	if o.hub != "" {
		annotations[v1alpha1.AccountHubAnnotation] = o.hub
	}
	return annotations
}

// account is a ServiceAccount on a spoke, with its bindings. Each registration has
// its own, since a token can ask for more tokens and only deleting the account ends them all.
type account struct {
	name string
	// uid is empty if there is no ServiceAccount, and so no valid token.
	uid   types.UID
	owner owner
	// foreign says that join did not make the ServiceAccount.
	foreign bool
	// fresh says that nothing of the account existed before this join.
	fresh    bool
	bindings []rbacv1.ClusterRoleBinding
}

func (a account) String() string { return spokeNamespace + "/" + a.name }

// accounts lists what has a name that join might give, in the order of the names.
func (s *spoke) accounts(ctx context.Context) ([]account, error) {
	bindings, err := s.bindings(ctx, spokeAccount)
	if err != nil {
		return nil, err
	}
	live, err := s.client.Core.ServiceAccounts(spokeNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, s.explain(err)
	}
	byName := map[string]account{}
	for _, b := range bindings {
		name, _, _ := strings.Cut(b.Name, ":")
		byName[name] = account{name: name, owner: ownerOf(b.ObjectMeta), bindings: append(byName[name].bindings, b)}
	}
	for _, sa := range live.Items {
		if strings.HasPrefix(sa.Name, spokeAccount) {
			byName[sa.Name] = account{
				name: sa.Name, uid: sa.UID, owner: ownerOf(sa.ObjectMeta),
				foreign: sa.Labels[managedByLabel] != manager, bindings: byName[sa.Name].bindings,
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b account) int { return cmp.Compare(a.name, b.name) }), nil
}

// firstUsable returns the first of nave-spoke, nave-spoke-2 and so on that is free or among usable.
func firstUsable(all, usable []account) account {
	name := spokeAccount
	for n := 2; ; n++ {
		if i := slices.IndexFunc(usable, named(name)); i >= 0 {
			return usable[i]
		}
		if !slices.ContainsFunc(all, named(name)) {
			return account{name: name}
		}
		name = fmt.Sprintf("%s-%d", spokeAccount, n)
	}
}

func named(name string) func(account) bool { return func(a account) bool { return a.name == name } }

// without returns a copy of accounts that lacks the named one.
func without(accounts []account, name string) []account {
	return slices.DeleteFunc(slices.Clone(accounts), named(name))
}

// earlierRole returns the role that a registration had, or "". Joining again must not
// widen a role that was narrowed, so it fails if the accounts leave that in doubt.
func (c claim) earlierRole(all, own []account) (string, error) {
	inUse := slices.DeleteFunc(slices.Clone(own), func(a account) bool { return !c.hasToken(a) })
	live := slices.DeleteFunc(slices.Clone(own), func(a account) bool { return a.uid == "" })
	for _, accounts := range [][]account{inUse, live, own, all} {
		found := sets.New[string]()
		for _, a := range accounts {
			found.Insert(latestRole(a.bindings))
		}
		roles := sets.List(found.Delete(""))
		if len(roles) > 1 {
			return "", fmt.Errorf("earlier joins gave the roles %s; choose one with --cluster-role", strings.Join(roles, " and "))
		}
		if len(roles) == 1 {
			return roles[0], nil
		}
	}
	return "", nil
}

// latestRole returns the role of the newest binding. A change of role that was cut short leaves two.
func latestRole(bindings []rbacv1.ClusterRoleBinding) string {
	if len(bindings) == 0 {
		return ""
	}
	return slices.MaxFunc(bindings, func(a, b rbacv1.ClusterRoleBinding) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	}).RoleRef.Name
}

// warnIfRenamed warns that the spoke's own bindings and policies may not apply to an account.
func (a account) warnIfRenamed(warn func(string)) {
	if a.name != spokeAccount {
		warn(fmt.Sprintf("the hub acts as the ServiceAccount %s, since %s is taken; bindings of your own must name it", a, spokeAccount))
	}
}

// grant is what an account is given.
type grant struct {
	owner owner
	role  string
	// replaces are the accounts of which the controller may revoke the one that it used before.
	replaces []account
}

// provide makes what an account lacks, and returns it as it is then.
func (s *spoke) provide(ctx context.Context, a account, g grant) (account, error) {
	if err := s.applyNamespace(ctx); err != nil {
		return a, err
	}
	if a.uid == "" {
		// Unlike an apply, this fails if another hub has just taken the name.
		options := metav1.CreateOptions{FieldManager: manager}
		created, err := s.client.Core.ServiceAccounts(spokeNamespace).Create(ctx, serviceAccount(a.name, g), options)
		if err != nil {
			return a, s.explain(err)
		}
		a.uid, a.owner, a.fresh = created.UID, g.owner, len(a.bindings) == 0
	}
	binding := clusterBinding(a.name+":", g.role, spokeNamespace, a.name).WithAnnotations(g.owner.annotations())
	bound, err := s.bind(ctx, binding, a.bindings)
	if err != nil {
		return a, err
	}
	a.bindings = []rbacv1.ClusterRoleBinding{*bound}
	renewal := renewalGrant(a.name, g)
	return a, s.explain(applyAll(ctx, s.client, renewal.role, renewal.binding))
}

// withdraw undoes provide. An earlier account stays: it may be in use, or be the only record of a narrowed role.
func (s *spoke) withdraw(ctx context.Context, a account) error {
	if !a.fresh {
		return nil
	}
	return s.remove(ctx, []account{a})
}

func serviceAccount(name string, g grant) *corev1.ServiceAccount {
	annotations := g.owner.annotations()
	var uids []string
	for _, earlier := range g.replaces {
		uids = append(uids, string(earlier.uid))
	}
	if len(uids) > 0 {
		annotations[v1alpha1.AccountReplacesAnnotation] = strings.Join(uids, ",")
	}
	return &corev1.ServiceAccount{
		ObjectMeta:                   metav1.ObjectMeta{Name: name, Labels: ownLabels, Annotations: annotations},
		AutomountServiceAccountToken: new(false),
	}
}

// renewalGrant lets an account renew its token, and the controller finish an export, whatever the ClusterRole.
func renewalGrant(name string, g grant) grantOfOne {
	renewal := newGrantOfOne(spokeNamespace, name+tokenSuffix, ownLabels, name, "create", "serviceaccounts/token", name)
	allow := func(account string, verbs ...string) {
		renewal.role.WithRules(rbacapply.PolicyRule().
			WithVerbs(verbs...).WithAPIGroups("").WithResources("serviceaccounts").WithResourceNames(account))
	}
	if g.owner.hub == "" {
		allow(name, "get", "patch")
	}
	for _, earlier := range g.replaces {
		allow(earlier.name, "delete")
	}
	return renewal
}
