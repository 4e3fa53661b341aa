package signature

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// maxSkew is how far a signer's clock may be ahead. A webhook has a commit
// checked within a second of its signing.
const maxSkew = 5 * time.Minute

var (
	errPrivate    = errors.New("holds a private key; give Nave the public one")
	errDamagedPGP = errors.New("holds an OpenPGP key that is damaged or unsupported")
)

func (k *Keyring) addArmoredPGP(text []byte) error {
	block, err := armor.Decode(bytes.NewReader(text))
	if err != nil {
		return errDamagedPGP
	}
	return k.addPGP(block.Body)
}

func (k *Keyring) addPGP(r io.Reader) error {
	// openpgp.ReadKeyRing would skip what it cannot read.
	packets := packet.NewReader(r)
	for count := 0; ; count++ {
		entity, err := openpgp.ReadEntity(packets)
		switch {
		case errors.Is(err, io.EOF) && count > 0:
			return nil
		case err != nil:
			return errDamagedPGP
		case entity.PrivateKey != nil:
			return errPrivate
		}
		k.pgp = append(k.pgp, entity)
	}
}

func (k *Keyring) verifyPGP(s Signed, now time.Time) (string, error) {
	signature, raw, err := parsePGP(s.Signature)
	if err != nil {
		return "", err
	}
	id := fmt.Sprintf("%016X", *signature.IssuerKeyId)
	if ahead := signature.CreationTime.Sub(now); ahead > 0 && ahead <= maxSkew {
		now = signature.CreationTime
	}
	config := &packet.Config{Time: func() time.Time { return now }}
	if config.RejectMessageHashAlgorithm(signature.Hash) {
		return "", fmt.Errorf("is signed by the key %s with %s, which is too weak", id, signature.Hash)
	}
	// The Secret may hold a key as it was at several times. Any copy can extend
	// its life, and any can revoke it.
	var signer *openpgp.Entity
	var failures []error
	for _, key := range k.pgp.KeysById(*signature.IssuerKeyId) {
		_, err := openpgp.CheckDetachedSignature(openpgp.EntityList{key.Entity},
			bytes.NewReader(s.Payload), bytes.NewReader(raw), config)
		if failures = append(failures, err); err == nil {
			signer = key.Entity
		}
	}
	switch err := errors.Join(failures...); {
	case len(failures) == 0:
		return "", errUntrusted(id)
	case errors.Is(err, pgperrors.ErrKeyRevoked), signer != nil && k.revokes(signer, now):
		return "", fmt.Errorf("is signed by the revoked key %s", id)
	case signer != nil:
		return describePGP(signer), nil
	case errors.Is(err, pgperrors.ErrKeyExpired):
		return "", fmt.Errorf("is signed by the key %s, which has expired or is not yet valid", id)
	case errors.Is(err, pgperrors.ErrSignatureExpired):
		return "", fmt.Errorf("has a signature by the key %s that has expired or is dated in the future", id)
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return "", fmt.Errorf("is signed by the key %s, which is not meant for signing", id)
	}
	return "", errForged(id)
}

// revokes also finds a revocation in a copy that lacks the signing subkey.
func (k *Keyring) revokes(signer *openpgp.Entity, now time.Time) bool {
	return slices.ContainsFunc(k.pgp.KeysById(signer.PrimaryKey.KeyId), func(key openpgp.Key) bool {
		return key.Entity.Revoked(now)
	})
}

// parsePGP accepts exactly one signature, as git does, and also returns it without armor.
func parsePGP(armored []byte) (*packet.Signature, []byte, error) {
	block, err := armor.Decode(bytes.NewReader(armored))
	if err != nil {
		return nil, nil, errMalformed
	}
	raw, err := io.ReadAll(block.Body)
	if err != nil {
		return nil, nil, errMalformed
	}
	rest := bytes.NewReader(raw)
	first, err := packet.Read(rest)
	signature, ok := first.(*packet.Signature)
	if err != nil || !ok || signature.IssuerKeyId == nil || rest.Len() > 0 {
		return nil, nil, errMalformed
	}
	return signature, raw, nil
}

func describePGP(e *openpgp.Entity) string {
	id := e.PrimaryKey.KeyIdString()
	if identity := e.PrimaryIdentity(); identity != nil {
		return fmt.Sprintf("%s (%s)", identity.Name, id)
	}
	return id
}
