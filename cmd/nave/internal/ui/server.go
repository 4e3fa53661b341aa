// Package ui serves the web view of a fleet. Every page is rendered here, from
// one shared snapshot, and depends only on that and on its URL. A browser that
// asks for the same URL as an event stream gets the page again when it changes.
package ui

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

//go:embed static templates
var files embed.FS

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

// Server shows what Follow has read. It is safe for concurrent use.
type Server struct {
	shell  shell
	token  token
	routes *http.ServeMux
	news   atomic.Pointer[news]
}

// NewServer returns a server that has read nothing yet. It adds hubFlags to the
// commands that it offers.
func NewServer(hubFlags []string) *Server {
	s := &Server{shell: hubFlags, token: newToken(), routes: http.NewServeMux()}
	s.news.Store(&news{outdated: make(chan struct{})})
	s.routes.Handle("/static/{file}", http.FileServerFS(files))
	s.routes.Handle("/{$}", s.handle(fleetScreen))
	s.routes.Handle("/syncs/{namespace}/{sync}", s.handle(syncScreen))
	s.routes.Handle("/syncs/{namespace}/{sync}/clusters/{cluster}", s.handle(cellScreen))
	s.routes.Handle("/", s.handle(func(*survey, *http.Request) page { return notFound("There is no page at this address.") }))
	return s
}

// URL returns the address of the first page. Whoever has it reads with the user's credentials.
func (s *Server) URL(listener net.Listener) string {
	return "http://" + listener.Addr().String() + s.token.root()
}

// Listen opens a loopback address, and refuses any other: pages and their token travel unencrypted.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !isLoopback(host) {
		return nil, fmt.Errorf("--address %q is not a loopback address with a port, such as 127.0.0.1:6283", address)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1" // Whatever a resolver may say.
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with --address", err)
	}
	return listener, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return ctx.Err()
}

// ServeHTTP answers only reads that are addressed to loopback and have the token.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range headers {
		w.Header().Set(name, value)
	}
	inner, hasToken := s.token.strip(r)
	switch {
	case !isLoopback((&url.URL{Host: r.Host}).Hostname()):
		// A site that points its own name at 127.0.0.1 would otherwise read the fleet.
		http.Error(w, "nave ui answers only to localhost and loopback addresses", http.StatusMisdirectedRequest)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "nave ui is read-only", http.StatusMethodNotAllowed)
	case !hasToken:
		http.Error(w, "open the URL that nave ui has printed; each run has a new one", http.StatusForbidden)
	default:
		s.routes.ServeHTTP(w, inner)
	}
}

func (s *Server) handle(show screen) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.Header.Get("Accept") == eventStream {
			s.stream(w, r, show)
			return
		}
		p := s.news.Load().page(show, r)
		html, err := p.render("document")
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(p.status)
		fmt.Fprint(w, s.token.addTo(html))
	}
}
