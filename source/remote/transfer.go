package remote

import (
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// servers are URLs that have only a scheme and a host.
type servers []url.URL

// allowedBy reports whether a caller could itself have fetched what came from these servers.
func (s servers) allowedBy(policy egress.Policy) bool {
	return !slices.ContainsFunc(s, func(server url.URL) bool { return policy.Allow(&server) != nil })
}

func (s servers) size() (size int64) {
	const overhead = 160
	for _, server := range s {
		size += overhead + int64(len(server.Host))
	}
	return size
}

// A transfer fetches one thing under one caller's policy. It notes the servers
// that it reaches, so that the cache can tell who else may have the answer.
type transfer struct {
	*Fetcher
	policy egress.Policy

	mu      sync.Mutex
	reached servers
}

// client returns the only kind of HTTP client that this package uses, so that no request gets past allow.
func (t *transfer) client(origin *url.URL, s httpclient.Secret) (*http.Client, error) {
	return t.pool.Client(httpclient.Options{Origin: origin, Secret: s, Allow: t.allow})
}

// allow must be asked before every connection.
func (t *transfer) allow(u *url.URL) error {
	if err := t.policy.Allow(u); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if server := (url.URL{Scheme: u.Scheme, Host: u.Host}); !slices.Contains(t.reached, server) {
		t.reached = append(t.reached, server)
	}
	return nil
}
