package manifest

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object"
	"sigs.k8s.io/cli-utils/pkg/object/dependson"
	"sigs.k8s.io/cli-utils/pkg/object/graph"
)

// Definition is what a CRD says about one version of its kind. Discovery learns
// the same, but only some time after the CRD is established.
type Definition struct {
	CRD     *Manifest
	Mapping *meta.RESTMapping
}

func linkDefinitions(manifests []*Manifest, objects []*unstructured.Unstructured) {
	served := map[schema.GroupVersionKind]*Definition{}
	for i, m := range manifests {
		if m.GVK.GroupKind() != CRD || m.Skipped != "" || m.Helm.Is() {
			continue
		}
		for _, mapping := range mappingsOf(objects[i].Object) {
			served[mapping.GroupVersionKind] = &Definition{CRD: m, Mapping: mapping}
		}
	}
	for _, m := range manifests {
		if m.Definition = served[m.GVK]; m.Definition != nil && m.Invalid == nil && m.Definition.CRD.follows(m) {
			m.Invalid = fmt.Errorf("its CRD %s is in a later stage", m.Definition.CRD.Name)
		}
	}
}

func mappingsOf(crd map[string]any) []*meta.RESTMapping {
	scope := meta.RESTScopeRoot
	if text(crd, "spec", "scope") == "Namespaced" {
		scope = meta.RESTScopeNamespace
	}
	raw, _, _ := unstructured.NestedFieldNoCopy(crd, "spec", "versions")
	versions, _ := raw.([]any)
	var mappings []*meta.RESTMapping
	for _, version := range versions {
		if version, ok := version.(map[string]any); ok && version["served"] == true {
			gv := schema.GroupVersion{Group: text(crd, "spec", "group"), Version: text(version, "name")}
			mappings = append(mappings, &meta.RESTMapping{
				Resource:         gv.WithResource(text(crd, "spec", "names", "plural")),
				GroupVersionKind: gv.WithKind(text(crd, "spec", "names", "kind")),
				Scope:            scope,
			})
		}
	}
	return mappings
}

func text(node map[string]any, path ...string) string {
	s, _, _ := unstructured.NestedString(node, path...)
	return s
}

// follows reports whether m waits for the stage of other.
func (m *Manifest) follows(other *Manifest) bool {
	return m.Staged && other.Staged && !other.Helm.Is() && m.Stage > other.Stage
}

func (m *Manifest) id() object.ObjMetadata {
	return object.ObjMetadata{GroupKind: m.GVK.GroupKind(), Namespace: defaulted(m.Namespace), Name: m.Name}
}

// linkDependencies reads config.kubernetes.io/depends-on, and marks as invalid
// the objects that would wait for ever.
func linkDependencies(manifests []*Manifest, objects []*unstructured.Unstructured) {
	byID := map[object.ObjMetadata]*Manifest{}
	for _, m := range manifests {
		id := m.id()
		if m.Helm.Is() && byID[id] != nil {
			continue // An object that is no hook has the same name.
		}
		byID[id] = m
		// kustomize gives a namespace to cluster-scoped kinds that it does not know.
		id.Namespace = ""
		byID[id] = m
	}
	g := graph.New()
	for i, m := range manifests {
		if m.Invalid == nil && objects[i] != nil && dependson.HasAnnotation(objects[i]) {
			m.Invalid = m.readDependencies(objects[i], byID)
		}
		for _, dependency := range m.DependsOn {
			g.AddEdge(m.id(), dependency.id())
		}
	}
	_, err := g.Sort()
	if cycle, ok := errors.AsType[graph.CyclicDependencyError](err); ok {
		for _, edge := range cycle.Edges {
			byID[edge.From].Invalid = fmt.Errorf("%s leads into a cycle through %s %s",
				dependson.Annotation, edge.To.GroupKind.Kind, edge.To.Name)
		}
	}
}

func (m *Manifest) readDependencies(obj *unstructured.Unstructured, byID map[object.ObjMetadata]*Manifest) error {
	ids, err := dependson.ReadAnnotation(obj)
	if err != nil {
		return err
	}
	for _, id := range ids {
		dependency := byID[id]
		switch {
		case dependency == nil:
			return fmt.Errorf("%s names %s %s, which this Sync does not deliver",
				dependson.Annotation, id.GroupKind.Kind, id.Name)
		case dependency.Skipped != "", dependency.Helm.Is():
			continue
		case dependency.follows(m):
			return fmt.Errorf("%s names %s %s, which is in a later stage",
				dependson.Annotation, id.GroupKind.Kind, id.Name)
		}
		m.DependsOn = append(m.DependsOn, dependency)
	}
	return nil
}
