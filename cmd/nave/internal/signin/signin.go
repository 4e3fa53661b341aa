// Package signin signs people in to the shared console, by OIDC with PKCE. It
// says who they are, and nothing of what they may do.
package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/nave-gitops/nave/source/egress"
)

// CallbackPath is where the provider sends a browser back to.
const CallbackPath = "/callback"

const (
	sessionCookie = "nave-session"
	// attemptCookie is followed by the state, so that two tabs can sign in at once.
	attemptCookie = "nave-signin-"
	attemptLife   = 10 * time.Minute
	maxPathBytes  = 1024
)

// Options are the flags of `nave ui --serve`, which describe them.
type Options struct {
	URL, Issuer, ClientID, SecretDir string
	Scopes                           []string
	Mapping
	SessionDuration time.Duration
}

// Validate names the flag that is wrong, if one is.
func (o Options) Validate() error {
	if o.Issuer == "" || o.ClientID == "" {
		return errors.New("the shared console needs --oidc-issuer and --oidc-client-id")
	}
	for _, address := range []string{o.URL, o.Issuer} {
		u, err := url.Parse(address)
		if err != nil {
			return fmt.Errorf("%q is not a URL", address)
		}
		if to, _ := egress.EndpointOf(u); u.Scheme != "https" && (u.Scheme != "http" || !to.Loopback()) {
			return fmt.Errorf("%s must begin with https://, or sign-ins would cross the network in the clear", address)
		}
		if address == o.URL && u.Path != "" {
			return fmt.Errorf("the console needs a host of its own, so %s may have no path", address)
		}
	}
	return nil
}

// A Gate is safe for concurrent use.
type Gate struct {
	provider *provider
	sessions sessions
}

// New returns a Gate whose sessions end with ctx at the latest.
func New(ctx context.Context, opts Options) (*Gate, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	p, err := newProvider(ctx, opts)
	return &Gate{provider: p, sessions: sessions{byID: map[string]*Session{}, byPerson: map[string][]*Session{}}}, err
}

// Session returns that of a request, or nil.
func (g *Gate) Session(r *http.Request) *Session { return g.sessions.get(g.cookie(r, sessionCookie)) }

// Begin sends a browser to the provider, and later back to the page that it has asked for.
// The attempt is kept in a cookie, so that strangers can fill no memory here.
func (g *Gate) Begin(w http.ResponseWriter, r *http.Request) error {
	config, err := g.provider.config()
	if err != nil {
		return err
	}
	state, nonce, verifier, page := rand.Text(), rand.Text(), oauth2.GenerateVerifier(), r.URL.RequestURI()
	if len(page) > maxPathBytes {
		page = "/"
	}
	g.setCookie(w, attemptCookie+state, url.Values{"nonce": {nonce}, "verifier": {verifier}, "page": {page}}.Encode(), attemptLife)
	http.Redirect(w, r, config.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusFound)
	return nil
}

// Finish answers a request for the CallbackPath, unless it returns an error.
func (g *Gate) Finish(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	attempt, _ := url.ParseQuery(g.cookie(r, attemptCookie+query.Get("state"))) // One that is spoiled lacks its nonce.
	if attempt.Get("nonce") == "" {
		return errors.New("this sign-in was not begun in this browser within the last ten minutes")
	}
	g.setCookie(w, attemptCookie+query.Get("state"), "", -time.Second)
	if refusal := query.Get("error"); refusal != "" {
		return fmt.Errorf("the provider says: %.200s %.200s", refusal, query.Get("error_description"))
	}
	config, err := g.provider.config()
	if err != nil {
		return err
	}
	token, err := config.Exchange(g.provider.ctx, query.Get("code"), oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return fmt.Errorf("the provider has not given a token: %w", err)
	}
	person, id, err := g.provider.identify(token)
	if err != nil {
		return err
	} else if id.Nonce != attempt.Get("nonce") {
		return errors.New("the provider's token is for another sign-in")
	}
	cookie, session := g.sessions.begin(g.provider.ctx, person, g.provider.SessionDuration)
	go g.provider.keep(session, token.RefreshToken, id.Expiry)
	g.setCookie(w, sessionCookie, cookie, g.provider.SessionDuration)
	// The console's own URL comes first, so that no path can lead to another site.
	http.Redirect(w, r, g.provider.URL+"/"+strings.TrimPrefix(attempt.Get("page"), "/"), http.StatusSeeOther)
	return nil
}

// End signs a browser out.
func (g *Gate) End(w http.ResponseWriter, r *http.Request) {
	if s := g.Session(r); s != nil {
		s.end()
	}
	g.setCookie(w, sessionCookie, "", -time.Second)
}

func (g *Gate) encrypted() bool { return strings.HasPrefix(g.provider.URL, "https:") }

// cookieName has the prefix that keeps other hosts of the domain from setting the cookie.
func (g *Gate) cookieName(name string) string {
	if g.encrypted() {
		return "__Host-" + name
	}
	return name
}

func (g *Gate) cookie(r *http.Request, name string) string {
	if cookie, err := r.Cookie(g.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

func (g *Gate) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: g.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		Secure: g.encrypted(), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}
