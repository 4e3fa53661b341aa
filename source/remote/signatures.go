package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/nave-gitops/nave/source/internal/cosign"
)

const (
	// maxSignatureReads bounds the manifests and layers that are read in search of a signature.
	maxSignatureReads = 200
	maxSignatureBytes = 1 << 20
)

// ErrUnverified reports an artifact or a chart that no trusted key has signed.
var ErrUnverified = cosign.ErrUnverified

// Keys are the public keys whose cosign signatures count.
type Keys = cosign.Keys

// ParseKeys reads the values of a Secret.
func ParseKeys(secret map[string][]byte) (Keys, error) {
	keys, err := cosign.ParseKeys(secret)
	return keys, invalidSpec(err)
}

// A signatureSearch looks through a registry until it has found a trusted signature of one manifest.
type signatureSearch struct {
	registry *registry
	keys     Keys
	manifest ocispec.Descriptor

	found []cosign.Signature
	reads int
}

// errFound ends a listing early.
var errFound = errors.New("found")

// verify returns a signature by one of the keys, alone.
func (r *registry) verify(ctx context.Context, manifest ocispec.Descriptor, keys Keys) ([]cosign.Signature, error) {
	s := &signatureSearch{registry: r, keys: keys, manifest: manifest}
	err := s.read(ctx, cosign.Tag(manifest.Digest))
	if err == nil {
		var failure error
		// Without the referrers API, cosign leaves a referrer's type empty, so they are not filtered by that.
		err = r.Referrers(ctx, manifest, "", func(referrers []ocispec.Descriptor) error {
			for i := 0; i < len(referrers) && failure == nil; i++ {
				failure = s.read(ctx, referrers[i].Digest.String())
			}
			return failure
		})
		if err != nil {
			err = cmp.Or(failure, r.explain(err))
		}
	}
	switch {
	case errors.Is(err, errFound):
		return s.found, nil
	case err != nil && !errors.Is(err, ErrNotFound):
		return nil, err
	}
	_, err = keys.Verify(s.found)
	return nil, err
}

// read looks at the layers of one manifest, which may be missing.
func (s *signatureSearch) read(ctx context.Context, reference string) error {
	if err := s.count(); err != nil {
		return err
	}
	_, manifest, err := s.registry.manifest(ctx, reference)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	for _, layer := range manifest.Layers {
		if !cosign.MayHold(layer) || layer.Size > maxSignatureBytes {
			continue
		}
		if err := s.readLayer(ctx, layer, s.manifest.Digest); err != nil {
			return err
		}
	}
	return nil
}

func (s *signatureSearch) readLayer(ctx context.Context, layer ocispec.Descriptor, of digest.Digest) error {
	if err := s.count(); err != nil {
		return err
	}
	data, err := s.registry.blob(ctx, layer, limit{maxSignatureBytes, "the limit for a signature"})
	if err != nil {
		return err
	}
	signatures := cosign.SignaturesIn(layer, data, of)
	if len(signatures) == 0 {
		return nil
	}
	s.found = signatures
	if _, err := s.keys.Verify(signatures); err == nil {
		return errFound
	}
	return nil
}

func (s *signatureSearch) count() error {
	if s.reads++; s.reads > maxSignatureReads {
		return fmt.Errorf("%w: no trusted signature is among the first %d things that refer to it", ErrUnverified, maxSignatureReads)
	}
	return nil
}
