package cosign

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

const (
	// simpleSigningType is the layer of cosign 2, which has its signature in an annotation.
	simpleSigningType   = "application/vnd.dev.cosign.simplesigning.v1+json"
	signatureAnnotation = "dev.cosignproject.cosign/signature"
	// bundleType begins the layer types of cosign 3.
	bundleType = "application/vnd.dev.sigstore.bundle"
	// signPredicate tells a signature from an attestation, which a key may make of an artifact that it does not approve.
	signPredicate = "https://sigstore.dev/cosign/sign/v1"
)

// ErrUnverified reports an artifact that no trusted key has signed.
var ErrUnverified = errors.New("not verified")

// A Signature is a claim that a key has signed a manifest.
type Signature struct{ message, value []byte }

// Tag returns the tag under which cosign 2 stores the signatures of a manifest.
func Tag(manifest digest.Digest) string {
	return manifest.Algorithm().String() + "-" + manifest.Encoded() + ".sig"
}

// MayHold reports whether a layer is of a type that holds signatures.
func MayHold(layer ocispec.Descriptor) bool {
	return layer.MediaType == simpleSigningType || strings.HasPrefix(layer.MediaType, bundleType)
}

// SignaturesIn returns those signatures in a layer that speak of a manifest.
func SignaturesIn(layer ocispec.Descriptor, data []byte, manifest digest.Digest) []Signature {
	if layer.MediaType != simpleSigningType {
		return inBundle(data, manifest)
	}
	var payload struct {
		Critical struct {
			Image struct {
				Digest digest.Digest `json:"docker-manifest-digest"`
			}
		}
	}
	value, err := base64.StdEncoding.DecodeString(layer.Annotations[signatureAnnotation])
	if err != nil || json.Unmarshal(data, &payload) != nil || payload.Critical.Image.Digest != manifest {
		return nil
	}
	return []Signature{{data, value}}
}

// inBundle reads a DSSE envelope around an in-toto statement.
func inBundle(data []byte, manifest digest.Digest) (all []Signature) {
	var bundle struct {
		Envelope struct {
			Payload     []byte
			PayloadType string
			Signatures  []struct{ Sig []byte }
		} `json:"dsseEnvelope"`
	}
	type subject struct{ Digest map[string]string }
	var statement struct {
		Subject       []subject
		PredicateType string
	}
	isManifest := func(s subject) bool { return s.Digest[manifest.Algorithm().String()] == manifest.Encoded() }
	e := &bundle.Envelope
	if json.Unmarshal(data, &bundle) != nil || e.PayloadType != "application/vnd.in-toto+json" ||
		json.Unmarshal(e.Payload, &statement) != nil || statement.PredicateType != signPredicate ||
		!slices.ContainsFunc(statement.Subject, isManifest) {
		return nil
	}
	signed := fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(e.PayloadType), e.PayloadType, len(e.Payload), e.Payload)
	// Cosign writes one. A bundle with thousands would only waste time.
	for _, s := range e.Signatures[:min(len(e.Signatures), 4)] {
		all = append(all, Signature{signed, s.Sig})
	}
	return all
}

// Verify returns the name of a key that has made one of the signatures.
func (keys Keys) Verify(signatures []Signature) (signer string, _ error) {
	for _, k := range keys {
		if slices.ContainsFunc(signatures, func(s Signature) bool { return k.signed(s.message, s.value) }) {
			return k.name, nil
		}
	}
	if len(signatures) == 0 {
		return "", fmt.Errorf("%w: it has no cosign signature", ErrUnverified)
	}
	return "", fmt.Errorf("%w: no key in the Secret has signed it", ErrUnverified)
}
