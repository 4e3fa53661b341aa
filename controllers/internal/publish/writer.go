// Package publish writes statuses and Events to the hub, in the same way for every kind.
package publish

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/assume"
	"github.com/nave-gitops/nave/controllers/internal/patch"
)

const (
	locks = 64
	// cacheLag is longer than the cache usually takes to have a write.
	cacheLag = 2 * time.Second
)

// Object is a pointer to a kind.
type Object[T any] interface {
	*T
	client.Object
}

// Writer reads and writes the objects of one reconciler. It remembers a write
// until the cache has it, so a status is never compared with an outdated one.
type Writer[T any, P Object[T], S any] struct {
	hub      client.Client
	statusOf func(P) S
	written  assume.Cache[P]
	// reading keeps a write from being forgotten between a read of the cache and its merge.
	reading keymutex.KeyMutex
}

// NewWriter returns a Writer for the kind whose status statusOf returns.
func NewWriter[T any, P Object[T], S any](hub client.Client, statusOf func(P) S) *Writer[T, P, S] {
	return &Writer[T, P, S]{hub: hub, statusOf: statusOf, reading: keymutex.NewHashed(locks)}
}

// Get returns a copy of an object, or nil if there is none.
func (w *Writer[T, P, S]) Get(ctx context.Context, key types.NamespacedName) (P, error) {
	w.reading.LockKey(key.String())
	defer func() { _ = w.reading.UnlockKey(key.String()) }() // It cannot fail.
	cached := P(new(T))
	if err := w.hub.Get(ctx, key, cached); err != nil {
		w.written.Forget(key)
		return nil, client.IgnoreNotFound(err)
	}
	if latest, _ := w.written.Merge(key, []P{cached}); latest[0] != cached {
		return latest[0].DeepCopyObject().(P), nil
	}
	return cached, nil
}

// Write is Put, if obj's status differs from before's.
func (w *Writer[T, P, S]) Write(ctx context.Context, before, obj P) error {
	if equality.Semantic.DeepEqual(w.statusOf(before), w.statusOf(obj)) {
		return nil
	}
	return w.Put(ctx, obj)
}

// Put stores obj's status. It does not conflict with a change to the spec. It
// fails for a successor of the same name, and for an object that has moved to
// another shard.
func (w *Writer[T, P, S]) Put(ctx context.Context, obj P) error {
	patch := patch.For(obj).IfLabel(v1alpha1.ShardLabel).Set("/status", w.statusOf(obj))
	response := P(new(T))
	response.SetNamespace(obj.GetNamespace())
	response.SetName(obj.GetName())
	if err := w.hub.Status().Patch(ctx, response, patch); apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	key := client.ObjectKeyFromObject(obj)
	w.written.Updated(key, response)
	// The next reconciliation may be days away, and until a Get each object would be held twice.
	time.AfterFunc(cacheLag, func() { _, _ = w.Get(context.WithoutCancel(ctx), key) })
	return nil
}
