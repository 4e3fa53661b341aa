package spokecluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	apidigest "github.com/nave-gitops/nave/api/digest"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
	"github.com/nave-gitops/nave/controllers/internal/expiry"
	"github.com/nave-gitops/nave/controllers/internal/metrics"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// credentials are what a cluster is reached with.
type credentials struct {
	// config is the kubeconfig's, and revision stands for its content.
	config   *rest.Config
	revision string
	local    bool
	// renewed replaces the kubeconfig's token, unless it is the zero renewal.
	renewed renewal
}

// Config returns what the controller reaches a cluster with that is local or has a kubeconfig, given the hub's own configuration.
func Config(
	ctx context.Context, secrets client.Reader, policy clusters.KubeconfigPolicy,
	hub *rest.Config, spec v1alpha1.SpokeClusterSpec,
) (*rest.Config, error) {
	r := &reconciler{Options: Options{Policy: policy, Local: hub}, secrets: secrets}
	creds, refusal, err := r.load(ctx, spec)
	if creds == nil {
		return nil, cmp.Or(err, errors.New(refusal.Message))
	}
	return creds.current(), nil
}

// connect hands a cluster's credentials to the pool. If it returns none, it says why.
func (r *reconciler) connect(ctx context.Context, spoke *v1alpha1.SpokeCluster) (*credentials, status.Verdict, error) {
	creds, refusal, err := r.load(ctx, spoke.Spec)
	if creds != nil {
		if err := r.use(spoke.Name, creds); err != nil {
			return nil, invalidKubeconfig(spoke.Spec, err), nil
		}
	} else if err == nil {
		r.Pool.Disconnect(spoke.Name)
	}
	return creds, refusal, err
}

func (r *reconciler) use(cluster string, creds *credentials) error {
	config := creds.current()
	config.Wrap(metrics.AddCluster(cluster).CountResponses)
	config.Wrap(r.Guard)
	return r.Pool.Connect(cluster, creds.revision, config)
}

func (r *reconciler) load(ctx context.Context, spec v1alpha1.SpokeClusterSpec) (*credentials, status.Verdict, error) {
	if spec.Endpoint != nil {
		config, err := r.Endpoint(*spec.Endpoint)
		if err != nil {
			return nil, status.False(v1alpha1.ReasonInvalidSpec, "spec.endpoint: "+err.Error()), nil //nolint:nilerr // No retry mends a spec.
		}
		return &credentials{config: config, revision: apidigest.Of(spec.Endpoint)}, status.Verdict{}, nil
	}
	if spec.KubeconfigRef == nil {
		return &credentials{config: r.Local, revision: "local", local: true}, status.Verdict{}, nil
	}
	var secret corev1.Secret
	if err := r.secrets.Get(ctx, kubeconfigSecret(spec), &secret); apierrors.IsNotFound(err) {
		message := fmt.Sprintf("the Secret %s does not exist", kubeconfigSecret(spec))
		return nil, status.False(v1alpha1.ReasonSecretUnavailable, message), nil
	} else if err != nil {
		return nil, status.Verdict{}, err
	}
	kubeconfig, ok := secret.Data[spec.KubeconfigRef.Key]
	if !ok {
		message := fmt.Sprintf("the Secret %s has no key %q", kubeconfigSecret(spec), spec.KubeconfigRef.Key)
		return nil, status.False(v1alpha1.ReasonInvalidKubeconfig, message), nil
	}
	config, err := r.Policy.Parse(kubeconfig)
	if err != nil {
		return nil, invalidKubeconfig(spec, err), nil
	}
	renewed, err := r.stored(ctx, spec, config.BearerToken)
	if err != nil {
		return nil, status.Verdict{}, err
	}
	return &credentials{config: config, revision: revisionOf(kubeconfig, config.BearerToken), renewed: renewed}, status.Verdict{}, nil
}

// revisionOf leaves a kubeconfig's token out, since some tools replace that every few minutes and a new
// connection costs a list of every kind. Another account's does count: watches go on under the one that began them.
func revisionOf(kubeconfig []byte, token string) string {
	if token == "" {
		return digest(string(kubeconfig))
	}
	account, _ := clusters.AccountOf(token)
	return digest(strings.ReplaceAll(string(kubeconfig), token, "token of "+string(account.UID)))
}

func invalidKubeconfig(spec v1alpha1.SpokeClusterSpec, err error) status.Verdict {
	if spec.KubeconfigRef != nil {
		err = fmt.Errorf("Secret %s: %w", kubeconfigSecret(spec), err) //nolint:staticcheck // It begins with a kind.
	}
	return status.False(v1alpha1.ReasonInvalidKubeconfig, err.Error())
}

// current returns a copy of the configuration, with the token that counts.
func (c *credentials) current() *rest.Config {
	config := rest.CopyConfig(c.config)
	config.BearerToken = c.token()
	return config
}

// address says where the credentials lead.
func (c *credentials) address() string {
	if c.local {
		return "local"
	}
	return clusters.Address(c.config)
}

// token returns the renewed token, unless that has run out and the kubeconfig's has not.
func (c *credentials) token() string {
	if c.renewed.token == "" || expired(c.renewed.token) && !expired(c.config.BearerToken) {
		return c.config.BearerToken
	}
	return c.renewed.token
}

func expired(token string) bool {
	end := expiry.Claims(token).ExpiresAt
	return end != nil && end.Before(time.Now())
}

// expiry has nothing to say of the hub's own credentials, which the kubelet renews.
func (c *credentials) expiry() *v1alpha1.Expiry {
	if c == nil || c.local {
		return nil
	}
	token := c.token()
	if expiry.Claims(c.config.BearerToken).ExpiresAt == nil {
		token = c.config.BearerToken // It takes over from a renewed one that has run out.
	}
	return expiry.Of(token, c.config.CertData, c.config.CAData)
}

// withExpiry adds the likely cause to a refusal of the credentials.
func withExpiry(ready status.Verdict, e *v1alpha1.Expiry) status.Verdict {
	if ready.Reason != v1alpha1.ReasonAuthFailed || e == nil {
		return ready
	}
	if now := new(metav1.Now()); e.Token.Before(now) {
		ready.Message += "; the token has expired, and `nave join` makes a new one"
	} else if e.ClientCertificate.Before(now) {
		ready.Message += "; the client certificate has expired"
	}
	return ready
}

func kubeconfigSecret(spec v1alpha1.SpokeClusterSpec) types.NamespacedName {
	return types.NamespacedName{Namespace: spec.KubeconfigRef.Namespace, Name: spec.KubeconfigRef.Name}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
