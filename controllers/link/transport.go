package link

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/agentproto"
)

func newTransport(s agentproto.Settings, dial func(context.Context, string, string) (net.Conn, error)) *http.Transport {
	proxy := http.ProxyFromEnvironment
	if address, err := url.Parse(s.Proxy); s.Proxy != "" && err == nil {
		proxy = http.ProxyURL(address)
	}
	return &http.Transport{
		Proxy: proxy, DialContext: dial, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: 20 * time.Second, IdleConnTimeout: 45 * time.Second, MaxIdleConnsPerHost: 4,
		// Each request has a new token, which the gateway's table of headers would keep for every agent and never use.
		HTTP2: &http.HTTP2Config{MaxEncoderHeaderTableSize: 1},
		// VerifyConnection takes the place of the usual check, which knows only one name.
		TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: true, VerifyConnection: verifier(s)},
	}
}

// verifier accepts the gateway's own certificate, which a proxy that only passes TLS
// on shows, and one for the URL's host, which a proxy that ends TLS has.
func verifier(s agentproto.Settings) func(tls.ConnectionState) error {
	gateway, _ := url.Parse(s.Gateway) // The Settings are valid.
	own := x509.NewCertPool()
	own.AppendCertsFromPEM([]byte(s.GatewayCA))
	var hosts *x509.CertPool // Nil stands for the public authorities.
	if s.HostCA != "" {
		hosts = x509.NewCertPool()
		hosts.AppendCertsFromPEM([]byte(s.HostCA))
	}
	return func(state tls.ConnectionState) error {
		leaf, intermediates := state.PeerCertificates[0], x509.NewCertPool()
		_, err := leaf.Verify(x509.VerifyOptions{Roots: own, DNSName: agentproto.ServerName})
		switch {
		case err == nil:
			return nil
		case slices.Contains(leaf.DNSNames, agentproto.ServerName):
			return errors.New("it has the certificate of another hub's gateway, or one that was made anew; join the cluster again")
		}
		for _, certificate := range state.PeerCertificates[1:] {
			intermediates.AddCert(certificate)
		}
		// The name is an HTTPS proxy's on the way to that, and empty for an IP address.
		_, err = leaf.Verify(x509.VerifyOptions{Roots: hosts, Intermediates: intermediates, DNSName: cmp.Or(state.ServerName, gateway.Hostname())})
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
			return fmt.Errorf("%w; if the URL is the gateway's, join again with that authority as --gateway-ca", err)
		}
		return err
	}
}
