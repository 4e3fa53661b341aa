// Package remote fetches what a render refers to outside its repository: files,
// Git repositories and Helm charts. It also pulls the artifacts of OCISources.
//
// It connects only to the hosts that a caller may reach, wherever a server points
// it. It reads no configuration of Docker, Helm or Git and runs no other program.
// What was fetched is served only to callers that hold the same Secret's data,
// and that may reach every host that it came by.
// Errors are short, stay the same between attempts and hold no credentials.
package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nave-gitops/nave/api/limiter"
	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/git"
	"github.com/nave-gitops/nave/source/internal/cloudlogin"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const (
	userAgent = "nave"

	maxDownloads = 16
	// maxDownloadsPerHost keeps a host that hangs from stopping the downloads from others.
	maxDownloadsPerHost = 4
)

// Options configure a Fetcher.
type Options struct {
	// Hosts are those of --allow-remote-host.
	Hosts egress.Hosts
	// Limits bound a repository. FileBytes also bounds a file and a chart's archive.
	Limits git.Limits
	// Timeout bounds each fetch; zero means five minutes.
	Timeout time.Duration
}

// Fetcher fetches and caches. It is safe for concurrent use.
type Fetcher struct {
	options   Options
	cache     *cache
	downloads limiter.Limiter[egress.Endpoint]
	git       *git.Fetcher
	pool      httpclient.Pool
	logins    cloudlogin.Logins
}

// NewFetcher returns a Fetcher with an empty cache.
func NewFetcher(options Options) *Fetcher {
	options.Timeout = cmp.Or(options.Timeout, 5*time.Minute)
	options.Limits.FileBytes = cmp.Or(options.Limits.FileBytes, 32<<20)
	return &Fetcher{
		options:   options,
		cache:     newCache(maxCachedBytes, maxCachedEntries),
		downloads: limiter.Limiter[egress.Endpoint]{Total: maxDownloads, PerKey: maxDownloadsPerHost},
		git:       git.NewFetcher(options.Limits),
	}
}

// Session fetches with one caller's credentials. It is cheap to make and safe
// for concurrent use. The bytes that it returns are shared: do not change them.
type Session struct {
	fetcher     *Fetcher
	credentials []Credential
	// since is the first epoch whose downloads will do. Nor will one from before recent, unless its server has just failed.
	since, recent epoch
	// policy holds for every fetch, besides the Fetcher's Hosts.
	policy egress.Policy
	// named is the chart for which the Fetcher's Hosts do not count.
	named chartName
}

type chartName struct{ repository, name string }

// With returns a Session that opens each address with the longest of the
// credentials that matches it, and with the first of those equally long.
func (f *Fetcher) With(credentials []Credential) *Session {
	return &Session{fetcher: f, credentials: credentials}
}

// Fresh returns a Session that asks the server again, once, about whatever
// can move or has failed. What is pinned still comes from the cache.
func (s *Session) Fresh() *Session {
	fresh := *s
	fresh.since = s.fetcher.cache.advance()
	return &fresh
}

// For returns a Session that takes nothing which can move from before the Fetcher first heard of an
// occasion, such as a commit. So all who name the same occasion share one look at each server.
func (s *Session) For(occasion string) *Session {
	later := *s
	later.recent = max(s.recent, s.fetcher.cache.epochOf(occasion))
	return &later
}

// Within returns a Session that reaches only what policy allows too.
func (s *Session) Within(policy egress.Policy) *Session {
	within := *s
	within.policy = policy
	return &within
}

// Naming returns a Session in which one chart needs none of the Fetcher's Hosts,
// wherever its repository leads. It is for an address that no repository has chosen.
func (s *Session) Naming(repository, name string) *Session {
	naming := *s
	naming.named = chartName{repository, name}
	return &naming
}

// repositoryPolicy is the policy for an address that was found inside a repository.
func (s *Session) repositoryPolicy() egress.Policy {
	return s.policy.And(egress.RemoteHosts(s.fetcher.options.Hosts))
}

// A lookup asks for one thing, under a policy.
type lookup struct {
	key    key
	from   address
	policy egress.Policy
}

// A transferFunc is a loader that connects by way of t.
type transferFunc func(ctx context.Context, t *transfer, have content) (content, error)

// get answers from the cache, or else runs download in one of the host's
// slots and within the deadline.
func (s *Session) get(ctx context.Context, l lookup, download transferFunc) (content, error) {
	f, since := s.fetcher, s.since
	if !f.cache.backsOff(l.key) {
		since = max(since, s.recent)
	}
	return f.cache.get(ctx, l.key, since, l.policy, func(ctx context.Context, have content) (got content, err error) {
		ctx, cancel := context.WithTimeout(ctx, f.options.Timeout)
		defer cancel()
		// The new answer may keep parts of the last one, and so counts as having come from its servers too.
		t := &transfer{Fetcher: f, policy: l.policy, reached: slices.Clone(have.reached)}
		release, err := f.downloads.Acquire(ctx, l.from.Endpoint)
		if err == nil {
			defer release()
			got, err = download(ctx, t, have)
		}
		if err != nil && ctx.Err() != nil {
			err = &httpclient.UnreachableError{Reason: fmt.Sprintf("not done within --fetch-timeout (%s)", f.options.Timeout)}
		}
		got.reached = t.reached
		return got, err
	})
}
