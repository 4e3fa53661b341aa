// Package declared reads Nave's kinds from manifests as a hub would: with the
// defaults and the rules of their CRDs.
package declared

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nave-gitops/nave/api/charset"
	"github.com/nave-gitops/nave/api/v1alpha1"
)

// Scheme has Nave's kinds, and the core ones.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(v1alpha1.AddToScheme(scheme), corev1.AddToScheme(scheme)))
	return scheme
})

// Read returns the sources, Syncs, SyncSets, SpokeClusters, Tenants and Secrets in YAML
// or JSON, and passes over other kinds. Those that need a namespace and lack one get namespace.
func Read(data []byte, namespace string) (all []client.Object, _ error) {
	data, err := charset.Decode(data)
	if err != nil {
		return nil, err
	}
	// YAML takes any of these for a line's end, but the reader looks for documents after a line feed alone.
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(lines)))
	for n := 1; ; n++ {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		var manifest map[string]any
		if err == nil {
			err = yaml.UnmarshalStrict(text, &manifest)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", n, unparsable(text, err))
		}
		objects, err := admitAll(manifest, namespace)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
}

// unparsable leaves out the parser's words if they may quote a Secret.
func unparsable(text []byte, err error) error {
	if bytes.Contains(text, []byte("Secret")) {
		return errors.New("is not valid YAML")
	}
	return err
}

// admitAll admits a manifest, or the items of a List.
func admitAll(manifest map[string]any, namespace string) (all []client.Object, _ error) {
	u := &unstructured.Unstructured{Object: manifest}
	if u.IsList() {
		for _, item := range manifest["items"].([]any) {
			fields, _ := item.(map[string]any)
			objects, err := admitAll(fields, namespace)
			if err != nil {
				return nil, err
			}
			all = append(all, objects...)
		}
		return all, nil
	}
	if u.GetKind() == "" {
		if _, hasSpec := manifest["spec"]; hasSpec {
			return nil, errors.New("a manifest has no kind")
		}
		return nil, nil
	}
	if u.GetNamespace() == "" {
		u.SetNamespace(namespace)
	}
	if u.GroupVersionKind() == corev1.SchemeGroupVersion.WithKind("Secret") {
		secret := &corev1.Secret{}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(manifest, secret) != nil {
			return nil, nil //nolint:nilerr // It may be encrypted. A render that needs it says that it is missing.
		}
		return []client.Object{secret}, nil
	}
	obj, err := Admit(manifest)
	if obj == nil {
		return nil, err
	}
	return []client.Object{obj}, nil
}

// Admit returns a source, Sync, SyncSet, SpokeCluster or Tenant, or nil for another kind. It changes manifest.
func Admit(manifest map[string]any) (client.Object, error) {
	u := &unstructured.Unstructured{Object: manifest}
	gvk := u.GroupVersionKind()
	definition, ok := definitions[gvk.Kind]
	switch ours := strings.EqualFold(gvk.Group, v1alpha1.GroupVersion.Group); {
	case ours && !Scheme().Recognizes(v1alpha1.GroupVersion.WithKind(gvk.Kind)):
		return nil, fmt.Errorf("%s has no kind %q", v1alpha1.GroupVersion.Group, gvk.Kind)
	case !ok, !ours && gvk.Group != "":
		return nil, nil
	}
	obj, err := admit(u, definition())
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", gvk.Kind, cmp.Or(u.GetName(), "without a name"), err)
	}
	return obj, nil
}

func admit(u *unstructured.Unstructured, d *definition) (client.Object, error) {
	switch {
	case u.GetAPIVersion() != v1alpha1.GroupVersion.String():
		return nil, fmt.Errorf("apiVersion must be %s", v1alpha1.GroupVersion)
	case u.GetName() == "":
		return nil, errors.New("metadata.name must be a string that is not empty")
	case !d.namespaced:
		u.SetNamespace("")
	case u.GetNamespace() == "":
		u.SetNamespace("default")
	}
	if err := d.check(u.Object); err != nil {
		return nil, err
	}
	obj, err := Scheme().New(u.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(u.Object, obj, true); err != nil {
		return nil, err
	}
	errs := apivalidation.ValidateObjectMetaAccessor(u, d.namespaced, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	return obj.(client.Object), nil
}
