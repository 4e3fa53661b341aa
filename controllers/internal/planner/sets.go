package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/nave-gitops/nave/api/v1alpha1"
	"github.com/nave-gitops/nave/controllers/internal/sources"
	"github.com/nave-gitops/nave/controllers/internal/syncset"
	"github.com/nave-gitops/nave/controllers/plan"
	"github.com/nave-gitops/nave/controllers/plan/expand"
	"github.com/nave-gitops/nave/source/artifact"
)

// notFromSetItem leaves out the creation of a Sync for a folder or an entry of a list. The set's own
// events stand for those, or a large set would wake each of its Syncs once for every other.
var notFromSetItem = predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool {
	return e.Object.GetLabels()[v1alpha1.SetLabel] == "" || e.Object.(*v1alpha1.Sync).Spec.Disposable
}}

// A setExpander says which Syncs the SyncSets give, as of a round.
type setExpander struct {
	sources    *sources.Store
	expansions *syncset.Expansions
}

// filesFor returns those that a set lists its items in: the round's own if they share their source.
// It returns nil for pull requests, and for a source that has nothing.
func (e setExpander) filesFor(s snapshot, set *v1alpha1.SyncSet) artifact.Artifact {
	switch ref := set.Spec.SourceRef(); {
	case set.Spec.PullRequests != nil:
		return nil
	case ref.Is(s.Sync.Spec.SourceRef):
		return s.source.Artifact
	default:
		return e.sources.Get(sources.KeyOf(set.Namespace, ref)).Artifact
	}
}

// A declaredSet is a SyncSet as the hub stores it or, if it has a digest, as a commit declares it.
type declaredSet struct {
	*v1alpha1.SyncSet
	digest string
}

// adjust makes the stored Syncs those that will exist once some sets have caught up, so that an object
// which moves to a new folder is not pruned before that has its Sync. It enters in index what is not known.
func (e setExpander) adjust(s snapshot, stored []*v1alpha1.Sync, all []declaredSet, index plan.Index) []*v1alpha1.Sync {
	digests := sets.New[string]()
	for _, sync := range stored {
		if !sync.Leaves() {
			digests.Insert(sync.Annotations[v1alpha1.SpecAnnotation])
		}
	}
	var coming []*v1alpha1.Sync
	for _, set := range all {
		files := e.filesFor(s, set.SyncSet)
		if files == nil {
			continue
		}
		x, err := e.expand(set, files)
		if err != nil || len(x.Problems) > 0 {
			index.AddUnlisted(set.SyncSet)
		}
		if err != nil {
			continue
		}
		if set.digest == "" {
			stored = slices.DeleteFunc(stored, func(sync *v1alpha1.Sync) bool {
				return sync.Labels[v1alpha1.SetLabel] == set.Name && x.Drops(sync)
			})
		}
		for _, sync := range x.Syncs {
			if !digests.Has(sync.Annotations[v1alpha1.SpecAnnotation]) {
				coming = append(coming, sync)
			}
		}
	}
	return append(stored, coming...)
}

func (e setExpander) expand(set declaredSet, files artifact.Artifact) (expand.Expansion, error) {
	if set.digest == "" {
		return e.expansions.Of(set.SyncSet, files)
	}
	return e.expansions.OfVersion(set.SyncSet, set.digest, files)
}
