package join

import (
	"maps"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

const (
	// tokenSuffix ends the name of the Secret that keeps a cluster's renewed token.
	tokenSuffix = "-token"
	// tokenRolePrefix begins the name of the Role that lets the controller write that Secret.
	tokenRolePrefix = "nave-token:"
)

// grantOfOne is a Role with one verb on one object, and its binding to an account.
type grantOfOne struct {
	role    *rbacapply.RoleApplyConfiguration
	binding *rbacapply.RoleBindingApplyConfiguration
}

func newGrantOfOne(namespace, name string, labels map[string]string, account, verb, resource, object string) grantOfOne {
	return grantOfOne{
		role: rbacapply.Role(name, namespace).WithLabels(labels).
			WithRules(rbacapply.PolicyRule().WithVerbs(verb).WithAPIGroups("").WithResources(resource).WithResourceNames(object)),
		binding: rbacapply.RoleBinding(name, namespace).WithLabels(labels).
			WithRoleRef(roleRef("Role", name)).WithSubjects(subject(namespace, account)),
	}
}

func roleRef(kind, name string) *rbacapply.RoleRefApplyConfiguration {
	return rbacapply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind(kind).WithName(name)
}

func subject(namespace, account string) *rbacapply.SubjectApplyConfiguration {
	return rbacapply.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(namespace).WithName(account)
}

func clusterBinding(prefix, role, namespace, account string) *rbacapply.ClusterRoleBindingApplyConfiguration {
	return rbacapply.ClusterRoleBinding(prefix + role).WithLabels(ownLabels).
		WithRoleRef(roleRef("ClusterRole", role)).WithSubjects(subject(namespace, account))
}

// localPrefix begins the name of the binding that lets a controller deliver to its own cluster.
func localPrefix(namespace string) string { return "nave-local:" + namespace + ":" }

// credentials returns what the hub keeps for a cluster, besides its SpokeCluster.
// They have a label in place of an ownerReference: after a restore that would
// name a UID that is gone, and the garbage collector would delete them.
func credentials(name, namespace string, kubeconfig []byte, serverOverride string) []runtime.ApplyConfiguration {
	labels := maps.Clone(ownLabels)
	labels[v1alpha1.ClusterLabel] = name
	secret := coreapply.Secret(name, namespace).WithLabels(labels).WithData(map[string][]byte{secretKey: kubeconfig})
	if serverOverride != "" {
		secret.WithAnnotations(map[string]string{serverAnnotation: serverOverride})
	}
	// RBAC cannot limit creation to a name, so the controller finds the Secret made.
	token := coreapply.Secret(name+tokenSuffix, namespace).WithLabels(labels)
	grant := newGrantOfOne(namespace, tokenRolePrefix+name, labels, hub.ControllerAccount, "patch", "secrets", name+tokenSuffix)
	return []runtime.ApplyConfiguration{grant.role, grant.binding, token, secret}
}

func spokeCluster(namespace string, o Options, labels, vars map[string]any) *unstructured.Unstructured {
	metadata, spec := map[string]any{"name": o.Name}, map[string]any{"local": true}
	if o.hasAgent() {
		spec = map[string]any{"agent": map[string]any{}}
	} else if !o.Local {
		spec = map[string]any{
			"kubeconfigRef": map[string]any{"name": o.Name, "namespace": namespace, "key": secretKey},
			"tokenRotation": map[string]any{"ttl": o.TokenTTL.String(), "secretName": o.Name + tokenSuffix},
		}
	}
	if len(labels) > 0 {
		metadata["labels"] = labels
	}
	if len(vars) > 0 {
		spec["vars"] = vars
	}
	cluster := &unstructured.Unstructured{Object: map[string]any{"metadata": metadata, "spec": spec}}
	cluster.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(string(hub.SpokeCluster)))
	cluster.SetAnnotations(o.annotations)
	return cluster
}

func unstructuredOf(configs ...runtime.ApplyConfiguration) (objects []*unstructured.Unstructured, _ error) {
	for _, config := range configs {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(config)
		if err != nil {
			return nil, err
		}
		objects = append(objects, &unstructured.Unstructured{Object: fields})
	}
	return objects, nil
}
