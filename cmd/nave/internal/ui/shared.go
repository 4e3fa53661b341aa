package ui

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
	"github.com/nave-gitops/nave/cmd/nave/internal/signin"
)

// Shared serves whoever signs in. The console's own account only fills the snapshot. Each person
// is shown the part of that which the hub would list for them, and is impersonated for all else.
type Shared struct {
	http.Handler
	server *Server
	hub    *hub.Client
	gate   *signin.Gate

	mu       sync.Mutex
	visitors map[*signin.Session]*visitor
}

// NewShared takes a client that may impersonate.
func NewShared(server *Server, h *hub.Client, gate *signin.Gate) *Shared {
	s := &Shared{server: server, hub: h, gate: gate, visitors: map[*signin.Session]*visitor{}}
	routes := http.NewServeMux()
	routes.Handle("GET /static/{file}", http.FileServerFS(files))
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /favicon.ico", http.NotFound)
	routes.HandleFunc("GET "+signin.CallbackPath, func(w http.ResponseWriter, r *http.Request) {
		if err := gate.Finish(w, r); err != nil {
			stranger.write(w, signInFailed(http.StatusUnauthorized, err))
		}
	})
	routes.HandleFunc("POST /sign-out", func(w http.ResponseWriter, r *http.Request) {
		gate.End(w, r)
		stranger.write(w, page{next: "/signed-out"})
	})
	routes.HandleFunc("GET /signed-out", func(w http.ResponseWriter, _ *http.Request) { stranger.write(w, signedOut(http.StatusOK, "/")) })
	routes.HandleFunc("/", s.serve)
	s.Handler = guard(routes.ServeHTTP)
	return s
}

// stranger is whoever has no session.
var stranger = &visitor{}

func (s *Shared) serve(w http.ResponseWriter, r *http.Request) {
	session := s.gate.Session(r)
	switch {
	case session != nil:
		s.admit(w, r, session)
	case wantsStream(r):
		endStream(w, r)
	case r.Method != http.MethodGet:
		stranger.write(w, signedOut(http.StatusUnauthorized, r.URL.RequestURI()))
	default:
		if err := s.gate.Begin(w, r); err != nil {
			stranger.write(w, signInFailed(http.StatusBadGateway, err))
		}
	}
}

// admit ends a request with its session.
func (s *Shared) admit(w http.ResponseWriter, r *http.Request, session *signin.Session) {
	v, err := s.visitorOf(session)
	if err != nil {
		stranger.write(w, signInFailed(http.StatusInternalServerError, err))
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(session, cancel)()
	s.server.admit(w, r.WithContext(ctx), v)
	if wantsStream(r) && session.Err() != nil {
		endStream(w, r)
	}
}

func (s *Shared) visitorOf(session *signin.Session) (*visitor, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.visitors[session]; v != nil {
		return v, nil
	}
	h, err := s.hub.As(session.Name, session.Groups)
	if err != nil {
		return nil, err
	}
	v := &visitor{Person: session.Person, hub: h, rights: newRights(h.May)}
	// One person's sessions share their access reviews.
	for _, other := range s.visitors {
		if other.Equal(v.Person) {
			v.rights = other.rights
		}
	}
	s.visitors[session] = v
	context.AfterFunc(session, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.visitors, session)
	})
	return v, nil
}

// endStream replaces what a page shows, so that nothing stays on the screen of an ended session.
func endStream(w http.ResponseWriter, r *http.Request) {
	if html, err := signedOut(http.StatusOK, r.URL.RequestURI()).render("app", stranger); err == nil {
		_ = sendEvent(w, html) // The browser may have gone.
	}
}

func signedOut(status int, back string) page {
	return page{status: status, Title: "Signed out", template: "signed-out", content: "/" + strings.TrimLeft(back, `/\`), Still: true}
}

func signInFailed(status int, cause error) page {
	return page{status: status, Title: "Not signed in", template: "sign-in-failed", content: cause.Error(), Still: true}
}
