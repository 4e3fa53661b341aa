package spokecluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get

// finishExport does what `nave join --export` cannot, since that knows neither
// its hub nor whether its output will be applied. It marks the account as this
// hub's, and revokes the account of the token that this cluster had before.
func (r *reconciler) finishExport(ctx context.Context, cluster string, account clusters.Account, before string) error {
	session := r.Pool.Session(cluster)
	if session == nil {
		return clusters.ErrOffline
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	accounts := session.Core().ServiceAccounts(account.Namespace)
	live, err := accounts.Get(ctx, account.Name, metav1.GetOptions{})
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return nil // An exported account may read itself.
	} else if err != nil {
		return fmt.Errorf("reading the account %s: %w", account, stableError(err))
	}
	if err := r.markHub(ctx, accounts, live); err != nil {
		return fmt.Errorf("marking the account %s as this hub's: %w", account, stableError(err))
	}
	earlier, _ := clusters.AccountOf(before)
	replaces := strings.Split(live.Annotations[v1alpha1.AccountReplacesAnnotation], ",")
	if earlier.UID == "" || !slices.Contains(replaces, string(earlier.UID)) {
		return nil
	}
	// The name may belong to another registration by now, which gives a conflict.
	err = accounts.Delete(ctx, earlier.Name, *metav1.NewPreconditionDeleteOptions(string(earlier.UID)))
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("revoking the earlier account %s: %w", earlier, stableError(err))
	}
	return nil
}

// markHub keeps a join on another hub from taking an exported account for one that nobody uses.
func (r *reconciler) markHub(
	ctx context.Context, in typedcorev1.ServiceAccountInterface, a *corev1.ServiceAccount,
) error {
	if a.Annotations[v1alpha1.AccountClusterAnnotation] == "" || a.Annotations[v1alpha1.AccountHubAnnotation] != "" {
		return nil
	}
	var system corev1.Namespace
	if err := r.secrets.Get(ctx, types.NamespacedName{Name: metav1.NamespaceSystem}, &system); err != nil {
		return err
	}
	patch, err := annotationPatch(a.UID, v1alpha1.AccountHubAnnotation, string(system.UID))
	if err == nil {
		_, err = in.Patch(ctx, a.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manager})
	}
	return err
}
