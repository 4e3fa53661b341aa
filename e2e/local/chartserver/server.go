// Package chartserver serves Helm charts on loopback, from a chart repository
// or an OCI registry. Both keep everything in memory, and are safe for
// concurrent use.
package chartserver

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// Options configure a server. The zero value serves plain HTTP to anyone.
type Options struct {
	// Username and Password are required once Password is set: by a Repository
	// as basic authentication, and by a Registry in exchange for a token.
	Username, Password string
	// NoTokens makes a Registry ask for basic authentication instead.
	NoTokens bool
	// ImageIndex makes a registry put each chart behind an image index, after an image.
	ImageIndex bool
	// TLS serves HTTPS, with a certificate from the authority that CA returns.
	TLS bool
	// Middleware wraps the handler, to observe or disturb requests.
	Middleware func(http.Handler) http.Handler
}

// server is what a Repository and a Registry share.
type server struct {
	opts Options
	web  *httptest.Server

	requests, downloads atomic.Int64
}

func (s *server) start(opts Options, handler http.Handler) {
	if opts.Middleware != nil {
		handler = opts.Middleware(handler)
	}
	s.opts = opts
	s.web = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	s.web.Config.ErrorLog = log.New(io.Discard, "", 0)
	if opts.TLS {
		s.web.StartTLS()
	} else {
		s.web.Start()
	}
}

// Close closes the port and every connection. Closing twice does nothing.
func (s *server) Close() {
	s.web.CloseClientConnections()
	s.web.Close()
}

// Host is the server's address and port.
func (s *server) Host() string { return s.web.Listener.Addr().String() }

// CA is the PEM certificate of the server's private authority, or nil without
// Options.TLS.
func (s *server) CA() []byte {
	if !s.opts.TLS {
		return nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.web.Certificate().Raw})
}

// Requests counts HTTP requests, refused ones included. Publish makes none.
func (s *server) Requests() int { return int(s.requests.Load()) }

// Downloads counts the accepted requests for an archive or a blob.
func (s *server) Downloads() int { return int(s.downloads.Load()) }

// admit answers a request itself, unless it has the password or needs none.
func (s *server) admit(w http.ResponseWriter, r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	if s.opts.Password == "" || user == s.opts.Username && password == s.opts.Password {
		return true
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
	http.Error(w, "credentials required", http.StatusUnauthorized)
	return false
}
