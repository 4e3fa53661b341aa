package join

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

const (
	// renewedKey is where the controller keeps the token in a tokenRotation Secret.
	renewedKey = "token"
	// revokedAnnotation, on a kubeconfig's Secret, holds a digest of a kubeconfig that has been
	// revoked. A refused token proves nothing, so a leave that was cut short needs this to go on.
	revokedAnnotation = "nave.dev/revoked"
	// storedTimeout bounds a request to the hub's address for a spoke, which may not answer here.
	storedTimeout = 15 * time.Second
)

// record is what a hub has under one cluster's name.
type record struct {
	hub  *hub.Client
	name string
	// cluster is nil if there is no SpokeCluster. Others are the rest of them.
	cluster *v1alpha1.SpokeCluster
	others  []v1alpha1.SpokeCluster
	stored
}

// stored are the credentials that a hub has for a cluster.
type stored struct {
	// secret is nil if there is none, and config if unusable says why there is none.
	secret     *corev1.Secret
	kubeconfig []byte
	config     *rest.Config
	unusable   error
	// account is that of the kubeconfig's token, and renewed a later token of it.
	account clusters.Account
	renewed string
}

func readRecord(ctx context.Context, h *hub.Client, name string) (_ *record, err error) {
	var registered v1alpha1.SpokeClusterList
	if err := h.List(ctx, &registered); err != nil {
		return nil, err
	}
	r := &record{hub: h, name: name}
	for _, cluster := range registered.Items {
		if cluster.Name == name {
			r.cluster = &cluster
		} else {
			r.others = append(r.others, cluster)
		}
	}
	if r.remote() {
		r.stored, err = readCredentials(ctx, h, r.cluster.Spec)
		return r, err
	}
	// What an earlier join stored outlasts its SpokeCluster.
	left, err := readCredentials(ctx, h, v1alpha1.SpokeClusterSpec{
		KubeconfigRef: &v1alpha1.KubeconfigRef{Namespace: h.Namespace, Name: name, Key: secretKey},
		TokenRotation: &v1alpha1.TokenRotation{SecretName: name + tokenSuffix},
	})
	r.unusable = errors.New("the hub has none")
	if left.secret != nil && madeFor(left.secret) == name {
		r.stored = left
	}
	return r, err
}

func readCredentials(ctx context.Context, h *hub.Client, spec v1alpha1.SpokeClusterSpec) (stored, error) {
	ref := spec.KubeconfigRef
	secrets := h.Builtin.Core.Secrets(ref.Namespace)
	secret, err := secrets.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return stored{unusable: err}, hub.Explain(ignoreNotFound(err))
	}
	s := stored{secret: secret, kubeconfig: secret.Data[ref.Key]}
	// The strictest policy keeps a Secret from running a program on this machine.
	if s.config, s.unusable = (clusters.KubeconfigPolicy{}).Parse(s.kubeconfig); s.unusable == nil {
		s.account, _ = clusters.AccountOf(s.config.BearerToken)
	}
	if spec.TokenRotation == nil || s.account.UID == "" {
		return s, nil
	}
	if secret, err = secrets.Get(ctx, spec.TokenRotation.SecretName, metav1.GetOptions{}); err != nil {
		return s, hub.Explain(ignoreNotFound(err))
	}
	if account, _ := clusters.AccountOf(string(secret.Data[renewedKey])); account == s.account {
		s.renewed = string(secret.Data[renewedKey])
	}
	return s, nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// madeFor returns the cluster for which join made an object on the hub, or "" if it did not.
func madeFor(object metav1.Object) string {
	if object.GetLabels()[managedByLabel] != manager {
		return ""
	}
	return cmp.Or(object.GetLabels()[v1alpha1.ClusterLabel], object.GetName())
}

// remote reports whether there is a SpokeCluster with a kubeconfig.
func (r *record) remote() bool { return r.cluster != nil && r.cluster.Spec.KubeconfigRef != nil }

// known returns the cluster that the stored credentials are meant for, if the controller has seen it.
func (r *record) known() v1alpha1.KnownCluster {
	if !r.remote() {
		return v1alpha1.KnownCluster{}
	}
	return r.cluster.Known()
}

// foreign reports whether somebody else provided both the Secret and the account.
func (s stored) foreign() bool {
	return s.secret != nil && madeFor(s.secret) == "" && !isSpokeAccount(s.account)
}

// uses reports whether a SpokeCluster names a Secret.
func uses(cluster v1alpha1.SpokeCluster, secret types.NamespacedName) bool {
	ref, rotation := cluster.Spec.KubeconfigRef, cluster.Spec.TokenRotation
	return ref != nil && ref.Namespace == secret.Namespace &&
		(ref.Name == secret.Name || rotation != nil && rotation.SecretName == secret.Name)
}

// open reaches the spoke as the controller would.
func (s stored) open(ctx context.Context, warn func(string)) (opened *spoke, err error) {
	if s.config == nil {
		return nil, s.unusable
	}
	for _, token := range slices.Compact([]string{cmp.Or(s.renewed, s.config.BearerToken), s.config.BearerToken}) {
		config := rest.CopyConfig(s.config)
		config.BearerToken, config.Timeout = token, storedTimeout
		if opened, err = connect(ctx, config, warn); !apierrors.IsUnauthorized(err) {
			return opened, err
		}
	}
	return nil, errors.New("the spoke refuses them")
}

func (s stored) digest() string { return fmt.Sprintf("%x", sha256.Sum256(s.kubeconfig)) }

func (s stored) revoked() bool {
	return s.secret != nil && s.secret.Annotations[revokedAnnotation] == s.digest()
}

// markRevoked records that the stored credentials have been revoked, if their Secret is join's to write.
func (r *record) markRevoked(ctx context.Context) error {
	if r.secret == nil || madeFor(r.secret) != r.name {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, revokedAnnotation, r.digest())
	secrets, options := r.hub.Builtin.Core.Secrets(r.secret.Namespace), metav1.PatchOptions{FieldManager: manager}
	_, err := secrets.Patch(ctx, r.secret.Name, types.MergePatchType, patch, options)
	return hub.Explain(ignoreNotFound(err))
}
