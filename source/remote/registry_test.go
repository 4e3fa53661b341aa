package remote

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/nave-gitops/nave/e2e/local/chartserver"
)

func TestRegistryTakesDockerConfigByTokenOrBasicAuthentication(t *testing.T) {
	for _, noTokens := range []bool{false, true} {
		server := startRegistry(t, chartserver.Options{Username: "shop", Password: "s3cret", NoTokens: noTokens})
		want, f := publish(t, server, "shop", "1.0.0"), allowing()
		config := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, server.Host(), base64.StdEncoding.EncodeToString([]byte("shop:s3cret")))
		wantChart(t, f.With(only(server.URL(), dockerConfigKey, config)), server.URL(), "", want)
		wantError(t, errOf(f.With(nil).Chart(t.Context(), server.URL(), "shop", "")), "wants credentials")
	}
}

func TestLoginForOneRepositoryOpensItsTags(t *testing.T) {
	server, index := startRegistry(t, chartserver.Options{Username: "shop", Password: "s3cret"}), startRepository(t, chartserver.Options{})
	want, repository := publish(t, server, "shop", "1.0.0"), server.URL()+"/shop"
	config := fmt.Sprintf(`{"auths": {%q: {"username": "shop", "password": "s3cret"}}}`, strings.TrimPrefix(repository, "oci://"))
	wantChart(t, allowing().With(only(server.URL(), dockerConfigKey, config)), server.URL(), "1.0.0", want)

	index.Put("/index.yaml", indexOf(repository+":1.0.0", ""))
	wantChart(t, allowing().With(only(repository, "username", "shop", "password", "s3cret")), index.URL(), "1.0.0", want)
}

func TestDockerConfigGivesTheRepositorysOwnLogin(t *testing.T) {
	s := secret{dockerConfigKey: []byte(`{"credsStore": "desktop", "auths": {
		"https://index.docker.io/v1/": {"username": "hub", "password": "s3cret"},
		"example.com": {"username": "host", "password": "s3cret"},
		"example.com/team": {"identitytoken": "team"},
		"helped.example.com": {},
		"bad.example.com": {"auth": "s3cret"}}}`)}
	lookUp := func(url string) (auth.Credential, error) {
		a, err := parseAddress(url, "oci")
		if err != nil {
			t.Fatal(err)
		}
		return registryCredential(s, a)
	}
	for url, want := range map[string]auth.Credential{
		"oci://registry-1.docker.io/team/shop": {Username: "hub", Password: "s3cret"},
		"oci://example.com/teams/shop":         {Username: "host", Password: "s3cret"},
		"oci://example.com/team/shop":          {RefreshToken: "team"},
	} {
		if got, err := lookUp(url); err != nil || got != want {
			t.Errorf("%s: got %v, %v", url, got, err)
		}
	}
	wantError(t, errOf(lookUp("oci://example.com:5000/shop")), "no login for example.com:5000")
	wantError(t, errOf(lookUp("oci://helped.example.com/shop")), "helpers are not run")
	wantError(t, errOf(lookUp("oci://bad.example.com/shop")), "base64")
	s[dockerConfigKey] = []byte("s3cret")
	wantError(t, errOf(lookUp("oci://example.com/shop")), "JSON")
}

func TestPlainHTTPIsForLoopbackOrOnRequest(t *testing.T) {
	for _, c := range []struct {
		host   string
		secret secret
		plain  bool
	}{
		{"example.com", nil, false},
		{"example.com", secret{"plainHTTP": []byte("true\n")}, true},
		{"localhost:5000", nil, true},
		{"[::1]:5000", nil, true},
		{"localhost.example.com", nil, false},
		{"127.0.0.1:5000", secret{"plainHTTP": []byte("false")}, false},
	} {
		a, err := parseAddress("oci://"+c.host+"/shop", "oci")
		if err != nil {
			t.Fatal(err)
		}
		if r, err := (&transfer{Fetcher: NewFetcher(Options{})}).registry(a, c.secret); err != nil || r.PlainHTTP != c.plain {
			t.Errorf("%s with %s: want plain HTTP: %t; error: %v", c.host, c.secret, c.plain, err)
		}
	}
	server := startRegistry(t, chartserver.Options{})
	s := allowing().With(only(server.URL(), "plainHTTP", "false"))
	wantError(t, errOf(s.Chart(t.Context(), server.URL(), "shop", "")), "speaks plain HTTP", "plainHTTP")
}

