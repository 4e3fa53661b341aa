// Package proxy stands in front of an API server, so that a test can hold,
// refuse or cut off what a client sends. It listens on loopback, and passes
// bearer tokens on. A Proxy is safe for concurrent use.
package proxy

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// Proxy is a TLS server that forwards to one API server.
type Proxy struct {
	server   *httptest.Server
	upstream *httputil.ReverseProxy

	mu    sync.Mutex
	conns map[net.Conn]bool
	cut   bool
	rule  rule
}

// rule sees a request first, and reports whether it is to be forwarded.
type rule func(http.ResponseWriter, *http.Request) (forward bool)

// Start starts a proxy for the server of config, whose credentials it does not use.
func Start(config *rest.Config) (*Proxy, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(config))
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{conns: map[net.Conn]bool{}, upstream: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.EnableHTTP2, p.server.Config.ErrorLog, p.server.Config.ConnState = true, quiet, p.track
	p.server.StartTLS()
	return p, nil
}

// URL is the proxy's address.
func (p *Proxy) URL() string { return p.server.URL }

// CA is the PEM certificate that a client has to trust.
func (p *Proxy) CA() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
}

// Connections counts the connections that clients have open.
func (p *Proxy) Connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.conns)
}

// Cut breaks every connection, and each new one, until Mend.
func (p *Proxy) Cut() {
	p.mu.Lock()
	p.cut = true
	p.mu.Unlock()
	p.server.CloseClientConnections()
}

// Mend undoes Cut.
func (p *Proxy) Mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut = false
}

// Close ends the proxy, and the requests that it holds.
func (p *Proxy) Close() {
	p.Cut()
	p.server.Close()
	utilnet.CloseIdleConnectionsFor(p.upstream.Transport)
}

// Hold keeps back the requests that match, until release. One whose client has
// left by then is dropped. Held reports whether any has come. It ends an earlier
// Hold or Throttle for new requests.
func (p *Proxy) Hold(match func(*http.Request) bool) (held func() bool, release func()) {
	arrived, arrive := context.WithCancel(context.Background())
	released, release := context.WithCancel(context.Background())
	p.follow(func(_ http.ResponseWriter, r *http.Request) bool {
		if match(r) {
			arrive()
			select {
			case <-released.Done():
			case <-r.Context().Done():
			}
		}
		return r.Context().Err() == nil
	})
	return func() bool { return arrived.Err() != nil }, release
}

// Throttle puts t before the requests that match. It ends an earlier Hold or
// Throttle for new requests.
func (p *Proxy) Throttle(t *Throttle, match func(*http.Request) bool) {
	p.follow(func(w http.ResponseWriter, r *http.Request) bool { return !match(r) || t.admit(w) })
}

// Refuse answers the requests that match with 401, as a gateway does that knows only its own
// users. It ends an earlier Hold or Throttle for new requests.
func (p *Proxy) Refuse(match func(*http.Request) bool) {
	p.follow(func(w http.ResponseWriter, r *http.Request) bool {
		refused := match(r)
		if refused {
			http.Error(w, "must authenticate", http.StatusUnauthorized)
		}
		return !refused
	})
}

func (p *Proxy) follow(r rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rule = r
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	rule := p.rule
	p.mu.Unlock()
	if rule == nil || rule(w, r) {
		p.upstream.ServeHTTP(w, r)
	}
}

func (p *Proxy) track(conn net.Conn, state http.ConnState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case state == http.StateClosed:
		delete(p.conns, conn)
	case state == http.StateNew && p.cut:
		conn.Close()
	case state == http.StateNew:
		p.conns[conn] = true
	}
}
