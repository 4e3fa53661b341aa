package ui

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"strings"
)

// token is the first segment of every path. Any user of the machine can connect
// to a loopback port, but only the one who ran the command has seen the token.
//
// It is not a cookie, since a browser sends those to every port of a host, and
// so to another user's server. It lasts for one run, since an open page goes on
// asking whoever takes the port next.
type token string

func newToken() token { return token(rand.Text()) }

// root is the path of the first page.
func (t token) root() string { return "/" + string(t) + "/" }

// strip returns the request without the token, and false if it does not begin with it.
func (t token) strip(r *http.Request) (*http.Request, bool) {
	given, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if subtle.ConstantTimeCompare([]byte(given), []byte(t)) != 1 {
		return nil, false
	}
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/"+rest, ""
	return r, true
}

// addTo puts the token into each absolute path that a page links to or loads. It works on
// finished HTML, so that no template can forget it. Foreign text cannot match, as its quotes are escaped.
func (t token) addTo(html string) string {
	return strings.NewReplacer(` href="/`, ` href="`+t.root(), ` src="/`, ` src="`+t.root()).Replace(html)
}
