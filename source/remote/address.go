package remote

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/nave-gitops/nave/source/egress"
	"github.com/nave-gitops/nave/source/internal/message"
)

// An address is a checked URL. It prints without its user and its query.
type address struct {
	url *url.URL
	origin
}

// An origin is a server, in one spelling.
type origin struct {
	scheme string
	egress.Endpoint
}

// parseAddress reads user@host:path as an ssh URL. It never quotes raw: a
// mistyped URL may hold a password anywhere.
func parseAddress(raw string, schemes ...string) (address, error) {
	u, err := url.Parse(fromSCP(strings.TrimSpace(raw)))
	if err != nil || !slices.Contains(schemes, u.Scheme) {
		return address{}, fmt.Errorf("the address is not a URL with one of the schemes %s", strings.Join(schemes, ", "))
	}
	endpoint, ok := egress.EndpointOf(u)
	if !ok {
		return address{}, errors.New("the URL has no valid host and port")
	}
	// Resolving removes dot segments, and keeps what was escaped.
	a := address{u.ResolveReference(&url.URL{}), origin{u.Scheme, endpoint}}
	a.url.Fragment = ""
	if _, ok := u.User.Password(); ok {
		return address{}, fmt.Errorf("the URL %s holds a password; move it to a Secret", a)
	}
	return a, nil
}

func fromSCP(raw string) string {
	user, rest, ok := strings.Cut(raw, "@")
	if !ok || strings.ContainsAny(user, ":/") {
		return raw
	}
	bracket := 0
	if strings.HasPrefix(rest, "[") {
		bracket = max(strings.Index(rest, "]"), 0)
	}
	host, repository, ok := strings.Cut(rest[bracket:], ":")
	if !ok || strings.Contains(host, "/") {
		return raw
	}
	// Unescaped, a ? or a # would make the user the host, which Git does not.
	return "ssh://" + url.User(user).String() + "@" + rest[:bracket] + host + "/" + strings.TrimPrefix(repository, "/")
}

func (a address) String() string {
	return message.Clip(a.scheme + "://" + a.url.Host + a.url.EscapedPath())
}

func (a address) join(name string) address {
	return address{a.url.JoinPath(name), a.origin}
}

// segments are those of the path as a server would read it, which may decode
// dots before it resolves them.
func (a address) segments() []string {
	name := a.url.Path
	// A tag or a digest is no part of a repository's name.
	if end := strings.IndexAny(name, ":@"); end >= 0 && a.scheme == "oci" {
		name = name[:end]
	}
	return strings.FieldsFunc(path.Clean("/"+name), func(r rune) bool { return r == '/' })
}

// covers reports whether other is a, or lies below it. A repository is the
// same with and without .git.
func (a address) covers(other address) bool {
	prefix, whole := a.segments(), other.segments()
	if a.origin != other.origin || len(prefix) > len(whole) {
		return false
	}
	if last := len(whole) - 1; len(prefix) == len(whole) && last >= 0 {
		prefix[last], whole[last] = strings.TrimSuffix(prefix[last], ".git"), strings.TrimSuffix(whole[last], ".git")
	}
	return slices.Equal(prefix, whole[:len(prefix)])
}
