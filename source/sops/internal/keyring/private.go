package keyring

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	agearmor "filippo.io/age/armor"
	"github.com/ProtonMail/go-crypto/openpgp"
	pgparmor "github.com/ProtonMail/go-crypto/openpgp/armor"
	sopsage "github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/keys"

	"github.com/nave-gitops/nave/api/charset"
)

const (
	// maxShare is the size of a Shamir share of a data key.
	maxShare  = 33
	pgpHeader = "-----BEGIN PGP PRIVATE KEY BLOCK-----"
)

// private holds the keys of a Secret. The parsers' errors may quote a key, so none is kept.
type private struct {
	age []age.Identity
	pgp openpgp.EntityList
	// unusable says what is wrong with the other entries.
	unusable []string
}

func parse(secret map[string][]byte) (p private) {
	for _, name := range slices.Sorted(maps.Keys(secret)) {
		var fault string
		decoded, err := charset.Decode(secret[name])
		switch text := string(decoded); {
		case strings.Contains(text, pgpHeader):
			fault = p.addPGP(text)
		case strings.Contains(text, "AGE-SECRET-KEY-"):
			fault = p.addAge(text)
		case strings.Contains(text, "AGE-PLUGIN-"):
			fault = "needs an age plugin, and Nave runs no programs"
		case strings.Contains(text, "PRIVATE KEY-----"):
			fault = p.addSSH(text)
		case slices.Contains([]string{"sops.aws-kms", "sops.azure-kv", "sops.gcp-kms", "sops.vault-token"}, name):
			fault = "is not read, as key services use the controller's identity"
		case err != nil:
			fault = "cannot be read: " + err.Error()
		default:
			fault = "holds no private key"
		}
		if fault != "" {
			p.unusable = append(p.unusable, name+" "+fault)
		}
	}
	return p
}

// addAge reads line by line, so that an indented or a foreign one spoils no other.
func (p *private) addAge(text string) (fault string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "AGE-SECRET-KEY-") {
			continue
		}
		identities, err := age.ParseIdentities(strings.NewReader(line))
		if p.age = append(p.age, identities...); err != nil {
			fault = "holds a damaged age key"
		}
	}
	return fault
}

func (p *private) addSSH(text string) (fault string) {
	identity, err := agessh.ParseIdentity([]byte(text))
	if err != nil {
		return "is no Ed25519 or RSA key without a passphrase"
	}
	p.age = append(p.age, identity)
	return ""
}

// addPGP reads every block, where go-crypto stops after the first.
func (p *private) addPGP(text string) (fault string) {
	for _, block := range strings.Split(text, pgpHeader)[1:] {
		entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(pgpHeader + block))
		if p.pgp = append(p.pgp, entities...); err != nil {
			fault = "holds a damaged OpenPGP key"
		}
		if slices.ContainsFunc(entities.DecryptionKeys(), func(k openpgp.Key) bool { return k.PrivateKey.Encrypted }) {
			fault = "holds an OpenPGP key that has a passphrase"
		}
	}
	return fault
}

// open returns the share in an age or OpenPGP entry of a sops block.
func (p *private) open(key keys.MasterKey) ([]byte, error) {
	read := p.readPGP
	if _, ok := key.(*sopsage.MasterKey); ok {
		read = p.readAge
	}
	plain, err := read(bytes.NewReader(key.EncryptedDataKey()))
	if err != nil {
		return nil, err
	}
	// Both formats are authenticated only at their end.
	share, err := io.ReadAll(io.LimitReader(plain, maxShare+1))
	if err == nil && (len(share) == 0 || len(share) > maxShare) {
		err = errors.New("it is no data key")
	}
	return share, err
}

func (p *private) readAge(armored io.Reader) (io.Reader, error) {
	return age.Decrypt(agearmor.NewReader(armored), p.age...)
}

func (p *private) readPGP(armored io.Reader) (io.Reader, error) {
	block, err := pgparmor.Decode(armored)
	if err != nil {
		return nil, fmt.Errorf("reading the armor: %w", err)
	}
	message, err := openpgp.ReadMessage(block.Body, p.pgp, nil, nil)
	if err != nil {
		return nil, err
	}
	return message.UnverifiedBody, nil
}
