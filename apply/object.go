package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply/internal/fields"
	"github.com/nave-gitops/nave/apply/internal/manifest"
	"github.com/nave-gitops/nave/apply/internal/marks"
)

// An Object is one member of a Set. It is immutable.
type Object struct {
	ref      ref
	manifest *manifest.Manifest
	set      *Set
}

// Objects are by reference.
type Objects map[v1alpha1.ObjectRef]Object

// Scopes says whether a kind has namespaces, if it knows.
type Scopes func(schema.GroupVersionKind) (namespaced, known bool)

// Objects returns the members of a Set. Scopes is asked about the kinds that the
// Set does not define. Where nobody knows, an object's namespace stands as written.
func (s *Set) Objects(scopes Scopes) Objects {
	objects := make(Objects, len(s.manifests))
	for _, m := range s.all() {
		r := m.Ref(namespaced(m, scopes))
		objects[r] = Object{r, m, s}
	}
	return objects
}

func namespaced(m *manifest.Manifest, scopes Scopes) bool {
	if m.Definition != nil {
		return m.Definition.Mapping.Scope.Name() == meta.RESTScopeNameNamespace
	}
	if is, known := scopes(m.GVK); known {
		return is
	}
	if is, known := openapi.IsNamespaceScoped(yaml.TypeMeta{APIVersion: m.GVK.GroupVersion().String(), Kind: m.GVK.Kind}); known {
		return is
	}
	// Kustomize's table is too old for these, so it gives them a namespace.
	return m.Namespace != "" && m.Phase != manifest.Interceptors && !slices.Contains(ownClusterScoped, m.GVK.GroupKind())
}

var ownClusterScoped = []schema.GroupKind{
	{Group: v1alpha1.GroupVersion.Group, Kind: "ClusterImport"},
	{Group: v1alpha1.GroupVersion.Group, Kind: "SpokeCluster"},
	{Group: v1alpha1.GroupVersion.Group, Kind: "Tenant"},
}

// MarkedToKeep reports whether a manifest has a mark, Nave's or another tool's, that forbids deleting its object.
func MarkedToKeep(obj *unstructured.Unstructured) bool { return marks.Of(obj).Keep != "" }

// applied reports whether the object is in a Set, and is neither a Helm hook nor kept from being applied by a mark.
func (o Object) applied() bool { return o.manifest != nil && o.manifest.Skipped == "" && !o.isHook() }

func (o Object) isHook() bool { return o.manifest != nil && o.manifest.Helm.Is() }

// Digest changes when the object must be applied again. It is empty for the zero Object.
func (o Object) Digest() string {
	switch m := o.manifest; {
	case m == nil:
		return ""
	case m.Invalid != nil:
		return m.Digest + m.Invalid.Error()
	default:
		return m.Digest
	}
}

// Content returns a copy of the manifest as it is applied, with "(generated)" for what a chart
// generates and without Nave's marks. It is nil for one that cannot be applied, and for the zero Object.
func (o Object) Content() map[string]any {
	if o.manifest == nil || o.manifest.Digest == "" {
		return nil
	}
	obj, err := o.manifest.Object()
	if err != nil {
		return nil
	}
	obj.Object = fields.Replaced(obj.Object, slices.Concat(o.manifest.Generated, o.manifest.Drawn), "(generated)")
	obj.SetNamespace(o.ref.Namespace)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", v1alpha1.HookAnnotation)
	if len(obj.GetAnnotations()) == 0 {
		obj.SetAnnotations(nil)
	}
	return obj.Object
}
