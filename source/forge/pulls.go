package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const (
	// maxPages ends a listing that a server makes up as it goes.
	maxPages = 100
	// maxPageBytes has room for GitHub's hundred pull requests, each with its description and two repositories.
	maxPageBytes = 32 << 20
	// secondaryLimit is how long GitHub wants to be left alone after a 429 that does not say.
	secondaryLimit = time.Minute
)

var commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)

// A PullRequest is open, and comes from a branch of the repository itself.
type PullRequest struct {
	Number         int
	Branch, Commit string
	Labels         []string
}

// A Listing remembers one repository's pages, since GitHub does not count one that is unchanged
// against its rate limit. The zero Listing is ready for one goroutine.
type Listing struct{ pages map[string]page }

type page struct {
	etag  string
	pulls []PullRequest
	more  bool
}

// PullRequests returns all of them, the oldest first, or else an *Error. Those in known are asked for singly
// if no page has them, since a pull request that closes during a listing shifts another past it.
func (c *Client) PullRequests(ctx context.Context, target Target, listing *Listing, known []int) ([]PullRequest, error) {
	target.listing = true
	a, err := c.prepare(target)
	if err != nil {
		return nil, newError(err)
	}
	var found map[int]PullRequest
	err = c.authorized(ctx, a, func() (err error) {
		if found, err = a.listPages(ctx, listing); err == nil {
			err = a.addMissed(ctx, found, known)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(found), func(a, b PullRequest) int { return cmp.Compare(a.Number, b.Number) }), nil
}

// listPages counts the pages itself, so that the token follows no address that a server gives.
func (a *access) listPages(ctx context.Context, listing *Listing) (map[int]PullRequest, error) {
	found, pages := map[int]PullRequest{}, map[string]page{}
	for n := 1; n <= maxPages; n++ {
		address := fmt.Sprintf("%s?%s&page=%d", a.pullsURL(), listQueries[a.Provider], n)
		p := listing.pages[address]
		var entries []pullEntry
		header, modified, err := a.get(ctx, address, p.etag, &entries)
		if err != nil {
			return nil, err
		}
		if modified {
			if p.pulls, err = a.pullRequests(entries...); err != nil {
				return nil, err
			}
			p.etag, p.more = header.Get("ETag"), strings.Contains(strings.Join(header.Values("Link"), ","), `rel="next"`)
			// A full page stays the same when another comes to follow it, so it is always asked for anew.
			if !p.more && len(entries) >= fullPage {
				p.etag = ""
			}
		}
		for _, pull := range p.pulls {
			found[pull.Number] = pull
		}
		if pages[address] = p; !p.more {
			listing.pages = pages
			return found, nil
		}
	}
	return nil, newError(fmt.Errorf("%s has more than %d pages of open pull requests", a.project, maxPages))
}

func (a *access) addMissed(ctx context.Context, found map[int]PullRequest, known []int) error {
	for _, number := range known {
		if _, listed := found[number]; listed {
			continue
		}
		var entry pullEntry
		_, _, err := a.get(ctx, fmt.Sprintf("%s/%d", a.pullsURL(), number), "", &entry)
		if failed, ok := errors.AsType[*Error](err); ok && failed.code == http.StatusNotFound {
			continue // It was deleted.
		} else if err != nil {
			return err
		}
		if !entry.isClosed() && entry.IID > 0 && entry.SHA == "" {
			return newError(fmt.Errorf("%s has no commit for merge request %d for now", a.api.Host, number))
		}
		pulls, err := a.pullRequests(entry)
		if err != nil {
			return err
		}
		for _, pull := range pulls {
			found[number] = pull
		}
	}
	return nil
}

// fullPage is the smallest number of entries that a provider gives on a full page by default.
const fullPage = 50

var listQueries = map[string]string{
	v1alpha1.ProviderGitHub: "state=open&sort=created&direction=asc&per_page=100",
	v1alpha1.ProviderGitLab: "state=opened&order_by=created_at&sort=asc&per_page=100",
	v1alpha1.ProviderGitea:  "state=open&sort=oldest&limit=50",
}

func (a *access) pullsURL() string {
	if a.Provider == v1alpha1.ProviderGitLab {
		return a.gitLabProject() + "/merge_requests"
	}
	owner, name, _ := strings.Cut(a.project, "/")
	return a.api.String() + "/repos/" + url.PathEscape(owner) + "/" + url.PathEscape(name) + "/pulls"
}

// get decodes an answer, unless that still has the ETag.
func (a *access) get(ctx context.Context, address, etag string, into any) (_ http.Header, modified bool, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, false, newError(err)
	}
	request.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {userAgent}}
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	response, err := a.http.Do(request)
	if err != nil {
		return nil, false, a.transportError(ctx, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, false, a.transportError(ctx, err)
	case response.StatusCode == http.StatusNotModified && etag != "":
		return response.Header, false, nil
	case response.StatusCode == http.StatusOK && string(bytes.TrimSpace(body)) != "null" && json.Unmarshal(body, into) == nil:
		return response.Header, true, nil
	}
	status := httpclient.NewStatusError(response)
	if status.RateLimited() {
		status.RetryAfter = cmp.Or(status.RetryAfter, secondaryLimit)
	}
	return nil, false, a.statusError(status)
}
