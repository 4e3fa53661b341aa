package forge

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// entry describes pull request n from the repository with an ID. The repository that it is made to has ID 1.
func entry(provider string, n, from int) string {
	if provider == "gitlab" {
		return fmt.Sprintf(`{"iid": %d, "state": "opened", "labels": ["preview"], "sha": %q, "source_branch": "b%[1]d", "source_project_id": %[3]d, "target_project_id": 1}`,
			n, pending.Commit, from)
	}
	return fmt.Sprintf(`{"number": %d, "state": "open", "labels": [{"name": "preview"}], "head": {"sha": %q, "ref": "b%[1]d", "repo": {"id": %[3]d}}, "base": {"repo": {"id": 1}}}`,
		n, pending.Commit, from)
}

func listingAt(t *testing.T, provider string, handler http.HandlerFunc) func(known ...int) ([]PullRequest, error) {
	t.Helper()
	client, listing := new(Client), new(Listing)
	target := Target{Provider: provider, URL: serve(t, handler) + "/acme/fleet.git", Secret: secret("token", token)}
	return func(known ...int) ([]PullRequest, error) {
		return client.PullRequests(t.Context(), target, listing, known)
	}
}

func TestAllPagesAreListedAndUnchangedOnesAreNotSentAgain(t *testing.T) {
	for provider, path := range map[string]string{"github": "/api/v3/repos/acme/fleet/pulls", "gitlab": "/api/v4/projects/acme%2Ffleet/merge_requests"} {
		var open, sent atomic.Int32
		list := listingAt(t, provider, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.EscapedPath() != path || r.FormValue("per_page") != "100" || r.Header.Get("Authorization") != "Bearer "+token {
				t.Errorf("%s was asked for %s", provider, r.URL)
			}
			page, _ := strconv.Atoi(r.FormValue("page"))
			var entries []string
			for n := page*100 - 99; n <= min(page*100, int(open.Load())); n++ {
				entries = append(entries, entry(provider, n, 1))
			}
			body := "[" + strings.Join(entries, ",") + "]"
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256([]byte(body)))
			if r.Header.Get("If-None-Match") == etag {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			if w.Header().Set("ETag", etag); page*100 < int(open.Load()) {
				w.Header().Set("Link", `<https://elsewhere.invalid/>; rel="next"`)
			}
			sent.Add(1)
			fmt.Fprint(w, body)
		})
		for _, step := range []struct{ open, sent int32 }{{200, 2}, {230, 2}, {230, 0}, {3, 1}} {
			open.Store(step.open)
			pulls, err := list()
			if got := sent.Swap(0); len(pulls) != int(step.open) || got != step.sent {
				t.Fatalf("%s gives %d in %d pages (%v), want %+v", provider, len(pulls), got, err, step)
			}
			if p := pulls[1]; p.Number != 2 || p.Branch != "b2" || p.Commit != pending.Commit || !slices.Equal(p.Labels, []string{"preview"}) {
				t.Errorf("%s gives %+v", provider, p)
			}
		}
	}
}

func TestOnlyOpenOnesOfTheRepositoryItselfCount(t *testing.T) {
	for _, provider := range providers {
		list := listingAt(t, provider, func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:] {
			case "4": // It was on a page that shifted, or is being merged.
				fmt.Fprint(w, strings.Replace(entry(provider, 4, 1), "opened", "locked", 1))
			case "5":
				fmt.Fprint(w, strings.NewReplacer(`"opened"`, `"merged"`, `"open"`, `"closed"`).Replace(entry(provider, 5, 1)))
			case "6":
				http.NotFound(w, r)
			default:
				fmt.Fprintf(w, "[%s, %s, %s]", entry(provider, 1, 1), entry(provider, 2, 7), entry(provider, 3, 0))
			}
		})
		if pulls, err := list(1, 4, 5, 6); len(pulls) != 2 || pulls[0].Number != 1 || pulls[1].Number != 4 {
			t.Errorf("%s gives %+v, %v", provider, pulls, err)
		}
	}
}

func TestAFailedListingIsNeverAShortOne(t *testing.T) {
	reset := strconv.FormatInt(time.Now().Add(30*time.Minute).Unix(), 10)
	for name, c := range map[string]struct {
		code   int
		header http.Header
		body   string
		wait   time.Duration
	}{
		"an outage":              {code: 502},
		"a repository that went": {code: 404, body: `{"message": "Not Found"}`},
		"a page to sign in":      {code: 200, body: "<html>"},
		"null":                   {code: 200, body: "null"},
		"entries of another API": {code: 200, body: `[{"id": 1}]`},
		"Retry-After":            {code: 429, header: http.Header{"Retry-After": {"600"}}, wait: 10 * time.Minute},
		"GitHub's primary limit": {code: 403, header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {reset}}, wait: 20 * time.Minute},
		"a limit without a time": {code: 429, wait: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			pulls, err := listingAt(t, "github", func(w http.ResponseWriter, r *http.Request) {
				if r.FormValue("page") == "1" {
					w.Header().Set("Link", `<?page=2>; rel="next"`)
					fmt.Fprintf(w, "[%s]", entry("github", 1, 1))
					return
				}
				maps.Copy(w.Header(), c.header)
				w.WriteHeader(c.code)
				fmt.Fprint(w, c.body)
			})()
			if wait := wantError(t, err, "").RetryAfter; pulls != nil || wait < c.wait {
				t.Errorf("got %v and a wait of %s, want none and %s", pulls, wait, c.wait)
			}
		})
	}
}
