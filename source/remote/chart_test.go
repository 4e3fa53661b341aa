package remote

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/nave-gitops/nave/e2e/local/chartserver"
)

func TestVersionIsChosenAsHelmChoosesIt(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(chartserver.Options) chartServer) {
		t.Helper()
		server, archives := start(chartserver.Options{}), map[string]string{}
		for _, version := range []string{"1.2.0", "1.10.0", "1.2.5+build.7", "v0.9.0", "2.0.0-rc.1", "1.9.0"} {
			archives[version] = publish(t, server, "shop", version)
		}
		publish(t, server, "early", "0.1.0-alpha")
		s := allowing().With(nil)
		for version, want := range map[string]string{
			"": "1.10.0", "*": "1.10.0", ">=1.0.0": "1.10.0", ">=1.0.0-0": "2.0.0-rc.1", "~1.2.0": "1.2.5+build.7", "1.2": "1.2.5+build.7",
			"1.x": "1.10.0", ">1.2.5 <1.10": "1.9.0", "<1": "v0.9.0", "1.2.0": "1.2.0", "v1.2.0": "1.2.0", "0.9.0": "v0.9.0",
			"v0.9.0": "v0.9.0", "2.0.0-rc.1": "2.0.0-rc.1", "1.2.5+build.7": "1.2.5+build.7", "1.2.5": "1.2.5+build.7",
		} {
			wantChart(t, s, server.URL()+"/", version, archives[want])
		}
		for version, want := range map[string]string{"1.2.1": "no version 1.2.1", "^3": `no version in the range "^3"`, "latest": "neither a version nor a range"} {
			wantError(t, errOf(s.Chart(t.Context(), server.URL(), "shop", version)), `chart "shop"`, want)
		}
		wantError(t, errOf(s.Chart(t.Context(), server.URL(), "early", "")), "no stable version")
		wantError(t, errOf(s.Chart(t.Context(), server.URL(), "absent", "1.0.0")), "no such chart")
	})
}

func TestExactVersionIsNeverAskedForAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(chartserver.Options) chartServer) {
		t.Helper()
		server, f := start(chartserver.Options{}), allowing()
		want := publish(t, server, "shop", "1.0.0")
		wantChart(t, f.With(nil), server.URL(), "1.0.0", want)
		f.pass(24 * time.Hour)
		wantChart(t, f.With(nil).Fresh(), server.URL(), "1.0.0", want)
		wantCount(t, "requests", server.Requests(), 2)
	})
}

func TestWhatHasJustBeenPublishedIsFoundInSpiteOfARecentListing(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(chartserver.Options) chartServer) {
		t.Helper()
		server, f := start(chartserver.Options{}), allowing()
		first := publish(t, server, "shop", "1.0.0")
		wantChart(t, f.With(nil), server.URL(), "^1", first)
		for _, c := range []struct{ name, version, asked string }{
			{"shop", "1.1.0", "1.1.0"}, {"shop", "2.0.0", "^2"}, {"cart", "1.0.0", "1.0.0"}, {"db", "1.0.0", ""},
		} {
			want := publish(t, server, c.name, c.version)
			var syncs sync.WaitGroup
			for range 8 {
				syncs.Go(func() {
					if got, err := f.With(nil).Chart(t.Context(), server.URL(), c.name, c.asked); err != nil || string(got) != want {
						t.Errorf("%+v: wrong archive, or %v", c, err)
					}
				})
			}
			syncs.Wait()
		}

		// What is really missing is asked for once, however many want it.
		wantError(t, errOf(f.With(nil).Chart(t.Context(), server.URL(), "shop", "^9")), "no version")
		before := server.Requests()
		wantError(t, errOf(f.With(nil).Chart(t.Context(), server.URL(), "shop", "^9")), "no version")
		wantCount(t, "further requests", server.Requests()-before, 0)
	})
}

func TestRangeFollowsReleasesAndOutlastsAnOutage(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(chartserver.Options) chartServer) {
		t.Helper()
		all, archives, blobs := &outage{}, &outage{part: ".tgz"}, &outage{part: "/blobs/"}
		server := start(chartserver.Options{Middleware: func(h http.Handler) http.Handler { return all.wrap(archives.wrap(blobs.wrap(h))) }})
		f := allowing()
		s, old := f.With(nil), publish(t, server, "shop", "1.0.0")
		wantChart(t, s, server.URL(), "^1", old)
		wantChart(t, s.Fresh(), server.URL(), "^1", old)
		wantCount(t, "downloads", server.Downloads(), 1)

		next := publish(t, server, "shop", "1.1.0")
		wantChart(t, s, server.URL(), "^1", old)
		all.status.Store(503)
		wantChart(t, s.Fresh(), server.URL(), "^1", old)
		all.status.Store(0)
		archives.status.Store(503)
		blobs.status.Store(503)
		wantChart(t, s.Fresh(), server.URL(), "^1", old)
		archives.status.Store(0)
		blobs.status.Store(0)
		f.pass(time.Minute)
		wantChart(t, s, server.URL(), "^1", next)

		for _, status := range []int64{403, 503} {
			all.status.Store(status)
			wantError(t, errOf(s.Fresh().Chart(t.Context(), server.URL(), "shop", "^1")), fmt.Sprint("HTTP ", status))
		}
	})
}

