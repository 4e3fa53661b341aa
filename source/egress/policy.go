// Package egress decides which hosts the controller may connect to. It compares
// names as they are written, and never resolves one.
package egress

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
)

// ErrNotAllowed reports a connection that a Policy forbids.
var ErrNotAllowed = errors.New("not allowed")

// Allowlist is a list of hosts, and the setting that it comes from.
type Allowlist struct {
	Hosts Hosts
	// Setting completes "is not allowed by", so that a refusal says what to change.
	Setting string
}

// RemoteHosts returns the Allowlist of --allow-remote-host, for addresses that are found inside a repository.
func RemoteHosts(hosts Hosts) Allowlist {
	return Allowlist{Hosts: hosts, Setting: "--allow-remote-host"}
}

// Policy allows a host that is on every one of its lists. The empty Policy allows any host.
type Policy []Allowlist

// And returns a Policy that also demands list.
func (p Policy) And(list Allowlist) Policy { return append(slices.Clip(p), list) }

// Allow fails with ErrNotAllowed unless a connection may be made to a URL's host and port.
func (p Policy) Allow(u *url.URL) error {
	to, valid := EndpointOf(u)
	for _, list := range p {
		if !valid {
			return fmt.Errorf("the host %.200q is %w by %s", u.Host, ErrNotAllowed, list.Setting)
		}
		if !list.Hosts.has(to) {
			return fmt.Errorf("the host %.200s is %w by %s", to, ErrNotAllowed, list.Setting)
		}
	}
	return nil
}

// Equal reports whether two policies have the same lists, and so give the same answers in the same words.
func (p Policy) Equal(other Policy) bool {
	return slices.EqualFunc(p, other, func(a, b Allowlist) bool {
		return a.Setting == b.Setting && slices.Equal(a.Hosts, b.Hosts)
	})
}

// Narrows reports whether p may refuse a host that before allowed. It compares
// entries, so it is also true when one was replaced by a wider one.
func (p Policy) Narrows(before Policy) bool {
	return slices.ContainsFunc(p, func(now Allowlist) bool {
		return !slices.ContainsFunc(before, now.includes)
	})
}

func (l Allowlist) includes(other Allowlist) bool {
	return !slices.ContainsFunc(other.Hosts, func(host string) bool { return !slices.Contains(l.Hosts, host) })
}
