// Package gateway is the hub's end of package agentproto.
//
// It runs on every replica. One that does not lead the caller's shard passes the request on to
// the one that does. A caller without an agent's key or a join token learns nothing of
// the hub, and costs it no request. An agent gets only what is in its own cluster's mailbox.
package gateway

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/agentproto"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/mailbox"
	"github.com/nave-gitops/nave/controllers/internal/shard"
)

// +kubebuilder:rbac:groups=nave.dev,resources=spokeclusters,verbs=get;list;watch;patch

const (
	maxHeaderBytes = 16 << 10
	headerTimeout  = 10 * time.Second
	// requestTimeout leaves a slow link time for a part of a Bundle.
	requestTimeout = 3 * time.Minute
	idleTimeout    = time.Minute
	// maxConnections leaves room for ten thousand agents behind a proxy that gives each request a connection.
	maxConnections = 30000
	// drainTimeout is short, as the Lease is not released before this server has stopped.
	drainTimeout = time.Second
)

// Options configure the gateway.
type Options struct {
	// Listener is closed when the gateway stops.
	Listener net.Listener
	// Own is the certificate that all replicas share. Public, if set, gives another to all callers but those replicas.
	Own    tls.Certificate
	Public func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Cache has the SpokeClusters, and the Leases of Namespace. Hub must be able to write while this replica does not lead.
	Cache     client.Reader
	Hub       client.Writer
	Namespace string
	// Leads reports whether this replica delivers for a shard.
	Leads  func(shard.Name) bool
	Agents *mailbox.Set
	// Part reads a part of a Bundle.
	Part func(ctx context.Context, namespace, name string, index int) (v1alpha1.BundleSpec, error)
	// Now is the hub's clock.
	Now func() time.Time
}

// A Server is a manager.Runnable.
type Server struct {
	Options
	quotas    quotas
	forwarder *forwarder
	// stopping ends the polls, which would otherwise hold up a shutdown.
	stopping <-chan struct{}
}

// New returns a Server.
func New(opts Options) *Server {
	return &Server{Options: opts, forwarder: newForwarder(opts.Cache, opts.Namespace, opts.Own.Leaf)}
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*Server) NeedLeaderElection() bool { return false }

// Start serves until ctx ends.
func (s *Server) Start(ctx context.Context) error {
	s.stopping = ctx.Done()
	web := &http.Server{
		Handler: s.routes(), TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: s.certificate},
		MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: headerTimeout,
		ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: idleTimeout,
		// Each answer has a new time, which a table of headers would keep for every agent and never use.
		HTTP2:       &http.HTTP2Config{MaxEncoderHeaderTableSize: 1},
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		// It would log each handshake that a scanner or a load balancer's check breaks off.
		ErrorLog: stdlog.New(io.Discard, "", 0),
	}
	defer web.Close()
	failed := make(chan error, 1)
	go func() { failed <- web.ServeTLS(netutil.LimitListener(s.Listener, maxConnections), "", "") }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving agents: %w", err)
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	_ = web.Shutdown(drain) // Close ends the requests that are slower.
	return nil
}

func (s *Server) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if s.Public == nil || hello.ServerName == agentproto.ServerName {
		return &s.Own, nil
	}
	return s.Public(hello)
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+agentproto.JoinPath, s.serve(agentproto.MaxJoinBytes, s.join))
	mux.Handle("GET "+agentproto.OrdersPath, s.serve(0, s.forAgent(s.poll)))
	mux.Handle("POST "+agentproto.ReportsPath, s.serve(agentproto.MaxReportsBytes, s.forAgent(s.report)))
	mux.Handle("GET "+agentproto.BundlesPath+"{namespace}/{name}/{part}", s.serve(0, s.forAgent(s.bundle)))
	mux.Handle("GET "+agentproto.InquiriesPath+"{id}", s.serve(0, s.forAgent(s.question)))
	mux.Handle("POST "+agentproto.InquiriesPath+"{id}", s.serve(agentproto.MaxInquiryBytes, s.forAgent(s.answer)))
	mux.Handle("/", s.serve(0, func(*http.Request) reply {
		return refuse(http.StatusNotFound, "this is the gateway for Nave's agents, and serves only "+agentproto.Prefix+"; check that the URL in --gateway has no stray path, and that the hub is no older than the agent")
	}))
	return mux
}

// serve refuses a request that is too large before it reads or checks anything else.
func (s *Server) serve(maxBytes int64, handle func(*http.Request) reply) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := tooLarge(maxBytes)
		if r.ContentLength <= maxBytes {
			r.Body = http.MaxBytesReader(w, r.Body, maxBytes)
			answer = handle(r)
		}
		answer.write(w, r, s.Now())
	})
}
