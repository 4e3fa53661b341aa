package remote

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"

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
	k := key{
		kind: "archive", url: a.url.String(), detail: r.version + " " + r.digest,
		identity: secret.Digest(), pinned: true,
	}
	l := lookup{k, a, c.policy}
	got, err := c.session.get(ctx, l, func(ctx context.Context, t *transfer, _ content) (content, error) {
		data, err := t.archive(ctx, a, secret, r.digest)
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
	if u.Scheme == "http" && c.listing.scheme == "https" && r.digest == "" {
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

func (t *transfer) archive(ctx context.Context, a address, s httpclient.Secret, digest string) ([]byte, error) {
	if a.scheme == "oci" {
		r, err := t.registry(a, s)
		if err != nil {
			return nil, err
		}
		return r.pull(ctx, t.fileLimit())
	}
	got, err := t.download(ctx, download{from: a, secret: s, limit: t.fileLimit(), verbatim: true}, content{})
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(got.data)
	if digest != "" && !strings.EqualFold(strings.TrimPrefix(digest, "sha256:"), hex.EncodeToString(sum[:])) {
		return nil, fmt.Errorf("the archive does not have the digest that the index gives, %s", message.Clip(digest))
	}
	return got.data, nil
}
