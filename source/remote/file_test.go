package remote

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nave-gitops/nave/e2e/local/chartserver"
	"github.com/nave-gitops/nave/source/egress"
)

func TestEachCommitAsksOnceAboutWhatCanMoveUnlessTheServerIsInTrouble(t *testing.T) {
	down := &outage{}
	server, f := startRepository(t, chartserver.Options{Middleware: down.wrap}), allowing()
	url := server.URL() + "/a"
	server.Put("/a", []byte("one"))
	wantFile(t, f.With(nil).For("first"), url, "one")
	server.Put("/a", []byte("two"))
	wantFile(t, f.With(nil).For("first"), url, "one")
	wantFile(t, f.With(nil).For("second"), url, "two")
	wantFile(t, f.With(nil).For("second"), url, "two")
	wantCount(t, "requests", server.Requests(), 2)

	server.Put("/a", []byte("three"))
	down.status.Store(503)
	wantFile(t, f.With(nil).For("third"), url, "two")
	down.status.Store(0)
	wantFile(t, f.With(nil).For("fourth"), url, "two")
	f.pass(failureTTL)
	wantFile(t, f.With(nil).For("fifth"), url, "three")
}

func TestFileIsRevalidatedOnceAMinuteOrOnDemand(t *testing.T) {
	var conditional atomic.Int64
	server := startRepository(t, chartserver.Options{Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("If-None-Match") != "" {
				conditional.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	}})
	server.Put("/a", []byte("one"))
	f, url := allowing(), server.URL()+"/a"
	s := f.With(nil)
	wantFile(t, s, url, "one")
	f.pass(time.Minute)
	wantFile(t, s, url, "one")
	wantCount(t, "conditional requests", int(conditional.Load()), 1)

	server.Put("/a", []byte("two"))
	f.pass(59 * time.Second)
	wantFile(t, s, url, "one")
	f.pass(time.Second)
	wantFile(t, s, url, "two")

	server.Put("/a", []byte("three"))
	fresh := s.Fresh()
	wantFile(t, fresh, url, "three")
	wantFile(t, fresh, url, "three")
	wantFile(t, s, url, "three")
	wantCount(t, "requests", server.Requests(), 4)
}

func TestLastGoodFileServesThroughAnOutageButNotARefusal(t *testing.T) {
	var trouble outage
	server := startRepository(t, chartserver.Options{Middleware: trouble.wrap})
	server.Put("/a", []byte("good"))
	s, url := allowing().With(nil), server.URL()+"/a"
	for _, refusal := range []int64{401, 403, 404, 410} {
		for _, status := range []int64{0, 500, 503, 429} {
			trouble.status.Store(status)
			wantFile(t, s.Fresh(), url, "good")
		}
		trouble.status.Store(refusal)
		wantError(t, errOf(s.Fresh().File(t.Context(), url)), fmt.Sprint("HTTP ", refusal))
		trouble.status.Store(503)
		wantError(t, errOf(s.Fresh().File(t.Context(), url)), "HTTP 503")
	}
	trouble.status.Store(0)
	wantFile(t, s.Fresh(), url, "good")
	server.Close()
	wantFile(t, s.Fresh(), url, "good")
}

func TestFailureIsRememberedBrieflyOrAsLongAsTheServerAsks(t *testing.T) {
	for header, wait := range map[string]time.Duration{"": failureTTL, "120": 2 * time.Minute, "86400": maxRetryAfter} {
		server := startRepository(t, chartserver.Options{Middleware: intercept("/", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})})
		f := allowing()
		for i, step := range []time.Duration{0, wait - time.Second, time.Second} {
			f.pass(step)
			wantError(t, errOf(f.With(nil).File(t.Context(), server.URL())), "HTTP 429")
			wantCount(t, "requests", server.Requests(), max(i, 1))
		}
	}
}

func TestOversizedFileIsRefusedHoweverItIsSent(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body := strings.Repeat("x", 1001)
		switch r.URL.Path {
		case "/fits":
			body = body[1:]
		case "/chunked":
			w.(http.Flusher).Flush()
		case "/compressed":
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			defer zipped.Close()
			fmt.Fprint(zipped, body)
			return
		}
		fmt.Fprint(w, body)
	})
	f := allowing()
	f.options.Limits.FileBytes = 1000
	wantFile(t, f.With(nil), server.URL+"/fits", strings.Repeat("x", 1000))
	for _, path := range []string{"/announced", "/chunked", "/compressed"} {
		wantError(t, errOf(f.With(nil).File(t.Context(), server.URL+path)), "--max-file-size")
	}
}

func TestHungServerMeetsTheDeadline(t *testing.T) {
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s := NewFetcher(Options{Hosts: egress.Hosts{"127.0.0.1"}, Timeout: 20 * time.Millisecond}).With(nil)
	wantError(t, errOf(s.File(t.Context(), server.URL)), "--fetch-timeout")
	wantError(t, errOf(s.Repository(t.Context(), server.URL+"/a.git", "")), "--fetch-timeout")
	wantError(t, errOf(s.Chart(t.Context(), "oci://"+server.host(), "shop", "")), "--fetch-timeout")
}

func TestFileErrorsAreStableAndHoldNoSecret(t *testing.T) {
	plain := serve(t, echoAuthorization)
	downgrade := startRepository(t, chartserver.Options{TLS: true, Middleware: intercept("/", redirectTo(plain.URL))})
	untrusted := startRepository(t, chartserver.Options{TLS: true})
	odd := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			redirectTo("")(w, r)
		case "/file":
			redirectTo("file://")(w, r)
		case "/malformed":
			w.Header().Set("Location", "http://[/?s3cret")
			w.WriteHeader(http.StatusFound)
		case "/cut":
			w.Header().Set("Content-Length", "100")
		default:
			http.Error(w, r.URL.String(), http.StatusInternalServerError)
		}
	})
	s := allowing().With(only(downgrade.URL(), "ca.crt", string(downgrade.CA())))
	for url, want := range map[string]string{
		downgrade.URL():                     "from https to an unencrypted URL",
		untrusted.URL():                     "ca.crt",
		odd.URL + "/loop":                   "redirects without end",
		odd.URL + "/file":                   "not a valid http or https URL",
		odd.URL + "/malformed":              "Location",
		odd.URL + "/cut":                    "ended early",
		odd.URL + "/broken":                 "HTTP 500",
		"http://me:s3cret@" + plain.host():  "holds a password",
		"http://s3cret@" + plain.host():     "holds a user name",
		"htp://me:s3cret@" + plain.host():   "https, http",
		"http://me:s3cret%@" + plain.host(): "https, http",
		"http://127.0.0.1:70000":            "no valid host and port",
	} {
		_, first := s.Fresh().File(t.Context(), url+"?token=s3cret")
		_, second := s.Fresh().File(t.Context(), url+"?token=s3cret")
		wantError(t, first, want)
		if fmt.Sprint(first) != fmt.Sprint(second) {
			t.Errorf("the error changed from %q to %q", first, second)
		}
	}
	plain.wantUntouched(t)
}
