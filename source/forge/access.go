package forge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/address"
	"github.com/nave-gitops/nave/source/internal/dial"
	"github.com/nave-gitops/nave/source/internal/githubapp"
)

const (
	maxAnswer    = 1 << 20
	maxRedirects = 3
	userAgent    = "nave"
)

// access is a Target whose addresses and credentials have been worked out.
type access struct {
	Target
	repository address.Address
	api        *url.URL
	project    string
	token      string
	app        *githubapp.App
	http       *http.Client
}

func (c *Client) prepare(target Target) (*access, error) {
	repository, ok := address.Parse(target.URL)
	if !ok {
		return nil, errors.New("the source's URL names no repository")
	}
	proxy, err := dial.ParseProxy(target.Proxy)
	if err != nil {
		return nil, err
	}
	a := &access{Target: target, repository: repository}
	secret := target.credentials()
	if err := a.authorize(secret, proxy); err != nil {
		return nil, err
	}
	if err := a.locate(secret); err != nil {
		return nil, err
	}
	if a.Secret == nil && !a.mayBorrow() {
		return nil, fmt.Errorf("the source's own credentials are not sent to %s://%s; name a Secret in commitStatus.secretRef", a.api.Scheme, a.api.Host)
	}
	transport, err := c.transports.For(a.api, secret, proxy)
	a.http = &http.Client{Transport: bounded{transport}, CheckRedirect: withinOrigin}
	return a, err
}

// credentials returns the Secret to use. One of its own inherits the source's authorities, which are no secret.
func (t Target) credentials() map[string][]byte {
	if t.Secret == nil {
		return t.GitSecret
	}
	secret := maps.Clone(t.Secret)
	if value(secret, "ca.crt", "caFile") == "" {
		secret["ca.crt"] = []byte(value(t.GitSecret, "ca.crt", "caFile"))
	}
	return secret
}

// value returns that of the first key that has one.
func value(secret map[string][]byte, keys ...string) (v string) {
	for _, key := range keys {
		v = cmp.Or(v, strings.TrimSpace(string(secret[key])))
	}
	return v
}

func (a *access) authorize(secret map[string][]byte, proxy *url.URL) (err error) {
	a.token = value(secret, "token", "bearerToken")
	// With SSH, the password is a key's passphrase or an account's.
	if forSSH := value(secret, "identity") != "" || a.Secret == nil && a.repository.Scheme == "ssh"; !forSSH {
		a.token = cmp.Or(a.token, value(secret, "password"))
	}
	switch {
	case a.token != "":
		return nil
	case a.Provider == v1alpha1.ProviderGitHub && githubapp.In(secret):
		a.app, err = githubapp.Parse(secret, proxy)
		return err
	case a.Secret != nil:
		return errors.New("the Secret that commitStatus.secretRef names has no key token")
	}
	return errors.New("the source has no credentials that the API takes; name a Secret with the key token in commitStatus.secretRef")
}

// locate finds the API, and the repository's name there.
func (a *access) locate(secret map[string][]byte) (err error) {
	root := a.APIURL
	if a.app != nil {
		root = cmp.Or(root, value(secret, "githubAppBaseURL"))
	}
	if a.api, err = url.Parse(strings.TrimRight(cmp.Or(root, a.usualAPI()), "/")); err != nil || a.api.Host == "" {
		return errors.New("commitStatus.apiURL is not a URL")
	}
	a.project = a.repository.Path
	if a.Provider == v1alpha1.ProviderGitHub {
		if strings.Count(a.project, "/") != 1 {
			return fmt.Errorf("the source's URL has the path %s, but one on GitHub has OWNER/NAME", a.project)
		}
	} else if under := strings.Trim(strings.TrimSuffix(a.api.Path, "/api/v4"), "/"); under != "" && a.repository.Scheme != "ssh" {
		// A GitLab that is installed under a path has that in its HTTP addresses alone.
		a.project = strings.TrimPrefix(a.project, under+"/")
	}
	return nil
}

func (a *access) usualAPI() string {
	r := a.repository
	server := "https://" + r.Host
	if r.Scheme != "ssh" {
		if server = r.Scheme + "://" + r.Host; r.Port != 0 {
			server += ":" + strconv.Itoa(r.Port)
		}
	}
	switch {
	case a.Provider == v1alpha1.ProviderGitLab:
		return server + "/api/v4"
	case r.Host == "github.com" || strings.HasSuffix(r.Host, ".ghe.com"):
		return "https://api." + r.Host
	}
	return server + "/api/v3"
}

// mayBorrow reports whether the source's credentials may go to the API: to a
// host that has them anyway, and no less protected than on their way to Git.
func (a *access) mayBorrow() bool {
	if a.app != nil && dial.SameOrigin(a.app.API, a.api) {
		return true
	}
	usual, err := url.Parse(a.usualAPI())
	known := strings.EqualFold(a.api.Hostname(), strings.Trim(a.repository.Host, "[]")) || err == nil && dial.SameOrigin(usual, a.api)
	return known && (a.api.Scheme == "https" || a.repository.Scheme == "http")
}

// withinOrigin follows a repository that was renamed. It keeps the token from
// other hosts, and a POST from turning into a GET that seems to succeed.
func withinOrigin(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || next.Method != via[0].Method || !dial.SameOrigin(via[0].URL, next.URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// bounded limits answers, which are read whole.
type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}
