package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
)

// A Declaration is the manifest of a Sync that another Sync delivers to the hub.
type Declaration struct {
	// Sync is nil if the manifest is not that of a valid one.
	Sync *v1alpha1.Sync
	// Digest is the value that [v1alpha1.SpecAnnotation] has once the manifest is applied. It is empty if that cannot be known.
	Digest string
}

// Declarations say which Syncs exist at a commit, and with which specs. They are shared, and must not be changed.
type Declarations map[types.NamespacedName]Declaration

// DeclarationsOf finds the Syncs among objects, whose variables are their own to resolve.
// It gives namespace to a Sync that has none.
func DeclarationsOf(objects []*unstructured.Unstructured, namespace string) Declarations {
	declared := Declarations{}
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() != v1alpha1.GroupVersion.WithKind("Sync").GroupKind() {
			continue
		}
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), namespace))
		sync := &v1alpha1.Sync{}
		if runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, sync) != nil {
			sync = nil
		}
		declared[types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}] = Declaration{sync, apply.SpecDigest(obj)}
	}
	return declared
}

// DeclaresSyncs reports whether a render holds a Sync.
func (m Manifests) DeclaresSyncs() bool {
	return slices.ContainsFunc(m.Refs, func(ref v1alpha1.ObjectRef) bool {
		return ref.Group == v1alpha1.GroupVersion.Group && ref.Kind == "Sync"
	})
}

// Parentage is what a commit says of a Sync that another delivers to the hub.
type Parentage struct {
	Child, Parent *v1alpha1.Sync
	Revision      string
	// Declared are the Syncs of the parent. If Failure says why it cannot be rendered, they are those that
	// its files hold as they are, so that a typo beside them holds up no Sync whose manifest is the same.
	Declared Declarations
	Failure  error
	// Applied is the digest of the spec that the child was last given, or empty if that is not known.
	Applied string
}

// Check says why the child may not be planned at the commit, if so. It would give
// clusters the commit's files with the spec of another.
func (p Parentage) Check() status.Verdict {
	child, parent, revision := p.Child.Name, p.Parent.Name, status.Short(p.Revision)
	wanted, exists := p.Declared[types.NamespacedName{Namespace: p.Child.Namespace, Name: child}]
	switch {
	case exists && (wanted.Digest == "" || p.Applied == "" || wanted.Digest == p.Applied):
		return status.Verdict{}
	case p.Failure != nil:
		return status.False(v1alpha1.ReasonSpecUnknown, fmt.Sprintf(
			"the spec that %s gives Sync %s is not known, since Sync %s cannot be rendered: %s", revision, child, parent, p.Failure))
	case !exists:
		return status.False(v1alpha1.ReasonSpecPending, fmt.Sprintf(
			"Sync %s delivers Sync %s, and no longer has it at %s, so the clusters keep what they have", parent, child, revision))
	}
	return status.False(v1alpha1.ReasonSpecPending, fmt.Sprintf(
		"waits until Sync %s has applied the spec that %s gives Sync %s", parent, revision, child))
}

// Home returns the cluster under which the hub is registered with itself, or nil.
func Home(clusters map[string]*v1alpha1.SpokeCluster) (home *v1alpha1.SpokeCluster) {
	local := maps.Clone(clusters)
	maps.DeleteFunc(local, func(_ string, cluster *v1alpha1.SpokeCluster) bool { return !cluster.Spec.Local })
	for _, cluster := range sortedByName(local) {
		// A second registration of the hub is refused, and gets no ID.
		if home == nil || cluster.Status.ID != "" {
			home = cluster
		}
	}
	return home
}
