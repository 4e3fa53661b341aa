// Package hostkeys checks an SSH server against known_hosts text.
//
// It reads no file, which the libraries for that format insist on. It knows
// hashed names, wildcards, negation, ports, @revoked and @cert-authority.
package hostkeys

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const (
	// maxText is as much as a Secret can hold.
	maxText = 1 << 20
	// maxLine bounds what is split into fields at once, which takes tens of times its size in memory.
	maxLine = 64 << 10
	// maxName is the longest name in the DNS, with a port. It bounds the backtracking of each wildcard.
	maxName = 255 + len("[]:65535")
)

// Host is what known_hosts says about one server.
type Host struct {
	// Name is the server as known_hosts spells it.
	Name string

	keys, authorities, revoked []ssh.PublicKey
}

// Parse collects the entries for address, which is host:port.
func Parse(text []byte, address string) (*Host, error) {
	h := &Host{Name: strings.ToLower(knownhosts.Normalize(address))}
	switch {
	case len(text) > maxText:
		return nil, fmt.Errorf("it is above %d MiB", maxText>>20)
	case len(h.Name) > maxName:
		return nil, errors.New("the server's name is longer than a host name can be")
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if len(line) > maxLine {
			return nil, fmt.Errorf("line %d is above %d KiB", number, maxLine>>10)
		}
		marker, patterns, key, _, _, err := ssh.ParseKnownHosts(line)
		switch {
		case errors.Is(err, io.EOF): // A comment or a blank line.
		case err != nil, !slices.Contains([]string{"", "revoked", "cert-authority"}, marker):
			return nil, fmt.Errorf("line %d is not a host and a public key", number)
		case marker == "revoked":
			h.revoked = append(h.revoked, key)
		case !matches(patterns, h.Name):
		case marker == "cert-authority":
			h.authorities = append(h.authorities, key)
		default:
			h.keys = append(h.keys, key)
		}
	}
	return h, nil
}

// Algorithms lists the host key algorithms that Check could accept, and is
// empty for an unknown host. Offering others would let a server with several
// keys choose one that is not listed.
func (h *Host) Algorithms() []string {
	var algorithms []string
	for _, key := range h.keys {
		// The list goes into one packet, which many keys of one type must not overfill.
		if slices.Contains(algorithms, key.Type()) {
			continue
		}
		if key.Type() == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, key.Type())
	}
	if len(h.authorities) > 0 {
		for _, algorithm := range ssh.SupportedAlgorithms().HostKeys {
			if strings.Contains(algorithm, "-cert-") {
				algorithms = append(algorithms, algorithm)
			}
		}
	}
	return algorithms
}

// Check accepts a listed key, or a valid certificate from a listed authority.
func (h *Host) Check(address string, remote net.Addr, key ssh.PublicKey) error {
	checker := ssh.CertChecker{
		IsHostAuthority: func(authority ssh.PublicKey, _ string) bool { return contains(h.authorities, authority) },
		IsRevoked: func(cert *ssh.Certificate) bool {
			return contains(h.revoked, cert) || contains(h.revoked, cert.Key) || contains(h.revoked, cert.SignatureKey)
		},
		HostKeyFallback: func(string, net.Addr, ssh.PublicKey) error {
			switch {
			case contains(h.revoked, key):
				return fmt.Errorf("known_hosts revokes the key %s of %s", ssh.FingerprintSHA256(key), h.Name)
			case !contains(h.keys, key):
				return fmt.Errorf("known_hosts does not list the key %s for %s", ssh.FingerprintSHA256(key), h.Name)
			}
			return nil
		},
	}
	return checker.CheckHostKey(address, remote, key)
}

func contains(keys []ssh.PublicKey, key ssh.PublicKey) bool {
	wanted := key.Marshal()
	return slices.ContainsFunc(keys, func(k ssh.PublicKey) bool { return bytes.Equal(k.Marshal(), wanted) })
}
