package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/expiry"
)

// ErrSecret reports a Secret that cannot be read.
var ErrSecret = errors.New("cannot read the Secret")

// ReadSecret returns nil only for a nil ref, or with an error: a Secret that lacks its keys is an error later.
func ReadSecret(ctx context.Context, api client.Reader, namespace string, ref *v1alpha1.LocalRef) (map[string][]byte, error) {
	if ref == nil {
		return nil, nil
	}
	var secret corev1.Secret
	if err := api.Get(ctx, types.NamespacedName{Namespace: namespace, Name: ref.Name}, &secret); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSecret, err)
	}
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	return data, nil
}

func expiryOf(secret map[string][]byte) *v1alpha1.Expiry {
	token := cmp.Or(string(secret["bearerToken"]), string(secret["password"]))
	authorities := cmp.Or(string(secret["ca.crt"]), string(secret["caFile"]))
	return expiry.Of(strings.TrimSpace(token), secret["tls.crt"], []byte(authorities))
}
