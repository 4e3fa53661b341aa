package httpclient

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	maxTransports  = 256
	maxIdlePerHost = 8
	maxHeaderBytes = 1 << 20
	// A dial outlives the request that began it, so it needs its own limit.
	dialTimeout = 30 * time.Second
)

// Pool keeps connections open between requests. Clients share a connection only
// if they have the same authorities, client certificate and proxy. The zero
// Pool is ready, and safe for concurrent use.
type Pool struct {
	mu         sync.Mutex
	transports map[route]*http.Transport
}

// A route is all that sets one transport apart from another.
type route struct {
	keys  tlsKeys
	proxy string
	// forward hands requests to the proxy, instead of tunnelling through it.
	forward bool
}

func (p *Pool) transport(way route, proxy *url.URL) (*http.Transport, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if transport, ok := p.transports[way]; ok {
		return transport, nil
	}
	config, err := way.keys.config()
	if err != nil {
		return nil, err
	}
	if p.transports == nil || len(p.transports) >= maxTransports {
		// Forgotten transports close their connections once these are idle.
		p.transports = map[route]*http.Transport{}
	}
	p.transports[way] = newTransport(config, proxy, way.forward)
	return p.transports[way], nil
}

func newTransport(config *tls.Config, proxy *url.URL, forward bool) *http.Transport {
	transport := &http.Transport{
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    dialTimeout,
		IdleConnTimeout:        90 * time.Second,
		MaxIdleConnsPerHost:    maxIdlePerHost,
		MaxResponseHeaderBytes: maxHeaderBytes,
		// HTTP/2 may lose the alert with which a server refuses a client certificate.
		ForceAttemptHTTP2: !forward && config.GetClientCertificate == nil,
		// Without pings, every poll would go into one dead connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	if forward {
		transport.Proxy = http.ProxyURL(proxy)
		return transport
	}
	// The tunnels of net/http would show the client certificate to an HTTPS proxy.
	transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		return dial(ctx, address, proxy, config.RootCAs)
	}
	return transport
}
