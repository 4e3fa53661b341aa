package signin

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// A standIn is a provider whose tokens expire within seconds. A code is the nonce to put into its token.
type standIn struct {
	*Gate
	// issued counts its tokens.
	issued atomic.Int32
}

// newStandIn takes the claims of each token in turn, as members of a JSON object. After the last it refuses.
func newStandIn(t *testing.T, claims ...string) *standIn {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	s, routes := &standIn{}, http.NewServeMux()
	server, discovery := httptest.NewServer(routes), &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "a", Algorithm: oidc.RS256}}}
	t.Cleanup(server.Close)
	discovery.SetIssuer(server.URL)
	routes.Handle("/", discovery)
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		if int(s.issued.Load()) == len(claims) {
			http.Error(w, "invalid_grant", http.StatusBadRequest)
			return
		}
		id := oidctest.SignIDToken(key, "a", oidc.RS256, fmt.Sprintf(`{"iss": %q, "exp": %d, "nonce": %q, %s}`,
			server.URL, time.Now().Add(4*time.Second).Unix(), r.FormValue("code"), claims[s.issued.Add(1)-1]))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "a", "refresh_token": "r", "id_token": %q}`, id)
	})
	s.Gate, err = New(t.Context(), Options{
		URL: "https://nave.example.com", Issuer: server.URL, ClientID: "nave", SessionDuration: time.Hour,
		Mapping: Mapping{UsernameClaim: "email", GroupsClaim: "groups"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func withCookies(t *testing.T, address string, from *httptest.ResponseRecorder) *http.Request {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	for _, cookie := range from.Result().Cookies() {
		r.AddCookie(cookie)
	}
	return r
}

// signIn plays a browser. Change may spoil the query with which that comes back.
func (s *standIn) signIn(t *testing.T, change func(url.Values)) (*Session, error) {
	t.Helper()
	begun, finished := httptest.NewRecorder(), httptest.NewRecorder()
	if err := s.Begin(begun, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)); err != nil {
		t.Fatal(err)
	}
	asked, err := url.Parse(begun.Header().Get("Location"))
	if err != nil || asked.Query().Get("code_challenge_method") != "S256" {
		t.Fatalf("the browser is sent to %s", asked)
	}
	back := url.Values{"state": asked.Query()["state"], "code": asked.Query()["nonce"]}
	change(back)
	err = s.Finish(finished, withCookies(t, CallbackPath+"?"+back.Encode(), begun))
	return s.Session(withCookies(t, "/", finished)), err
}

const operator = `"aud": "nave", "email": "operator@example.com", "groups": ["ops"]`

func TestOnlyItsOwnAnswerFinishesASignIn(t *testing.T) {
	for says, c := range map[string]struct{ claims, parameter string }{
		"not begun in this browser": {operator, "state"},
		"for another sign-in":       {operator, "code"},
		"the provider says: other":  {operator, "error"},
		"expected audience":         {`"aud": "another", "email": "operator@example.com"`, "ignored"},
	} {
		session, err := newStandIn(t, c.claims).signIn(t, func(back url.Values) { back.Set(c.parameter, "other") })
		if session != nil || err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v and the error %v, want one with %q", session, err, says)
		}
	}
}

func TestASessionLastsWhileTheProviderVouchesForTheSamePerson(t *testing.T) {
	const demoted = `"aud": "nave", "email": "operator@example.com"`
	for name, c := range map[string]struct {
		claims []string
		issued int32
	}{
		"it refuses after one renewal": {[]string{operator, operator}, 2},
		"a group is taken away":        {[]string{operator, demoted, demoted}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			provider := newStandIn(t, c.claims...)
			session, err := provider.signIn(t, func(url.Values) {})
			if err != nil {
				t.Fatal(err)
			}
			<-session.Done()
			if got := provider.issued.Load(); got != c.issued {
				t.Errorf("it has ended after %d tokens, want %d", got, c.issued)
			}
		})
	}
}
