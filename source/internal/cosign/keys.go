// Package cosign verifies the signatures that cosign makes with a key. It makes no request.
package cosign

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nave-gitops/nave/api/charset"
)

// Keys are public keys, any of which may sign.
type Keys []key

type key struct {
	// name is its entry in the Secret.
	name   string
	public crypto.PublicKey
}

// ParseKeys reads the values of a Secret. One that is no public key is an error, since
// leaving it out would refuse that signer without a word.
func ParseKeys(secret map[string][]byte) (keys Keys, _ error) {
	for _, name := range slices.Sorted(maps.Keys(secret)) {
		text, err := charset.Decode(secret[name])
		block, rest := pem.Decode(text)
		if err != nil || block == nil {
			return nil, fmt.Errorf("%s in the Secret is not a public key in PEM", name)
		}
		for ; block != nil; block, rest = pem.Decode(rest) {
			public, err := x509.ParsePKIXPublicKey(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("%s in the Secret holds a %.40s, which is no public key; use cosign.pub alone", name, block.Type)
			}
			keys = append(keys, key{name, public})
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("the Secret has no public key")
	}
	return keys, nil
}

// signed tries each hash that a version of cosign pairs with such a key.
func (k key) signed(message, signature []byte) bool {
	sum256, sum384, sum512 := sha256.Sum256(message), sha512.Sum384(message), sha512.Sum512(message)
	switch public := k.public.(type) {
	case *ecdsa.PublicKey:
		return slices.ContainsFunc([][]byte{sum256[:], sum384[:], sum512[:]}, func(sum []byte) bool {
			return ecdsa.VerifyASN1(public, sum, signature)
		})
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(public, crypto.SHA256, sum256[:], signature) == nil
	case ed25519.PublicKey:
		return ed25519.Verify(public, message, signature) ||
			ed25519.VerifyWithOptions(public, sum512[:], signature, &ed25519.Options{Hash: crypto.SHA512}) == nil
	}
	return false
}
