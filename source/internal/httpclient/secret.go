package httpclient

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/nave-gitops/nave/source/egress"
)

// Secret is the data of a Kubernetes Secret, or nil for none.
type Secret map[string][]byte

// Line returns a value without the line ending that editors and echo add.
func (s Secret) Line(key string) string { return strings.TrimRight(string(s[key]), "\r\n") }

// Word returns a value that can hold no blanks, without any around it.
func (s Secret) Word(key string) string { return strings.TrimSpace(string(s[key])) }

// Text returns a value of several lines, with Unix line endings.
func (s Secret) Text(key string) []byte {
	return bytes.TrimSpace(bytes.ReplaceAll(s[key], []byte("\r\n"), []byte("\n")))
}

// HasAny reports whether one of the keys has a value.
func (s Secret) HasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return s.Line(key) != "" })
}

// Authorities returns the part of s that is no credential, and so may be used with any server.
func (s Secret) Authorities() Secret {
	if !s.HasAny("ca.crt", "caFile") {
		return nil
	}
	return Secret{"ca.crt": s["ca.crt"], "caFile": s["caFile"]}
}

// Digest is equal only for equal data.
func (s Secret) Digest() [sha256.Size]byte {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(s)) {
		text = fmt.Appendf(text, "%q%x,", key, sha256.Sum256(s[key]))
	}
	return sha256.Sum256(text)
}

// CheckEncrypted fails if the Secret's credentials would cross the network in the
// clear on their way to a URL. Only the Secret can accept that, because whoever
// writes the URL may have no right to read the Secret. The proxy may be nil.
func (s Secret) CheckEncrypted(to, proxy *url.URL) error {
	local := isLoopback(to) && (proxy == nil || isLoopback(proxy))
	if to.Scheme != "http" || local || s.Word("plainHTTP") == "true" {
		return nil
	}
	return fmt.Errorf(`credentials are not sent unencrypted to %.100s; use https, or set the Secret's plainHTTP to "true"`,
		to.Host)
}

func isLoopback(u *url.URL) bool {
	endpoint, ok := egress.EndpointOf(u)
	return ok && endpoint.Loopback()
}

// Login is a user with a password, or a token, or nothing.
type Login struct{ User, Password, Token string }

// Login reads the keys username, password and bearerToken. DefaultUser stands in for a missing username.
func (s Secret) Login(defaultUser string) (Login, error) {
	user, password, token := s.Line("username"), s.Line("password"), s.Line("bearerToken")
	switch {
	case token != "" && password != "":
		return Login{}, errors.New("the Secret has both password and bearerToken; keep one")
	case strings.ContainsFunc(token, unicode.IsControl):
		return Login{}, errors.New("the Secret's bearerToken holds a line break or another control character")
	case token != "":
		return Login{Token: token}, nil
	case password == "" && user == "":
		return Login{}, nil
	case password == "":
		return Login{}, errors.New("the Secret has a username but no password")
	case user == "" && defaultUser == "":
		return Login{}, errors.New("the Secret has a password but no username")
	}
	return Login{User: cmp.Or(user, defaultUser), Password: password}, nil
}

// Authorization returns the value of that header, which is empty for the zero Login.
func (l Login) Authorization() string {
	switch {
	case l.Token != "":
		return "Bearer " + l.Token
	case l != Login{}:
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(l.User+":"+l.Password))
	}
	return ""
}
