package remote

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/nave-gitops/nave/e2e/local/chartserver"
	"github.com/nave-gitops/nave/e2e/local/gitserver"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

func TestWithoutHostsNothingIsFetched(t *testing.T) {
	server := serve(t, echoAuthorization)
	s, ctx := NewFetcher(Options{}).With(nil), t.Context()
	for _, err := range []error{
		errOf(s.File(ctx, server.URL+"/a.yaml")),
		errOf(s.Repository(ctx, server.URL+"/a.git", "")),
		errOf(s.Repository(ctx, "ssh://git@"+server.host()+"/a.git", "")),
		errOf(s.Chart(ctx, server.URL, "shop", "")),
		errOf(s.Chart(ctx, "oci://"+server.host(), "shop", "1.0.0")),
	} {
		wantError(t, err, server.host(), "--allow-remote-host")
	}
	server.wantUntouched(t)
}

func TestServerCannotPointToAHostThatIsNotAllowed(t *testing.T) {
	other, ctx := serve(t, echoAuthorization), t.Context()
	redirector := serve(t, redirectTo(other.URL))
	index := startRepository(t, chartserver.Options{})
	index.Put("/index.yaml", fmt.Appendf(nil, "{apiVersion: v1, entries: {shop: [{version: 1.0.0, urls: [%q]}, {version: 2.0.0, urls: [%q]}]}}",
		other.URL+"/shop.tgz", "oci://"+other.host()+"/shop:2.0.0"))
	blobs := startRegistry(t, chartserver.Options{Middleware: intercept("/blobs/", redirectTo(other.URL))})
	publish(t, blobs, "shop", "1.0.0")
	realm := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer realm=%q", other.URL+"/token"))
		w.WriteHeader(http.StatusUnauthorized)
	})

	s := allowing(redirector.host(), index.Host(), blobs.Host(), realm.host()).With(nil)
	for name, err := range map[string]error{
		"a file's redirect":      errOf(s.File(ctx, redirector.URL+"/a.yaml")),
		"Git's redirect":         errOf(s.Repository(ctx, redirector.URL+"/a.git", "")),
		"an index's redirect":    errOf(s.Chart(ctx, redirector.URL, "shop", "")),
		"an archive in an index": errOf(s.Chart(ctx, index.URL(), "shop", "1.0.0")),
		"a registry in an index": errOf(s.Chart(ctx, index.URL(), "shop", "2.0.0")),
		"a blob's redirect":      errOf(s.Chart(ctx, blobs.URL(), "shop", "1.0.0")),
		"a token service":        errOf(s.Chart(ctx, "oci://"+realm.host(), "shop", "1.0.0")),
	} {
		wantError(t, err, other.host(), "--allow-remote-host")
		if !errors.Is(err, egress.ErrNotAllowed) || httpclient.IsTemporary(err) {
			t.Errorf("%s: %v is not a lasting egress.ErrNotAllowed", name, err)
		}
	}
	other.wantUntouched(t)
}

func tenant(hosts ...string) egress.Policy {
	return egress.Policy{{Hosts: hosts, Setting: "the Tenant"}}
}

func TestTheCacheServesNobodyWhatCameFromAHostThatTheyMayNotReach(t *testing.T) {
	charts := startRepository(t, chartserver.Options{})
	publish(t, charts, "shop", "1.0.0")
	charts.Put("/a.yaml", []byte("a"))
	repositories, err := gitserver.Start(t.TempDir(), gitserver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer repositories.Close()
	repo, err := repositories.Create(t.Context(), "base")
	if err != nil {
		t.Fatal(err)
	}
	commit, err := repo.Push(t.Context(), "Begin", map[string]string{"a": "1"})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		behind string
		fetch  func(s *Session, front string) error
	}{
		"a file": {charts.URL(), func(s *Session, front string) error {
			return errOf(s.File(t.Context(), front+"/a.yaml"))
		}},
		"a pinned chart": {charts.URL(), func(s *Session, front string) error {
			return errOf(s.Chart(t.Context(), front, "shop", "1.0.0"))
		}},
		"a pinned commit": {repositories.URL(), func(s *Session, front string) error {
			return errOf(s.Repository(t.Context(), front+"/base.git", commit))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			front, behind := serve(t, redirectTo(c.behind)), strings.TrimPrefix(c.behind, "http://")
			s := allowing().With(nil)
			narrow, wide := s.Within(tenant(front.host())), s.Within(tenant(front.host(), behind))
			wantError(t, c.fetch(narrow, front.URL), behind, "the Tenant")
			if err := c.fetch(s, front.URL); err != nil {
				t.Fatalf("after another's refusal: %v", err)
			}
			wantError(t, c.fetch(narrow, front.URL), behind, "the Tenant")
			front.Close()
			if err := c.fetch(wide, front.URL); err != nil {
				t.Errorf("a caller that may reach both hosts was not served from the cache: %v", err)
			}
		})
	}
}

func TestOnlyTheNamedChartNeedsNoFlag(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(chartserver.Options) chartServer) {
		t.Helper()
		server := start(chartserver.Options{})
		archive := publish(t, server, "shop", "1.0.0")
		publish(t, server, "cart", "1.0.0")
		s := NewFetcher(Options{}).With(nil)
		named := s.Naming(server.URL(), "shop")
		wantChart(t, named, server.URL(), "1.0.0", archive)
		wantError(t, errOf(named.Chart(t.Context(), server.URL(), "cart", "1.0.0")), "--allow-remote-host")
		wantError(t, errOf(s.Chart(t.Context(), server.URL(), "shop", "1.0.0")), "--allow-remote-host")
		wantError(t, errOf(named.Within(tenant()).Chart(t.Context(), server.URL(), "shop", "1.0.0")), "the Tenant")
	})
}
