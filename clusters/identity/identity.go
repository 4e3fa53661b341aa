// Package identity gives short-lived tokens for a cluster, from the identity that this
// process has in a cloud or on the hub. It stores no secret and runs no program.
package identity

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/nave-gitops/nave/api/cloud"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/clusters"
)

const timeout = 8 * time.Second

// An issuer makes a new token at each call.
type issuer func(context.Context) (token string, expires time.Time, _ error)

// Config returns a configuration that renews its token by itself, and so never has to reconnect for one.
// It makes no request. A request for which there is no token fails with a clusters.TokenError.
func Config(endpoint v1alpha1.Endpoint, hub Hub) (*rest.Config, error) {
	ca, err := authorities(endpoint.CAData)
	if err != nil {
		return nil, err
	}
	var from source
	switch id := endpoint.Identity; {
	case id.AWS != nil:
		from = source{"AWS", eks(*id.AWS)}
	case id.GCP != nil:
		from = source{"Google Cloud", gke}
	case id.Azure != nil:
		from = source{"Azure", aks(nil)}
	case id.ServiceAccountToken != nil:
		from = source{"the hub", hub.issuer(*id.ServiceAccountToken, endpoint.Server)}
	default:
		return nil, errors.New("it has no identity that this version of Nave knows")
	}
	config := &rest.Config{Host: endpoint.Server, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
	config.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedTokenSource(from)))
	return config, nil
}

type source struct {
	name  string
	issue issuer
}

// Token implements oauth2.TokenSource. It has a token renewed well before its end, since clocks differ.
func (s source) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	token, expires, err := s.issue(ctx)
	switch {
	case err == nil:
		return &oauth2.Token{AccessToken: token, Expiry: time.Now().Add(time.Until(expires) * 2 / 3)}, nil
	case ctx.Err() != nil:
		return nil, clusters.TokenError(fmt.Sprintf("%s gave no token within %s", s.name, timeout))
	}
	return nil, clusters.TokenError(s.name + " gave no token: " + cloud.Message(err))
}
