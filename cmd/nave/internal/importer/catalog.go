package importer

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// A Ref names an object of the old tool.
type Ref struct{ Kind, Namespace, Name string }

// RefOf returns an object's Ref.
func RefOf(obj *unstructured.Unstructured) Ref {
	return Ref{obj.GetKind(), obj.GetNamespace(), obj.GetName()}
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Compare orders Refs by kind, namespace and name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Name, other.Name))
}

// companions are the kinds in which a tool keeps data and settings.
var companions = []schema.GroupKind{{Kind: "Secret"}, {Kind: "ConfigMap"}, {Group: "apps", Kind: "Deployment"}}

// A Catalog holds a tool's objects, and their companions.
type Catalog struct {
	kinds   []schema.GroupKind
	objects map[Ref]*unstructured.Unstructured
	// get is set if the objects are a cluster's. It returns nil for a Secret or a ConfigMap that cannot be had.
	get func(Ref) (*unstructured.Unstructured, error)
	// err is the first error of get. It fails the import, since an optional object would pass for absent.
	err error
}

// NewCatalog returns an empty Catalog.
func NewCatalog(tool Tool) *Catalog {
	return &Catalog{kinds: tool.Kinds, objects: map[Ref]*unstructured.Unstructured{}}
}

// Live reports whether the objects were read from a cluster.
func (c *Catalog) Live() bool { return c.get != nil }

// Owns reports whether a kind is one of the tool's.
func (c *Catalog) Owns(kind schema.GroupKind) bool { return slices.Contains(c.kinds, kind) }

// Add passes over other kinds, and over an object that it has. One that names no namespace gets namespace.
func (c *Catalog) Add(obj *unstructured.Unstructured, namespace string) error {
	kind := obj.GroupVersionKind().GroupKind()
	if !c.Owns(kind) && !slices.Contains(companions, kind) {
		return nil
	}
	obj.SetNamespace(cmp.Or(obj.GetNamespace(), namespace))
	ref := RefOf(obj)
	// Names reach the commands of the handover.
	if c.Owns(kind) && len(validation.IsDNS1123Subdomain(ref.Name))+len(validation.IsDNS1123Label(ref.Namespace)) > 0 {
		return fmt.Errorf("%q has no valid name or namespace", ref)
	}
	if c.objects[ref] == nil {
		c.objects[ref] = obj
	}
	return nil
}

// Get returns an object, or nil.
func (c *Catalog) Get(ref Ref) *unstructured.Unstructured {
	obj, known := c.objects[ref]
	if !known && c.Live() && ref.Name != "" && (ref.Kind == "Secret" || ref.Kind == "ConfigMap") {
		var err error
		obj, err = c.get(ref)
		c.objects[ref], c.err = obj, cmp.Or(c.err, err)
	}
	return obj
}

// All returns the objects of a kind, in order.
func (c *Catalog) All(kind string) (all []*unstructured.Unstructured) {
	for _, ref := range slices.SortedFunc(maps.Keys(c.objects), Ref.Compare) {
		if ref.Kind == kind && c.objects[ref] != nil {
			all = append(all, c.objects[ref])
		}
	}
	return all
}

// Data returns that of a Secret or a ConfigMap. It is nil if the object is missing or encrypted.
func (c *Catalog) Data(ref Ref) map[string][]byte {
	obj := c.Get(ref)
	if obj == nil || obj.Object["sops"] != nil {
		return nil
	}
	data := map[string][]byte{}
	for _, field := range []string{"data", "binaryData", "stringData"} {
		entries, _ := obj.Object[field].(map[string]any)
		for key, value := range entries {
			text, ok := value.(string)
			var err error
			if data[key] = []byte(text); field == "binaryData" || field == "data" && ref.Kind == "Secret" {
				data[key], err = base64.StdEncoding.DecodeString(text)
			}
			if !ok || err != nil {
				return nil
			}
		}
	}
	return data
}

// SecretValues returns those of the Secrets among some objects.
func SecretValues(objects []*unstructured.Unstructured) (values []string) {
	all := NewCatalog(Tool{})
	for _, obj := range objects {
		_ = all.Add(obj, "") // It refuses only a tool's own kinds.
	}
	for _, secret := range all.All("Secret") {
		for _, value := range all.Data(RefOf(secret)) {
			values = append(values, string(value))
		}
	}
	return values
}
