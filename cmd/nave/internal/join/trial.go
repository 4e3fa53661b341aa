package join

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/retry"

	"github.com/nave-gitops/nave/cmd/nave/internal/builtin"
)

// trialTimeout is short, since the hub's address for a spoke need not answer on this machine.
const trialTimeout = 3 * time.Second

var errTokenRefused = errors.New("refuses ServiceAccount tokens")

// addressForHub returns where the hub is to use a token, once that has been tried there. Only a refusal is
// an error: the hub may reach what this machine cannot, or another server under the same name.
func (s *spoke) addressForHub(ctx context.Context, token, override string, warn func(string)) (*api.Cluster, error) {
	address := s.address.DeepCopy()
	address.Server = cmp.Or(override, address.Server)
	err := tryToken(ctx, address, token)
	if err != nil && !isRefusal(err) && address.Server != s.address.Server {
		address, err = s.withOwnAuthority(ctx, address, token, err)
	}
	if isRefusal(err) {
		return nil, fmt.Errorf("%s %w, as Rancher's proxy and GKE's DNS endpoint do; pass the API server's own address as --spoke-server",
			address.Server, errTokenRefused)
	}
	if isUntrusted(err) {
		warn(fmt.Sprintf("the hub may not trust %s, since this machine does not: %v", address.Server, errors.Unwrap(err)))
	}
	return address, nil
}

// withOwnAuthority mends an address that has failed, in case the user's kubeconfig holds the
// authority of a gateway and not the cluster's. It returns how the result fares.
func (s *spoke) withOwnAuthority(ctx context.Context, address *api.Cluster, token string, failure error) (*api.Cluster, error) {
	root, err := s.client.Core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
	if err != nil {
		return address, failure
	}
	own := &api.Cluster{Server: address.Server, CertificateAuthorityData: []byte(root.Data["ca.crt"])}
	if isUntrusted(failure) {
		if err := tryToken(ctx, own, token); err == nil || isRefusal(err) {
			return own, err
		}
	}
	// Either may be right. No authority stands for the system's, to which a kubeconfig cannot add.
	if given := address.CertificateAuthorityData; len(given) > 0 && !slices.Equal(given, own.CertificateAuthorityData) {
		address.CertificateAuthorityData = slices.Concat(given, []byte("\n"), own.CertificateAuthorityData)
	}
	return address, failure
}

// tryToken makes a request that any account may make, but no stranger.
func tryToken(ctx context.Context, address *api.Cluster, token string) error {
	kubeconfig, err := writeKubeconfig("spoke", address, token)
	if err != nil {
		return err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return err
	}
	config.Timeout, config.WarningHandlerWithContext = trialTimeout, rest.NoWarnings{}
	client, err := builtin.New(config)
	if err != nil {
		return err
	}
	// A server may still know an earlier account of the same name.
	return retry.OnError(wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 7}, isRefusal, func() error {
		return client.Core.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
	})
}

func isRefusal(err error) bool { return apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) }

func isUntrusted(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}
