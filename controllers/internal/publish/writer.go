// Package publish writes statuses and Events to the hub, in the same way for every kind.
package publish

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/assume"
	"github.com/nave-gitops/nave/controllers/internal/patch"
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
}

// NewWriter returns a Writer for the kind whose status statusOf returns.
func NewWriter[T any, P Object[T], S any](hub client.Client, statusOf func(P) S) *Writer[T, P, S] {
	return &Writer[T, P, S]{hub: hub, statusOf: statusOf}
}

// Get returns a copy of an object, or nil if there is none.
func (w *Writer[T, P, S]) Get(ctx context.Context, key types.NamespacedName) (P, error) {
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
	w.written.Updated(client.ObjectKeyFromObject(obj), response)
	return nil
}
