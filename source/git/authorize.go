package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nave-gitops/nave/source/internal/githubapp"
	"github.com/nave-gitops/nave/source/internal/httpclient"
)

// An authorizer returns the value of the Authorization header, which may be
// empty. If its last answer was refused, it returns another if it can.
type authorizer func(ctx context.Context, refused bool) (string, error)

func (f *Fetcher) authorizer(at endpoint) (authorizer, error) {
	if githubapp.In(at.secret) || at.secret.HasAny("password", "bearerToken") {
		if err := at.secret.CheckEncrypted(at.url, at.proxy); err != nil {
			return nil, invalid("%v", err)
		}
	}
	if githubapp.In(at.secret) {
		return f.appAuthorizer(at)
	}
	keys := []string{"username", "password", "bearerToken", "githubAppID"}
	switch {
	case at.url.Scheme == "https":
		keys = append(keys, "ca.crt", "caFile", "tls.crt")
	case at.proxy != nil && at.proxy.Scheme == "https":
		keys = append(keys, "ca.crt", "caFile")
	}
	if at.secret != nil && !at.secret.HasAny(keys...) {
		return nil, invalid("the Secret has none of the keys for an %s URL: %s", at.url.Scheme, strings.Join(keys, ", "))
	}
	login, err := at.secret.Login(at.url.User.Username())
	if err != nil {
		return nil, invalid("%v", err)
	}
	return func(context.Context, bool) (string, error) { return login.Authorization(), nil }, nil
}

func (f *Fetcher) appAuthorizer(at endpoint) (authorizer, error) {
	if at.secret.HasAny("password", "bearerToken") {
		return nil, invalid("the Secret has both a GitHub App and a password or bearerToken; keep one")
	}
	app, err := githubapp.Parse(at.secret, at.proxy)
	if err != nil {
		return nil, invalid("%v", err)
	}
	if err := at.allow(app.API); err != nil {
		return nil, err
	}
	var token string
	return func(ctx context.Context, refused bool) (_ string, err error) {
		if refused {
			token, err = f.tokens.Replace(ctx, app, token)
		} else {
			token, err = f.tokens.Get(ctx, app)
		}
		switch {
		case errors.Is(err, githubapp.ErrInvalid):
			return "", invalid("%v", err)
		case errors.Is(err, githubapp.ErrRefused):
			return "", fmt.Errorf("%w: %w", ErrAuth, err)
		case err != nil:
			return "", wordedError{fetchError(app.API.Host, err)}
		}
		return httpclient.Login{User: githubapp.Username, Password: token}.Authorization(), nil
	}, nil
}
