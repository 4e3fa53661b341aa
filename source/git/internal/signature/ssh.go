package signature

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// namespace keeps a signature made for another purpose from passing for Git's.
const namespace = "git"

func (k *Keyring) verifySSH(s Signed, now time.Time) (string, error) {
	signature, err := sshsig.Unarmor(s.Signature)
	if err != nil || signature.Signature.Format == ssh.KeyAlgoRSA {
		return "", errMalformed
	}
	public := signature.PublicKey
	certificate, certified := public.(*ssh.Certificate)
	if certified {
		public = certificate.Key
	}
	id := ssh.FingerprintSHA256(public)
	if signature.Namespace != namespace {
		return "", fmt.Errorf("has a signature by the key %s that was not made for Git", id)
	}
	payload := bytes.NewReader(s.Payload)
	if sshsig.Verify(payload, signature, signature.PublicKey, signature.HashAlgorithm, namespace) != nil {
		return "", errForged(id)
	}
	var refusal error
	for _, key := range k.ssh {
		name := cmp.Or(key.principals, key.comment)
		var err error
		switch {
		case !key.authority && same(key.public, public):
		case key.authority && certified && same(key.public, certificate.SignatureKey):
			name, err = key.certify(certificate, now)
		default:
			continue
		}
		if err = cmp.Or(key.validAt(now), err); err != nil {
			refusal = cmp.Or(refusal, fmt.Errorf("is signed by the key %s, %w", id, err))
		} else if name == "" {
			return id, nil
		} else {
			return fmt.Sprintf("%s (%s)", name, id), nil
		}
	}
	return "", cmp.Or(refusal, errUntrusted(id))
}

func same(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

func (k sshKey) validAt(now time.Time) error {
	switch {
	case now.Before(k.after):
		return errors.New("which is not yet valid")
	case !k.before.IsZero() && now.After(k.before):
		return errors.New("which has expired")
	}
	return nil
}

// certify returns the principal under which an authority's line accepts a certificate.
func (k sshKey) certify(certificate *ssh.Certificate, now time.Time) (string, error) {
	i := slices.IndexFunc(certificate.ValidPrincipals, func(principal string) bool {
		return matches(cmp.Or(k.principals, "*"), principal)
	})
	if i < 0 || certificate.CertType != ssh.UserCert {
		return "", errors.New("whose certificate is for no allowed user")
	}
	checker := ssh.CertChecker{Clock: func() time.Time { return now }}
	if err := checker.CheckCert(certificate.ValidPrincipals[i], certificate); err != nil {
		return "", fmt.Errorf("whose certificate is not valid: %w", err)
	}
	return certificate.ValidPrincipals[i], nil
}
