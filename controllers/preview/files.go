package preview

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/preview/internal/declared"
)

// readFiles returns the objects in the Files of Head and of Base, and a reader for the Secrets among them.
func readFiles(opts Options, hub client.Reader) (head, base []client.Object, _ *secrets, err error) {
	secrets := &secrets{hub: hub}
	if head, err = read(opts.Head.Files, opts.Namespace, secrets); err != nil || opts.Base == nil {
		return head, nil, secrets, err
	}
	if base, err = read(opts.Base.Files, opts.Namespace, secrets); err != nil {
		err = fmt.Errorf("at the base: %w", err)
	}
	return head, base, secrets, err
}

// read returns the objects of some files, and gives their Secrets to secrets.
func read(files []File, namespace string, secrets *secrets) (all []client.Object, _ error) {
	origins := map[string]string{}
	for _, file := range files {
		objects, err := declared.Read(file.Data, namespace)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		for _, obj := range objects {
			if other, twice := origins[describe(obj)]; twice {
				return nil, fmt.Errorf("%s: %s is also in %s", file.Name, describe(obj), other)
			}
			origins[describe(obj)] = file.Name
			if secret, ok := obj.(*corev1.Secret); ok {
				secrets.add(secret)
			} else {
				all = append(all, obj)
			}
		}
	}
	return all, nil
}

func describe(obj client.Object) string {
	kind := obj.GetObjectKind().GroupVersionKind().Kind
	return v1alpha1.ObjectRef{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}.String()
}

// change makes the fleet what the objects in the files of head say. What only those of base have is deleted.
// A Sync that delivers an object to the hub has the say over it, so those in delivered are left as they are.
func (f *fleet) change(base, head []client.Object, delivered sets.Set[string]) {
	gone := map[string]client.Object{}
	for _, obj := range base {
		gone[describe(obj)] = obj
	}
	for _, obj := range head {
		if name := describe(obj); !delivered.Has(name) && !equality.Semantic.DeepEqual(gone[name], obj) {
			f.put(obj)
		}
		delete(gone, describe(obj))
	}
	for name, obj := range gone {
		if !delivered.Has(name) {
			f.remove(obj)
		}
	}
}

// Admit returns the error with which a hub would refuse a manifest of one of Nave's kinds, if any.
func Admit(manifest []byte) error {
	_, err := declared.Read(manifest, "")
	return err
}

// SourcesIn returns the sources that the Syncs and SyncSets in some files use, with the URL of each, or else its name.
func SourcesIn(files []File, namespace string) (map[client.ObjectKey]string, error) {
	f, _ := readFleet(context.Background(), nil, namespace, nil) // Without a hub, it reads nothing.
	objects, err := read(files, namespace, &secrets{})
	f.change(nil, objects, nil)
	used := map[key]string{}
	add := func(namespace string, ref v1alpha1.SourceRef) {
		name := key{Namespace: namespace, Name: ref.Name}
		if source := f.source(namespace, ref); source != nil {
			used[name] = source.View().URL
		} else if !ref.IsZero() {
			used[name] = ref.Name
		}
	}
	for _, sync := range f.syncs {
		add(sync.Namespace, sync.Spec.SourceRef)
	}
	for _, set := range f.sets {
		add(set.Namespace, set.Spec.SourceRef())
		add(set.Namespace, set.Spec.Template.Spec.SourceRef)
	}
	return used, err
}
