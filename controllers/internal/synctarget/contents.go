package synctarget

import (
	"context"
	"runtime"
	"sync"
	"weak"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/deliver"
	"github.com/nave-gitops/nave/controllers/internal/bundles"
	"github.com/nave-gitops/nave/controllers/internal/passes"
	"github.com/nave-gitops/nave/controllers/internal/secretvalues"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/sops"
)

// contents prepares each distinct content once, and keeps it while a delivery holds it.
type contents struct {
	bundles *bundles.Store
	keys    *keyStore
	values  *secretvalues.Store
	loading singleflight.Group
	// byKey maps a string to a weak.Pointer[deliver.Content].
	byKey sync.Map
}

type prepared struct {
	content  *deliver.Content
	obstacle deliver.Obstacle
}

// get returns some content ready to be applied, or nil and why not.
func (c *contents) get(
	ctx context.Context, namespace string, content v1alpha1.Content, last *deliver.Content,
) (*deliver.Content, deliver.Obstacle) {
	source, err := c.keys.sourceOf(ctx, namespace, content.Settings)
	if err != nil {
		return nil, passes.Unreadable(v1alpha1.ReasonSecretUnavailable, err)
	}
	key := namespace + "/" + digest.Of(content) + "/" + source.version
	result, _, _ := c.loading.Do(key, func() (any, error) {
		if known, ok := c.byKey.Load(key); ok {
			if ready := known.(weak.Pointer[deliver.Content]).Value(); ready != nil {
				return prepared{content: ready}, nil
			}
		}
		ready, obstacle := c.prepare(ctx, namespace, content, source, last)
		if ready != nil {
			pointer := weak.Make(ready)
			c.byKey.Store(key, pointer)
			runtime.AddCleanup(ready, func(key string) { c.byKey.CompareAndDelete(key, pointer) }, key)
		}
		return prepared{ready, obstacle}, nil
	})
	p := result.(prepared)
	return p.content, p.obstacle
}

func (c *contents) prepare(
	ctx context.Context, namespace string, content v1alpha1.Content, source keySource, last *deliver.Content,
) (*deliver.Content, deliver.Obstacle) {
	stored, err := bundle.ReadText(content.Bundle, c.bundles.Parts(ctx, namespace, content.Bundle))
	if err != nil {
		return nil, passes.Unreadable(v1alpha1.ReasonBundleUnavailable, err)
	}
	keys, err := c.keys.get(ctx, source)
	if err != nil {
		return nil, passes.Unreadable(v1alpha1.ReasonSecretUnavailable, err)
	}
	return deliver.Prepare(stored, content, func(objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
		decrypted, err := sops.Decrypt(ctx, objects, keys)
		return decrypted, source.explain(err)
	}, last)
}
