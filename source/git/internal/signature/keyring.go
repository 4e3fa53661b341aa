package signature

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/nave-gitops/nave/api/charset"
)

var errMalformed = errors.New("has a malformed signature")

// Keyring holds trusted public keys.
type Keyring struct {
	pgp openpgp.EntityList
	ssh []sshKey
}

// ParseKeyring reads the keys in a Secret's values, whatever their names. Text
// that is no key is passed over. A damaged key is an error, because what is
// lost with it may be a revocation. No error quotes a value.
func ParseKeyring(secret map[string][]byte) (*Keyring, error) {
	k := &Keyring{}
	for _, name := range slices.Sorted(maps.Keys(secret)) {
		if err := k.add(secret[name]); err != nil {
			return nil, fmt.Errorf("%s in the Secret of trusted keys %w", name, err)
		}
	}
	if len(k.pgp)+len(k.ssh) == 0 {
		return nil, errors.New("the Secret of trusted keys holds no OpenPGP or SSH public key that may sign for Git")
	}
	return k, nil
}

func (k *Keyring) add(value []byte) error {
	text, err := charset.Decode(value)
	switch {
	case !utf8.Valid(text) && value[0]&0x80 != 0: // The first byte of an OpenPGP packet has its top bit set.
		return k.addPGP(bytes.NewReader(value))
	case err != nil:
		return fmt.Errorf("cannot be read: %w", err)
	case bytes.Contains(text, []byte("PRIVATE KEY")):
		return errPrivate
	}
	var block []byte
	number := 0
	for line := range bytes.Lines(text) {
		var err error
		number++
		switch line = bytes.TrimSpace(line); {
		case bytes.HasPrefix(line, []byte("-----END PGP")):
			err, block = k.addArmoredPGP(append(block, line...)), nil
		case block != nil || bytes.HasPrefix(line, []byte("-----BEGIN PGP")):
			block = append(append(block, line...), '\n')
		default:
			err = k.addSSH(string(line))
		}
		if err != nil {
			return fmt.Errorf("%w (line %d)", err, number)
		}
	}
	if block != nil {
		return errDamagedPGP
	}
	return nil
}

// Verify names the trusted key that made a signature. Its error continues a
// sentence that begins with the commit or the tag.
func (k *Keyring) Verify(s Signed, now time.Time) (signer string, err error) {
	switch {
	case len(s.Signature) == 0:
		return "", errors.New("has no signature")
	case bytes.HasPrefix(s.Signature, []byte(pgpSignature)):
		return k.verifyPGP(s, now)
	case bytes.HasPrefix(s.Signature, []byte(sshSignature)):
		return k.verifySSH(s, now)
	}
	return "", errors.New("has a signature that is neither OpenPGP nor SSH")
}

func errUntrusted(key string) error { return fmt.Errorf("is signed by the unknown key %s", key) }

func errForged(key string) error {
	return fmt.Errorf("does not match its signature by the key %s", key)
}
