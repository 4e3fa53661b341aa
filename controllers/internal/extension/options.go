package extension

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// Policy says what a hook does when its call fails.
type Policy string

// Policies.
const (
	// Closed waits, and calls again.
	Closed Policy = "closed"
	// Open goes on as if the extension had allowed it.
	Open Policy = "open"
	// Off makes no call in the first place.
	Off Policy = "off"
)

// Options configure a Client. The flags of `nave run` describe them.
type Options struct {
	URL                       string
	CAFile, CertFile, KeyFile string
	Timeout                   time.Duration
	AfterRender, BeforeWave   Policy
}

// Check says why New would refuse the options.
func (o Options) Check() error {
	_, _, err := o.endpoint()
	return err
}

func (o Options) endpoint() (address string, _ credentials.TransportCredentials, _ error) {
	u, err := url.Parse(o.URL)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" ||
		strings.TrimSuffix(o.URL, "/") != u.Scheme+"://"+u.Host {
		return "", nil, errors.New("--extension-url must be https://HOST:PORT, or http://HOST:PORT for no TLS")
	}
	if u.Scheme == "http" {
		if o.CAFile != "" || o.CertFile != "" || o.KeyFile != "" {
			return "", nil, errors.New("--extension-ca-file, --extension-cert-file and --extension-key-file " +
				"need an https:// --extension-url")
		}
		return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")), insecure.NewCredentials(), nil
	}
	config, err := o.tlsConfig()
	if err != nil {
		return "", nil, err
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443")), credentials.NewTLS(config), nil
}

func (o Options) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CAFile != "" {
		pem, err := os.ReadFile(o.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--extension-ca-file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--extension-ca-file: %s holds no certificate in PEM", o.CAFile)
		}
	}
	if (o.CertFile == "") != (o.KeyFile == "") {
		return nil, errors.New("--extension-cert-file and --extension-key-file need each other")
	}
	if o.CertFile == "" {
		return config, nil
	}
	// Read for each connection, so that a renewal needs no restart.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
		return &pair, err
	}
	if _, err := config.GetClientCertificate(nil); err != nil {
		return nil, fmt.Errorf("--extension-cert-file and --extension-key-file: %w", err)
	}
	return config, nil
}
