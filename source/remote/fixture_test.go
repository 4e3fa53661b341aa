package remote

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nave-gitops/nave/e2e/local/chartserver"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

type secret = httpclient.Secret

// A fixture is a Fetcher whose cache has a clock that the test moves.
type fixture struct {
	*Fetcher
	elapsed atomic.Int64
}

// allowing returns a Fetcher for hosts, or for any port of 127.0.0.1.
func allowing(hosts ...string) *fixture {
	if hosts == nil {
		hosts = []string{"127.0.0.1"}
	}
	f := &fixture{Fetcher: NewFetcher(Options{Hosts: hosts})}
	f.cache.now = func() time.Time { return time.Unix(0, f.elapsed.Load()) }
	return f
}

func (f *fixture) pass(d time.Duration) { f.elapsed.Add(int64(d)) }

// credential takes a Secret as keys and values in turn.
func credential(url string, pairs ...string) Credential {
	data := map[string][]byte{}
	for i := 0; i < len(pairs); i += 2 {
		data[pairs[i]] = []byte(pairs[i+1])
	}
	return Credential{URL: url, Secret: func(context.Context) (map[string][]byte, error) { return data, nil }}
}

func only(url string, pairs ...string) []Credential { return []Credential{credential(url, pairs...)} }

// A web is a plain HTTP server that counts its connections.
type web struct {
	*httptest.Server
	connections atomic.Int64
}

func serve(t *testing.T, handler http.HandlerFunc) *web {
	t.Helper()
	w := &web{Server: httptest.NewUnstartedServer(handler)}
	w.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			w.connections.Add(1)
		}
	}
	w.Start()
	t.Cleanup(w.Close)
	return w
}

func (w *web) host() string { return w.Listener.Addr().String() }

func (w *web) wantUntouched(t *testing.T) {
	t.Helper()
	if n := w.connections.Load(); n != 0 {
		t.Errorf("%s had %d connections, want none", w.host(), n)
	}
}

func echoAuthorization(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("Referer"))
}

// An outage answers with its status, while that is set, for paths that hold part.
type outage struct {
	status atomic.Int64
	part   string
}

func (o *outage) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := o.status.Load(); status != 0 && strings.Contains(r.URL.Path, o.part) {
			http.Error(w, "s3cret", int(status))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// intercept hands the requests whose path holds part to handler.
func intercept(part string, handler http.HandlerFunc) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, part) {
				handler(w, r)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

func redirectTo(base string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, base+r.URL.RequestURI(), http.StatusFound)
	}
}

func startRepository(t *testing.T, opts chartserver.Options) *chartserver.Repository {
	t.Helper()
	r := chartserver.StartRepository(opts)
	t.Cleanup(r.Close)
	return r
}

func startRegistry(t *testing.T, opts chartserver.Options) *chartserver.Registry {
	t.Helper()
	r := chartserver.StartRegistry(opts)
	t.Cleanup(r.Close)
	return r
}

type chartServer interface {
	URL() string
	CA() []byte
	Requests() int
	Downloads() int
	Publish(map[string]string) ([]byte, error)
}

// onBoth runs test for chart repositories, and for registries.
func onBoth(t *testing.T, test func(t *testing.T, start func(chartserver.Options) chartServer)) {
	t.Helper()
	t.Run("repository", func(t *testing.T) {
		test(t, func(opts chartserver.Options) chartServer { return startRepository(t, opts) })
	})
	t.Run("registry", func(t *testing.T) {
		test(t, func(opts chartserver.Options) chartServer { return startRegistry(t, opts) })
	})
}

func publish(t *testing.T, server chartServer, name, version string) string {
	t.Helper()
	archive, err := server.Publish(map[string]string{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: %s, version: %q}", name, version)})
	if err != nil {
		t.Fatal(err)
	}
	return string(archive)
}

func wantFile(t *testing.T, s *Session, url, want string) {
	t.Helper()
	if got, err := s.File(t.Context(), url); err != nil || string(got) != want {
		t.Errorf("File(%s) = %q, %v; want %q", url, got, err, want)
	}
}

func wantChart(t *testing.T, s *Session, repository, version, want string) {
	t.Helper()
	if got, err := s.Chart(t.Context(), repository, "shop", version); err != nil || string(got) != want {
		t.Errorf("version %q: got the wanted archive: %t; error: %v", version, string(got) == want, err)
	}
}

// wantError also checks that the error does not hold the tests' one secret.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("got no error, want one with %q", parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
	if strings.Contains(err.Error(), "s3cret") {
		t.Errorf("error %q holds a secret", err)
	}
}

func wantCount(t *testing.T, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %d, want %d", what, got, want)
	}
}

func errOf[T any](_ T, err error) error { return err }
