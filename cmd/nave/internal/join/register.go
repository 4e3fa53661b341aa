package join

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/cmd/nave/internal/builtin"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

const (
	secretKey = "value"
	// serverAnnotation, on the Secret, remembers --spoke-server for the next join.
	serverAnnotation = "nave.dev/spoke-server"
	// acceptManager owns the annotation of --force, which an apply as manager would drop.
	acceptManager = "nave-join-force"
)

// storeCredentials gets a token from the spoke, and registers the cluster with it.
func (r *Registration) storeCredentials(ctx context.Context, s *spoke, earlier *record, o Options) error {
	h := earlier.hub
	var used v1alpha1.SpokeClusterSpec
	if earlier.remote() && earlier.cluster.Spec.KubeconfigRef.Namespace == h.Namespace {
		used = earlier.cluster.Spec
	}
	secret, err := claimSecret(ctx, h, o.Name, o.Name, used.KubeconfigRef != nil && used.KubeconfigRef.Name == o.Name)
	if err != nil {
		return err
	}
	if writer := writerOf(secret); writer != "" {
		return fmt.Errorf("%s writes the Secret %s/%s, and would put a revoked token back; "+
			"pass --export, and store the output where that Secret comes from", writer, h.Namespace, o.Name)
	}
	token := o.Name + tokenSuffix
	if _, err := claimSecret(ctx, h, o.Name, token, used.TokenRotation != nil && used.TokenRotation.SecretName == token); err != nil {
		return err
	}
	override := secret.Annotations[serverAnnotation]
	if o.Server != nil {
		override = *o.Server
	} else if repointed(earlier.cluster, s.id) {
		override = "" // It is the other cluster's address.
	}
	return r.replaceAccount(ctx, s, *earlier, o, func(a account) error {
		objects, err := r.admit(ctx, s, a, h.Namespace, override, o)
		if err != nil {
			return err
		}
		return r.write(ctx, earlier, o, objects...)
	})
}

// writerOf names the Sync or the controller that keeps a Secret's content, if one does.
func writerOf(secret *corev1.Secret) string {
	if sync := secret.Annotations[v1alpha1.OwnerAnnotation]; sync != "" {
		return "the Sync " + sync
	}
	if owner := metav1.GetControllerOf(secret); owner != nil {
		return "the " + owner.Kind + " " + owner.Name
	}
	return ""
}

// admit returns what the hub needs to use an account.
func (r *Registration) admit(
	ctx context.Context, s *spoke, a account, namespace, serverOverride string, o Options,
) ([]runtime.ApplyConfiguration, error) {
	token, err := s.issueToken(ctx, a, o.TokenTTL)
	if err != nil {
		return nil, err
	}
	// One join can ask for two tokens, and tries only the first.
	if r.address == nil {
		if r.address, err = s.addressForHub(ctx, token.text, serverOverride, o.Warn); err != nil {
			return nil, errors.Join(err, s.withdraw(ctx, a))
		}
		if s.proxied {
			o.Warn("the spoke's kubeconfig names a proxy, which the hub will not use")
		}
		if token.warning != "" {
			o.Warn(token.warning)
		}
	}
	r.Server, r.TokenExpires = r.address.Server, token.expires
	kubeconfig, err := writeKubeconfig(o.Name, r.address, token.text)
	return credentials(o.Name, namespace, kubeconfig, serverOverride), err
}

// write applies a cluster's credentials and its SpokeCluster.
func (r *Registration) write(
	ctx context.Context, earlier *record, o Options, objects ...runtime.ApplyConfiguration,
) (err error) {
	h := earlier.hub
	if o.Force && earlier.cluster != nil {
		// This comes first, or the controller would hold the new credentials for a moment.
		accept := &unstructured.Unstructured{}
		accept.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(string(hub.SpokeCluster)))
		accept.SetName(o.Name)
		accept.SetAnnotations(map[string]string{v1alpha1.AcceptClusterAnnotation: r.ID})
		if err := h.Apply(ctx, client.ApplyConfigurationFromUnstructured(accept), acceptManager); err != nil {
			return err
		}
	}
	if err := applyAll(ctx, h.Builtin, objects...); err != nil {
		return hub.Explain(err)
	}
	r.cluster, err = applyCluster(ctx, h, o)
	return err
}

