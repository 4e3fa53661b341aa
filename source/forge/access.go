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
	"github.com/nave-gitops/nave/source/internal/githubapp"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

const (
	maxBodyBytes = 1 << 20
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
	// pipeline is from GitLab's answer.
	pipeline int64
}

func (c *Client) prepare(target Target) (*access, error) {
	repository, ok := address.Parse(target.URL)
	if !ok {
		return nil, errors.New("the source's URL names no repository")
	}
	proxy, err := httpclient.ParseProxy(target.Proxy)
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
	anonymous := a.token == "" && a.app == nil
	if a.Secret == nil && !anonymous && !a.mayUseGitSecret() {
		return nil, fmt.Errorf("the source's own credentials are not sent to %s://%s; "+
			"name a Secret in %s.secretRef", a.api.Scheme, a.api.Host, a.field())
	}
	if err = a.checkHosts(proxy); err == nil && !anonymous {
		err = secret.CheckEncrypted(a.api, proxy)
	}
	if err != nil {
		return nil, err
	}
	most := int64(maxBodyBytes)
	if a.listing {
		most = maxPageBytes
	}
	a.http, err = c.pool.Client(httpclient.Options{
		Origin: a.api, Secret: secret, Proxy: proxy,
		Allow: a.Policy.Allow, CheckRedirect: withinOrigin, MaxBodyBytes: most,
	})
	return a, err
}

// checkHosts fails unless the Policy allows every server that a request involves. The proxy may be nil.
func (a *access) checkHosts(proxy *url.URL) error {
	err := a.Policy.Allow(a.api)
	if a.app != nil {
		err = cmp.Or(err, a.Policy.Allow(a.app.API))
	}
	if proxy != nil {
		err = cmp.Or(err, a.Policy.Allow(proxy))
	}
	return err
}

// credentials returns the Secret to use. One of its own inherits the source's authorities, which are no secret.
func (t Target) credentials() httpclient.Secret {
	if t.Secret == nil {
		return t.GitSecret
	}
	secret := httpclient.Secret(maps.Clone(t.Secret))
	if secret.Authorities() == nil {
		maps.Copy(secret, httpclient.Secret(t.GitSecret).Authorities())
	}
	return secret
}

func (a *access) authorize(secret httpclient.Secret, proxy *url.URL) (err error) {
	a.token = cmp.Or(secret.Word("token"), secret.Word("bearerToken"))
	// With SSH, the password is a key's passphrase or an account's.
	if forSSH := secret.Word("identity") != "" || a.Secret == nil && a.repository.Scheme == "ssh"; !forSSH {
		a.token = cmp.Or(a.token, secret.Word("password"))
	}
	switch {
	case a.token != "":
		return nil
	case a.Provider == v1alpha1.ProviderGitHub && githubapp.In(secret):
		a.app, err = githubapp.Parse(secret, proxy)
		return err
	case a.Secret != nil:
		return fmt.Errorf("the Secret that %s.secretRef names has no key token", a.field())
	case a.listing:
		return nil
	}
	return errors.New("the source has no credentials that the API takes; " +
		"name a Secret with the key token in commitStatus.secretRef")
}

// locate finds the API, and the repository's name there.
func (a *access) locate(secret httpclient.Secret) (err error) {
	root := a.APIURL
	if a.app != nil {
		root = cmp.Or(root, secret.Word("githubAppBaseURL"))
	}
	if a.api, err = url.Parse(strings.TrimRight(cmp.Or(root, a.usualAPI()), "/")); err != nil || a.api.Host == "" {
		return fmt.Errorf("%s.apiURL is not a URL", a.field())
	}
	a.project = a.repository.Path
	under := strings.Trim(strings.TrimSuffix(a.api.Path, apiPaths[a.Provider]), "/")
	if a.Provider != v1alpha1.ProviderGitHub && under != "" && a.repository.Scheme != "ssh" {
		// A server that is installed under a path has that in its HTTP addresses alone.
		a.project = strings.TrimPrefix(a.project, under+"/")
	}
	if a.Provider != v1alpha1.ProviderGitLab && strings.Count(a.project, "/") != 1 {
		return fmt.Errorf("the source's URL has the path %s, but one on GitHub or Gitea has OWNER/NAME", a.project)
	}
	return nil
}

// apiPaths are where a server of one's own has its API.
var apiPaths = map[string]string{
	v1alpha1.ProviderGitHub: "/api/v3", v1alpha1.ProviderGitLab: "/api/v4", v1alpha1.ProviderGitea: "/api/v1",
}

func (a *access) usualAPI() string {
	r := a.repository
	server := "https://" + r.Host
	if r.Scheme != "ssh" {
		if server = r.Scheme + "://" + r.Host; r.Port != 0 {
			server += ":" + strconv.Itoa(r.Port)
		}
	}
	if a.Provider == v1alpha1.ProviderGitHub && (r.Host == "github.com" || strings.HasSuffix(r.Host, ".ghe.com")) {
		return "https://api." + r.Host
	}
	return server + apiPaths[a.Provider]
}

// mayUseGitSecret reports whether the source's credentials may go to the API: to a
// host that has them anyway, and no less protected than on their way to Git.
func (a *access) mayUseGitSecret() bool {
	if a.app != nil && httpclient.SameOrigin(a.app.API, a.api) {
		return true
	}
	usual, err := url.Parse(a.usualAPI())
	sameHost := strings.EqualFold(a.api.Hostname(), strings.Trim(a.repository.Host, "[]"))
	known := sameHost || err == nil && httpclient.SameOrigin(usual, a.api)
	return known && (a.api.Scheme == "https" || a.repository.Scheme == "http")
}

// withinOrigin follows a repository that was renamed. It keeps the token from
// other hosts, and a POST from turning into a GET that seems to succeed.
func withinOrigin(next *http.Request, via []*http.Request) error {
	if next.Method != via[0].Method || !httpclient.SameOrigin(via[0].URL, next.URL) {
		return http.ErrUseLastResponse
	}
	return nil
}