func TestPrivateChartNeedsItsCredentialsEvenWhenCached(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(chartserver.Options) chartServer) {
		t.Helper()
		server, f := start(chartserver.Options{TLS: true, Username: "shop", Password: "s3cret"}), allowing()
		want, url, ca := publish(t, server, "shop", "1.0.0"), server.URL(), string(server.CA())
		for _, version := range []string{"1.0.0", "^1"} {
			wantChart(t, f.With(only(url, "ca.crt", ca, "username", "shop", "password", "s3cret")), url, version, want)
			wantError(t, errOf(f.With(only(url, "ca.crt", ca)).Chart(t.Context(), url, "shop", version)), "wants credentials")
			wrong := only(url, "ca.crt", ca, "username", "shop", "password", "s3cret2")
			wantError(t, errOf(f.With(wrong).Chart(t.Context(), url, "shop", version)), "refused the credentials")
		}
	})
}

func TestOversizedChartIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, start func(chartserver.Options) chartServer) {
		t.Helper()
		server, f := start(chartserver.Options{}), allowing()
		f.options.Limits.FileBytes = int64(len(publish(t, server, "shop", "1.0.0")) - 1)
		wantError(t, errOf(f.With(nil).Chart(t.Context(), server.URL(), "shop", "")), "--max-file-size")
	})
}

func TestChartsOfOneRepositoryShareItsIndex(t *testing.T) {
	server, s := startRepository(t, chartserver.Options{}), allowing().With(nil)
	archives := map[string]string{"shop": publish(t, server, "shop", "1.0.0"), "db": publish(t, server, "db", "2.0.0")}
	for name, want := range archives {
		if got, err := s.Chart(t.Context(), server.URL(), name, ""); err != nil || string(got) != want {
			t.Errorf("%s: wrong archive, or %v", name, err)
		}
	}
	wantCount(t, "requests", server.Requests(), 3)
}

func TestArchiveMustHaveTheIndexsDigest(t *testing.T) {
	server, s := startRepository(t, chartserver.Options{}), allowing().With(nil)
	want := publish(t, server, "shop", "1.0.0")
	server.Put("/charts/shop-1.0.0.tgz", []byte("other"))
	wantError(t, errOf(s.Chart(t.Context(), server.URL(), "shop", "1.0.0")), "does not have the digest")
	server.Put("/charts/shop-1.0.0.tgz", []byte(want))
	wantChart(t, s.Fresh(), server.URL(), "1.0.0", want)
}

func indexOf(url, digest string) []byte {
	return fmt.Appendf(nil, "apiVersion: v1\nentries:\n  shop:\n  - {version: 1.0.0, urls: [%q], digest: %q}\n", url, digest)
}

func TestArchiveIsFoundWhereTheIndexPoints(t *testing.T) {
	server := startRepository(t, chartserver.Options{Middleware: intercept(".tgz", func(w http.ResponseWriter, r *http.Request) {
		// As some object stores label an archive. It must not be unpacked.
		w.Header().Set("Content-Encoding", "gzip")
		fmt.Fprint(w, r.URL.RequestURI(), " ", r.Header.Get("Authorization"))
	})})
	other, registry := serve(t, echoAuthorization), startRegistry(t, chartserver.Options{})
	for url, want := range map[string]string{
		"a.tgz":                        "/stable/a.tgz?signature=x Bearer s3cret",
		"../files/a.tgz":               "/files/a.tgz?signature=x Bearer s3cret",
		server.URL() + "/files/a.tgz":  "/files/a.tgz Bearer s3cret",
		other.URL + "/a.tgz":           "",
		registry.URL() + "/shop:1.0.0": publish(t, registry, "shop", "1.0.0"),
	} {
		server.Put("/stable/index.yaml", indexOf(url, fmt.Sprintf("sha256:%X", sha256.Sum256([]byte(want)))))
		wantChart(t, allowing().With(only(server.URL()+"/stable", "bearerToken", "s3cret")), server.URL()+"/stable?signature=x", "1.0.0", want)
	}
}

func TestPrivateArchiveOfAPublicIndexIsNotShared(t *testing.T) {
	public, private := startRepository(t, chartserver.Options{}), startRepository(t, chartserver.Options{Username: "shop", Password: "s3cret"})
	private.Put("/a.tgz", []byte("private"))
	public.Put("/index.yaml", indexOf(private.URL()+"/a.tgz", ""))
	f := allowing()
	for _, version := range []string{"1.0.0", ""} {
		wantChart(t, f.With(only(private.URL(), "username", "shop", "password", "s3cret")), public.URL(), version, "private")
		wantError(t, errOf(f.With(nil).Chart(t.Context(), public.URL(), "shop", version)), "wants credentials")
	}
}

func TestEncryptedIndexLeadsToNoUncheckedPlainArchive(t *testing.T) {
	server, plain := startRepository(t, chartserver.Options{TLS: true}), serve(t, echoAuthorization)
	server.Put("/index.yaml", indexOf(plain.URL+"/a.tgz", ""))
	s := allowing().With(only(server.URL(), "ca.crt", string(server.CA())))
	wantError(t, errOf(s.Chart(t.Context(), server.URL(), "shop", "")), "unencrypted URL and no digest")
	plain.wantUntouched(t)
}
