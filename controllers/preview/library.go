package preview

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/digest"
	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/source/bundle"
	"github.com/nave-gitops/nave/source/sops"
	"github.com/nave-gitops/nave/source/vars"
)

// library prepares each distinct content once, from this run's renders or the hub's Bundles.
type library struct {
	hub client.Reader
	// portable says that the contents may have to be sent to a cluster.
	portable bool

	outputs  memo[key, *plan.Output]
	parts    memo[key, v1alpha1.BundleSpec]
	contents memo[string, *content]
}

// content is what a deliverer makes of a cluster's content, short of decrypting it.
type content struct {
	// set is nil if failure says why nothing of it would be applied.
	set     *apply.Set
	failure status.Verdict
	// masked are the objects with encrypted values. They have no namespace, as only a cluster knows it.
	masked sets.Set[v1alpha1.ObjectRef]
	// stored is what its Bundle holds, if that has a recipe.
	stored bundle.Content
}

func (l *library) add(namespace string, output *plan.Output) {
	_, _ = l.outputs.get(key{Namespace: namespace, Name: output.Render.Bundle}, func() (*plan.Output, error) {
		return output, nil
	})
}

func (l *library) read(ctx context.Context, namespace, name string) (bundle.Content, error) {
	if output, ok := l.outputs.peek(key{Namespace: namespace, Name: name}); ok {
		return output.Content()
	}
	return bundle.Read(name, func(name string) (v1alpha1.BundleSpec, error) {
		stored := key{Namespace: namespace, Name: name}
		return l.parts.get(stored, func() (v1alpha1.BundleSpec, error) {
			var part v1alpha1.Bundle
			if err := l.hub.Get(ctx, stored, &part); err != nil {
				return part.Spec, fmt.Errorf("reading what is deployed: %w", err)
			}
			return part.Spec, nil
		})
	})
}

// get fails only if a Bundle cannot be read.
func (l *library) get(ctx context.Context, namespace string, c v1alpha1.Content) (*content, error) {
	return l.contents.get(namespace+"/"+digest.Of(c), func() (*content, error) {
		stored, err := l.read(ctx, namespace, c.Bundle)
		if err != nil {
			return nil, err
		}
		if stored.Recipe == nil {
			return l.prepare(ctx, stored.Objects, c), nil
		}
		objects := make([]*unstructured.Unstructured, len(stored.Objects))
		for i, obj := range stored.Objects {
			objects[i] = obj.DeepCopy()
		}
		prepared := l.prepare(ctx, objects, c)
		if prepared.stored = stored; len(stored.Recipe.Encrypted) > 0 && c.Decryption == nil {
			_, err := sops.Plaintexts(ctx, stored.Recipe.Encrypted, nil)
			prepared = &content{failure: status.False(v1alpha1.ReasonDecryptionFailed, err.Error())}
		}
		return prepared, nil
	})
}

func (l *library) prepare(ctx context.Context, objects []*unstructured.Unstructured, c v1alpha1.Content) *content {
	failed := func(reason string, err error) *content { return &content{failure: status.False(reason, err.Error())} }
	if err := vars.Values(c.Vars).Substitute(objects); err != nil {
		return failed(v1alpha1.ReasonVariableFailed, err)
	}
	if c.Decryption == nil {
		if _, err := sops.Decrypt(ctx, objects, nil); err != nil {
			return failed(v1alpha1.ReasonDecryptionFailed, err)
		}
	}
	masked := sets.New[v1alpha1.ObjectRef]()
	for _, obj := range objects {
		if sops.Mask(obj) {
			masked.Insert(v1alpha1.ObjectRef{
				Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Name: obj.GetName(),
			})
		}
	}
	set, err := l.newSet(objects, c.Settings)
	if err != nil {
		return failed(v1alpha1.ReasonInvalidSpec, err)
	}
	return &content{set: set, masked: masked}
}

func (l *library) newSet(objects []*unstructured.Unstructured, settings v1alpha1.Settings) (*apply.Set, error) {
	if l.portable {
		return apply.NewPortableSet(objects, settings, nil)
	}
	return apply.NewSet(objects, settings)
}

// objects returns none if the content fails.
func (c *content) objects(scopes apply.Scopes) apply.Objects {
	if c.set == nil {
		return apply.Objects{}
	}
	return c.set.Objects(scopes)
}

// memo computes each key's value once. The zero memo is ready for concurrent use.
type memo[K comparable, V any] struct {
	// values maps a K to a func() (V, error).
	values sync.Map
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}

func (m *memo[K, V]) peek(key K) (value V, ok bool) {
	if once, found := m.values.Load(key); found {
		value, err := once.(func() (V, error))()
		return value, err == nil
	}
	return value, false
}
