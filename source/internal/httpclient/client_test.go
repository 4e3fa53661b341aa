package httpclient

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/source/egress"
)

func TestAnOriginIsASchemeAHostAndAPort(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"https://a.test", "https://A.test:443"}:      true,
		{"http://a.test", "https://a.test"}:           true,
		{"ssh://git@a.test", "ssh://a.test:22"}:       true,
		{"http://a.test:8080", "https://a.test:8443"}: false,
		{"https://a.test", "https://sub.a.test"}:      false,
		{"https://a.test", "http://a.test:443"}:       false,
		{"ssh://a.test", "https://a.test"}:            false,
	} {
		from, _ := url.Parse(pair[0])
		to, _ := url.Parse(pair[1])
		if got := SameOrigin(from, to); got != want {
			t.Errorf("SameOrigin(%q) is %t", pair, got)
		}
	}
}

// get returns the body at an address, for a request with the tests' one secret.
func get(t *testing.T, address string, opts Options) (string, error) {
	t.Helper()
	opts.Origin = parse(t, address)
	client, err := new(Pool).Client(opts)
	if err != nil {
		t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "s3cret")
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return string(data), err
}

// startServer starts one that redirects to the query's "to", or else echoes what a request has given away.
func startServer(t *testing.T, start func(http.Handler) *httptest.Server) *httptest.Server {
	t.Helper()
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch to := r.URL.Query().Get("to"); {
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case r.URL.Path == "/cut":
			w.Header().Set("Content-Length", "100")
		case to != "":
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		default:
			fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("Referer"))
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func via(server *httptest.Server, to string) string {
	return server.URL + "/?to=" + url.QueryEscape(to)
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	home, other := startServer(t, httptest.NewServer), startServer(t, httptest.NewServer)
	for address, want := range map[string]string{
		home.URL:                                   "s3cret",
		via(home, home.URL):                        "s3cret",
		via(home, other.URL):                       "",
		via(home, via(other, home.URL)):            "",
		via(home, via(other, via(home, home.URL))): "",
	} {
		if got, err := get(t, address, Options{}); err != nil || got != want {
			t.Errorf("%s was sent %q (%v), want %q", address, got, err, want)
		}
	}
}

func TestEachFailureOfARequestHasItsClass(t *testing.T) {
	plain, secure := startServer(t, httptest.NewServer), startServer(t, httptest.NewTLSServer)
	demanding := startServer(t, func(h http.Handler) *httptest.Server {
		server := httptest.NewUnstartedServer(h)
		server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
		server.StartTLS()
		return server
	})
	closed := startServer(t, httptest.NewServer)
	closed.Close()
	// All servers of package httptest have one certificate.
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	trusting := Options{Secret: Secret{"ca.crt": authority}}
	onlyPlain := Options{Allow: egress.Policy{{Hosts: egress.Hosts{parse(t, plain.URL).Host}, Setting: "the test"}}.Allow}
	for _, c := range []struct {
		address string
		opts    Options
		class   class
		words   string
	}{
		{closed.URL + "?s3cret", Options{}, temporary, "connection refused"},
		{plain.URL + "/cut", Options{}, temporary, "ended early"},
		{plain.URL, Options{MaxBodyBytes: 5}, temporary, "too large"},
		{via(plain, "http://[/?s3cret"), Options{}, temporary, "Location"},
		{plain.URL + "/loop", Options{}, permanent, "redirects without end"},
		{via(plain, "file:///s3cret"), Options{}, permanent, "not a valid http or https URL"},
		{via(plain, secure.URL), onlyPlain, permanent, "is not allowed by the test"},
		{via(secure, plain.URL), trusting, permanent, "from https to an unencrypted URL"},
		{strings.Replace(plain.URL, "http", "https", 1), Options{}, permanent, "HTTP response to HTTPS client"},
		{secure.URL, Options{}, unauthorized, "is not trusted"},
		{demanding.URL, trusting, unauthorized, "wants a valid client certificate"},
		{via(secure, demanding.URL), trusting, unauthorized, "which is sent no client certificate"},
	} {
		_, err := get(t, c.address, c.opts)
		wantFailure(t, err, c.class, c.words)
	}
}
