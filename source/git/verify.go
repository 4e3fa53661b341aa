package git

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/nave-gitops/nave/source/git/internal/signature"
	"github.com/nave-gitops/nave/source/internal/message"
)

// Keys are trusted public keys.
type Keys struct{ ring signature.Keyring }

// ParseKeys reads the OpenPGP and SSH public keys in the values of a Secret.
// It is ErrInvalid if there is none, or if one is damaged.
func ParseKeys(secret map[string][]byte) (Keys, error) {
	ring, err := signature.ParseKeyring(secret)
	if err != nil {
		return Keys{}, invalid("%v", err)
	}
	return Keys{*ring}, nil
}

// Policy says what must be signed.
type Policy struct {
	// Keys come from ParseKeys.
	Keys Keys
	// Commit and Tag demand a signature on the commit, and on the annotated tag
	// that the Ref follows. If neither is set, either will do.
	Commit, Tag bool
}

// Verify returns who signed what, as in "signed by dev@example.com (SHA256:…)",
// or ErrUnverified. It asks no server. Keys are judged as of now, since the
// date of a signature is the signer's to choose.
func (s *Snapshot) Verify(policy Policy) (signers string, err error) {
	checks := []func(*signature.Keyring) (string, error){s.verifyCommit, s.verifyTag}
	either := !policy.Commit && !policy.Tag
	switch {
	case policy.Tag && !policy.Commit:
		checks = checks[1:]
	case !policy.Tag && (policy.Commit || !strings.HasPrefix(s.target.name, tagPrefix)):
		checks = checks[:1]
	}
	var signed, causes []string
	for _, check := range checks {
		signer, err := check(&policy.Keys.ring)
		switch {
		case err != nil:
			causes = append(causes, err.Error())
		case either:
			return signer, nil
		default:
			signed = append(signed, signer)
		}
	}
	if len(causes) > 0 {
		return "", fmt.Errorf("commit %s is %w: %s", s.commit.Hash, ErrUnverified, strings.Join(causes, "; "))
	}
	return strings.Join(signed, ", "), nil
}

func (s *Snapshot) verifyCommit(keys *signature.Keyring) (string, error) {
	_, commit, err := s.store.metadata(s.target.commit)
	if err != nil {
		return "", err
	}
	signed := signature.OfCommit(commit)
	// Two parsers have read the commit, and must agree on what it holds.
	if !bytes.HasPrefix(signed.Payload, []byte("tree "+s.root.String()+"\n")) {
		return "", errors.New("it is malformed")
	}
	signer, err := keys.Verify(signed, time.Now())
	if err != nil {
		return "", fmt.Errorf("it %s", message.Clip(err.Error()))
	}
	return "signed by " + message.Clip(signer), nil
}

func (s *Snapshot) verifyTag(keys *signature.Keyring) (string, error) {
	name, isTag := strings.CutPrefix(s.target.name, tagPrefix)
	if !isTag {
		return "", errors.New("no tag led to it")
	}
	signer, err := s.tagSigner(keys, name)
	if err != nil {
		return "", fmt.Errorf("tag %s %s", message.Clip(name), message.Clip(err.Error()))
	}
	return fmt.Sprintf("tag %s signed by %s", message.Clip(name), message.Clip(signer)), nil
}

func (s *Snapshot) tagSigner(keys *signature.Keyring, name string) (string, error) {
	if _, ok := s.store.pack.Find(s.target.object); !ok {
		return "", errors.New("has not been fetched yet")
	}
	o, tag, err := s.store.metadata(s.target.object)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	if o.Type != plumbing.TagObject {
		return "", errors.New("is lightweight, so it cannot be signed")
	}
	signed := signature.OfTag(tag)
	signer, err := keys.Verify(signed, time.Now())
	if err != nil {
		return "", err
	}
	// Only what is signed counts: neither the ref's name nor the listing's word for its commit.
	var object, kind, signedName string
	_, err = fmt.Sscanf(string(signed.Payload), "object %s\ntype %s\ntag %s\n", &object, &kind, &signedName)
	if err != nil {
		return "", errors.New("is malformed")
	}
	if commit, err := s.store.commit(plumbing.NewHash(object)); err != nil || commit.Hash != s.target.commit {
		return "", errors.New("was signed for another commit")
	}
	if signedName != name {
		return "", fmt.Errorf("was signed under the name %s", signedName)
	}
	return signer, nil
}
