package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/apply"
	"github.com/nave-gitops/nave/controllers/internal/status"
	"github.com/nave-gitops/nave/controllers/plan/expand"
)

// A Declaration is the manifest of a Sync or a SyncSet that a Sync delivers to the hub, or a Sync that a SyncSet gives.
type Declaration struct {
	// Sync and Set are both nil if the manifest is not valid.
	Sync *v1alpha1.Sync
	Set  *v1alpha1.SyncSet
	// Digest is the value that [v1alpha1.SpecAnnotation] has once the manifest is applied. It is empty if that cannot be known.
	Digest string
}

// Declarations say which Syncs and SyncSets exist at a commit, and with which specs. They are shared, and must not be changed.
type Declarations map[v1alpha1.ObjectRef]Declaration

// RefTo returns the key in Declarations of a Sync or a SyncSet.
func RefTo(obj metav1.Object) v1alpha1.ObjectRef {
	ref := v1alpha1.ObjectRef{Kind: "Sync", Namespace: obj.GetNamespace(), Name: obj.GetName()}
	if _, isSet := obj.(*v1alpha1.SyncSet); isSet {
		ref.Kind = "SyncSet"
	}
	return ref
}

// DeclarationsOf finds the Syncs and SyncSets among objects, whose variables are their own to resolve.
// It gives namespace to one that has none.
func DeclarationsOf(objects []*unstructured.Unstructured, namespace string) Declarations {
	declared := Declarations{}
	for _, obj := range objects {
		if !apply.IsSyncOrSet(obj.GroupVersionKind().GroupKind()) {
			continue
		}
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), namespace))
		d := Declaration{Digest: apply.SpecDigest(obj)}
		if obj.GetKind() == "SyncSet" {
			d.Set = typed[v1alpha1.SyncSet](obj)
		} else {
			d.Sync = typed[v1alpha1.Sync](obj)
		}
		declared[v1alpha1.ObjectRef{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}] = d
	}
	return declared
}

// typed returns nil for a manifest that does not fit.
func typed[T any](obj *unstructured.Unstructured) *T {
	into := new(T)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, into) != nil {
		return nil
	}
	return into
}

// DeclaresSyncs reports whether a render holds a Sync or a SyncSet.
func (m Manifests) DeclaresSyncs() bool {
	return slices.ContainsFunc(m.Refs, func(ref v1alpha1.ObjectRef) bool {
		return apply.IsSyncOrSet(schema.GroupKind{Group: ref.Group, Kind: ref.Kind})
	})
}

// Parentage is what a commit says of a Sync or a SyncSet that a Sync delivers to the hub, or of a Sync that a SyncSet keeps.
type Parentage struct {
	Child, Parent metav1.Object
	Revision      string
	// Declared are those of the parent. If Failure says why it cannot be rendered, they are those that
	// its files hold as they are, so that a typo beside them holds up no Sync whose manifest is the same.
	Declared Declarations
	Failure  error
	// Applied is the digest of the spec that the child was last given, or empty if that is not known.
	Applied string
}

// SetParentage returns what a SyncSet's expansion, or its failure, says of one of its Syncs.
func SetParentage(child metav1.Object, set *v1alpha1.SyncSet, revision string, x expand.Expansion, failure error) Parentage {
	p := Parentage{Child: child, Parent: set, Revision: revision, Failure: failure, Applied: child.GetAnnotations()[v1alpha1.SpecAnnotation]}
	if wanted := x.Syncs[child.GetName()]; wanted != nil {
		p.Declared = Declarations{RefTo(child): {Sync: wanted, Digest: wanted.Annotations[v1alpha1.SpecAnnotation]}}
	} else if problem := x.Failure(child); problem != "" {
		p.Failure = errors.New(problem)
	}
	return p
}

// Check says why the child may not be planned at the commit, if so. It would give
// clusters the commit's files with the spec of another.
func (p Parentage) Check() status.Verdict {
	name := func(obj metav1.Object) string { return RefTo(obj).Kind + " " + obj.GetName() }
	child, parent, revision := name(p.Child), name(p.Parent), status.Short(p.Revision)
	wanted, exists := p.Declared[RefTo(p.Child)]
	switch {
	case exists && (wanted.Digest == "" || p.Applied == "" || wanted.Digest == p.Applied):
		return status.Verdict{}
	case p.Failure != nil:
		return status.False(v1alpha1.ReasonSpecUnknown, fmt.Sprintf(
			"the spec that %s gives %s is not known, since %s cannot be rendered: %s", revision, child, parent, p.Failure))
	case !exists:
		return status.False(v1alpha1.ReasonSpecPending, fmt.Sprintf(
			"%s delivers %s, and no longer has it at %s, so the clusters keep what they have", parent, child, revision))
	}
	return status.False(v1alpha1.ReasonSpecPending, fmt.Sprintf(
		"waits until %s has applied the spec that %s gives %s", parent, revision, child))
}

// CheckRevision says why the Sync of a pull request may not be planned at a commit, if so. Its spec and
// its GitSource are written one after the other.
func CheckRevision(sync *v1alpha1.Sync, revision string) status.Verdict {
	if wanted := sync.Annotations[v1alpha1.RevisionAnnotation]; wanted != "" && wanted != revision {
		return status.False(v1alpha1.ReasonSpecPending, fmt.Sprintf(
			"its spec is that for %s, while %s is at %s", status.Short(wanted), sync.Spec.SourceRef, status.Short(revision)))
	}
	return status.Verdict{}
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
