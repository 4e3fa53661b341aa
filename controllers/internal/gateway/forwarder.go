package gateway

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/shard"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;list;watch,namespace=nave-system

// forwardedHeader keeps two replicas that each take the other for the leader from passing a request to and fro.
const forwardedHeader = "Nave-Forwarded"

// A forwarder passes requests on to the leader of a shard, which checks them again.
type forwarder struct {
	leases    client.Reader
	namespace string
	transport http.RoundTripper
}

func newForwarder(leases client.Reader, namespace string, own *x509.Certificate) *forwarder {
	roots := x509.NewCertPool()
	roots.AddCert(own)
	return &forwarder{leases, namespace, &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: agentproto.ServerName, MinVersion: tls.VersionTLS13},
		DialContext:     (&net.Dialer{Timeout: 5 * time.Second}).DialContext, TLSHandshakeTimeout: headerTimeout,
		ForceAttemptHTTP2: true, IdleConnTimeout: idleTimeout,
		// Pings find a leader whose node is gone, which would otherwise keep every poll on its connection waiting.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 5 * time.Second, PingTimeout: 5 * time.Second},
	}}
}

func (f *forwarder) to(r *http.Request, name shard.Name, q *quota, now func() time.Time) reply {
	absent := refuse(http.StatusServiceUnavailable, "no replica with a gateway leads this cluster's shard at present")
	var lease coordinationv1.Lease
	err := f.leases.Get(r.Context(), client.ObjectKey{Namespace: f.namespace, Name: name.Lease()}, &lease, client.UnsafeDisableDeepCopy)
	leader := lease.Annotations[v1alpha1.GatewayAnnotation]
	if err != nil || leader == "" || r.Header.Get(forwardedHeader) != "" {
		return absent
	}
	proxy := &httputil.ReverseProxy{
		Transport: f.transport, ErrorLog: stdlog.New(io.Discard, "", 0),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(&url.URL{Scheme: "https", Host: leader})
			p.Out.Header.Set(forwardedHeader, "true")
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, _ error) { absent.write(w, r, now()) },
	}
	return reply{forward: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		release, ok := q.running.TryAcquire(limiter.All{})
		if !ok {
			tooBusy.write(w, r, now())
			return
		}
		defer release()
		proxy.ServeHTTP(w, r)
	})}
}
