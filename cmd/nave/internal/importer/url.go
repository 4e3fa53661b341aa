package importer

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/nave-gitops/nave/source/address"
)

// URL returns a repository's address without the credentials that it may hold, and those as the keys of a Secret.
func URL(location string) (string, map[string][]byte) {
	u, err := url.Parse(location)
	if err != nil {
		// The text may have a password that needs escaping.
		scheme, rest, _ := strings.Cut(location, "://")
		return strings.TrimSuffix(scheme+"://"+rest[strings.LastIndex(rest, "@")+1:], "://"), nil
	}
	password, hasPassword := u.User.Password()
	if u.RawQuery = ""; u.User == nil || u.Scheme == "ssh" && !hasPassword {
		return u.String(), nil
	}
	user := u.User.Username()
	u.User = nil
	// A name without a password is a token.
	return u.String(), map[string][]byte{"username": []byte(user), "password": []byte(cmp.Or(password, user))}
}

// Host returns that of a repository or a registry, or "".
func Host(location string) string {
	if u, err := url.Parse(location); err == nil && u.Host != "" {
		return u.Hostname()
	}
	a, _ := address.Parse(location)
	return a.Host
}
