package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/internal/httpclient"
	"github.com/nave-gitops/nave/source/internal/message"
)

var errUnlisted = errors.New("the repository has no such chart")

// Chart returns the archive of a chart's highest version in a range, which may
// be exact or empty, and may end in @ and a digest. The repository is an https, http or oci URL.
func (s *Session) Chart(ctx context.Context, repository, name, version string) ([]byte, error) {
	c, err := s.chart(repository, name, version)
	if err != nil {
		return nil, err
	}
	_, data, err := c.fetch(ctx)
	return data, c.wrap(err)
}

func (s *Session) chart(repository, name, version string) (*chart, error) {
	a, err := parseAddress(repository, "https", "http", "oci")
	if err != nil {
		return nil, fmt.Errorf("chart %q: %w", message.Clip(name), err)
	}
	c := &chart{session: s, repository: a, name: name, policy: s.repositoryPolicy()}
	if s.named == (chartName{repository, name}) {
		c.policy = s.policy
	}
	c.version, c.digest, _ = strings.Cut(version, "@")
	return c, nil
}

func (c *chart) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("fetch chart %q from %s: %w", message.Clip(c.name), c.repository, err)
}

// A chart is one call of Chart.
type chart struct {
	session       *Session
	repository    address
	name, version string
	// digest is the one that the caller demands, if any.
	digest string
	policy egress.Policy
	// listing tells its versions: an index.yaml, or its repository in a registry.
	listing address
	secret  httpclient.Secret // for listing
	// listedBy are the servers that the listing came from, once it has been read.
	listedBy servers
}

func (c *chart) fetch(ctx context.Context) (release, []byte, error) {
	want, err := parseVersions(c.version)
	if err != nil {
		return release{}, nil, err
	}
	if strings.Trim(c.name, "./") == "" {
		return release{}, nil, errors.New("the chart has no name")
	}
	if c.listing = c.repository.join("index.yaml"); c.repository.scheme == "oci" {
		c.listing = c.repository.join(c.name)
	}
	if c.secret, err = c.session.secretFor(ctx, c.listing, c.policy); err != nil {
		return release{}, nil, err
	}

	// Only the choice is remembered under this key. The archive may need other
	// credentials than the listing, and is cached under those.
	cache := c.session.fetcher.cache
	k := key{kind: "choice of " + c.name, url: c.listing.url.String(), detail: want.text, identity: c.secret.Digest()}
	last, known := cache.peek(k, c.policy)
	if known && want.exact() {
		if data, err := c.archive(ctx, last.chosen); err == nil {
			return last.chosen, data, nil
		}
	}
	chosen, data, err := c.best(ctx, want)
	switch {
	case err == nil:
		cache.put(k, content{chosen: chosen, reached: c.listedBy})
	case known && httpclient.IsTemporary(err):
		chosen = last.chosen
		data, err = c.archive(ctx, chosen)
	case ctx.Err() == nil && !want.exact():
		cache.delete(k)
	}
	return chosen, data, err
}

func (c *chart) best(ctx context.Context, want versions) (release, []byte, error) {
	if c.repository.scheme == "oci" && want.exact() {
		// The tags are listed only to find another spelling.
		guess := c.tag(want.text)
		if data, err := c.archive(ctx, guess); !errors.Is(err, ErrNotFound) {
			return guess, data, err
		}
	}
	chosen, absent, err := c.choose(ctx, want)
	if absent {
		// A pipeline publishes a chart and names it in Git moments later, so an earlier listing proves no absence.
		// All who miss the same versions share one second look.
		c.session = c.session.For(fmt.Sprintf("absence of %q %q from %s", c.name, want.text, c.listing))
		chosen, _, err = c.choose(ctx, want)
	}
	if err != nil {
		return release{}, nil, err
	}
	data, err := c.archive(ctx, chosen)
	return chosen, data, err
}

// choose picks from the listing. Absent says that the error is the lack of the chart or of the version there.
func (c *chart) choose(ctx context.Context, want versions) (_ release, absent bool, _ error) {
	list := c.indexed
	if c.repository.scheme == "oci" {
		list = c.tagged
	}
	releases, err := list(ctx)
	if err != nil {
		return release{}, errors.Is(err, errUnlisted) || errors.Is(err, ErrNotFound), err
	}
	chosen, err := want.choose(releases)
	return chosen, err != nil, err
}

func (c *chart) list(ctx context.Context, k key, download transferFunc) (content, error) {
	got, err := c.session.get(ctx, lookup{k, c.listing, c.policy}, download)
	c.listedBy = got.reached
	return got, err
}

// indexed returns the releases in an HTTP repository, whose charts share one
// download of the index.
func (c *chart) indexed(ctx context.Context) ([]release, error) {
	k := key{kind: "index", url: c.listing.url.String(), identity: c.secret.Digest()}
	got, err := c.list(ctx, k, func(ctx context.Context, t *transfer, have content) (content, error) {
		d := download{from: c.listing, secret: c.secret, limit: limit{maxIndexBytes, "the limit for an index"}}
		got, err := t.download(ctx, d, have)
		if err != nil || got.charts != nil {
			return got, err
		}
		charts, err := parseIndex(got.data)
		return content{charts: charts, etag: got.etag}, err
	})
	if err != nil {
		return nil, fmt.Errorf("index.yaml: %w", err)
	}
	if len(got.charts[c.name]) == 0 {
		return nil, errUnlisted
	}
	return got.charts[c.name], nil
}

// tagged returns the releases in a registry.
func (c *chart) tagged(ctx context.Context) ([]release, error) {
	k := key{kind: "tags", url: c.listing.url.String(), identity: c.secret.Digest()}
	got, err := c.list(ctx, k, func(ctx context.Context, t *transfer, _ content) (content, error) {
		r, err := t.registry(c.listing, c.secret)
		if err != nil {
			return content{}, err
		}
		versions, err := r.versions(ctx)
		if errors.Is(err, ErrNotFound) {
			return content{}, fmt.Errorf("the registry has no such chart, or hides it from this user: %w", err)
		}
		releases := make([]release, len(versions))
		for i, version := range versions {
			releases[i] = c.tag(version)
		}
		return content{charts: index{"": releases}}, err
	})
	return got.charts[""], err
}

// tag returns a version's place in the registry, where a tag cannot hold a plus.
func (c *chart) tag(version string) release {
	return release{version: version, url: c.listing.url.String() + ":" + strings.ReplaceAll(version, "+", "_")}
}
