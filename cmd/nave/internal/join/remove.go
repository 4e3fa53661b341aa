package join

import (
	"context"
	"fmt"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/util/retry"
)

// leaveSuffix ends the name of the RoleBinding with which an account removes itself.
const leaveSuffix = "-leave"

// Object is something to delete.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`

	// uid, if known, guards against a later object of the same name.
	uid    types.UID
	delete deleter
}

// deleter is the Delete method of a typed client.
type deleter func(ctx context.Context, name string, options metav1.DeleteOptions) error

func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// deleteAll deletes objects in order, unless they are gone already.
func deleteAll(ctx context.Context, objects []Object, dryRun ...string) error {
	for _, o := range objects {
		options := metav1.DeleteOptions{DryRun: dryRun}
		if o.uid != "" {
			options.Preconditions = &metav1.Preconditions{UID: &o.uid}
		}
		if err := o.delete(ctx, o.Name, options); ignoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (s *spoke) serviceAccountOf(a account) []Object {
	if a.uid == "" {
		return nil
	}
	accounts := s.client.Core.ServiceAccounts(spokeNamespace)
	return []Object{{Kind: "ServiceAccount", Namespace: spokeNamespace, Name: a.name, uid: a.uid, delete: accounts.Delete}}
}

func (s *spoke) roleBinding(name string) Object {
	bindings := s.client.RBAC.RoleBindings(spokeNamespace)
	return Object{Kind: "RoleBinding", Namespace: spokeNamespace, Name: name, delete: bindings.Delete}
}

func (s *spoke) clusterBindings(bindings []rbacv1.ClusterRoleBinding) (objects []Object) {
	remove := s.client.RBAC.ClusterRoleBindings().Delete
	for _, b := range bindings {
		objects = append(objects, Object{Kind: "ClusterRoleBinding", Name: b.Name, uid: b.UID, delete: remove})
	}
	return objects
}

// grantsOf ends with the ClusterRoleBindings, by which a second attempt finds the rest.
func (s *spoke) grantsOf(a account) []Object {
	roles := s.client.RBAC.Roles(spokeNamespace)
	role := Object{Kind: "Role", Namespace: spokeNamespace, Name: a.name + tokenSuffix, delete: roles.Delete}
	return append([]Object{s.roleBinding(role.Name), role}, s.clusterBindings(a.bindings)...)
}

// objectsOf lists what goes with accounts.
func (s *spoke) objectsOf(accounts []account) (objects []Object) {
	for _, a := range accounts {
		objects = slices.Concat(objects, s.serviceAccountOf(a), s.grantsOf(a))
	}
	return objects
}

// remove deletes accounts, which revokes their tokens. The one in use goes last.
func (s *spoke) remove(ctx context.Context, accounts []account) error {
	var self *account
	for _, a := range accounts {
		if a.uid != "" && a.uid == s.user.UID {
			self = &a
			continue
		}
		objects := slices.Concat(s.serviceAccountOf(a), []Object{s.roleBinding(a.name + leaveSuffix)}, s.grantsOf(a))
		if err := deleteAll(ctx, objects); err != nil {
			return s.explain(err)
		}
	}
	if self == nil {
		return nil
	}
	return s.explain(s.removeSelf(ctx, *self))
}

// removeSelf deletes the account that makes the requests. Without its binding it could not
// delete itself, nor the binding without itself, so it first takes its role in Nave's
// namespace, by a RoleBinding that the garbage collector deletes with it.
func (s *spoke) removeSelf(ctx context.Context, a account) error {
	if len(a.bindings) > 0 {
		binding := rbacapply.RoleBinding(a.name+leaveSuffix, spokeNamespace).WithLabels(ownLabels).
			WithOwnerReferences(metaapply.OwnerReference().
				WithAPIVersion("v1").WithKind("ServiceAccount").WithName(a.name).WithUID(a.uid)).
			WithRoleRef(roleRef("ClusterRole", a.bindings[0].RoleRef.Name)).WithSubjects(subject(spokeNamespace, a.name))
		if err := applyAll(ctx, s.client, binding); err != nil {
			return err
		}
	}
	// The authorizer may learn of the deleted binding before it learns of the new one.
	patience := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 7}
	for _, objects := range [][]Object{s.grantsOf(a), s.serviceAccountOf(a)} {
		err := retry.OnError(patience, apierrors.IsForbidden, func() error { return deleteAll(ctx, objects) })
		if err != nil {
			return err
		}
	}
	// A server trusts a token for a few seconds more, which mostly spares the garbage collector this.
	if err := deleteAll(ctx, []Object{s.roleBinding(a.name + leaveSuffix)}); !apierrors.IsUnauthorized(err) {
		return err
	}
	return nil
}

// halfRemoved returns the account in use, if removeSelf has left it only its RoleBinding.
func (s *spoke) halfRemoved(ctx context.Context) ([]account, error) {
	name := s.user.Name + leaveSuffix
	if _, err := s.client.RBAC.RoleBindings(spokeNamespace).Get(ctx, name, metav1.GetOptions{}); err != nil {
		return nil, fmt.Errorf("look for the RoleBinding %s: %w", name, err)
	}
	return []account{{name: s.user.Name, uid: s.user.UID}}, nil
}
