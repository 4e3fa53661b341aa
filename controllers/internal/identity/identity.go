// Package identity tells this hub from others of the same name. The identity is a
// random string in a ConfigMap, which replicas and shards share.
package identity

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
)

// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch,resourceNames=nave-identity,namespace=nave-system
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=create,namespace=nave-system

// Source gives the hub's identity. It is safe for concurrent use.
type Source struct {
	hub      client.Client
	uncached client.Reader
	key      client.ObjectKey

	mu   sync.Mutex
	last string
}

// NewSource returns the Source of the hub whose own namespace is given.
func NewSource(hub client.Client, uncached client.Reader, namespace string) *Source {
	return &Source{
		hub: hub, uncached: uncached, key: client.ObjectKey{Namespace: namespace, Name: v1alpha1.IdentityConfigMap},
	}
}

// Hub returns the identity, and those whose place this hub may take.
func (s *Source) Hub(ctx context.Context) (apply.Hub, error) {
	id, err := s.id(ctx)
	if err != nil {
		return apply.Hub{}, fmt.Errorf("reading the hub's identity from ConfigMap %s: %w", s.key, err)
	}
	var interventions v1alpha1.InterventionList
	if err := s.hub.List(ctx, &interventions, client.InNamespace(s.key.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return apply.Hub{}, err
	}
	hub := apply.Hub{ID: id, Takeovers: map[string]time.Time{}}
	for _, iv := range interventions.Items {
		inForce := iv.Spec.Action == v1alpha1.ActionTakeover &&
			(iv.Spec.Until == nil || time.Now().Before(iv.Spec.Until.Time))
		if inForce && iv.CreationTimestamp.After(hub.Takeovers[iv.Spec.Hub]) {
			hub.Takeovers[iv.Spec.Hub] = iv.CreationTimestamp.Time
		}
	}
	return hub, nil
}

// id creates the ConfigMap if it is missing. One that was deleted under a running
// controller gets the same identity again.
func (s *Source) id(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var stored corev1.ConfigMap
	err := s.hub.Get(ctx, s.key, &stored)
	if apierrors.IsNotFound(err) {
		err = s.uncached.Get(ctx, s.key, &stored)
	}
	if apierrors.IsNotFound(err) {
		stored.ObjectMeta = metav1.ObjectMeta{Namespace: s.key.Namespace, Name: s.key.Name}
		stored.Data = map[string]string{v1alpha1.IdentityKey: cmp.Or(s.last, string(uuid.NewUUID()))}
		if err = s.hub.Create(ctx, &stored); err != nil && !apierrors.IsAlreadyExists(err) && s.last != "" {
			return s.last, nil // Nave's namespace may be on its way out, and the Syncs in it have yet to orphan.
		}
	}
	if err != nil {
		return "", err
	}
	id := strings.TrimSpace(stored.Data[v1alpha1.IdentityKey])
	if id == "" {
		return "", fmt.Errorf("it has no key %q; restore it, or delete the ConfigMap", v1alpha1.IdentityKey)
	}
	s.last = id
	return id, nil
}
