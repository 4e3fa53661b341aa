package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/nave-gitops/nave/source/internal/httpclient"
	"github.com/nave-gitops/nave/source/internal/message"
)

// archive returns a release's archive, from wherever the listing points.
func (c *chart) archive(ctx context.Context, r release) ([]byte, error) {
	a, err := c.locate(r)
	if err != nil {
		return nil, fmt.Errorf("version %s: %w", message.Clip(r.version), err)
	}
	secret, err := c.secretFor(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a, err)
	}
	k := key{kind: "archive", url: a.url.String(), detail: r.version + " " + r.digest, identity: secret.Digest(), pinned: true}
	if c.digest != "" {
		// The archive that a Pin was made of is not downloaded again.
		if have, _ := c.session.fetcher.cache.peek(k, c.policy); digest.FromBytes(have.data).String() == c.digest {
			return have.data, nil
		}
		k.detail += " " + c.digest
	}
	l := lookup{k, a, c.policy}
	got, err := c.session.get(ctx, l, func(ctx context.Context, t *transfer, _ content) (content, error) {
		data, err := t.archive(ctx, a, secret, digests{listed: r.digest, demanded: c.digest})
		return content{data: data}, err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a, err)
	}
	return got.data, nil
}

// locate resolves a release's URL. As in Helm, a relative one keeps the
// repository's query, which may be a signature.
func (c *chart) locate(r release) (address, error) {
	u, err := url.Parse(r.url)
	if err != nil {
		return address{}, errors.New("its URL is not valid")
	}
	if !u.IsAbs() {
		local := u.Host == ""
		if u = c.listing.url.ResolveReference(u); local && u.RawQuery == "" {
			u.RawQuery = c.listing.url.RawQuery
		}
	}
	if u.Scheme == "http" && c.listing.scheme == "https" && r.digest+c.digest == "" {
		return address{}, errors.New("the index gives an unencrypted URL and no digest to check the archive by")
	}
	return parseAddress(u.String(), "https", "http", "oci")
}

// secretFor returns the Secret for an archive. Without one of its own, it has
// the repository's on the same server, and only its authorities elsewhere.
func (c *chart) secretFor(ctx context.Context, a address) (httpclient.Secret, error) {
	if c.listing.scheme == "oci" {
		return c.secret, nil
	}
	own, err := c.session.secretFor(ctx, a, c.policy)
	switch {
	case own != nil || err != nil:
		return own, err
	case httpclient.SameOrigin(c.listing.url, a.url):
		return c.secret, nil
	}
	return c.secret.Authorities(), nil
}

// digests are what the index and the caller say of an archive. Either may be empty.
type digests struct{ listed, demanded string }

// check takes the digests of the archive, which comes last, and of the manifests that led to it.
func (want digests) check(have ...digest.Digest) error {
	archive := have[len(have)-1]
	switch {
	case want.demanded != "" && !slices.Contains(have, digest.Digest(want.demanded)):
		return fmt.Errorf("it has the digest %s, not %s", have[0], message.Clip(want.demanded))
	case want.demanded == "" && want.listed != "" && !strings.EqualFold(strings.TrimPrefix(want.listed, "sha256:"), archive.Encoded()):
		return fmt.Errorf("the archive does not have the digest that the index gives, %s; "+
			"to accept it, set helm.chart.digest to %s", message.Clip(want.listed), archive)
	}
	return nil
}

func (t *transfer) archive(ctx context.Context, a address, s httpclient.Secret, want digests) ([]byte, error) {
	if a.scheme == "oci" {
		r, err := t.registry(a, s)
		if err != nil {
			return nil, err
		}
		// A registry verifies its own content, whatever an index says.
		return r.pull(ctx, t.fileLimit(), digests{demanded: want.demanded})
	}
	got, err := t.download(ctx, download{from: a, secret: s, limit: t.fileLimit(), verbatim: true}, content{})
	if err != nil {
		return nil, err
	}
	if err := want.check(digest.FromBytes(got.data)); err != nil {
		return nil, err
	}
	return got.data, nil
}
