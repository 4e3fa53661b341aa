// Package secretvalues reads what helm.valuesFrom names. The values stay in memory.
package secretvalues

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

const recentSecrets = 256

// ErrMissing is in the error if a Secret or its key does not exist.
var ErrMissing = errors.New("does not exist")

// A Store reads each version of a Secret once. It is safe for concurrent use.
type Store struct {
	// cache has the Secrets' metadata, and api their data.
	cache, api client.Reader
	// recent maps a version to a *corev1.Secret.
	recent *lru.Cache
}

// NewStore returns a Store.
func NewStore(cache, api client.Reader) *Store {
	return &Store{cache: cache, api: api, recent: lru.New(recentSecrets)}
}

// Values are those of some references.
type Values struct {
	// ByIndex lacks the optional ones that are missing.
	ByIndex map[int][]byte
	// Digest changes with them, and is empty without any. Its keys are the Secrets' UIDs, so
	// one who may not read those cannot test a guess against it.
	Digest string
}

// Get reads the values of some references in a namespace.
func (s *Store) Get(ctx context.Context, namespace string, refs []v1alpha1.ValuesReference) (Values, error) {
	values := Values{ByIndex: map[int][]byte{}}
	var sums []byte
	for i, ref := range refs {
		secret, err := s.secret(ctx, types.NamespacedName{Namespace: namespace, Name: ref.Name})
		if client.IgnoreNotFound(err) != nil {
			return Values{}, fmt.Errorf("helm.valuesFrom[%d]: reading the Secret %s: %w", i, ref.Name, err)
		}
		data, found := secret.Data[ref.Key()]
		switch {
		case found:
			keyed := hmac.New(sha256.New, fmt.Append(nil, secret.UID, i))
			keyed.Write(data)
			values.ByIndex[i], sums = data, keyed.Sum(sums)
		case ref.Optional:
		case err != nil:
			return Values{}, fmt.Errorf("helm.valuesFrom[%d]: the Secret %s %w in the namespace %s", i, ref.Name, ErrMissing, namespace)
		default:
			return Values{}, fmt.Errorf("helm.valuesFrom[%d]: the key %s %w in the Secret %s", i, ref.Key(), ErrMissing, ref.Name)
		}
	}
	if len(sums) > 0 {
		values.Digest = digest.Of(sums)
	}
	return values, nil
}

// secret returns an empty one with an error.
func (s *Store) secret(ctx context.Context, name types.NamespacedName) (*corev1.Secret, error) {
	known := &metav1.PartialObjectMetadata{}
	known.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err := s.cache.Get(ctx, name, known); err != nil {
		return &corev1.Secret{}, err
	}
	version := string(known.UID) + "/" + known.ResourceVersion
	if secret, ok := s.recent.Get(version); ok {
		return secret.(*corev1.Secret), nil
	}
	secret := &corev1.Secret{}
	if err := s.api.Get(ctx, name, secret); err != nil {
		return &corev1.Secret{}, err
	}
	s.recent.Add(version, secret)
	return secret, nil
}
