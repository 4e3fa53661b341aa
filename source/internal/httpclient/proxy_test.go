package httpclient

import (
	"bufio"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/e2e/local/gitserver"
)

func parse(t *testing.T, raw string) *url.URL {
	t.Helper()
	u, err := url.Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestAnHTTPSProxyIsNotShownTheClientCertificate(t *testing.T) {
	server, err := gitserver.Start(t.TempDir(), gitserver.Options{TLS: true, MutualTLS: true})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	origin := parse(t, server.URL())
	shown := make(chan int, 1)
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		shown <- len(r.TLS.PeerCertificates)
		to, err1 := new(net.Dialer).DialContext(t.Context(), "tcp", origin.Host)
		from, _, err2 := http.NewResponseController(w).Hijack()
		if err := errors.Join(err1, err2); err != nil {
			t.Error(err)
			return
		}
		defer to.Close()
		defer from.Close()
		_, _ = io.WriteString(from, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(to, from) }()
		_, _ = io.Copy(from, to)
	}))
	proxy.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	proxy.StartTLS()
	defer proxy.Close()

	certificate, key := server.ClientCertificate()
	authorities := append(server.CA(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})...)
	secret := Secret{"ca.crt": authorities, "tls.crt": certificate, "tls.key": key}
	client, err := new(Pool).Client(Options{Origin: origin, Secret: secret, Proxy: parse(t, proxy.URL)})
	if err != nil {
		t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL(), nil)
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if n := <-shown; n != 0 || server.Requests() != 1 {
		t.Errorf("the proxy was shown %d certificates, and the server accepted %d requests", n, server.Requests())
	}
}

func TestTheEnvironmentPicksAProxyByScheme(t *testing.T) {
	for name, value := range map[string]string{"HTTPS_PROXY": "secure.test:1", "HTTP_PROXY": "plain.test:1", "NO_PROXY": ".inside.test"} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	client, err := new(Pool).Client(Options{Origin: parse(t, "https://a.test")})
	if err != nil {
		t.Fatal(err)
	}
	for to, want := range map[string]string{"https://a.test": "secure.test:1", "http://a.test": "plain.test:1", "https://git.inside.test": ""} {
		got := ""
		if proxy, _ := client.Transport.(*roundTripper).proxyFor(parse(t, to)); proxy != nil {
			got = proxy.Host
		}
		if got != want {
			t.Errorf("%s goes through %q, want %q", to, got, want)
		}
	}
}

func TestAGreetingThatComesWithTheProxysAnswerIsKept(t *testing.T) {
	client, proxy := net.Pipe()
	defer client.Close()
	go func() {
		defer proxy.Close()
		_, _ = http.ReadRequest(bufio.NewReader(proxy))
		_, _ = io.WriteString(proxy, "HTTP/1.1 200 OK\r\n\r\nSSH-2.0")
		_, _ = io.WriteString(proxy, "-server")
	}()
	conn, err := connectHTTP(client, "a.test:22", nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(conn); string(got) != "SSH-2.0-server" {
		t.Errorf("read %q (%v)", got, err)
	}
}

func TestAProxysFailureNamesTheProxy(t *testing.T) {
	demanding, err := gitserver.StartProxy(gitserver.ProxyOptions{Username: "nave", Password: "right"})
	if err != nil {
		t.Fatal(err)
	}
	defer demanding.Close()
	answering := func(code int) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
		t.Cleanup(server.Close)
		return server.URL
	}
	plain, secure := startServer(t, httptest.NewServer), startServer(t, httptest.NewTLSServer)
	failing, forbidding := answering(http.StatusBadGateway), answering(http.StatusForbidden)
	closed := startServer(t, httptest.NewServer)
	closed.Close() // Last, or another server could take its port.
	for _, c := range []struct {
		to, proxy string
		class     class
		words     string
	}{
		{plain.URL, "http://nave:s3cret@" + demanding.Address(), unauthorized, "it wants a valid username"},
		{secure.URL, "http://nave:s3cret@" + demanding.Address(), unauthorized, "it wants a valid username"},
		{plain.URL, "socks5://nave:s3cret@" + demanding.Address(), unauthorized, "it wants a valid username"},
		{plain.URL, "socks5://" + demanding.Address(), unauthorized, "it wants a valid username"},
		{closed.URL, "socks5://nave:right@" + demanding.Address(), temporary, "socks connect"},
		{plain.URL, secure.URL, unauthorized, "the certificate of"},
		{secure.URL, secure.URL, unauthorized, "the certificate of"},
		{plain.URL, closed.URL, temporary, "dial: connect: connection refused"},
		{secure.URL, closed.URL, temporary, "dial: connect: connection refused"},
		{secure.URL, failing, temporary, "it answered HTTP 502"},
		{secure.URL, forbidding, permanent, "it answered HTTP 403"},
	} {
		proxy := parse(t, c.proxy)
		_, err := get(t, c.to, Options{Proxy: proxy})
		wantFailure(t, err, c.class, "proxy "+proxy.Host+": "+c.words)
	}
}
