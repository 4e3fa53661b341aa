package plan

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nave-gitops/nave/api/v1alpha1"
)

// A Peer is another Sync of the same namespace, as it stands on one cluster. Objects can move to it.
type Peer struct {
	Sync *v1alpha1.Sync
	// Result is its render for that cluster alone, at the same commit if it has the same source.
	Result
}

// An Index says which objects the Syncs of one namespace want on one cluster. No prune of theirs takes those.
type Index struct {
	// wanted holds each object, and anyNamespace those that may be cluster-scoped, without their namespace.
	wanted, anyNamespace Refs
	// unanswered are those of the peers whose charts may give more objects on the cluster.
	unanswered Refs
	// unknown says, by source, why a Sync of it may want others.
	unknown map[string]string
}

// NewIndex returns an empty Index.
func NewIndex() Index { return Index{Refs{}, Refs{}, Refs{}, map[string]string{}} }

// Add enters objects that some Sync wants.
func (x Index) Add(refs Refs) {
	for ref := range refs {
		x.wanted.Insert(ref)
		if !alwaysNamespaced(ref) {
			ref.Namespace = ""
			x.anyNamespace.Insert(ref)
		}
	}
}

// alwaysNamespaced knows the commonest kinds. Otherwise a Sync's orders would change
// whenever another gains or loses a ConfigMap of the same name in its own namespace.
func alwaysNamespaced(ref v1alpha1.ObjectRef) bool {
	switch ref.Group {
	case "":
		return !slices.Contains([]string{"ComponentStatus", "Namespace", "Node", "PersistentVolume"}, ref.Kind)
	case "apps", "autoscaling", "batch":
		return true
	}
	return false
}

// AddPeer enters what a peer wants, and reports whether all of that is known.
func (x Index) AddPeer(p Peer) (known bool) {
	if p.Err != nil {
		return false
	}
	refs := Refs{}
	err := AddRefs(refs, p.Output.Refs, p.Input.Values)
	x.Add(refs)
	return err == nil
}

// AddUnknown enters a peer of which it is not known what it wants. Release is its newest, or nil.
func (x Index) AddUnknown(p Peer, release *v1alpha1.SyncReleaseSpec) {
	if source := p.Sync.Spec.SourceRef.Key(); source != "" && x.unknown[source] == "" && !p.sameInputs(release) {
		x.unknown[source] = "Sync " + p.Sync.Name + " cannot be rendered, and may want some of them"
	}
}

// AddUnlisted enters a SyncSet of which some Syncs are not known.
func (x Index) AddUnlisted(set *v1alpha1.SyncSet) {
	for _, ref := range []v1alpha1.SourceRef{set.Spec.SourceRef(), set.Spec.Template.Spec.SourceRef} {
		if source := ref.Key(); source != "" && x.unknown[source] == "" {
			x.unknown[source] = "SyncSet " + set.Name + " cannot give each item a Sync, and one may want some of them"
		}
	}
}

// Wanted returns all the objects. They must not be changed.
func (x Index) Wanted() Refs { return x.wanted }

// HoldReason says why the prune of a Sync must wait, if it must. Another repository's fault holds nothing up.
func (x Index) HoldReason(pruning *v1alpha1.Sync) string {
	return x.unknown[pruning.Spec.SourceRef.Key()]
}

// Handover returns those of a Sync's retired objects that other Syncs want.
// An object that others want in another namespace counts too if its kind may be
// cluster-scoped, as kustomize gives such objects the namespace of their Sync.
// It is then listed without one, which can match only a cluster-scoped object.
func (x Index) Handover(retired Refs) []v1alpha1.ObjectRef {
	handover := Refs{}
	for ref := range retired {
		if !x.wanted.Has(ref) {
			ref.Namespace = ""
		}
		if x.wanted.Has(ref) || x.anyNamespace.Has(ref) {
			handover.Insert(ref)
		}
	}
	return Sorted(handover)
}

// sameInputs reports whether a peer that cannot be rendered has the spec and the files of
// its release. Then another host is at fault, and no object has moved to it.
func (p Peer) sameInputs(release *v1alpha1.SyncReleaseSpec) bool {
	failed, ok := errors.AsType[*RenderError](p.Err)
	if !ok || failed.Files == "" || release == nil ||
		!equality.Semantic.DeepEqual(release.Template, p.Sync.Spec.Template) {
		return false
	}
	return slices.ContainsFunc(rendersOf(release, p.Input.Key), func(r v1alpha1.Render) bool { return r.Files == failed.Files })
}

// RenderError is the failure of a render.
type RenderError struct {
	Err error
	// Files is what Render.Files would have been, as far as the render came.
	Files string
}

func (e *RenderError) Error() string { return e.Err.Error() }
func (e *RenderError) Unwrap() error { return e.Err }
