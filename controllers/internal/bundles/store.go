// Package bundles reads and writes Bundles on the hub. The manager caches only
// their metadata; the data of the latest few is kept here.
package bundles

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/keymutex"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/source/bundle"
)

// +kubebuilder:rbac:groups=nave.dev,resources=bundles,verbs=get;list;watch;create;delete

const (
	locks = 64
	// sizeAnnotation lets metadata say how large a part is.
	sizeAnnotation = "nave.dev/size"
	// headAnnotation names the Bundle that a part belongs to. A chunk has none, and chunksAnnotation lists those of a first part.
	headAnnotation, chunksAnnotation = "nave.dev/bundle", "nave.dev/chunks"
	parallelWrites                   = 4
)

// ErrQuota means that a tenant's Bundles would take too much of the hub.
var ErrQuota = errors.New("the Bundles of this namespace would exceed --max-tenant-bundle-size")

// Store is safe for concurrent use.
type Store struct {
	hub    client.Client
	api    client.Reader
	recent *recent
	// accounts keeps two Syncs of a namespace from both taking the last of its quota.
	accounts keymutex.KeyMutex
	reading  keymutex.KeyMutex
}

// NewStore returns a Store.
func NewStore(mgr ctrl.Manager) *Store {
	return &Store{
		hub: mgr.GetClient(), api: mgr.GetAPIReader(), recent: newRecent(),
		accounts: keymutex.NewHashed(locks), reading: keymutex.NewHashed(locks),
	}
}

// Read returns a fresh copy of a Bundle's content.
func (s *Store) Read(ctx context.Context, namespace, name string) (bundle.Content, error) {
	return bundle.ReadParts(name, s.Parts(ctx, namespace, name))
}

// Parts is Part for one Bundle.
func (s *Store) Parts(ctx context.Context, namespace, name string) bundle.Parts {
	return func(index int) (v1alpha1.BundleSpec, error) { return s.Part(ctx, namespace, name, index) }
}

// ErrNoPart means that a Bundle has fewer parts.
var ErrNoPart = errors.New("the Bundle has no such part")

// Part returns one part of a Bundle, which must not be changed.
func (s *Store) Part(ctx context.Context, namespace, name string, index int) (v1alpha1.BundleSpec, error) {
	key := types.NamespacedName{Namespace: namespace, Name: name}
	first, err := s.get(ctx, key)
	if err != nil || index == 0 {
		return first, err
	}
	// Past the last part, the name could be another Bundle's.
	if index < 0 || index >= int(first.Parts) {
		return v1alpha1.BundleSpec{}, ErrNoPart
	}
	part, err := s.get(ctx, types.NamespacedName{Namespace: namespace, Name: bundle.PartName(name, first, index)})
	if err != nil {
		s.recent.remove(key) // It may be stored anew, with other parts.
	}
	return part, err
}

// get lets the agents that ask for a part at once share a read.
func (s *Store) get(ctx context.Context, key types.NamespacedName) (v1alpha1.BundleSpec, error) {
	s.reading.LockKey(key.String())
	defer func() { _ = s.reading.UnlockKey(key.String()) }() // It cannot fail.
	if spec, ok := s.recent.get(key); ok {
		return spec, nil
	}
	var part v1alpha1.Bundle
	if err := s.api.Get(ctx, key, &part); err != nil {
		return part.Spec, err
	}
	s.recent.add(key, part.Spec)
	return part.Spec, nil
}

// Objects returns a fresh copy of a Bundle's objects.
func (s *Store) Objects(ctx context.Context, namespace, name string) ([]*unstructured.Unstructured, error) {
	content, err := s.Read(ctx, namespace, name)
	return content.Objects, err
}

// List returns the metadata of Bundles, from the cache.
func (s *Store) List(ctx context.Context, opts ...client.ListOption) ([]metav1.PartialObjectMetadata, error) {
	return listFrom(ctx, s.hub, opts...)
}

func listFrom(
	ctx context.Context, hub client.Reader, opts ...client.ListOption,
) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("BundleList"))
	err := hub.List(ctx, &list, opts...)
	return list.Items, err
}

// Ensure creates the parts that the hub lacks. A quota of zero is none.
func (s *Store) Ensure(ctx context.Context, sync types.NamespacedName, parts []v1alpha1.BundleSpec, quota int64) error {
	lack := shelf{s.hub, sync}.lacks(ctx, parts)
	if missing := slices.Concat(lack.first, lack.chunks); quota > 0 && len(missing) > 0 {
		s.accounts.LockKey(sync.Namespace)
		defer func() { _ = s.accounts.UnlockKey(sync.Namespace) }() // It cannot fail.
		if err := s.checkQuota(ctx, missing, quota); err != nil {
			return err
		}
	}
	// Whoever finds the first part must find the rest.
	if err := s.create(ctx, lack.chunks); err != nil {
		return err
	}
	if old := lack.replaces; old != nil {
		err := s.hub.Delete(ctx, old, client.Preconditions{UID: &old.UID})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return fmt.Errorf("replacing Bundle %s: %w", old.Name, err)
		}
	}
	return s.create(ctx, lack.first)
}

func (s *Store) create(ctx context.Context, parts []*v1alpha1.Bundle) error {
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(parallelWrites)
	for _, part := range parts {
		writes.Go(func() error {
			if err := s.hub.Create(ctx, part.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("storing Bundle %s: %w", part.Name, err)
			} else if err == nil {
				s.recent.add(client.ObjectKeyFromObject(part), part.Spec)
			}
			return nil
		})
	}
	return writes.Wait()
}

// ListOnServer is List without the cache.
func (s *Store) ListOnServer(ctx context.Context, opts ...client.ListOption) ([]metav1.PartialObjectMetadata, error) {
	return listFrom(ctx, s.api, opts...)
}

func sizeOf(part v1alpha1.BundleSpec) int { return len(part.Data) + len(part.Generated) }

// checkQuota asks the API server, since the cache lacks the Bundles just created.
func (s *Store) checkQuota(ctx context.Context, missing []*v1alpha1.Bundle, quota int64) error {
	stored, err := listFrom(ctx, s.api, client.InNamespace(missing[0].Namespace))
	if err != nil {
		return err
	}
	sizes := map[string]int64{}
	for _, part := range stored {
		size, _ := strconv.ParseUint(part.Annotations[sizeAnnotation], 10, 32) // Without one, Nave did not write it.
		sizes[part.Name] = int64(size)
	}
	for _, part := range missing {
		sizes[part.Name] = int64(sizeOf(part.Spec))
	}
	for _, size := range sizes {
		quota -= max(size, bytesPerPart) // A render that compresses well still takes many parts.
	}
	if quota < 0 {
		return ErrQuota
	}
	return nil
}
