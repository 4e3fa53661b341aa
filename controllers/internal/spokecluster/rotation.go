package spokecluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

const requestTimeout = 10 * time.Second

func tokenSecret(spec v1alpha1.SpokeClusterSpec) types.NamespacedName {
	return types.NamespacedName{Namespace: spec.KubeconfigRef.Namespace, Name: spec.TokenRotation.SecretName}
}

// stored returns the renewal that descends from the kubeconfig's token, if there is one.
func (r *reconciler) stored(ctx context.Context, spec v1alpha1.SpokeClusterSpec, original string) (renewal, error) {
	if spec.TokenRotation == nil {
		return renewal{}, nil
	}
	var secret corev1.Secret
	err := r.secrets.Get(ctx, tokenSecret(spec), &secret)
	return readRenewal(secret.Data, original), client.IgnoreNotFound(err)
}

// rotate renews a ready cluster's token if that is due, and sets the condition.
// It returns the time until the next renewal, or an error that is worth a retry.
func (r *reconciler) rotate(
	ctx context.Context, spoke *v1alpha1.SpokeCluster, creds *credentials, ready status.Verdict,
) (time.Duration, error) {
	rotation, s := spoke.Spec.TokenRotation, &spoke.Status.CommonStatus
	if rotation == nil {
		meta.RemoveStatusCondition(&s.Conditions, v1alpha1.ConditionTokenRenewed)
		return 0, nil
	}
	if !ready.IsTrue() {
		return 0, nil // The probe enqueues this key when the cluster is back.
	}
	account, ok := clusters.AccountOf(creds.token())
	if !ok {
		status.Set(s, v1alpha1.ConditionTokenRenewed, status.False(v1alpha1.ReasonRenewalFailed,
			"tokenRotation needs a kubeconfig with the token of a ServiceAccount"))
		return 0, nil
	}
	if creds.renewed.due(time.Now(), rotation.TTL.Duration) {
		if err := r.renew(ctx, spoke, creds, account); err != nil {
			status.Set(s, v1alpha1.ConditionTokenRenewed, status.False(v1alpha1.ReasonRenewalFailed, err.Error()))
			return 0, err
		}
	}
	status.Set(s, v1alpha1.ConditionTokenRenewed, status.True(v1alpha1.ReasonSucceeded,
		"the next renewal is at "+creds.renewed.next.UTC().Format(time.RFC3339)))
	return max(time.Until(creds.renewed.next), time.Second), nil
}

// renew stores a new token before it uses it: one that a restart would lose
// must not make things look well.
func (r *reconciler) renew(
	ctx context.Context, spoke *v1alpha1.SpokeCluster, creds *credentials, account clusters.Account,
) error {
	ttl, key := spoke.Spec.TokenRotation.TTL.Duration, tokenSecret(spoke.Spec)
	secret, err := r.claimSecret(ctx, spoke)
	if err != nil {
		return err
	}
	if creds.renewed.token == "" {
		// The kubeconfig is new, and the Secret still has a token of the one before.
		if err := r.finishExport(ctx, spoke.Name, account, string(secret.Data[tokenKey])); err != nil {
			return err
		}
	}
	issued, err := r.requestToken(ctx, spoke.Name, account.NamespacedName, ttl)
	if err != nil {
		return fmt.Errorf("asking the cluster for a token of %s: %w", account, err)
	}
	next := newRenewal(time.Now(), issued, ttl)
	claimed := client.MergeFromWithOptions(secret.DeepCopy(), client.MergeFromWithOptimisticLock{})
	secret.Data = next.data(creds.config.BearerToken)
	secret.Data[clusterKey] = []byte(spoke.Name)
	switch err := r.hub.Patch(ctx, secret, claimed); {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("the controller may not patch the Secret %s; grant that by name, or run `nave join` again", key)
	case err != nil:
		return fmt.Errorf("storing the token in the Secret %s: %w", key, err)
	}
	log.FromContext(ctx).Info("Renewed the token", "expires", issued.ExpirationTimestamp.UTC().Format(time.RFC3339))
	creds.renewed = next
	return r.use(spoke.Name, creds)
}

// claimSecret reads the Secret that is to be overwritten, and makes sure that
// nothing is lost by that. It may hold the only valid token of another cluster.
func (r *reconciler) claimSecret(ctx context.Context, spoke *v1alpha1.SpokeCluster) (*corev1.Secret, error) {
	secret, key := &corev1.Secret{}, tokenSecret(spoke.Spec)
	if err := r.secrets.Get(ctx, key, secret); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the Secret %s does not exist; create it empty, or run `nave join` again", key)
	} else if err != nil {
		return nil, err
	}
	if len(secret.Data) > 0 && secret.Data[originKey] == nil {
		return nil, fmt.Errorf("the Secret %s holds something else; name an empty one in tokenRotation.secretName", key)
	}
	var other v1alpha1.SpokeCluster
	name := string(secret.Data[clusterKey])
	if name != spoke.Name && r.hub.Get(ctx, types.NamespacedName{Name: name}, &other) == nil &&
		other.Spec.TokenRotation != nil && tokenSecret(other.Spec) == key {
		return nil, fmt.Errorf("the Secret %s holds the token of %s; "+
			"each cluster needs a tokenRotation.secretName of its own", key, name)
	}
	return secret, nil
}

func (r *reconciler) requestToken(
	ctx context.Context, cluster string, account types.NamespacedName, ttl time.Duration,
) (authenticationv1.TokenRequestStatus, error) {
	session := r.Pool.Session(cluster)
	if session == nil {
		return authenticationv1.TokenRequestStatus{}, clusters.ErrOffline
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := &authenticationv1.TokenRequest{}
	request.Spec.ExpirationSeconds = new(int64(ttl.Seconds()))
	accounts := session.Core().ServiceAccounts(account.Namespace)
	response, err := accounts.CreateToken(ctx, account.Name, request, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.TokenRequestStatus{}, stableError(err)
	}
	return response.Status, nil
}

// stableError replaces a connection's error, whose wording differs each time and would cost a status write.
func stableError(err error) error {
	if clusters.Unanswered(err) {
		return errors.New("it did not answer, or refused the token in use")
	}
	return err
}
