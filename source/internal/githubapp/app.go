// Package githubapp trades a GitHub App's private key for installation tokens.
// No error holds a key, a token or the body of an answer.
package githubapp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v88/github"

	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// Username goes with a token in Git's basic authentication.
const Username = "x-access-token"

const maxBodyBytes = 8 << 20

const (
	keyID           = "githubAppID"
	keyInstallation = "githubAppInstallationID"
	keyOwner        = "githubAppInstallationOwner"
	keyPrivateKey   = "githubAppPrivateKey"
	keyBaseURL      = "githubAppBaseURL"
)

// App is one installation of a GitHub App, and the way to its API.
type App struct {
	// API is https://api.github.com, or the Secret's githubAppBaseURL.
	API *url.URL

	id, installation int64
	owner            string // if installation is zero
	secret           httpclient.Secret
	proxy            *url.URL
}

// In reports whether a Secret's data has any of an App's keys.
func In(secret httpclient.Secret) bool {
	return secret.HasAny(keyID, keyInstallation, keyOwner, keyPrivateKey, keyBaseURL)
}

// Parse reads an App from a Secret's data, whose TLS keys also apply to the
// API. The proxy may be nil.
func Parse(secret httpclient.Secret, proxy *url.URL) (*App, error) {
	app := &App{owner: secret.Word(keyOwner), secret: secret, proxy: proxy}
	var err error
	if app.id, err = number(secret, keyID); err != nil {
		return nil, err
	}
	switch {
	case secret.Word(keyPrivateKey) == "":
		return nil, invalid("the Secret has no %s", keyPrivateKey)
	case (app.owner == "") == (secret.Word(keyInstallation) == ""):
		return nil, invalid("the Secret needs exactly one of %s and %s", keyInstallation, keyOwner)
	case app.owner == "":
		if app.installation, err = number(secret, keyInstallation); err != nil {
			return nil, err
		}
	case !regexp.MustCompile(`^[\w-]+$`).MatchString(app.owner):
		return nil, invalid("the Secret's %s is not the name of an organization or a user", keyOwner)
	}
	app.API, err = url.Parse(strings.TrimRight(cmp.Or(secret.Word(keyBaseURL), "https://api.github.com"), "/"))
	if err != nil || app.API.Scheme != "https" && app.API.Scheme != "http" || app.API.Hostname() == "" ||
		app.API.User != nil || app.API.RawQuery != "" || app.API.Fragment != "" {
		return nil, invalid("the Secret's %s must have the form https://host/api/v3", keyBaseURL)
	}
	if err := secret.CheckEncrypted(app.API, proxy); err != nil {
		return nil, invalid("%v", err)
	}
	return app, nil
}

func number(secret httpclient.Secret, key string) (int64, error) {
	n, err := strconv.ParseInt(secret.Word(key), 10, 64)
	if err != nil || n <= 0 {
		return 0, invalid("the Secret's %s is missing or not a number", key)
	}
	return n, nil
}

// cacheKey covers the private key, so that knowing an App's number earns nobody
// its token, and the proxy, so that nobody plants a token for others.
type cacheKey struct {
	secret [sha256.Size]byte
	proxy  string
}

func (a *App) cacheKey() cacheKey {
	key := cacheKey{secret: a.secret.Digest()}
	if a.proxy != nil {
		key.proxy = a.proxy.String()
	}
	return key
}

// client returns one that signs its requests as the App.
func (a *App) client(pool *httpclient.Pool) (*github.Client, error) {
	client, err := pool.Client(httpclient.Options{
		Origin: a.API, Secret: a.secret, Proxy: a.proxy, MaxBodyBytes: maxBodyBytes,
		// The signing transport would sign a request to any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	if err != nil {
		return nil, invalid("%v", err)
	}
	client.Transport, err = ghinstallation.NewAppsTransport(client.Transport, a.id, a.secret.Text(keyPrivateKey))
	if err != nil {
		return nil, invalid("the Secret's %s is not an RSA key in PEM format", keyPrivateKey)
	}
	return github.NewClient(github.WithURLs(new(a.API.String()+"/"), nil), github.WithHTTPClient(client))
}

// issue asks GitHub for a new token.
func (a *App) issue(ctx context.Context, pool *httpclient.Pool) (*github.InstallationToken, error) {
	client, err := a.client(pool)
	if err != nil {
		return nil, err
	}
	installation := a.installation
	if installation == 0 {
		if installation, err = a.findInstallation(ctx, client.Apps); err != nil {
			return nil, err
		}
	}
	token, response, err := client.Apps.CreateInstallationToken(ctx, installation, nil)
	if err != nil {
		return nil, a.explain(response, err)
	}
	if token.GetToken() == "" || token.GetExpiresAt().IsZero() {
		return nil, a.malformed()
	}
	return token, nil
}

func (a *App) findInstallation(ctx context.Context, apps *github.AppsService) (int64, error) {
	found, response, err := apps.GetOrganizationInstallation(ctx, a.owner)
	if response != nil && response.StatusCode == http.StatusNotFound {
		found, response, err = apps.GetUserInstallation(ctx, a.owner)
	}
	if err != nil {
		return 0, a.explain(response, err)
	}
	return found.GetID(), nil
}
