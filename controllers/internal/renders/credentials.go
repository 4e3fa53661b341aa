package renders

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/remote"
)

// Secrets reads Secrets, as a client.Reader does.
type Secrets interface {
	Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error
}

// credentials returns what opens the remote inputs of a render. They come from the Sync's own
// namespace, and each Secret is read once, when it is first needed.
func credentials(
	ctx context.Context, secrets Secrets, owner *v1alpha1.Sync, helm *v1alpha1.Helm,
) (all []remote.Credential) {
	add := func(url string, ref v1alpha1.LocalRef) {
		read := sync.OnceValues(func() (map[string][]byte, error) {
			var secret corev1.Secret
			if err := secrets.Get(ctx, client.ObjectKey{Namespace: owner.Namespace, Name: ref.Name}, &secret); err != nil {
				return nil, fmt.Errorf("cannot read the Secret: %w", err)
			}
			return secret.Data, nil
		})
		all = append(all, remote.Credential{
			URL: url, Secret: func(context.Context) (map[string][]byte, error) { return read() },
		})
	}
	if helm != nil && helm.Chart != nil && helm.Chart.SecretRef != nil {
		add(helm.Chart.URL, *helm.Chart.SecretRef)
	}
	for _, c := range owner.Spec.Credentials {
		add(c.URL, c.SecretRef)
	}
	return all
}
