package identity

import (
	"cmp"
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// tokenLife is the least that Kubernetes grants.
const tokenLife = 10 * time.Minute

// Hub issues the tokens of a ServiceAccount.
type Hub struct {
	// Client must know the core and the authentication group.
	Client  client.Client
	Account types.NamespacedName
}

func (h Hub) issuer(id v1alpha1.ServiceAccountIdentity, server string) issuer {
	audience := cmp.Or(id.Audience, server)
	return func(ctx context.Context) (string, time.Time, error) {
		account := &corev1.ServiceAccount{}
		account.Namespace, account.Name = h.Account.Namespace, h.Account.Name
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			Audiences: []string{audience}, ExpirationSeconds: new(int64(tokenLife.Seconds())),
		}}
		if err := h.Client.SubResource("token").Create(ctx, account, request); err != nil {
			return "", time.Time{}, err
		}
		// With a token that the hub accepts, the server could act as the controller.
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: request.Status.Token}}
		if err := h.Client.Create(ctx, review); err != nil {
			return "", time.Time{}, err
		}
		if review.Status.Authenticated {
			return "", time.Time{}, fmt.Errorf("the hub itself accepts the audience %q; choose one for this cluster alone", audience)
		}
		return request.Status.Token, request.Status.ExpirationTimestamp.Time, nil
	}
}
