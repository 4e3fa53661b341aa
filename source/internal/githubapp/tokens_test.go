package githubapp

import (
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

// A fixture is GitHub's API, and Tokens with a clock that tests move.
type fixture struct {
	t      *testing.T
	github *gitserver.GitHubApp
	url    string
	tokens Tokens
	later  time.Duration
	// failure, once set, answers in GitHub's place.
	failure  atomic.Pointer[http.HandlerFunc]
	requests atomic.Int32
}

func start(t *testing.T) *fixture {
	t.Helper()
	github, err := gitserver.NewGitHubApp()
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, github: github}
	f.tokens.now = func() time.Time { return time.Now().Add(f.later) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		if failure := f.failure.Load(); failure != nil {
			(*failure)(w, r)
			return
		}
		github.Middleware(http.NotFoundHandler()).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *fixture) answer(code int, header http.Header) {
	f.failure.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), header)
		http.Error(w, `{"message": "hunter2"}`, code)
	})))
}

type changes = map[string]string

func (f *fixture) replace(change changes, refused string) (string, error) {
	values, secret := f.github.Secret(f.url), map[string][]byte{}
	maps.Copy(values, change)
	for key, value := range values {
		secret[key] = []byte(value + "\n")
	}
	app, err := Parse(secret, nil)
	if err != nil {
		return "", err
	}
	return f.tokens.Replace(f.t.Context(), app, refused)
}

func (f *fixture) get(change changes) string {
	f.t.Helper()
	token, err := f.replace(change, "")
	if err != nil {
		f.t.Fatal(err)
	}
	return token
}

func (f *fixture) wantError(change changes, kind error, text string) {
	f.t.Helper()
	_, err := f.replace(change, "")
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "hunter2") ||
		errors.Is(err, ErrInvalid) != errors.Is(kind, ErrInvalid) || errors.Is(err, ErrRefused) != errors.Is(kind, ErrRefused) {
		f.t.Errorf("got %v, want %q of the kind %v", err, text, kind)
	}
}

func TestATokenIsRenewedHalfwayThroughItsLife(t *testing.T) {
	f := start(t)
	first := f.get(nil)
	if f.later = 20 * time.Minute; f.get(nil) != first {
		t.Error("the token was renewed after 20 minutes")
	}
	if f.later = 31 * time.Minute; f.get(nil) == first {
		t.Error("the token was not renewed after 31 minutes")
	}
}

func TestAnOutageIsBridgedWhileTheTokenLasts(t *testing.T) {
	f := start(t)
	first := f.get(nil)
	f.answer(http.StatusServiceUnavailable, nil)
	f.later = 31 * time.Minute
	for range 3 {
		if f.get(nil) != first {
			t.Error("the token changed")
		}
	}
	if n := f.requests.Load(); n != 2 {
		t.Errorf("GitHub saw %d requests, want 2", n)
	}
	f.later = 59 * time.Minute
	f.wantError(nil, nil, "HTTP 503")
}

func TestManyCallersShareOneReplacement(t *testing.T) {
	f := start(t)
	refused := f.get(nil)
	var callers sync.WaitGroup
	for range 10 {
		callers.Go(func() {
			if token, err := f.replace(nil, refused); err != nil || token == refused {
				t.Errorf("got the refused token or %v", err)
			}
		})
	}
	callers.Wait()
	if n := f.github.Issued(); n != 2 {
		t.Errorf("GitHub issued %d tokens, want 2", n)
	}
}

func TestACachedTokenNeedsThePrivateKey(t *testing.T) {
	f := start(t)
	f.get(nil)
	f.wantError(changes{keyPrivateKey: start(t).github.Secret("")[keyPrivateKey]}, ErrRefused, "HTTP 401")
}

func TestAnInstallationIsFoundByItsOwner(t *testing.T) {
	f := start(t)
	for _, owner := range []string{"acme", "solo"} {
		f.get(changes{keyInstallation: "", keyOwner: owner})
	}
	f.wantError(changes{keyInstallation: "", keyOwner: "other"}, ErrRefused, "no such installation")
}

func TestFailuresAreNamedButNotQuoted(t *testing.T) {
	f, elsewhere := start(t), start(t)
	f.wantError(changes{keyOwner: "acme"}, ErrInvalid, "exactly one of")
	f.wantError(changes{keyInstallation: ""}, ErrInvalid, "exactly one of")
	f.wantError(changes{keyInstallation: "hunter2"}, ErrInvalid, "not a number")
	f.wantError(changes{keyInstallation: "", keyOwner: "../hunter2"}, ErrInvalid, "not the name of")
	f.wantError(changes{keyPrivateKey: ""}, ErrInvalid, "has no githubAppPrivateKey")
	f.wantError(changes{keyBaseURL: "hunter2"}, ErrInvalid, "must have the form")

	f.answer(http.StatusOK, nil)
	f.wantError(nil, nil, "not that of GitHub's API")
	f.answer(http.StatusForbidden, nil)
	f.wantError(nil, ErrRefused, "suspended")
	f.answer(http.StatusForbidden, http.Header{"X-Ratelimit-Remaining": {"0"}})
	f.wantError(nil, nil, "rate limit")
	f.answer(http.StatusTemporaryRedirect, http.Header{"Location": {elsewhere.url}})
	f.wantError(nil, nil, "HTTP 307")
	if n := elsewhere.requests.Load(); n != 0 {
		t.Errorf("the App's signature followed a redirect %d times", n)
	}
}
