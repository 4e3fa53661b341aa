// Package ui serves the console. Its live pages are rendered here from one shared
// snapshot, so they add no watch: a browser that asks for a page's URL as an event
// stream gets it again when it changes. Actions, and questions about a cluster,
// go to the hub with the visitor's own rights.
package ui

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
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

const maxFormBytes = 64 << 10

// Server shows what Follow has read. Local and Shared decide to whom. It is safe for concurrent use.
type Server struct {
	shell  shell
	routes *http.ServeMux
	news   atomic.Pointer[news]
}

// NewServer returns a server that has read nothing yet. It adds hubFlags to the
// commands that it offers.
func NewServer(hubFlags []string) *Server {
	s := &Server{shell: hubFlags, routes: http.NewServeMux()}
	s.news.Store(&news{outdated: make(chan struct{})})
	const sync, cell = "/syncs/{namespace}/{sync}", "/syncs/{namespace}/{sync}/clusters/{cluster}"
	for pattern, show := range map[string]screen{
		"GET /{$}":                           fleetScreen,
		"GET " + sync:                        ofSync(syncScreen),
		"GET " + sync + "/history":           ofSync(historyScreen),
		"GET " + sync + "/releases/{number}": ofSync(releaseScreen),
		"GET " + sync + "/difference":        ofSync(differenceScreen),
		"GET " + sync + "/actions/{action}":  ofSync(actionScreen),
		"POST " + sync + "/actions/{action}": ofSync(actionScreen),
		"GET " + cell:                        ofCell(cellScreen),
		"GET " + cell + "/objects":           ofCell(treeScreen),
		"GET " + cell + "/object":            ofCell(objectScreen),
		"GET " + cell + "/log":               ofCell(logScreen),
		"GET " + cell + "/saved-logs":        ofCell(savedLogsScreen),
		"GET /":                              func(*survey, request) page { return notFound("There is no page at this address.") },
	} {
		s.routes.Handle(pattern, s.handle(show))
	}
	s.routes.Handle("GET /static/{file}", http.FileServerFS(files))
	return s
}

// Serve answers requests until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return ctx.Err()
}

// guard gives every answer its headers, and keeps other sites' pages from posting.
func guard(next http.HandlerFunc) http.Handler {
	protected := http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(next), maxFormBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		protected.ServeHTTP(w, r)
	})
}

// A request is a visitor's.
type request struct {
	*http.Request
	*visitor
}

type visitorKey struct{}

// admit answers a request for a visitor.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, v *visitor) {
	s.routes.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitorKey{}, v)))
}

func (s *Server) handle(show screen) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		r := request{raw, raw.Context().Value(visitorKey{}).(*visitor)}
		if wantsStream(raw) {
			s.stream(w, r, show)
		} else {
			r.write(w, s.news.Load().page(show, r))
		}
	}
}

// write answers with a whole page, or with the way to another.
func (v *visitor) write(w http.ResponseWriter, p page) {
	if p.next != "" {
		w.Header().Set("Location", v.prefix+p.next)
		w.WriteHeader(http.StatusSeeOther)
		return
	}
	html, err := p.render("document", v)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(p.status)
	fmt.Fprint(w, html)
}
