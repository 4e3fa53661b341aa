package renders

import (
	"cmp"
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
func (c *Cache) credentials(ctx context.Context, owner *v1alpha1.Sync, helm *v1alpha1.Helm) (all []remote.Credential) {
	add := func(url string, read func() (map[string][]byte, error)) {
		once := sync.OnceValues(read)
		all = append(all, remote.Credential{URL: url, Secret: func(context.Context) (map[string][]byte, error) { return once() }})
	}
	addSecret := func(url string, ref v1alpha1.LocalRef) {
		add(url, func() (map[string][]byte, error) { return readSecret(ctx, c.secrets, owner.Namespace, ref) })
	}
	switch chart := cmp.Or(helm, &v1alpha1.Helm{}).Chart; {
	case chart == nil:
	case chart.SecretRef != nil:
		addSecret(chart.URL, *chart.SecretRef)
	case chart.CloudIdentity != "":
		add(chart.URL, func() (map[string][]byte, error) {
			if owner.Namespace != c.runner.slots.own {
				return nil, remote.ErrTenantIdentity
			}
			return c.remotes.CloudLogin(ctx, chart.CloudIdentity, chart.URL)
		})
	}
	for _, given := range owner.Spec.Credentials {
		addSecret(given.URL, given.SecretRef)
	}
	return all
}

func readSecret(ctx context.Context, secrets Secrets, namespace string, ref v1alpha1.LocalRef) (map[string][]byte, error) {
	var secret corev1.Secret
	if err := secrets.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, &secret); err != nil {
		return nil, fmt.Errorf("cannot read the Secret: %w", err)
	}
	return secret.Data, nil
}