// claimSecret returns a Secret to be written for a cluster, empty if it is new.
// It fails if that Secret serves something else, or has no namespace to go in.
func claimSecret(ctx context.Context, h *hub.Client, cluster, name string, inUse bool) (*corev1.Secret, error) {
	secrets := h.Builtin.Core.Secrets(h.Namespace)
	secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("the hub has no namespace %s; -n must be Nave's own namespace", h.Namespace)
		}
		return secret, hub.Explain(err)
	}
	if err != nil {
		return nil, hub.Explain(err)
	}
	// Cluster "a" keeps its token under the name that "a-token" wants for its kubeconfig.
	switch owner := madeFor(secret); {
	case owner != "" && owner != cluster:
		return nil, fmt.Errorf("the Secret %s/%s belongs to the cluster %q; choose another name", h.Namespace, name, owner)
	case owner == "" && !inUse:
		return nil, fmt.Errorf("the hub has a Secret %s/%s that nave join did not make; choose another name, or delete it", h.Namespace, name)
	}
	return secret, nil
}

// applyAll applies Secrets, Roles and RoleBindings, in order.
func applyAll(ctx context.Context, c builtin.Clients, objects ...runtime.ApplyConfiguration) (err error) {
	for _, obj := range objects {
		switch obj := obj.(type) {
		case *coreapply.SecretApplyConfiguration:
			_, err = c.Core.Secrets(*obj.Namespace).Apply(ctx, obj, applyOptions)
		case *rbacapply.RoleApplyConfiguration:
			_, err = c.RBAC.Roles(*obj.Namespace).Apply(ctx, obj, applyOptions)
		case *rbacapply.RoleBindingApplyConfiguration:
			_, err = c.RBAC.RoleBindings(*obj.Namespace).Apply(ctx, obj, applyOptions)
		default:
			err = fmt.Errorf("cannot apply a %T", obj)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// applyCluster applies the SpokeCluster. An apply drops whatever its manager
// leaves out, and a lost label would unselect the cluster, so it repeats the
// labels and variables of earlier joins.
func applyCluster(ctx context.Context, h *hub.Client, o Options) (*v1alpha1.SpokeCluster, error) {
	var applied v1alpha1.SpokeCluster
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var live v1alpha1.SpokeCluster
		if err := h.Get(ctx, o.Name, &live); client.IgnoreNotFound(err) != nil {
			return err
		}
		owned, err := ownedFields(&live)
		if err != nil {
			return err
		}
		cluster := spokeCluster(h.Namespace, o, carry(live.Labels, owned.Metadata.Labels, o.Labels), carry(live.Spec.Vars, owned.Spec.Vars, o.Vars))
		cluster.SetResourceVersion(live.ResourceVersion)
		err = h.Apply(ctx, client.ApplyConfigurationFromUnstructured(cluster), manager)
		if apierrors.IsInvalid(err) && live.UID != "" && live.Annotations[v1alpha1.OwnerAnnotation] == "" {
			if err = dropFormerRoute(ctx, h, &live, spokeCluster(h.Namespace, o, nil, nil)); err == nil {
				cluster.SetResourceVersion(live.ResourceVersion)
				err = h.Apply(ctx, client.ApplyConfigurationFromUnstructured(cluster), manager)
			}
		}
		if err != nil {
			return err
		}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(cluster.Object, &applied)
	})
	return &applied, err
}

// dropFormerRoute changes how a cluster is reached. An apply cannot remove the fields of the former way that somebody else has set.
func dropFormerRoute(ctx context.Context, h *hub.Client, live *v1alpha1.SpokeCluster, wanted *unstructured.Unstructured) error {
	spec := map[string]any{"kubeconfigRef": nil, "tokenRotation": nil, "local": nil, "endpoint": nil, "agent": nil}
	route, _, _ := unstructured.NestedMap(wanted.Object, "spec")
	maps.Copy(spec, route)
	patch, err := json.Marshal(map[string]any{"spec": spec})
	if err != nil {
		return err
	}
	return h.Patch(ctx, live, string(patch))
}

// fieldSet is the part of a managedFields entry that lists labels and variables.
type fieldSet struct {
	Metadata struct {
		Labels map[string]struct{} `json:"f:labels"`
	} `json:"f:metadata"`
	Spec struct {
		Vars map[string]struct{} `json:"f:vars"`
	} `json:"f:spec"`
}

func ownedFields(cluster *v1alpha1.SpokeCluster) (fieldSet, error) {
	var owned fieldSet
	for _, entry := range cluster.ManagedFields {
		if entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil {
			err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned)
			return owned, err
		}
	}
	return owned, nil
}

// carry returns the given entries and the owned ones among the live. Those of
// other managers stay theirs to remove.
func carry(live map[string]string, owned map[string]struct{}, given map[string]string) map[string]any {
	entries := map[string]any{}
	for key, value := range live {
		if _, ok := owned["f:"+key]; ok {
			entries[key] = value
		}
	}
	for key, value := range given {
		entries[key] = value
	}
	return entries
}
