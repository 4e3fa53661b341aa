package synctarget

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/sops"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

const recentKeys = 256

// A keyStore reads each version of a Secret with keys once, however many clusters need it.
type keyStore struct {
	// cache has the Secrets' metadata, and api their data.
	cache, api client.Reader
	// namespace is Nave's own, which alone may use services.
	namespace string
	services  *sops.Services
	loading   singleflight.Group
	// recent maps a keySource to *sops.Keys.
	recent *lru.Cache
}

// keySource identifies what some content is decrypted with. The zero keySource is no decryption.
type keySource struct {
	// secret has no name if services are all there is.
	secret types.NamespacedName
	// version is empty if the Secret does not exist.
	version string
}

// secretOf returns the name of the Secret that holds the keys for some settings, if any.
func secretOf(settings v1alpha1.Settings) string {
	if d := settings.Decryption; d != nil && d.SecretRef != nil {
		return d.SecretRef.Name
	}
	return ""
}

// sourceOf makes no request.
func (k *keyStore) sourceOf(ctx context.Context, namespace string, settings v1alpha1.Settings) (keySource, error) {
	if settings.Decryption == nil {
		return keySource{}, nil
	}
	source := keySource{secret: types.NamespacedName{Namespace: namespace, Name: secretOf(settings)}}
	secret := &metav1.PartialObjectMetadata{}
	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err := k.cache.Get(ctx, source.secret, secret); err != nil {
		return source, client.IgnoreNotFound(err)
	}
	source.version = string(secret.UID) + "/" + secret.ResourceVersion
	return source, nil
}

func (k *keyStore) get(ctx context.Context, source keySource) (*sops.Keys, error) {
	if source == (keySource{}) {
		return nil, nil
	}
	keys, err, _ := k.loading.Do(fmt.Sprint(source), func() (any, error) {
		if keys, ok := k.recent.Get(source); ok {
			return keys, nil
		}
		var secret corev1.Secret
		if source.version != "" {
			if err := k.api.Get(ctx, source.secret, &secret); err != nil {
				return nil, fmt.Errorf("reading the Secret %s: %w", source.secret.Name, err)
			}
		}
		var services *sops.Services
		if source.secret.Namespace == k.namespace {
			services = k.services
		}
		keys := sops.NewKeys(secret.Data, services)
		k.recent.Add(source, keys)
		return keys, nil
	})
	if err != nil {
		return nil, err
	}
	return keys.(*sops.Keys), nil
}

// explain adds to an error of decryption that the Secret is missing, if that may be its cause.
func (s keySource) explain(err error) error {
	if errors.Is(err, sops.ErrNoKey) && s.secret.Name != "" && s.version == "" {
		return fmt.Errorf("the Secret %s does not exist: %w", s.secret.Name, err)
	}
	return err
}
