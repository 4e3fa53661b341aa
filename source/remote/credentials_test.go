package remote

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/nave-gitops/nave/e2e/local/chartserver"
)

func TestLongestCredentialOpensAnAddress(t *testing.T) {
	var credentials []Credential
	for _, url := range []string{
		"https://example.com", "https://example.com/team", "https://example.com:443/team/", "https://example.com/team/shop",
		"ssh://example.com/team", "ssh://[::1]/team", "oci://example.com/charts",
	} {
		credentials = append(credentials, credential(url, "name", url))
	}
	s := allowing("*").With(credentials)
	for url, want := range map[string]string{
		"https://example.com/a":                "https://example.com",
		"https://EXAMPLE.com:443/team/a?b":     "https://example.com/team",
		"https://example.com/team-b/a":         "https://example.com",
		"https://example.com/team/shop.git":    "https://example.com/team/shop",
		"https://example.com/team/../b/a":      "https://example.com",
		"https://example.com/team/%2e%2e/b/a":  "https://example.com",
		"https://example.com/b/..//team/./a":   "https://example.com/team",
		"git@example.com:team/shop.git":        "ssh://example.com/team",
		"git@[::1]:/team/shop.git":             "ssh://[::1]/team",
		"ssh://git@example.com:22/team/a":      "ssh://example.com/team",
		"oci://example.com/charts/shop":        "oci://example.com/charts",
		"ssh://git@example.com:2222/team/a":    "",
		"example.org#@example.com:team/a":      "ssh://example.com/team",
		"example.org?@example.com:team/a":      "ssh://example.com/team",
		"http://example.com/team":              "",
		"https://example.com:8443/team":        "",
		"https://a.example.com/team":           "",
		"https://example.com@example.org/team": "",
	} {
		a, err := parseAddress(url, "https", "http", "ssh", "oci")
		if err != nil {
			t.Fatalf("%s: %v", url, err)
		}
		if got, err := s.secretFor(t.Context(), a, nil); err != nil || got.Line("name") != want {
			t.Errorf("%s is opened by %q, %v; want %q", url, got.Line("name"), err, want)
		}
	}
}

func TestSecretIsReadOnlyForItsAddresses(t *testing.T) {
	server := serve(t, echoAuthorization)
	s := allowing().With([]Credential{{URL: server.URL + "/private", Secret: func(context.Context) (map[string][]byte, error) {
		return nil, errors.New("Secret private is missing")
	}}})
	wantError(t, errOf(s.File(t.Context(), server.URL+"/private/a")), "Secret private is missing")
	server.wantUntouched(t)
	wantFile(t, s, server.URL+"/public/a", "")
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	other := serve(t, echoAuthorization)
	bouncer := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.URL.Query().Get("home")+"/echo", http.StatusFound)
	})
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{"/here": "/echo", "/away": other.URL, "/back": bouncer.URL + "?home=" + r.Host}[r.URL.Path]
		if to == "" {
			echoAuthorization(w, r)
			return
		}
		http.Redirect(w, r, to, http.StatusFound)
	})
	s := allowing().With(only(home.URL, "bearerToken", "s3cret\n"))
	wantFile(t, s, home.URL+"/here", "Bearer s3cret")
	wantFile(t, s, home.URL+"/away?signature=s3cret", "")
	wantFile(t, s, home.URL+"/back", "")
}

func TestCachedFileIsSharedOnlyBetweenIdenticalSecrets(t *testing.T) {
	server := startRepository(t, chartserver.Options{Username: "shop", Password: "s3cret"})
	server.Put("/a", []byte("private"))
	f, url := allowing(), server.URL()+"/a"
	wantFile(t, f.With(only(server.URL(), "username", "shop", "password", "s3cret")), url, "private")
	wantFile(t, f.With(only(url, "password", "s3cret", "username", "shop")), url, "private")
	wantCount(t, "requests", server.Requests(), 1)

	wantError(t, errOf(f.With(nil).File(t.Context(), url)), "wants credentials", "401")
	wantError(t, errOf(f.With(only(url, "username", "shop", "password", "s3cret2")).File(t.Context(), url)), "refused the credentials")
}

func TestBadSecretIsExplained(t *testing.T) {
	server := serve(t, echoAuthorization)
	for want, pairs := range map[string][]string{
		"is empty":                      {},
		"none of the keys":              {"token", "s3cret"},
		"no username":                   {"password", "s3cret"},
		"no password":                   {"username", "s3cret"},
		"both password and bearerToken": {"password", "s3cret", "bearerToken", "s3cret"},
		"line break":                    {"bearerToken", "s3cret\nmore"},
		"no PEM certificate":            {"ca.crt", "s3cret"},
	} {
		wantError(t, errOf(allowing().With(only(server.URL, pairs...)).File(t.Context(), server.URL)), want)
	}
	server.wantUntouched(t)
}

func TestADownloadSendsCredentialsUnencryptedOnlyIfTheirSecretSaysSo(t *testing.T) {
	from, err := parseAddress("http://files.test/a.yaml", "http")
	if err != nil {
		t.Fatal(err)
	}
	d := download{from: from, secret: secret{"bearerToken": []byte("s3cret")}}
	wantError(t, errOf(d.request(t.Context(), "")), "files.test", "plainHTTP")
	d.secret["plainHTTP"] = []byte("true")
	if request, err := d.request(t.Context(), ""); err != nil || request.Header.Get("Authorization") == "" {
		t.Errorf("got %v, want a request with the token", err)
	}
}
