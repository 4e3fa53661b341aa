package importer

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/nave-gitops/nave/source/address"
)

// scpLike matches an address for SSH whose only @ follows a user's name.
var scpLike = regexp.MustCompile(`^[\w.-]+@[^@/]+:[^@]*$`)

var errAddress = errors.New("its address has a query or credentials that Nave cannot take apart; move them to a Secret")

// SplitURL returns a repository's address without the credentials that it may hold, and those as the keys of a Secret.
// Its error quotes nothing.
func SplitURL(location string) (string, map[string][]byte, error) {
	if scpLike.MatchString(location) || !strings.ContainsAny(location, "@?") {
		return location, nil, nil
	}
	u, err := url.Parse(location)
	if err != nil || u.User == nil || u.RawQuery != "" || strings.Contains(u.Path+u.Fragment, "@") {
		return "", nil, errAddress
	}
	password, hasPassword := u.User.Password()
	if u.Scheme == "ssh" && !hasPassword {
		return location, nil, nil
	}
	user := u.User.Username()
	u.User = nil
	// A name without a password is a token.
	return u.String(), map[string][]byte{"username": []byte(user), "password": []byte(cmp.Or(password, user))}, nil
}

// URL is SplitURL, and drops the Subject if that fails.
func (s *Subject) URL(location string) (string, map[string][]byte) {
	plain, login, err := SplitURL(location)
	if err != nil {
		s.Drop("", err.Error())
	}
	return plain, login
}

// Host returns that of a repository or a registry, or "".
func Host(location string) string {
	if u, err := url.Parse(location); err == nil && u.Host != "" {
		return u.Hostname()
	}
	a, _ := address.Parse(location)
	return a.Host
}
