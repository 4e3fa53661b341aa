package agentproto

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/api/charset"
)

// The objects of an agent, in nave-system on its cluster, and of the gateway, in Nave's namespace on the hub.
const (
	// SettingsSecret holds the Settings. The agent only reads it.
	SettingsSecret = "nave-agent"
	// KeysSecret holds the agent's Keys. The agent makes it.
	KeysSecret = "nave-agent-keys"
	// OrderSecrets is the kind of the records in which the agent keeps its orders.
	OrderSecrets = "order"
	// GatewaySecret holds the certificate that the gateway makes for itself, and its key.
	GatewaySecret = "nave-gateway"
)

// Settings tell an agent where to go.
type Settings struct {
	// Cluster names its SpokeCluster, and Gateway is the URL to dial.
	Cluster, Gateway string
	// GatewayCA is the gateway's own certificate, as PEM.
	GatewayCA string
	// HostCA holds the authorities for a certificate that names the URL's host. Without it, the public ones count.
	HostCA string
	// Proxy is the URL of an HTTP proxy. Without it, HTTPS_PROXY counts.
	Proxy string
	// Token is the join token.
	Token string
}

func (s *Settings) fields() map[string]*string {
	return map[string]*string{
		"cluster": &s.Cluster, "url": &s.Gateway, "ca.crt": &s.GatewayCA, "host-ca.crt": &s.HostCA, "proxy": &s.Proxy, "token": &s.Token,
	}
}

// Data returns that of the SettingsSecret. It has every key, so that applying it leaves no earlier value.
func (s Settings) Data() map[string][]byte {
	data := map[string][]byte{}
	for key, value := range s.fields() {
		data[key] = []byte(*value)
	}
	return data
}

// SettingsIn undoes Settings.Data.
func SettingsIn(data map[string][]byte) (s Settings, _ error) {
	for key, value := range s.fields() {
		text, err := charset.Decode(data[key])
		if err != nil {
			return s, fmt.Errorf("%s cannot be read: %w", key, err)
		}
		*value = strings.TrimSpace(string(text))
	}
	return s, s.Validate()
}

// Validate quotes no URL, since a proxy's may hold a password.
func (s Settings) Validate() error {
	gateway, err := url.Parse(s.Gateway)
	if err != nil || gateway.Scheme != "https" || gateway.Host == "" || gateway.User != nil || gateway.RawQuery != "" || gateway.Fragment != "" {
		return errors.New("the gateway's address must be an https:// URL, without a user or a query")
	}
	if proxy, err := url.Parse(s.Proxy); s.Proxy != "" && (err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme)) {
		return errors.New("the proxy's address must be an http://, https:// or socks5:// URL")
	}
	for _, pem := range []string{s.GatewayCA, s.HostCA} {
		if pem != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(pem)) {
			return errors.New("the gateway's certificate authority holds no PEM certificate")
		}
	}
	if s.Cluster == "" {
		return errors.New("no cluster is named")
	}
	return nil
}
