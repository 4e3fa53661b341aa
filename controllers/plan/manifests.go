package plan

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/source/vars"
)

// Manifests is what a prune must know of a render: its objects, and which of
// them are marked to be kept. It is shared, and must not be changed.
type Manifests struct {
	// Refs lists the objects, with their variables unresolved.
	Refs []v1alpha1.ObjectRef
	// marks holds, by index in Refs, the metadata that asks for a keep or may come to through a variable.
	marks map[int]metadata
	// unrendered says that they were read from the files of a commit that cannot be rendered.
	unrendered bool
}

type metadata struct{ annotations, labels map[string]string }

// ManifestsOf sums up a render.
func ManifestsOf(objects []*unstructured.Unstructured) Manifests {
	m := Manifests{Refs: make([]v1alpha1.ObjectRef, 0, len(objects))}
	for _, obj := range objects {
		m.Add(obj)
	}
	return m
}

// Add appends an object, and reports whether that asks for a keep or may come to. For any other, appending to Refs would do.
func (m *Manifests) Add(obj *unstructured.Unstructured) (marked bool) {
	meta := metadata{obj.GetAnnotations(), obj.GetLabels()}
	if !apply.MarkedToKeep(obj) {
		literal := func(_, value string) bool { return !strings.Contains(value, "${") }
		maps.DeleteFunc(meta.annotations, literal)
		maps.DeleteFunc(meta.labels, literal)
	}
	if marked = len(meta.annotations)+len(meta.labels) > 0; marked {
		if m.marks == nil {
			m.marks = map[int]metadata{}
		}
		m.marks[len(m.Refs)] = meta
	}
	m.Refs = append(m.Refs, refOf(obj))
	return marked
}

// UnrenderedManifestsOf sums up documents from a commit that cannot be rendered.
// A render might have moved them to another namespace, or patched them, so their
// marks count in any namespace and the lack of one means nothing.
func UnrenderedManifestsOf(documents []*unstructured.Unstructured) Manifests {
	m := ManifestsOf(documents)
	m.unrendered = true
	return m
}

func (m metadata) keeps(values vars.Values) bool {
	resolve := func(templates map[string]string) map[string]string {
		resolved := map[string]string{}
		for key, template := range templates {
			if value, err := values.Expand(template); err == nil {
				resolved[key] = value
			}
		}
		return resolved
	}
	var obj unstructured.Unstructured
	obj.SetAnnotations(resolve(m.annotations))
	obj.SetLabels(resolve(m.labels))
	return apply.MarkedToKeep(&obj)
}

// Search finds the last manifests of some objects.
type Search struct {
	// Missing are the objects whose manifests have not been found, and Kept are
	// those whose last manifest is marked to be kept.
	Missing, Kept Refs
}

// NewSearch returns a Search for objects.
func NewSearch(objects ...v1alpha1.ObjectRef) Search {
	return Search{Missing: Refs{}.Insert(objects...), Kept: Refs{}}
}

// Done reports whether older manifests can change nothing.
func (s Search) Done() bool { return len(s.Missing) == 0 }

// See takes in manifests that are older than all that the Search has seen.
func (s Search) See(m Manifests, values vars.Values) {
	for i, template := range m.Refs {
		ref, err := resolve(template, values)
		if err == nil && !m.unrendered && !s.Missing.Has(ref) {
			ref.Namespace = "" // A cluster names a cluster-scoped object so.
		}
		if err != nil || !m.unrendered && !s.Missing.Has(ref) {
			continue
		}
		meta, marked := m.marks[i]
		keeps := marked && meta.keeps(values)
		if m.unrendered && keeps {
			s.keepInAnyNamespace(ref)
		} else if !m.unrendered {
			s.found(ref, keeps)
		}
	}
}

func (s Search) found(ref v1alpha1.ObjectRef, keeps bool) {
	s.Missing.Delete(ref)
	if keeps {
		s.Kept.Insert(ref)
	}
}

func (s Search) keepInAnyNamespace(ref v1alpha1.ObjectRef) {
	for missing := range s.Missing {
		if ref.Namespace = missing.Namespace; ref == missing {
			s.found(ref, true)
		}
	}
}

// Sorted returns refs in the order in which a SyncTarget lists them.
func Sorted(refs Refs) []v1alpha1.ObjectRef {
	return slices.SortedFunc(maps.Keys(refs), compareRefs)
}
