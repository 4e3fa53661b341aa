// Package httpclient is how the packages under source reach servers: with a
// Secret's authorities and client certificate, through a proxy, and only on
// allowed hosts. Credentials never follow a redirect to another origin.
//
// A failure is a StatusError, a CertificateError, a ProxyError, an
// UnreachableError or a PermanentError. Its message is short, stays the same
// between attempts, and holds no URL, no credential and no body of an answer.
package httpclient

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/nave-gitops/nave/source/egress"
)

const maxRedirects = 10

// Options say how a client reaches one server, and wherever that leads. Only Origin is required.
type Options struct {
	// Origin is the one server that is shown the Secret's client certificate.
	Origin *url.URL
	// Secret adds the authorities in ca.crt (or caFile) to the system's, and may have tls.crt and tls.key.
	Secret Secret
	// Proxy replaces HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
	Proxy *url.URL
	// Allow is asked before each request, whoever has chosen its URL.
	Allow func(*url.URL) error
	// CheckRedirect is as in http.Client. The rules of this package apply after it.
	CheckRedirect func(next *http.Request, via []*http.Request) error
	// MaxBodyBytes bounds each answer, for libraries that read it whole.
	MaxBodyBytes int64
}

// Client returns a client that uses the Pool's connections. An error says what is wrong with the Secret.
func (p *Pool) Client(opts Options) (*http.Client, error) {
	keys, err := readTLSKeys(opts.Secret)
	if err != nil {
		return nil, err
	}
	// This parses the certificates, unless an earlier call has.
	if _, err := p.transport(route{keys: keys}, nil); err != nil {
		return nil, err
	}
	r := &roundTripper{Options: opts, pool: p, keys: keys, proxyFor: httpproxy.FromEnvironment().ProxyFunc()}
	if opts.Proxy != nil {
		r.proxyFor = func(*url.URL) (*url.URL, error) { return opts.Proxy, nil }
	}
	return &http.Client{Transport: r, CheckRedirect: opts.checkRedirect}, nil
}

// checkRedirect is stricter than net/http, which sends credentials on to other
// ports and to subdomains, and the last URL's query to anyone.
func (o Options) checkRedirect(next *http.Request, via []*http.Request) error {
	if o.CheckRedirect != nil {
		if err := o.CheckRedirect(next, via); err != nil {
			return err
		}
	}
	last := via[len(via)-1]
	switch {
	case len(via) >= maxRedirects:
		return Permanentf("the server redirects without end")
	case last.URL.Scheme == "https" && next.URL.Scheme != "https":
		return Permanentf("refused a redirect from https to an unencrypted URL")
	}
	next.Header.Del("Referer")
	// Once another server has chosen the URL, not even the first gets the credentials back.
	if !SameOrigin(via[0].URL, next.URL) || last.Header.Get("Authorization") == "" {
		next.Header.Del("Authorization")
	}
	return nil
}

// SameOrigin reports whether credentials for from may go to to: whether scheme,
// host and port are the same, or to is an upgrade to https on the default ports.
func SameOrigin(from, to *url.URL) bool {
	service := func(u *url.URL) string { return u.Scheme + ":" + egress.Port(u) }
	upgrade := service(from) == "http:80" && service(to) == "https:443"
	return strings.EqualFold(from.Hostname(), to.Hostname()) && (service(from) == service(to) || upgrade)
}

// A roundTripper picks the transport for each request, and gives its failures their types.
type roundTripper struct {
	Options
	pool     *Pool
	keys     tlsKeys
	proxyFor func(*url.URL) (*url.URL, error)
}

func (r *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, proxy, err := r.transportTo(request.URL)
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, &PermanentError{err}
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, r.explain(request.URL, proxy, err)
	}
	if proxy != nil && response.StatusCode == http.StatusProxyAuthRequired {
		response.Body.Close()
		return nil, &ProxyError{Host: proxy.Host, Err: errProxyAuth}
	}
	response.Body = body{response.Body}
	if r.MaxBodyBytes > 0 {
		response.Body = http.MaxBytesReader(nil, response.Body, r.MaxBodyBytes)
	}
	return response, nil
}

// transportTo also returns the proxy that the transport uses, if any.
func (r *roundTripper) transportTo(to *url.URL) (_ *http.Transport, proxy *url.URL, err error) {
	if to.Scheme != "https" && to.Scheme != "http" {
		return nil, nil, errors.New("the server points to an address that is not a valid http or https URL")
	}
	if r.Allow != nil {
		if err := r.Allow(to); err != nil {
			return nil, nil, err
		}
	}
	if proxy, err = r.proxyFor(to); err != nil {
		return nil, nil, err
	}
	way := route{keys: r.keys}
	if to.Scheme != "https" || !SameOrigin(r.Origin, to) {
		way.keys = r.keys.withoutClientCertificate()
	}
	if proxy != nil {
		way.proxy = proxy.String()
		// Proxies commonly refuse a tunnel to port 80.
		way.forward = to.Scheme == "http" && !isSOCKS(proxy)
	}
	transport, err := r.pool.transport(way, proxy)
	return transport, proxy, err
}

func (r *roundTripper) explain(to, proxy *url.URL, err error) error {
	// This is how net/http reports that it has not reached a proxy that it forwards to.
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return &ProxyError{Host: proxy.Host, Err: classify(proxy.Host, op.Err)}
	}
	if _, refused := certificateAlert(err); refused && !SameOrigin(r.Origin, to) {
		return certificateErrorf("%s leads to %.100s, which is sent no client certificate; change the URL",
			r.Origin.Host, to.Host)
	}
	return classify(to.Host, err)
}

// body gives a type to the failures that come after the header.
type body struct{ io.ReadCloser }

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unreachable(err)
	}
	return n, err
}
