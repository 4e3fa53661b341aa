package gateway

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=update,resourceNames=nave-gateway,namespace=nave-system

// OwnCertificate returns the certificate that all replicas share, and makes it if it is the first. RBAC cannot
// limit creation to a name, so the Secret comes empty with the installation.
func OwnCertificate(ctx context.Context, hub client.Client, namespace string) (own tls.Certificate, _ error) {
	key := client.ObjectKey{Namespace: namespace, Name: agentproto.GatewaySecret}
	var secret corev1.Secret
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if err := hub.Get(ctx, key, &secret); err != nil || len(secret.Data) > 0 {
			return err
		}
		if secret.Data, err = NewCertificate(); err != nil {
			return err
		}
		return hub.Update(ctx, &secret, manager)
	})
	if apierrors.IsNotFound(err) {
		return own, fmt.Errorf("the gateway's Secret %s does not exist; restore it, or run `nave install` and join the agents again", key)
	} else if err == nil {
		own, err = tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	}
	if err != nil {
		return own, fmt.Errorf("the gateway's Secret %s: %w", key, err)
	}
	return own, nil
}

// NewCertificate returns the data of that Secret. Agents trust just this certificate, so it never
// expires: a site may be off for months, or have a wrong clock.
func NewCertificate() (map[string][]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: agentproto.ServerName}, DNSNames: []string{agentproto.ServerName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return map[string][]byte{
		corev1.TLSCertKey: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), corev1.TLSPrivateKeyKey: keyPEM,
	}, err
}
