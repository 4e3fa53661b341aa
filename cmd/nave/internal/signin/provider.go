package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"k8s.io/client-go/transport"
)

const providerTimeout = 15 * time.Second

// A provider is the OIDC server. It is discovered on first use, so that the console can start while that is down.
type provider struct {
	Options
	// ctx has the HTTP client, and lasts as long as the console.
	ctx        context.Context
	discovered atomic.Pointer[oidc.Provider]
}

func newProvider(ctx context.Context, opts Options) (*provider, error) {
	authorities, err := opts.secret("ca.crt")
	if err != nil {
		return nil, err
	}
	trusting, err := transport.New(&transport.Config{TLS: transport.TLSConfig{CAData: []byte(authorities)}})
	if err != nil {
		return nil, fmt.Errorf("ca.crt in --oidc-secret-dir: %w", err)
	}
	return &provider{Options: opts, ctx: oidc.ClientContext(ctx, &http.Client{Transport: trusting, Timeout: providerTimeout})}, nil
}

// secret returns a file of the SecretDir, or "" if there is none.
func (o Options) secret(name string) (string, error) {
	if o.SecretDir == "" {
		return "", nil
	}
	text, err := os.ReadFile(filepath.Join(o.SecretDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(text)), err
}

// config reads the client's secret each time, since that may be replaced.
func (p *provider) config() (*oauth2.Config, error) {
	if p.discovered.Load() == nil {
		found, err := oidc.NewProvider(p.ctx, p.Issuer)
		if err != nil {
			return nil, fmt.Errorf("the provider %s cannot be used: %w", p.Issuer, err)
		}
		p.discovered.Store(found)
	}
	secret, err := p.secret("clientSecret")
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: secret, Endpoint: p.discovered.Load().Endpoint(), RedirectURL: p.URL + CallbackPath, Scopes: p.Scopes,
	}, err
}

var errNoIDToken = errors.New("the provider has given no ID token; --oidc-scopes must have openid")

// identify verifies the ID token that came with a token.
func (p *provider) identify(token *oauth2.Token) (Person, *oidc.IDToken, error) {
	raw, _ := token.Extra("id_token").(string)
	if raw == "" {
		return Person{}, nil, errNoIDToken
	}
	id, err := p.discovered.Load().Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(p.ctx, raw)
	if err != nil {
		return Person{}, nil, err
	}
	var claims map[string]json.RawMessage
	if err := id.Claims(&claims); err != nil {
		return Person{}, nil, err
	}
	person, err := p.personOf(claims)
	return person, id, err
}

// keep ends a session once the provider no longer vouches for the same person with the same groups.
func (p *provider) keep(s *Session, refreshToken string, expiry time.Time) {
	defer s.end()
	for {
		select {
		case <-s.Done():
			return
		case <-time.After(max(time.Until(expiry), time.Second)):
		}
		config, err := p.config()
		if err != nil || refreshToken == "" {
			return
		}
		token, err := config.TokenSource(p.ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
		if err != nil {
			return
		}
		person, id, err := p.identify(token)
		if err != nil || !person.Equal(s.Person) {
			return
		}
		refreshToken, expiry = token.RefreshToken, id.Expiry
	}
}