func TestBlobStoreIsSentNoToken(t *testing.T) {
	var want string
	store := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"), want)
	})
	server := startRegistry(t, chartserver.Options{Username: "shop", Password: "s3cret", Middleware: intercept("/blobs/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			t.Error("the registry itself was sent no token")
		}
		redirectTo(store.URL)(w, r)
	})})
	want = publish(t, server, "shop", "1.0.0")
	wantChart(t, allowing().With(only(server.URL(), "username", "shop", "password", "s3cret")), server.URL(), "1.0.0", want)
}

func TestRegistrysContentIsVerified(t *testing.T) {
	for _, c := range []struct {
		part, from, to, want string
		keepDigest           bool
	}{
		{"/blobs/", "\x1f\x8b", "no", "does not have its digest", true},
		{"/manifests/", `"schemaVersion":2`, `"schemaVersion":3`, "does not have its digest", true},
		{"/manifests/", "helm.config", "else.config", "not a Helm chart", false},
		{"/manifests/", "helm.chart", "else.chart", "not a Helm chart", false},
		{"/manifests/", "sha256:", "../../:", "not a Helm chart", false},
	} {
		server := startRegistry(t, chartserver.Options{Middleware: func(next http.Handler) http.Handler {
			return intercept(c.part, func(w http.ResponseWriter, r *http.Request) {
				honest := httptest.NewRecorder()
				next.ServeHTTP(honest, r)
				w.Header().Set("Content-Type", honest.Header().Get("Content-Type"))
				if c.keepDigest {
					w.Header().Set("Docker-Content-Digest", honest.Header().Get("Docker-Content-Digest"))
				}
				fmt.Fprint(w, strings.ReplaceAll(honest.Body.String(), c.from, c.to))
			})(next)
		}})
		publish(t, server, "shop", "1.0.0")
		wantError(t, errOf(allowing().With(nil).Chart(t.Context(), server.URL(), "shop", "1.0.0")), c.want)
	}
}

func TestARegistryIsLeftAloneAsLongAsItAsks(t *testing.T) {
	for _, path := range []string{"/token", "/manifests/", "/blobs/"} {
		server := startRegistry(t, chartserver.Options{Username: "shop", Password: "s3cret", Middleware: intercept(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusTooManyRequests)
		})})
		publish(t, server, "shop", "1.0.0")
		f := allowing()
		asksAfter := func(wait time.Duration) bool {
			f.pass(wait)
			before := server.Requests()
			session := f.With(only(server.URL(), "username", "shop", "password", "s3cret"))
			wantError(t, errOf(session.Chart(t.Context(), server.URL(), "shop", "1.0.0")), "HTTP 429")
			return server.Requests() > before
		}
		if first, early, due := asksAfter(0), asksAfter(119*time.Second), asksAfter(time.Second); !first || early || !due {
			t.Errorf("%s: asked at first: %t, a second early: %t, when due: %t", path, first, early, due)
		}
	}
}

func TestAChartIsFoundBehindAnImageIndex(t *testing.T) {
	server := startRegistry(t, chartserver.Options{ImageIndex: true})
	wantChart(t, allowing().With(nil), server.URL(), "1.0.0", publish(t, server, "shop", "1.0.0"))
}

func TestADemandedDigestMustBeTheArchivesOrAManifests(t *testing.T) {
	other := digest.FromString("other").String()
	onBoth(t, func(t *testing.T, start func(chartserver.Options) chartServer) {
		t.Helper()
		server := start(chartserver.Options{})
		want, s := publish(t, server, "shop", "1.0.0"), allowing().With(nil)
		wantChart(t, s, server.URL(), "1.0.0", want)
		wantChart(t, s, server.URL(), "1.0.0@"+digest.FromString(want).String(), want)
		err := errOf(s.Chart(t.Context(), server.URL(), "shop", "1.0.0@"+other))
		wantError(t, err, "it has the digest sha256:", "not "+other)
		wantChart(t, s, server.URL(), "1.0.0@"+digest.DigestRegexp.FindString(strings.SplitAfter(err.Error(), "it has")[1]), want)
	})
}

func TestADemandedDigestReplacesAStaleOneInTheIndex(t *testing.T) {
	server, s := startRepository(t, chartserver.Options{}), allowing().With(nil)
	server.Put("/shop.tgz", []byte("archive"))
	server.Put("/index.yaml", indexOf("shop.tgz", digest.FromString("earlier").Encoded()))
	truth := digest.FromString("archive").String()
	wantError(t, errOf(s.Chart(t.Context(), server.URL(), "shop", "1.0.0")), "helm.chart.digest to "+truth)
	wantChart(t, s, server.URL(), "1.0.0@"+truth, "archive")
}
