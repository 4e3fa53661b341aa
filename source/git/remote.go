package git

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// Remote says what to fetch.
type Remote struct {
	// URL is an https, http or ssh URL, or user@host:path. It holds no password.
	URL string
	Ref Ref
	// Secret is the data of a Kubernetes Secret, or nil for none. HTTP reads
	// username, password, bearerToken, the keys of a GitHub App, ca.crt (or
	// caFile), tls.crt and tls.key. SSH reads identity, known_hosts, username and
	// password, which is the identity's passphrase if there is an identity.
	// Credentials leave this machine over plain HTTP only if plainHTTP is "true".
	Secret map[string][]byte
	// Proxy is the data of a Secret with address, username and password. If it
	// is nil, HTTP follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
	Proxy map[string][]byte
	// Verify, if set, refuses a commit that does not meet it, before any
	// submodule is fetched.
	Verify *Policy
	// Submodules fetches submodules too. Only those at the scheme, host and port
	// of URL are sent the Secret's credentials.
	Submodules bool
	// Allow, if set, is asked before each request to a repository: the first,
	// one that a redirect leads to, a submodule's. It is also asked for the Proxy
	// and for a GitHub App's API. An scp-style URL has the scheme ssh. Fetch wraps its error.
	Allow func(*url.URL) error
	// AllowSubmodule, if set, replaces Allow for a submodule on another host than
	// that of URL, and for wherever that submodule redirects.
	AllowSubmodule func(*url.URL) error
}

// CheckURL fails if Fetch would refuse the URL itself. It reads no Secret, so a caller can ask before it does.
func (r Remote) CheckURL() error {
	u, err := parseURL(r.URL)
	if err != nil {
		return err
	}
	return allowFunc(r.Allow)(u)
}

// An endpoint is a repository's address and what it takes to get there.
type endpoint struct {
	id     string // equal for Snapshots that may stand in for each other
	url    *url.URL
	secret httpclient.Secret
	proxy  *url.URL
	allow  func(*url.URL) error
	// allowSubmodule is allow for a submodule on another host.
	allowSubmodule func(*url.URL) error
}

func (r Remote) endpoint() (endpoint, error) {
	u, err := parseURL(r.URL)
	if err != nil {
		return endpoint{}, err
	}
	proxy, err := httpclient.ParseProxy(r.Proxy)
	if err != nil {
		return endpoint{}, invalid("%v", err)
	}
	at := endpoint{id: r.URL, url: u, secret: r.Secret, proxy: proxy, allow: allowFunc(r.Allow)}
	at.allowSubmodule = at.allow
	if r.AllowSubmodule != nil {
		at.allowSubmodule = allowFunc(r.AllowSubmodule)
	}
	if proxy != nil {
		// The proxy's URL may hold a password, which Allow has no use for.
		err = at.allow(&url.URL{Scheme: proxy.Scheme, Host: proxy.Host})
	}
	return at, err
}

// allowFunc returns a check whose errors keep their wording. A nil allow permits every URL.
func allowFunc(allow func(*url.URL) error) func(*url.URL) error {
	return func(u *url.URL) error {
		if allow == nil {
			return nil
		}
		if err := allow(new(*u)); err != nil {
			return wordedError{err}
		}
		return nil
	}
}

var scpStyle = regexp.MustCompile(`^([^@:/]+)@([^@:/\[\]]+|\[[0-9a-fA-F:.]+\]):(.*)$`)

// parseURL never quotes raw: a mistyped URL may hold a password anywhere. The
// path of an SSH URL comes back as the server is to receive it.
func parseURL(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	u, err := url.Parse(raw)
	if m := scpStyle.FindStringSubmatch(raw); m != nil {
		u, err = &url.URL{Scheme: "ssh", User: url.User(m[1]), Host: m[2], Path: m[3]}, nil
	}
	if err != nil || !slices.Contains([]string{"https", "http", "ssh"}, u.Scheme) || u.Hostname() == "" ||
		strings.ContainsFunc(raw, unicode.IsControl) {
		return nil, invalid("the URL must have the form " +
			"https://host/path, http://host/path, ssh://user@host/path or user@host:path")
	}
	if _, ok := u.User.Password(); ok {
		return nil, invalid("the URL holds a password; move it to the Secret's password key")
	}
	if u.RawQuery != "" || u.Fragment != "" {
		return nil, invalid("the URL has a query or a fragment")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return nil, invalid("the URL's port is not between 1 and 65535")
	}
	if u.Scheme == "ssh" {
		if !isRepository(u.Path) {
			return nil, invalid("the URL names no repository")
		}
		if strings.HasPrefix(u.Path, "/~") {
			u.Path = u.Path[1:]
		}
	}
	return u, nil
}

// isRepository rules out what git-upload-pack would take for an option.
func isRepository(path string) bool {
	return strings.Trim(path, "/") != "" && !strings.HasPrefix(path, "-")
}
