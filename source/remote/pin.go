package remote

import (
	"context"
	"fmt"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/nave-gitops/nave/source/internal/message"
)

// A Pin is one version of a chart, with the digest of its archive.
type Pin struct{ Version, Digest string }

// String returns what Chart takes as its version.
func (p Pin) String() string { return p.Version + "@" + p.Digest }

// Pin returns what Chart would choose now. With keys, one of them must have signed that.
func (s *Session) Pin(ctx context.Context, repository, name, version string, keys Keys) (Pin, error) {
	c, err := s.chart(repository, name, version)
	if err != nil {
		return Pin{}, err
	}
	chosen, data, err := c.fetch(ctx)
	pin := Pin{chosen.version, digest.FromBytes(data).String()}
	if err == nil && len(keys) > 0 {
		pin.Digest, err = c.verify(ctx, chosen, keys)
	}
	return pin, c.wrap(err)
}

// verify returns the digest of the archive that a signed release has now. Nothing of this is cached,
// so that a key which is removed, or a signature which is added, counts at once.
func (c *chart) verify(ctx context.Context, chosen release, keys Keys) (string, error) {
	a, err := c.locate(chosen)
	if err != nil {
		return "", err
	}
	if a.scheme != "oci" {
		return "", fmt.Errorf("%w: only a chart in a registry can have a cosign signature", ErrUnverified)
	}
	secret, err := c.secretFor(ctx, a)
	if err != nil {
		return "", err
	}
	f := c.session.fetcher
	ctx, cancel := context.WithTimeout(ctx, f.options.Timeout)
	defer cancel()
	r, err := (&transfer{Fetcher: f, policy: c.policy}).registry(a, secret)
	if err != nil {
		return "", err
	}
	archive, way, err := r.findArchive(ctx, r.Reference.ReferenceOrDefault(), true)
	if err != nil {
		return "", err
	}
	if err = (digests{demanded: c.digest}).check(way...); err == nil {
		_, err = r.verify(ctx, ocispec.Descriptor{Digest: way[0]}, keys)
	}
	if err != nil {
		return "", fmt.Errorf("version %s: %w", message.Clip(chosen.version), err)
	}
	return archive.Digest.String(), nil
}
