// Package address tells which repository on which server a Git URL means,
// however it is spelled. It is for naming a repository, not for reaching it.
package address

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// maxLength is that of a GitSource's URL.
const maxLength = 2048

// Address is a Git URL without its user and its accidents of spelling.
type Address struct {
	// Scheme is https, http or ssh.
	Scheme string
	// Host is in lower case. For a public service it is the main name, not an alias.
	Host string
	// Port may be 0 for the scheme's own.
	Port int
	// Path has no slash at either end, and no .git.
	Path string
}

// Parse reads an https, http, ssh or scp-style URL that has a path.
func Parse(url string) (_ Address, ok bool) {
	if url == "" || len(url) > maxLength {
		return Address{}, false
	}
	e, err := transport.NewEndpoint(strings.TrimSpace(url))
	if err != nil || e.Host == "" || !slices.Contains([]string{"https", "http", "ssh"}, e.Protocol) {
		return Address{}, false
	}
	path := strings.Trim(strings.TrimSuffix(strings.TrimRight(e.Path, "/"), ".git"), "/")
	host := mainName(strings.TrimSuffix(strings.ToLower(e.Host), "."))
	return Address{Scheme: e.Protocol, Host: host, Port: e.Port, Path: path}, path != ""
}

// Repository returns what tells a repository from the others of its Host, over any scheme.
func (a Address) Repository() string {
	parts := strings.Split(strings.ToLower(a.Path), "/")
	// Bitbucket Data Center has [CONTEXT/]scm/PROJECT/NAME over HTTP, and PROJECT/NAME over SSH.
	if n := len(parts); n >= 3 && parts[n-3] == "scm" {
		parts = parts[n-2:]
	}
	return strings.Join(parts, "/")
}

// mainName sees through www, and the hosts that serve SSH on port 443.
func mainName(host string) string {
	alias, service, _ := strings.Cut(host, ".")
	if slices.Contains([]string{"www", "ssh", "altssh"}, alias) &&
		slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org"}, service) {
		return service
	}
	return host
}
