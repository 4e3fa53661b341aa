package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// Credential opens the addresses under a URL.
type Credential struct {
	URL string
	// Secret reads a Secret's data. It is called only if an address matches.
	Secret func(context.Context) (map[string][]byte, error)
}

// secretFor reads the Secret for an address, which is nil if no Credential
// matches. It fails before that unless the host is allowed.
func (s *Session) secretFor(ctx context.Context, a address, policy egress.Policy) (httpclient.Secret, error) {
	if err := policy.Allow(a.url); err != nil {
		return nil, err
	}
	var best *Credential
	longest := -1
	for i, credential := range s.credentials {
		prefix, err := parseAddress(credential.URL, "https", "http", "ssh", "oci")
		if err != nil {
			return nil, fmt.Errorf("credentials: %w", err)
		}
		if n := len(prefix.segments()); n > longest && prefix.covers(a) {
			best, longest = &s.credentials[i], n
		}
	}
	if best == nil {
		return nil, nil
	}
	data, err := best.Secret(ctx)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, errors.New("the Secret is empty")
	}
	return data, nil
}

// requireKeys refuses a Secret that would do nothing, as its keys must be misspelt.
func requireKeys(s httpclient.Secret, keys ...string) error {
	if s == nil || s.HasAny(keys...) || hasTLS(s) {
		return nil
	}
	return fmt.Errorf("the Secret has none of the keys %s, ca.crt, tls.crt", strings.Join(keys, ", "))
}

func hasTLS(s httpclient.Secret) bool { return s.HasAny("ca.crt", "caFile", "tls.crt", "tls.key") }
