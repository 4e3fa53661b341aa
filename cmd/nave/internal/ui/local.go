package ui

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/nave-gitops/nave/cmd/nave/internal/hub"
)

// Local serves the one who has run the command, with that person's credentials.
//
// Any user of the machine can connect to a loopback port, but only that one has
// seen the token, which is the first segment of every path. It is not a cookie,
// since a browser sends those to every port of a host, and so to another user's
// server. It lasts for one run, since an open page goes on asking whoever takes the port next.
type Local struct {
	http.Handler
	server  *Server
	visitor *visitor
}

// NewLocal acts through h.
func NewLocal(server *Server, h *hub.Client) *Local {
	l := &Local{server: server, visitor: &visitor{hub: h, prefix: "/" + rand.Text()}}
	l.Handler = guard(l.serve)
	return l
}

// URL returns the address of the first page. Whoever has it acts with the user's credentials.
func (l *Local) URL(listener net.Listener) string {
	return "http://" + listener.Addr().String() + l.visitor.prefix + "/"
}

func (l *Local) serve(w http.ResponseWriter, r *http.Request) {
	token, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !isLoopback((&url.URL{Host: r.Host}).Hostname()):
		// A site that points its own name at 127.0.0.1 would otherwise read the fleet.
		http.Error(w, "nave ui answers only to localhost and loopback addresses", http.StatusMisdirectedRequest)
	case subtle.ConstantTimeCompare([]byte("/"+token), []byte(l.visitor.prefix)) != 1:
		http.Error(w, "open the URL that nave ui has printed; each run has a new one", http.StatusForbidden)
	default:
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = "/"+rest, ""
		l.server.admit(w, r, l.visitor)
	}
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
