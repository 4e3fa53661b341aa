package checks

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/tenancy"
	"github.com/nave-gitops/nave/source/check"
)

const (
	timeout = 10 * time.Second
	// secretLife is how long a version of a Secret stays in memory.
	secretLife = 10 * time.Minute
)

// A Measure makes one measurement for a Sync of a namespace.
type Measure func(ctx context.Context, namespace string, check v1alpha1.Check) v1alpha1.CheckResult

// FromHub returns the Measure that asks real servers. Own is Nave's namespace, and api bypasses the cache.
func FromHub(cached, api client.Reader, own string) Measure {
	var servers check.Client
	credentials := secrets{cached, api, cache.NewExpiring()}
	return func(ctx context.Context, namespace string, c v1alpha1.Check) v1alpha1.CheckResult {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		allowed, err := tenancy.EgressOf(ctx, cached, own, namespace)
		if err != nil {
			return check.Unknown(c, err)
		}
		var data map[string][]byte
		if ref := c.Server().SecretRef; ref != nil {
			if data, err = credentials.read(ctx, types.NamespacedName{Namespace: namespace, Name: ref.Name}); err != nil {
				return check.Unknown(c, fmt.Errorf("its Secret cannot be read: %w", err))
			}
		}
		return servers.Measure(ctx, c, data, allowed)
	}
}

// A secrets reads each version of a Secret once, however many clusters are measured with it.
type secrets struct {
	// cached has only their metadata.
	cached, api client.Reader
	versions    *cache.Expiring
}

func (s secrets) read(ctx context.Context, key types.NamespacedName) (map[string][]byte, error) {
	current := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	if err := s.cached.Get(ctx, key, current); err != nil {
		return nil, err
	}
	version := key.String() + "@" + current.ResourceVersion
	if data, known := s.versions.Get(version); known {
		return data.(map[string][]byte), nil
	}
	var secret corev1.Secret
	if err := s.api.Get(ctx, key, &secret); err != nil {
		return nil, err
	}
	s.versions.Set(version, secret.Data, secretLife)
	return secret.Data, nil
}
